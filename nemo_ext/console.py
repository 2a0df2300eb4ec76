"""Standard error: logs, progress, and the last words of a failed command."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Self

from nemo_ext.errors import InputError, install_command

if TYPE_CHECKING:
    from rich.console import Console


log = logging.getLogger("nemo_ext")

_SECONDS_BETWEEN_LINES = 10
# For packages that a command needs only with certain options or models.
_OWN_EXTRAS = {"sounddevice": "microphone", "transformers": "train"}


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up on each call: a live progress bar swaps sys.stderr to print above itself.
        prefix = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        print(prefix + record.getMessage(), file=sys.stderr, flush=True)


def log_to_stderr() -> None:
    log.handlers = [_StderrHandler()]
    log.setLevel(logging.INFO)
    log.propagate = False


def describe(error: InputError | OSError) -> str:
    """One line for an error that is not a bug."""
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)


@contextmanager
def command(extra: str = "train") -> Iterator[None]:
    """Run a command's body, which may need the optional dependencies of `extra`."""
    log_to_stderr()
    try:
        yield
    except BrokenPipeError:
        raise SystemExit(141) from None  # as after SIGPIPE: `| head` has seen enough
    except (InputError, OSError) as error:
        log.error(describe(error))
        raise SystemExit(1) from None
    except ModuleNotFoundError as error:
        package = str(error.name).partition(".")[0]
        remedy = install_command(_OWN_EXTRAS.get(package, extra))
        log.error(f"{error.name} is not installed. Run: {remedy}")
        raise SystemExit(1) from None
    except KeyboardInterrupt:
        raise SystemExit(130) from None


@cache
def _terminal() -> Console:
    """Shared, so that bars can nest."""
    from rich.console import Console

    return Console(stderr=True)


class Progress:
    """A bar on a terminal; in a log file, a plain line every few seconds."""

    def __init__(self, title: str, total: int | None = None, done: int = 0) -> None:
        from rich import progress

        self._title, self._total, self._done = title, total, done
        self._started = self._last_line = time.monotonic()
        self._bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(bar_width=20),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(),
            progress.TextColumn("{task.fields[note]}", markup=False),
            console=_terminal(),
            transient=True,
            redirect_stdout=False,
            refresh_per_second=2,
        )
        self._task = self._bar.add_task(title, total=total, completed=done, note="")
        self._live = sys.stderr.isatty()

    def __enter__(self) -> Self:
        if self._live:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._bar.stop()

    def advance(self, count: int = 1, note: str = "") -> None:
        self._done += count
        now = time.monotonic()
        if self._live:
            self._bar.update(self._task, completed=self._done, note=note)
        elif now - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = now
            amount = f"{self._done}/{self._total}" if self._total else str(self._done)
            log.info(f"{self._title}: {amount} after {now - self._started:.0f} s  {note}".rstrip())


def track[T](items: Iterable[T], title: str, total: int | None = None) -> Iterator[T]:
    with Progress(title, total) as progress:
        for item in items:
            yield item
            progress.advance()
