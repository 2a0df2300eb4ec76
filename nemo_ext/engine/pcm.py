"""Headerless mono audio, as live sources send it, to the model's samples."""

from typing import Literal, get_args

import numpy as np
import soxr

from nemo_ext.engine.samples import Floats
from nemo_ext.engine.spec import SAMPLE_RATE
from nemo_ext.errors import InputError

Encoding = Literal["s16le", "f32le"]
MIN_RATE, MAX_RATE = 8_000, 192_000


class PcmDecoder:
    """Bytes may be cut anywhere, even within a sample."""

    def __init__(self, rate: int, encoding: Encoding = "s16le") -> None:
        if not MIN_RATE <= rate <= MAX_RATE:
            raise InputError(
                f"the sample rate must be from {MIN_RATE} to {MAX_RATE} Hz, not {rate}"
            )
        if encoding not in get_args(Encoding):
            raise InputError(f"the encoding must be s16le or f32le, not {encoding!r}")
        self._dtype = np.dtype("<i2" if encoding == "s16le" else "<f4")
        self._scale = np.float32(2**-15 if encoding == "s16le" else 1)
        self._resampler = soxr.ResampleStream(rate, SAMPLE_RATE, 1) if rate != SAMPLE_RATE else None
        self._rest = b""

    def decode(self, data: bytes, is_last: bool = False) -> Floats:
        data = self._rest + data
        n_whole = len(data) - len(data) % self._dtype.itemsize
        self._rest = data[n_whole:]
        samples = np.frombuffer(data[:n_whole], self._dtype).astype(np.float32) * self._scale
        return self._resampler.resample_chunk(samples, is_last) if self._resampler else samples
