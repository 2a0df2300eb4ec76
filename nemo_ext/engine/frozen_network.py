"""A model on Mimi's frozen encoder, run by PyTorch. It has the accent heads and no others."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from nemo_ext.accent.mimi import MimiEncoder
from nemo_ext.accent.network import trained_network
from nemo_ext.accent.spec import FRAME_SAMPLES, AccentSpec
from nemo_ext.engine.checkpoint import read_weights
from nemo_ext.engine.network import Integers, Network
from nemo_ext.engine.samples import Floats
from nemo_ext.engine.spec import Context, Framing
from nemo_ext.errors import naming

# A frame's window is its own samples, and the frame before for the resampler.
_FRAMING = Framing(
    hop=FRAME_SAMPLES,
    window=2 * FRAME_SAMPLES,
    n_fft=2 * FRAME_SAMPLES,
    preemphasis=0.0,
    subsampling=1,
    contexts=(Context(0, 0),),
)


class FrozenNetwork(Network):
    """Streams take turns, since transformers' caches hold one length for a whole batch."""

    def __init__(self, path: Path, accent: AccentSpec, device: torch.device) -> None:
        self.spec, self.accent, self.decoders, self._device = _FRAMING, accent, ("accent",), device
        weights = read_weights(path)
        with naming(path):
            self._network = trained_network(accent, weights).to(device)
            self._encoder = MimiEncoder(str(accent.pretrained)).to(device)

    def empty_cache(self, context: Context) -> Any:
        return self._encoder.empty_state()

    def empty_accent_state(self) -> Any:
        return self._network.trunk.empty_state()

    @torch.inference_mode()
    def encode(
        self,
        samples: Floats,
        start: Integers,
        n_mel_frames: Integers,
        context: Context,
        caches: Sequence[Any],
    ) -> Floats:
        rows = torch.from_numpy(samples).to(self._device)
        frames = [self._encoder.step(row[None], c) for row, c in zip(rows, caches, strict=True)]
        return torch.cat(frames).cpu().numpy()

    @torch.inference_mode()
    def hear(self, frames: Floats, states: Sequence[Any]) -> tuple[dict[str, Floats], list[Any]]:
        rows = torch.from_numpy(frames).to(self._device)
        heard = [self._network(row[None], state) for row, state in zip(rows, states, strict=True)]
        scores = {
            head: np.concatenate([found[head].cpu().numpy() for found, _ in heard])
            for head in heard[0][0]
        }
        return scores, [state for _, state in heard]
