"""The installed command, and a real `kikitori serve`, to time."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

KIKITORI = str(Path(sys.executable).with_name("kikitori"))


@contextmanager
def serving(*options: str) -> Iterator[str]:
    """Its URL, on loopback."""
    command = [KIKITORI, "serve", "--port", "0", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr is not None
            words = (word for line in server.stderr for word in line.split())
            yield next(word for word in words if word.startswith("http://")).rstrip("/.,")
        finally:
            server.terminate()
