"""The calls that streams and searches make on a model, in NumPy terms, whatever runs it."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from nemo_ext.engine.features import Filterbank, Floats
from nemo_ext.engine.spec import Context, ModelSpec

Integers = NDArray[np.int64]


class Prediction(NamedTuple):
    """The RNNT predictor after some tokens."""

    output: Floats  # (B, joint width)
    memory: Floats  # (B, 2, LSTM layers, width): hidden and cell states


class Network(Protocol):
    spec: ModelSpec
    filterbank: Filterbank
    blank: int

    def empty_cache(self, context: Context) -> Any:
        """The encoder's memory of one new stream."""

    def encode(
        self,
        mel: Floats,
        start: Integers,
        n_mel_frames: Integers,
        caches: Sequence[Any],
        context: Context,
    ) -> tuple[Floats, list[Any]]:
        """`StreamingEncoder.forward`, with one cache per stream."""

    def ctc_logits(self, frames: Floats) -> Floats: ...

    def project(self, frames: Floats) -> Floats:
        """Encoder frames to the joint's width."""

    def predict(self, tokens: Integers, memory: Floats | None) -> Prediction:
        """A stream starts from the blank token and no memory."""

    def joint_logits(self, summed: Floats) -> Floats:
        """From projected frames plus predictor outputs."""
