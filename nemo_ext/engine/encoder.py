"""One streaming step of NeMo's cache-aware FastConformer, in plain PyTorch.

NeMo caches each layer's inputs, and so projects all 70 old frames again at every step. This step
caches keys and values, projects the relative positions once at load time, and fuses Q, K and V.
It takes any whole number of chunks, so a file is the same step with larger blocks.

The cache is a ring, with frame f in slot `f % left`. A step returns only the new keys and values,
and its caller writes them over the oldest.
"""

import math
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from nemo_ext.engine.front_end import LogMel, Subsampling, exists
from nemo_ext.engine.spec import ModelSpec
from nemo_ext.engine.weights import Weights, linear

_MASKED = -10_000.0  # finite, so that a padded frame with nothing to attend to gives no NaN


class StreamingEncoder(nn.Module):
    def __init__(self, spec: ModelSpec, state: Mapping[str, Tensor]) -> None:
        super().__init__()
        weights, self._spec = Weights(state, "encoder"), spec
        self.features = LogMel(spec, Weights(state, "preprocessor.featurizer"))
        self.subsampling = Subsampling(spec, weights / "pre_encode", self.features.filters.shape[1])
        # Row r of every layer's position table stands for a key `r - max_right` frames back.
        self._max_right = max(context.right for context in spec.contexts)
        farthest = max(context.left + context.right for context in spec.contexts)
        positions = _sinusoids(torch.arange(-self._max_right, farthest + 1), spec.width)
        self._masked_row, self._n_heads = len(positions), spec.n_heads
        self.layers = nn.ModuleList(
            _Layer(weights / f"layers.{n}", spec.n_heads, positions) for n in range(spec.n_layers)
        )

    def forward(
        self,
        samples: Tensor,  # (B, spec.step_samples(T))
        start: Tensor,  # (B,) the first of the T frames; a multiple of the chunk
        n_mel_frames: Tensor,  # (B,) so far; later ones are ignored
        chunk: Tensor,  # (1,)
        history: Tensor,  # (layers, B, kernel - 1, width) the convolutions' last inputs
        rings: Sequence[Tensor]
        | Tensor,  # each layer's keys, then values: (B, heads, left, head width)
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Frames (B, T, width), the new history, and (B, 2 x layers x heads, T, head width)."""
        mel = self.features(samples)
        x, n_frames = self.subsampling(mel, start, n_mel_frames)
        rows = self._position_rows(start, n_frames, chunk, x.shape[1], rings[0].shape[2])
        histories, projections = [], []
        for n, layer in enumerate(self.layers):
            x, kept, *new = layer(x, history[n], rings[2 * n], rings[2 * n + 1], rows)
            histories.append(kept)
            projections += new
        if self._spec.accent:
            x = torch.cat([x.to(mel.dtype), self._spectra(mel, start, n_mel_frames)], 2)
        return x, torch.stack(histories), torch.cat(projections, 1)

    def _spectra(self, mel: Tensor, start: Tensor, length: Tensor) -> Tensor:
        """For the accent heads: the mel frames that end with each frame, side by side."""
        factor = self._spec.subsampling
        own = mel[:, self._spec.mel_reach - (factor - 1) :]
        index = (
            start[:, None] * factor - (factor - 1) + torch.arange(own.shape[1], device=mel.device)
        )
        own = own * exists(index, length)[:, :, None].to(mel.dtype)
        return own.reshape(mel.shape[0], -1, factor * self.features.filters.shape[1])

    def _position_rows(
        self, start: Tensor, n_frames: Tensor, chunk: Tensor, n_new: int, left: int
    ) -> Tensor:
        """For each query and key, a row of the position table: (B, heads, T, left + T)."""
        new, slot = (torch.arange(n, device=start.device) for n in (n_new, left))
        old = -1 - (start[:, None] + (left - 1) - slot) % left  # counted from `start`, like `new`
        key = torch.cat([old, new.expand(start.shape[0], -1)], 1)
        is_real, key, query = exists(start[:, None] + key, n_frames), key[:, None], new[:, None]
        chunk_start = query - query % chunk
        in_reach = (key >= chunk_start - left) & (key < chunk_start + chunk) & is_real[:, None]
        rows = torch.where(in_reach, query - key + self._max_right, self._masked_row)
        return rows[:, None].expand(-1, self._n_heads, -1, -1)


def _sinusoids(distances: Tensor, width: int) -> Tensor:
    angles = distances[:, None] * torch.exp(torch.arange(0, width, 2) * -(math.log(10_000) / width))
    return torch.stack([angles.sin(), angles.cos()], 2).flatten(1)


class _Layer(nn.Module):
    def __init__(self, weights: Weights, n_heads: int, positions: Tensor) -> None:
        super().__init__()
        self.feed_forward1, self.feed_forward2 = (
            nn.Sequential(
                weights.layer_norm(f"norm_feed_forward{n}"),
                weights.linear(f"feed_forward{n}.linear1"),
                nn.SiLU(),
                weights.linear(f"feed_forward{n}.linear2", scale=0.5),
            )
            for n in (1, 2)
        )
        self.attention = _Attention(weights, n_heads, positions)
        self.convolution = _Convolution(weights)
        self.norm = weights.layer_norm("norm_out")

    def forward(
        self, x: Tensor, history: Tensor, keys: Tensor, values: Tensor, rows: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        x = x + self.feed_forward1(x)
        attended, keys, values = self.attention(x, keys, values, rows)
        x = x + attended
        convolved, history = self.convolution(x, history)
        x = x + convolved
        return self.norm(x + self.feed_forward2(x)), history, keys, values


class _Attention(nn.Module):
    """Scores are (q + u)k + (q + v)p, scaled. All that is constant in them is folded in here."""

    def __init__(self, weights: Weights, n_heads: int, positions: Tensor) -> None:
        super().__init__()
        self.norm = weights.layer_norm("norm_self_att")
        weights = weights / "self_attn"
        u, v = weights["pos_bias_u"], weights["pos_bias_v"]  # (heads, head width)
        self._n_heads, self._head_width = u.shape
        scale = self._head_width**-0.5
        matrices, biases = (
            [weights[f"linear_{part}.weight"] for part in "qkv"],
            [weights.bias(f"linear_{part}") for part in "qkv"],
        )
        matrices[0], biases[0] = matrices[0] * scale, (biases[0] + u.flatten()) * scale
        self.qkv = linear(torch.cat(matrices), torch.cat(biases))
        self.output = weights.linear("linear_out")
        projected = (positions @ weights["linear_pos.weight"].T).unflatten(1, (n_heads, -1))
        table = projected.permute(1, 2, 0)  # (heads, head width, rows), and one more that masks
        self.positions = nn.Parameter(functional.pad(table, (0, 1)).contiguous())
        offsets = (v - u)[:, None] @ table * scale
        self.offsets = nn.Parameter(functional.pad(offsets, (0, 1), value=_MASKED))

    def forward(
        self, x: Tensor, old_keys: Tensor, old_values: Tensor, rows: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        size, n_heads = rows.shape[0], self._n_heads
        projected = self.qkv(self.norm(x)).reshape(size, -1, 3 * n_heads, self._head_width)
        query, keys, values = projected.transpose(1, 2).split([n_heads] * 3, 1)
        by_content = query @ torch.cat([old_keys, keys], 2).transpose(2, 3)
        by_distance = (query @ self.positions + self.offsets).gather(3, rows)
        attended = (by_content + by_distance).softmax(3) @ torch.cat([old_values, values], 2)
        attended = attended.transpose(1, 2).reshape(size, -1, n_heads * self._head_width)
        return self.output(attended), keys, values


class _Convolution(nn.Module):
    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self.gate = nn.Sequential(
            weights.layer_norm("norm_conv"), weights.linear("conv.pointwise_conv1"), nn.GLU()
        )
        weights = weights / "conv"
        taps, bias = weights["depthwise_conv.weight"], weights.bias("depthwise_conv")
        norm: nn.Module = weights.layer_norm("batch_norm")
        if "batch_norm.running_var" in weights:  # a true batch norm folds into the taps
            gain = weights["batch_norm.weight"] * (weights["batch_norm.running_var"] + 1e-5).rsqrt()
            bias = (bias - weights["batch_norm.running_mean"]) * gain + weights["batch_norm.bias"]
            taps, norm = taps * gain[:, None, None], nn.Identity()
        self._width, _, self._kernel = taps.shape
        # Two-dimensional and channel-last, which has the fast kernels.
        self.taps, self.bias = nn.Parameter(taps[:, :, None].contiguous()), nn.Parameter(bias)
        self.output = nn.Sequential(norm, nn.SiLU(), weights.linear("pointwise_conv2"))

    def forward(self, x: Tensor, history: Tensor) -> tuple[Tensor, Tensor]:
        gated = torch.cat([history, self.gate(x)], 1)
        image = gated.unsqueeze(1).permute(0, 3, 1, 2)
        filtered = functional.conv2d(image, self.taps, self.bias, groups=self._width)
        return self.output(filtered.permute(0, 2, 3, 1).squeeze(1)), gated[:, 1 - self._kernel :]
