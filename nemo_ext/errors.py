"""Errors that the user can mend. Commands print them in one line, with no traceback."""


class InputError(Exception):
    """A file, option or setting is wrong. The message names it and the cause."""
