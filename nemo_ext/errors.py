"""Errors that the user can mend. Commands print them in one line, with no traceback."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class InputError(Exception):
    """A file, option or setting is wrong. The message names it and the cause."""


def install_command(extra: str) -> str:
    """Right however kikitori came: pip sees that it is installed, and adds only the extra."""
    return f'{shlex.quote(sys.executable)} -m pip install "kikitori[{extra}]"'


@contextmanager
def naming(subject: object) -> Iterator[None]:
    """For code that knows the cause, but not which file it is reading."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from None
