"""What streams and searches ask of a model, whatever runs it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nemo_ext.accent.spec import AccentSpec
from nemo_ext.engine.samples import Floats
from nemo_ext.engine.spec import AnyDecoder, Context, Framing, ModelSpec

Integers = NDArray[np.int64]
Array = Any  # NumPy's, or a tensor that stays on its device


@dataclass(frozen=True)
class Cache:
    """The encoder's memory of one stream."""

    history: Array  # (layers, kernel - 1, width)
    rings: Array  # (2 x layers, heads, left, head width)


class Network(ABC):
    """Not for two threads at once."""

    spec: Framing
    accent: AccentSpec | None
    decoders: tuple[AnyDecoder, ...]  # the default first

    @abstractmethod
    def empty_cache(self, context: Context) -> Any: ...

    @abstractmethod
    def encode(
        self,
        samples: Floats,
        start: Integers,
        n_mel_frames: Integers,
        context: Context,
        caches: Sequence[Any],
    ) -> Floats:
        """One step of a batch of streams, to frames (B, T, width). The caches move on."""

    @abstractmethod
    def empty_accent_state(self) -> Any: ...

    @abstractmethod
    def hear(self, frames: Floats, states: Sequence[Any]) -> tuple[dict[str, Floats], list[Any]]:
        """The accent heads' log-probabilities (B, frames of 40 ms, classes), and the new states."""


class ConformerNetwork(Network):
    """Runs the graphs of `graphs.build_graphs` by name."""

    spec: ModelSpec

    def __init__(self, spec: ModelSpec) -> None:
        self.spec, self.accent = spec, spec.accent
        self.decoders = ("rnnt", "ctc", "accent") if spec.accent else ("rnnt", "ctc")
        self._scratch = self._zeros(0)

    @abstractmethod
    def run(self, graph: str, *inputs: NDArray[Any]) -> Sequence[NDArray[Any]]:
        """Any graph but the encoder."""

    @abstractmethod
    def _step(
        self, inputs: Sequence[NDArray[Any]], history: Array, rings: Array
    ) -> tuple[Floats, Array, Array]:
        """`StreamingEncoder.forward`."""

    @abstractmethod
    def _zeros(self, *shape: int) -> Array: ...

    def empty_cache(self, context: Context) -> Cache:
        spec = self.spec
        return Cache(
            self._zeros(spec.n_layers, spec.conv_kernel - 1, spec.width),
            self._zeros(2 * spec.n_layers, spec.n_heads, context.left, spec.width // spec.n_heads),
        )

    def encode(
        self,
        samples: Floats,
        start: Integers,
        n_mel_frames: Integers,
        context: Context,
        caches: Sequence[Cache],
    ) -> Floats:
        inputs = samples, start, n_mel_frames, np.array([context.chunk])
        frames, history, new = self._step(inputs, *self._side_by_side(caches))
        n_frames, left = frames.shape[1], context.left
        n_kept = min(n_frames, left)
        for row, (cache, first) in enumerate(zip(caches, start.tolist(), strict=True)):
            cache.history[:] = history[:, row]
            kept = new[row].reshape(*cache.rings.shape[:2], n_frames, -1)[:, :, -n_kept:]
            slot = (first + n_frames - n_kept) % left
            n_before_end = min(n_kept, left - slot)
            cache.rings[:, :, slot : slot + n_before_end] = kept[:, :, :n_before_end]
            if n_before_end < n_kept:
                cache.rings[:, :, : n_kept - n_before_end] = kept[:, :, n_before_end:]
        return frames

    def empty_accent_state(self) -> Floats:
        assert self.accent is not None
        return np.zeros(self.accent.trunk.state_shape, np.float32)

    def hear(self, frames: Floats, states: Sequence[Any]) -> tuple[dict[str, Floats], list[Any]]:
        assert self.accent is not None
        *scores, state = self.run("accent", frames, np.stack(states))
        return dict(zip(self.accent.heads, scores, strict=True)), list(state)

    def _side_by_side(self, caches: Sequence[Cache]) -> tuple[Array, Array]:
        """The histories and the rings, with the streams as their second axis."""
        if len(caches) == 1:
            return caches[0].history[:, None], caches[0].rings[:, None]
        shapes = [(len(a), len(caches), *a.shape[1:]) for a in (caches[0].history, caches[0].rings)]
        middle, end = prod(shapes[0]), prod(shapes[0]) + prod(shapes[1])
        if len(self._scratch) < end:  # kept, since fresh pages would cost more than the copying
            self._scratch = self._zeros(end)
        history = self._scratch[:middle].reshape(shapes[0])
        rings = self._scratch[middle:end].reshape(shapes[1])
        for row, cache in enumerate(caches):
            history[:, row], rings[:, row] = cache.history, cache.rings
        return history, rings
