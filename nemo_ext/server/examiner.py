"""The assessor as a server needs it: loaded when first wanted, and warm.

It is imported late, since a server that only transcribes may lack the `assess` extra.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Literal, Protocol

import numpy as np

from nemo_ext.assess.expectation import Expectation
from nemo_ext.assess.results import Assessment
from nemo_ext.audio import SAMPLE_RATE, Samples
from nemo_ext.console import describe, log
from nemo_ext.errors import InputError, install_command
from nemo_ext.server.refusals import Reason, Refusal


class Assesses(Protocol):
    def assess(self, audio: Samples, expectation: Expectation | None, /) -> Assessment: ...


def load_assessor(model: Path | None, threads: int | None) -> Assesses:
    from nemo_ext.assess.assessor import Assessor

    return Assessor.load(model, threads)


class Examiner:
    """For one thread at a time, though any may read `status`."""

    def __init__(self, load: Callable[[], Assesses]) -> None:
        self._load = load
        self._assessor: Assesses | None = None
        self.status: Literal["unloaded", "loading", "ready"] = "unloaded"

    def warm(self) -> Assesses:
        """A load that fails is tried again by the next call, since the hub may be back."""
        if self._assessor is None:
            self.status = "loading"
            try:
                assessor = self._load()
                assessor.assess(_hum(), _expect("雨", None))  # the dictionary loads lazily too
                self._assessor = assessor
            finally:
                self.status = "unloaded" if self._assessor is None else "ready"
        return self._assessor

    def assess(self, samples: Samples, text: str | None, reading: str | None) -> Assessment:
        try:
            expectation = _expect(text, reading)  # first, so that a typo starts no download
            return self._loaded().assess(samples, expectation)
        except InputError as error:
            raise Refusal(Reason.invalid_request, str(error)) from None
        except ModuleNotFoundError as error:
            log.error(f"assessment needs {error.name}. Run: {install_command('assess')}")
            message = f"the server lacks {error.name}, of kikitori[assess]; see its log"
            raise Refusal(Reason.unavailable, message) from None

    def _loaded(self) -> Assesses:
        try:
            return self.warm()
        except (InputError, OSError) as error:
            log.error(describe(error))  # it names paths, which are no business of a client's
            message = "the assessment model could not be loaded; see the server's log"
            raise Refusal(Reason.unavailable, message) from None


def _expect(text: str | None, reading: str | None) -> Expectation | None:
    from nemo_ext.assess.expected import expect

    return expect(text, reading)


def _hum() -> Samples:
    """A second of voiced sound: silence would be answered without running the model."""
    seconds = np.arange(SAMPLE_RATE) / SAMPLE_RATE
    return (0.3 * (150 * seconds % 1 - 0.5) * np.hanning(SAMPLE_RATE)).astype(np.float32)
