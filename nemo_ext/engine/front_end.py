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
    def __init__(self, spec: ModelSpec, weights: Weights) -> None:
        super().__init__()
        self._factor, self._reach = spec.subsampling, spec.mel_reach
        later = range(2, 3 * spec.n_halvings - 1, 3)
        n_channels = len(weights["conv.0.weight"])
        self.strided = nn.ModuleList(
            weights.halving_convolution(f"conv.{n}", groups=n_channels if n else 1)
            for n in (0, *later)
        )
        self.mixing = nn.ModuleList(
            [nn.Identity(), *(weights.linear(f"conv.{n + 1}") for n in later)]
        )
        scale = math.sqrt(spec.width) if spec.xscaling else 1.0
        # NeMo flattens (channel, bin); this step keeps the channel last.
        by_bin = weights["out.weight"].view(spec.width, n_channels, -1).transpose(1, 2).flatten(1)
        self.output = linear(by_bin * scale, weights["out.bias"] * scale)

    def forward(self, mel: Tensor, start: Tensor, length: Tensor) -> tuple[Tensor, Tensor]:
        """Frames (B, T, width), and how many the recording has so far."""
        x = mel[..., None].to(self.output.weight.dtype)  # (B, time, bins, channels)
        first = start * self._factor - self._reach
        for strided, mixing in zip(self.strided, self.mixing, strict=True):
            # Zeros outside the recording, where NeMo's whole-file pass has its padding.
            is_real = exists(first[:, None] + torch.arange(x.shape[1], device=x.device), length)
            x = (x * is_real[:, :, None, None].to(x.dtype)).permute(0, 3, 1, 2)
            x = mixing(strided(functional.pad(x, (2, 1))).permute(0, 2, 3, 1)).relu()
            first, length = first // 2 + 1, length // 2 + 1
        return self.output(x.flatten(2)), length


def exists(index: Tensor, length: Tensor) -> Tensor:
    return (index >= 0) & (index < length[:, None])
