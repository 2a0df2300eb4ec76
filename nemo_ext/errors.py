"""Errors that the user can mend. Commands print them in one line, with no traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(Exception):
    """A file, option or setting is wrong. The message names it and the cause."""


@contextmanager
def naming(subject: object) -> Iterator[None]:
    """For code that knows the cause, but not which file it is reading."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from None
