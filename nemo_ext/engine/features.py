"""NeMo's log-mel features, computed as samples arrive. How they are cut up changes nothing."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from nemo_ext.audio import Samples
from nemo_ext.engine.spec import ModelSpec

Floats = NDArray[np.float32]

_LOG_GUARD = np.float32(2**-24)


@dataclass(frozen=True)
class Filterbank:
    window: Floats  # (window samples,)
    filters: Floats  # (n_fft // 2 + 1, mel bins)


class MelStream:
    """Holds the samples that are still needed. Mel frame i is centred on sample `hop * i`."""

    def __init__(self, spec: ModelSpec, filterbank: Filterbank) -> None:
        self._spec, self._filterbank = spec, filterbank
        width = len(filterbank.window)
        self._before = spec.n_fft // 2 - (spec.n_fft - width) // 2  # window samples before a centre
        self._after = width - self._before
        self._blocks: list[Samples] = []  # pre-emphasised
        self._first = 0  # the number of the first sample held
        self._last_sample = np.float32(0)
        self.n_samples = 0
        self.has_ended = False

    @property
    def n_frames(self) -> int:
        """The mel frames that no later sample can change."""
        if self.has_ended:
            return self.n_samples // self._spec.hop
        return max(0, (self.n_samples - max(self._after, self._spec.hop)) // self._spec.hop + 1)

    def append(self, samples: Samples) -> None:
        if len(samples):
            previous = np.concatenate([[self._last_sample], samples[:-1]])
            self._blocks.append(samples - np.float32(self._spec.preemphasis) * previous)
            self._last_sample = samples[-1]
            self.n_samples += len(samples)

    def frames(self, start: int, stop: int) -> Floats:
        """(stop - start, mel bins), taking silence for samples outside the recording."""
        hop, window = self._spec.hop, self._filterbank.window
        low, high = start * hop - self._before, (stop - 1) * hop + self._after
        held = self._joined()[max(0, low - self._first) : high - self._first]
        signal = np.zeros(high - low, np.float32)
        signal[max(0, -low) :][: len(held)] = held
        spectrum = np.fft.rfft(
            sliding_window_view(signal, len(window))[::hop] * window, self._spec.n_fft
        )
        power = np.square(spectrum.real) + np.square(spectrum.imag)
        return np.log(power @ self._filterbank.filters + _LOG_GUARD)

    def forget_before(self, frame: int) -> None:
        n_dropped = min(frame * self._spec.hop - self._before, self.n_samples) - self._first
        if n_dropped > 0:
            self._blocks = [self._joined()[n_dropped:]]
            self._first += n_dropped

    def _joined(self) -> Samples:
        if len(self._blocks) != 1:
            self._blocks = [np.concatenate([np.empty(0, np.float32), *self._blocks])]
        return self._blocks[0]
