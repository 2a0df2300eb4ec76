"""Mimi's encoder, frozen, without its down-sampler and quantiser: 512 values every 40 ms."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import conv1d, pad
from transformers import DynamicCache, MimiModel
from transformers.models.mimi.modeling_mimi import MimiConv1d, MimiConv1dPaddingCache

from nemo_ext.accent.pretrained import from_pretrained
from nemo_ext.accent.spec import FRAME_SAMPLES

_N_TAPS = 64  # of the resampler, which delays the sound by half as many samples: 2 ms
_BANDWIDTH, _KAISER_BETA = 0.94, 8.0


@dataclass(frozen=True)
class MimiState:
    """What one stream's convolutions and attention remember."""

    padding: Any
    attention: Any


class MimiEncoder(nn.Module):
    taps: Tensor

    def __init__(self, pretrained: str) -> None:
        super().__init__()
        encoder = from_pretrained(MimiModel, pretrained).encoder
        self.convolutions, self.transformer = encoder.encoder_seanet, encoder.encoder_transformer
        self.register_buffer("taps", _resampling_taps())
        self.eval().requires_grad_(False)

    def forward(self, audio: Tensor, lengths: Tensor | None = None) -> Tensor:
        """(B, samples) to (B, whole frames, width). It is causal, so padding changes nothing."""
        n_samples = max(1, audio.shape[1] // FRAME_SAMPLES) * FRAME_SAMPLES
        return self.step(pad(audio, (FRAME_SAMPLES, n_samples - audio.shape[1])), None)

    def step(self, audio: Tensor, state: MimiState | None) -> Tensor:
        """`audio` is whole frames, of which the first was the last of the step before."""
        phases = conv1d(audio[:, None, FRAME_SAMPLES - _N_TAPS + 2 :], self.taps, stride=2)
        at_24_khz = phases.transpose(1, 2).flatten(1)[:, None]
        frames = self.convolutions(at_24_khz, padding_cache=state and state.padding)
        return self.transformer(
            frames.transpose(1, 2), cache=state and state.attention, use_cache=bool(state)
        ).last_hidden_state

    def empty_state(self) -> MimiState:
        layers = [layer for layer in self.convolutions.modules() if isinstance(layer, MimiConv1d)]
        layers.sort(key=lambda layer: layer.layer_idx)
        padding = MimiConv1dPaddingCache(
            len(layers),
            [int(layer.padding_total) for layer in layers],
            [layer.pad_mode for layer in layers],
            [layer.in_channels for layer in layers],
        )
        return MimiState(padding, DynamicCache(config=self.transformer.config))


def _resampling_taps() -> Tensor:
    """Three samples from every two. Not soxr, whose filter needs samples that are yet to come."""
    offsets = torch.arange(_N_TAPS) - (_N_TAPS / 2 - 1 + torch.arange(3)[:, None] * 2 / 3)
    window = torch.i0(_KAISER_BETA * (1 - (2 * offsets / _N_TAPS) ** 2).clamp_min(0).sqrt())
    taps = torch.sinc(_BANDWIDTH * offsets) * window
    return (taps / taps.sum(1, keepdim=True))[:, None]
