"""A stream's samples, held until the encoder has no more use for them."""

import numpy as np
from numpy.typing import NDArray

from nemo_ext.engine.spec import Context, Framing
from nemo_ext.errors import InputError

Floats = NDArray[np.float32]


class SampleBuffer:
    """Mel frame i is centred on sample `hop * i`. How the samples are cut up changes nothing."""

    def __init__(self, spec: Framing, context: Context) -> None:
        self._spec, self._context = spec, context
        self._before = spec.n_fft // 2 - (spec.n_fft - spec.window) // 2  # of a window's centre
        self._after = max(spec.window - self._before, spec.hop)
        self._blocks: list[Floats] = []  # pre-emphasised
        self._first = 0  # the number of the first sample held
        self._last_sample = np.zeros(1, np.float32)
        self.n_samples = 0
        self.has_ended = False
        self.position = 0  # encoder frames taken

    @property
    def n_mel_frames(self) -> int:
        """Those that no later sample can change."""
        if self.has_ended:
            return self.n_samples // self._spec.hop
        return max(0, (self.n_samples - self._after) // self._spec.hop + 1)

    @property
    def n_ready(self) -> int:
        """Frames that can be encoded now: whole chunks, or once the stream has ended, the rest."""
        spec, n_mel = self._spec, self.n_mel_frames
        if self.has_ended:
            return (spec.n_frames(n_mel) if n_mel else 0) - self.position
        n_known = (n_mel - 1) // spec.subsampling + 1
        return n_known - n_known % self._context.chunk - self.position

    def append(self, samples: Floats) -> None:
        if self.has_ended:
            raise InputError("this stream has been finished; open another")
        joined = np.concatenate([self._last_sample, samples])
        self._blocks.append(joined[1:] - np.float32(self._spec.preemphasis) * joined[:-1])
        self._last_sample = joined[-1:].copy()
        self.n_samples += len(samples)

    def take(self, n_frames: int) -> Floats:
        """The encoder's input for the next frames, with silence outside the recording."""
        spec = self._spec
        held = self._blocks[0] if len(self._blocks) == 1 else np.concatenate(self._blocks)
        low = self._first_needed()
        signal = np.zeros(spec.step_samples(n_frames), np.float32)
        part = held[max(0, low - self._first) : low + len(signal) - self._first]
        signal[max(0, -low) :][: len(part)] = part
        self.position += min(n_frames, self.n_ready)
        n_dropped = max(0, min(self._first_needed(), self.n_samples) - self._first)
        self._blocks, self._first = [held[n_dropped:]], self._first + n_dropped
        return signal

    def _first_needed(self) -> int:
        spec = self._spec
        return (self.position * spec.subsampling - spec.mel_reach) * spec.hop - self._before
