"""Move cuts from a CTC model's spikes into the pauses around them.

A spike falls somewhere in its word, or after it if the model streams, and so marks no edge.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nemo_ext.audio import Samples

_STEP_SECONDS = 0.01
_LEVEL_SECONDS = 5.0  # on each side of a cut: where the levels of speech and noise are taken from

_MAX_DELAY_SECONDS = 0.5  # from the end of speech to its last spike
_MAX_SECONDS_FROM_SPIKE = 0.8  # to the edge of its word
_SECONDS_PER_UNHEARD_LABEL = 0.25
_LONG_PAUSE_SECONDS = 0.3  # longer than any closure inside a word
_MARGIN_SECONDS = 0.1  # of the pause, kept for sounds too soft to measure


@dataclass(frozen=True, slots=True)
class Spikes:
    """When a line's first and last labels were heard, in seconds."""

    first: float
    last: float
    n_unheard_before: int = 0
    n_unheard_after: int = 0


class Loudness:
    """A recording's level over time, gathered as it streams past."""

    def __init__(self, sample_rate: int) -> None:
        self._sample_rate, self._step = sample_rate, round(_STEP_SECONDS * sample_rate)
        self._rest = np.empty(0, np.float32)
        self._powers: list[Samples] = []
        self.seconds = 0.0

    def measure(self, blocks: Iterable[Samples]) -> Iterator[Samples]:
        for block in blocks:
            samples = np.concatenate([self._rest, block])
            n_whole = len(samples) - len(samples) % self._step
            self._powers.append(samples[:n_whole].reshape(-1, self._step).var(axis=1))
            self._rest = samples[n_whole:]
            self.seconds += len(block) / self._sample_rate
            yield block

    def decibels(self) -> NDArray[np.float32]:
        """One value a step, smoothed over three."""
        powers = np.concatenate([*self._powers, np.zeros(1, np.float32)])  # the last, partial step
        smooth = np.convolve(powers, np.full(3, 1 / 3, np.float32))[1:-1]
        return 10 * np.log10(smooth + 1e-10)


def place_cuts(lines: Sequence[Spikes], loudness: Loudness) -> list[tuple[float, float]]:
    """The start and end of each line. They do not overlap."""
    decibels = loudness.decibels()
    starts, ends = [], []
    for n, line in enumerate(lines):
        earliest = line.first - _reach(line.n_unheard_before)
        latest = line.last + _reach(line.n_unheard_after)
        if n > 0:
            earliest = max(earliest, _earliest_end(lines[n - 1]))
        if n + 1 < len(lines):
            latest = min(latest, lines[n + 1].first)
        first, last = _pause(decibels, earliest, line.first, line.first)
        starts.append(max(last - _MARGIN_SECONDS, (first + last) / 2 if first else 0.0))
        first, last = _pause(decibels, _earliest_end(line), latest, line.last)
        ends.append(min(first + _MARGIN_SECONDS, (first + last) / 2, loudness.seconds))
    for n in range(1, len(lines)):
        if starts[n] < ends[n - 1]:
            starts[n] = ends[n - 1] = (starts[n] + ends[n - 1]) / 2
    return list(zip(starts, ends, strict=True))


def _reach(n_unheard: int) -> float:
    return _MAX_SECONDS_FROM_SPIKE + _SECONDS_PER_UNHEARD_LABEL * n_unheard


def _earliest_end(line: Spikes) -> float:
    return max(line.last - _MAX_DELAY_SECONDS, (line.first + line.last) / 2)


def _pause(
    decibels: NDArray[np.float32], earliest: float, latest: float, spike: float
) -> tuple[float, float]:
    """The edges of the best pause that touches a span: the longest, or of long ones the nearest."""
    offset = max(0, round((earliest - _LEVEL_SECONDS) / _STEP_SECONDS))
    levels = decibels[offset : round((latest + _LEVEL_SECONDS) / _STEP_SECONDS)]
    first, last = (
        int(np.clip(round(seconds / _STEP_SECONDS) - offset, 0, len(levels) - 1))
        for seconds in (earliest, latest)
    )
    noise, speech = np.percentile(levels, 10), levels.max()
    threshold = max(speech - 30, noise + 0.25 * (speech - noise))
    # In unbroken speech, the softest moment has to serve.
    is_quiet = levels <= max(threshold, levels[first : last + 1].min())
    runs = np.flatnonzero(np.diff(is_quiet, prepend=False, append=False)).reshape(-1, 2)
    runs = runs[(runs[:, 0] <= last) & (runs[:, 1] > first)]
    return max(
        (((offset + a) * _STEP_SECONDS, (offset + b) * _STEP_SECONDS) for a, b in runs.tolist()),
        key=lambda pause: (
            min(pause[1] - pause[0], _LONG_PAUSE_SECONDS),
            -max(pause[0] - spike, spike - pause[1]),
        ),
    )
