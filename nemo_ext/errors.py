"""Errors that the user can mend. Commands print them in one line, with no traceback."""

import shlex
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager


class InputError(Exception):
    """A file, option or setting is wrong. The message names it and the cause."""


def install_command(extra: str) -> str:
    """Right however kikitori came: pip sees that it is installed, and adds only the extra."""
    # NeMo imports a pure-Python logger whose package claims to need a Python older than 3.14.
    option = " --ignore-requires-python" * (extra == "train")
    return f'{shlex.quote(sys.executable)} -m pip install{option} "kikitori[{extra}]"'


def require_sizes(sizes: Mapping[str, object], ranges: Mapping[str, tuple[int, int]]) -> None:
    """Of a model's description. Buffers are made to them before any weight can contradict them."""
    for name, (low, high) in ranges.items():
        if type(size := sizes.get(name, low)) is not int or not low <= size <= high:
            raise InputError(f"{name} must be from {low} to {high}, not {size!r:.20}")


@contextmanager
def naming(subject: object) -> Iterator[None]:
    """For code that knows the cause, but not which file it is reading."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from None


def first_line(error: BaseException) -> str:
    """Of a library's error, whose other lines are advice for programmers."""
    return str(error).strip().partition("\n")[0]
