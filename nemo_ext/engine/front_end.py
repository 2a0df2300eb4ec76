"""Samples to the encoder's first frames: NeMo's log-mel features and its causal subsampling.

Both are stateless. A step is given all the samples that its frames depend on.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from nemo_ext.engine.spec import ModelSpec
from nemo_ext.engine.weights import Weights, linear

_LOG_GUARD = 2**-24
_SWITCHED_OFF = -1e6


class LogMel(nn.Module):
    """The Fourier transform is a matrix product, which every runtime does well."""

    def __init__(self, spec: ModelSpec, weights: Weights) -> None:
        super().__init__()
        self._hop, self._window_hops = spec.hop, spec.window_hops
        turns = torch.outer(torch.arange(spec.window), torch.arange(spec.n_fft // 2 + 1)).double()
        angles = turns * (2 * math.pi / spec.n_fft)
        waves = torch.cat([angles.cos(), angles.sin()], 1) * weights["window"][:, None]
        padding = spec.window_hops * spec.hop - spec.window
        self.waves = nn.Parameter(functional.pad(waves.float(), (0, 0, 0, padding)))
        self.filters = nn.Parameter(weights["fb"][0].T.repeat(2, 1))  # also adds the two squares

    def forward(self, samples: Tensor) -> Tensor:
        """(B, mel frames, bins), from pre-emphasised samples that begin with the first window."""
        hops, last = samples.reshape(samples.shape[0], -1, self._hop), self._window_hops - 1
        windows = torch.cat([hops[:, n : n - last or None] for n in range(last + 1)], 2)
        spectrum = windows @ self.waves
        return ((spectrum * spectrum) @ self.filters + _LOG_GUARD).log()


class Subsampling(nn.Module):
    def __init__(self, spec: ModelSpec, weights: Weights, n_bins: int) -> None:
        super().__init__()
        self._factor, self._reach = spec.subsampling, spec.mel_reach
        later = range(2, 3 * spec.n_halvings - 1, 3)
        n_channels = len(weights["conv.0.weight"])
        # A second input channel marks the frames outside the recording, and drives them below the
        # ReLU. That zeroes the largest tensor of all without a pass over it.
        first = weights["conv.0.weight"]
        marks = functional.pad(torch.full_like(first[:, :, -1:], _SWITCHED_OFF), (0, 0, 2, 0))
        self.opening = _halving(torch.cat([first, marks], 1), weights.bias("conv.0"), groups=1)
        self.strided = nn.ModuleList(
            _halving(weights[f"conv.{n}.weight"], weights.bias(f"conv.{n}"), n_channels)
            for n in later
        )
        self.mixing = nn.ModuleList(weights.linear(f"conv.{n + 1}") for n in later)
        self._n_bins = n_bins
        scale = math.sqrt(spec.width) if spec.xscaling else 1.0
        # NeMo flattens (channel, bin); this step keeps the channel last.
        by_bin = weights["out.weight"].view(spec.width, n_channels, -1).transpose(1, 2).flatten(1)
        self.output = linear(by_bin * scale, weights["out.bias"] * scale)

    def forward(self, mel: Tensor, start: Tensor, length: Tensor) -> tuple[Tensor, Tensor]:
        """Frames (B, T, width), and how many the recording has so far."""
        first, rows = (
            start * self._factor - self._reach,
            torch.arange(mel.shape[1], device=mel.device),
        )
        # Each layer must see zeros outside the recording, as in NeMo's padded whole-file pass.
        mel = mel * exists(first[:, None] + rows, length)[:, :, None].to(mel.dtype)
        first, length, n_bins = first // 2 + 1, length // 2 + 1, self._n_bins // 2 + 1
        is_outside = ~exists(first[:, None] - 1 + rows // 2, length)  # of the frame that a row ends
        x = torch.stack([mel, is_outside[:, :, None].to(mel.dtype).expand_as(mel)], 1)
        x = self.opening(x.to(self.output.weight.dtype)).relu()
        if self._n_bins % 2:
            x = x[..., :n_bins]
        for strided, mixing in zip(self.strided, self.mixing, strict=True):
            first, length, n_bins = first // 2 + 1, length // 2 + 1, n_bins // 2 + 1
            y = mixing(
                strided(x).permute(0, 2, 3, 1)[:, :, :n_bins]
            ).relu()  # (B, time, bins, channels)
            is_real = exists(first[:, None] + torch.arange(y.shape[1], device=y.device), length)
            x = (y * is_real[:, :, None, None].to(y.dtype)).permute(0, 3, 1, 2)
        return self.output(y.flatten(2)), length


def _halving(weight: Tensor, bias: Tensor, groups: int) -> nn.Conv2d:
    """NeMo pads the bins by 2 and 1. With 2 and 2, an odd number of them gives one too many."""
    layer = nn.Conv2d(
        weight.shape[1] * groups, len(weight), 3, 2, (0, 2), groups=groups, device="meta"
    )
    layer.weight, layer.bias = nn.Parameter(weight), nn.Parameter(bias)
    return layer


def exists(index: Tensor, length: Tensor) -> Tensor:
    return (index >= 0) & (index < length[:, None])
