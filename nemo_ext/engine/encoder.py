"""One streaming step of NeMo's cache-aware FastConformer, in plain PyTorch.

NeMo caches each layer's inputs, and so projects all 70 old frames again at every step. This step
caches keys and values, projects the relative positions once at load time, and fuses Q, K and V.
It takes any whole number of chunks, so a file is the same step with larger blocks.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from nemo_ext.engine.spec import Context, ModelSpec
from nemo_ext.engine.weights import Weights, linear

_MASKED = -10_000.0  # finite, so that a padded frame with nothing to attend to gives no NaN


class LayerCache(NamedTuple):
    keys: Tensor  # (B, heads, left, head width)
    values: Tensor
    convolution: Tensor  # (B, kernel - 1, width)


class StreamingEncoder(nn.Module):
    def __init__(self, spec: ModelSpec, state: Mapping[str, Tensor]) -> None:
        super().__init__()
        weights = Weights(state, "encoder")
        self.subsampling = _Subsampling(spec, weights / "pre_encode")
        # Row r of every layer's position table stands for a key `r - max_right` frames back.
        self._max_right = max(context.right for context in spec.contexts)
        farthest = max(context.left + context.right for context in spec.contexts)
        width = self.subsampling.output.out_features
        positions = _sinusoids(torch.arange(-self._max_right, farthest + 1), width)
        self.layers = nn.ModuleList(
            _Layer(weights / f"layers.{n}", spec.n_heads, positions) for n in range(spec.n_layers)
        )

    def empty_cache(self, context: Context) -> list[LayerCache]:
        """For one new stream."""
        return [layer.empty_cache(context) for layer in self.layers]  # type: ignore[operator]

    def forward(
        self,
        mel: Tensor,  # (B, 8 T + 7, bins), from mel frame `8 start - 14` on
        start: Tensor,  # (B,) the first of the T frames; a multiple of the chunk
        n_mel_frames: Tensor,  # (B,) so far; later ones are ignored
        caches: list[LayerCache],
        context: Context,
    ) -> tuple[Tensor, list[LayerCache]]:
        """Frames (B, T, width), and the caches for the next step."""
        x, n_frames = self.subsampling(mel, start, n_mel_frames)
        query = torch.arange(x.shape[1], device=x.device)[:, None]
        key = torch.arange(-context.left, x.shape[1], device=x.device)
        chunk_start = query - query % context.chunk
        in_reach = (key >= chunk_start - context.left) & (key < chunk_start + context.chunk)
        exists = _exists(start[:, None] + key, n_frames)
        hidden = ~(in_reach & exists[:, None, None])  # (B, 1, T, left + T)
        position_rows = (query - key + self._max_right) * in_reach  # (T, left + T)
        new_caches = []
        for layer, cache in zip(self.layers, caches, strict=True):
            x, cache = layer(x, cache, hidden, position_rows)
            new_caches.append(cache)
        return x, new_caches


def _exists(index: Tensor, length: Tensor) -> Tensor:
    return (index >= 0) & (index < length[:, None])


def _sinusoids(distances: Tensor, width: int) -> Tensor:
    angles = distances[:, None] * torch.exp(torch.arange(0, width, 2) * -(math.log(10_000) / width))
    return torch.stack([angles.sin(), angles.cos()], 2).flatten(1)


class _Subsampling(nn.Module):
    """Stateless: a step is given all the mel frames that it depends on."""

    def __init__(self, spec: ModelSpec, weights: Weights) -> None:
        super().__init__()
        self._factor, self._reach = spec.subsampling, spec.mel_reach
        later = range(2, 3 * spec.n_halvings - 1, 3)
        width, n_channels = len(weights["out.weight"]), len(weights["conv.0.weight"])
        self.strided = nn.ModuleList(
            weights.halving_convolution(f"conv.{n}", groups=n_channels if n else 1)
            for n in (0, *later)
        )
        self.mixing = nn.ModuleList(
            [nn.Identity(), *(weights.linear(f"conv.{n + 1}") for n in later)]
        )
        scale = math.sqrt(width) if spec.xscaling else 1.0
        # NeMo flattens (channel, bin); this step keeps the channel last.
        by_bin = weights["out.weight"].view(width, n_channels, -1).transpose(1, 2).flatten(1)
        self.output = linear(by_bin * scale, weights["out.bias"] * scale)

    def forward(self, mel: Tensor, start: Tensor, length: Tensor) -> tuple[Tensor, Tensor]:
        x, first = mel[..., None], start * self._factor - self._reach  # (B, time, bins, channels)
        for strided, mixing in zip(self.strided, self.mixing, strict=True):
            # Zeros outside the recording, where NeMo's whole-file pass has its padding.
            exists = _exists(first[:, None] + torch.arange(x.shape[1], device=x.device), length)
            x = functional.pad(x * exists[:, :, None, None], (0, 0, 2, 1))
            x = mixing(strided(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)).relu()
            first, length = first // 2 + 1, length // 2 + 1
        return self.output(x.flatten(2)), length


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

    def empty_cache(self, context: Context) -> LayerCache:
        taps, (n_heads, head_width, _) = self.convolution.taps, self.attention.positions.shape
        keys = taps.new_zeros(1, n_heads, context.left, head_width)
        return LayerCache(keys, keys, taps.new_zeros(1, len(taps) - 1, taps.shape[1]))

    def forward(
        self, x: Tensor, cache: LayerCache, hidden: Tensor, position_rows: Tensor
    ) -> tuple[Tensor, LayerCache]:
        x = x + self.feed_forward1(x)
        attended, keys, values = self.attention(x, cache, hidden, position_rows)
        x = x + attended
        convolved, history = self.convolution(x, cache.convolution)
        x = x + convolved
        return self.norm(x + self.feed_forward2(x)), LayerCache(keys, values, history)


class _Attention(nn.Module):
    def __init__(self, weights: Weights, n_heads: int, positions: Tensor) -> None:
        super().__init__()
        self.norm = weights.layer_norm("norm_self_att")
        weights = weights / "self_attn"
        self.qkv = weights.fused_linear("linear_q", "linear_k", "linear_v")
        self.output = weights.linear("linear_out")
        projected = (positions @ weights["linear_pos.weight"].T).unflatten(1, (n_heads, -1))
        self.positions = nn.Parameter(
            projected.permute(1, 2, 0).contiguous()
        )  # (heads, width, rows)
        self.content_bias = nn.Parameter(weights["pos_bias_u"][:, None])
        self.position_bias = nn.Parameter(weights["pos_bias_v"][:, None])

    def forward(
        self, x: Tensor, cache: LayerCache, hidden: Tensor, position_rows: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        n_heads, head_width, _ = self.positions.shape
        projected = self.qkv(self.norm(x)).unflatten(2, (3, n_heads, head_width))
        query, keys, values = projected.permute(2, 0, 3, 1, 4)  # (B, heads, T, head width) each
        keys, values = torch.cat([cache.keys, keys], 2), torch.cat([cache.values, values], 2)
        by_content = (query + self.content_bias) @ keys.transpose(2, 3)
        by_distance = (query + self.position_bias) @ self.positions
        scores = by_content + by_distance.gather(3, position_rows.expand_as(by_content))
        shares = (scores / math.sqrt(head_width)).masked_fill(hidden, _MASKED).softmax(3)
        n_new = x.shape[1]
        attended = self.output((shares @ values).transpose(1, 2).flatten(2))
        return attended, keys[:, :, n_new:], values[:, :, n_new:]


class _Convolution(nn.Module):
    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self.gate = nn.Sequential(
            weights.layer_norm("norm_conv"), weights.linear("conv.pointwise_conv1"), nn.GLU()
        )
        weights = weights / "conv"
        taps, bias = weights["depthwise_conv.weight"][:, 0].T, weights.bias("depthwise_conv")
        norm: nn.Module = weights.layer_norm("batch_norm")
        if "batch_norm.running_var" in weights:  # a true batch norm folds into the taps
            gain = weights["batch_norm.weight"] * (weights["batch_norm.running_var"] + 1e-5).rsqrt()
            bias = (bias - weights["batch_norm.running_mean"]) * gain + weights["batch_norm.bias"]
            taps, norm = taps * gain, nn.Identity()
        self.taps, self.bias = (
            nn.Parameter(taps.contiguous()),
            nn.Parameter(bias),
        )  # (kernel, width)
        self.output = nn.Sequential(norm, nn.SiLU(), weights.linear("pointwise_conv2"))

    def forward(self, x: Tensor, history: Tensor) -> tuple[Tensor, Tensor]:
        gated = torch.cat([history, self.gate(x)], 1)
        kernel = self.taps.T[:, None, :, None]  # 2-D and channel-last, which has the fast kernels
        filtered = functional.conv2d(
            gated.transpose(1, 2)[..., None], kernel, self.bias, groups=len(kernel)
        )
        return self.output(filtered[..., 0].transpose(1, 2)), gated[:, x.shape[1] :]
