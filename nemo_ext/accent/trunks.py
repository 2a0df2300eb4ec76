"""The causal layers between an encoder and the accent heads."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d

from nemo_ext.accent.spec import Trunk

_RESIDUAL_GAIN = 0.3


class ConvTrunk(nn.Module):
    """ConvNeXt blocks. A stream's state is one small tensor, so they export to ONNX."""

    def __init__(self, config: Trunk) -> None:
        super().__init__()
        self.config = config
        self.blocks = nn.ModuleList(_ConvBlock(config) for _ in range(config.n_layers))
        self.norm = nn.LayerNorm(config.width)

    def forward(self, x: Tensor, state: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """`x` is (B, T, width), and `state` (B, layers, kernel - 1, width)."""
        kept = []
        if state is None:
            state = x.new_zeros(len(x), *self.config.state_shape)
        for n, block in enumerate(self.blocks):
            x, history = block(x, state[:, n])
            kept.append(history)
        return self.norm(x), torch.stack(kept, 1)

    def empty_state(self) -> None:
        return None


class _ConvBlock(nn.Module):
    def __init__(self, config: Trunk) -> None:
        super().__init__()
        width, self._lookahead = config.width, config.lookahead
        self._n_behind = config.kernel - 1 - config.lookahead
        self.norm = nn.LayerNorm(width)
        self.conv = nn.Conv1d(width, width, config.kernel, groups=width)
        last = nn.Linear(config.feed_forward, width)
        last.weight.data *= _RESIDUAL_GAIN
        self.mix = nn.Sequential(
            nn.Linear(width, config.feed_forward), nn.SiLU(), last, nn.Dropout(config.dropout)
        )

    def forward(self, x: Tensor, history: Tensor) -> tuple[Tensor, Tensor]:
        heard = torch.cat([history, x], 1)
        # As an image with its channels last, which needs no copy and is much faster on a CPU.
        image, kernel = self.norm(heard).transpose(1, 2)[:, :, None], self.conv.weight[:, :, None]
        mixed = conv2d(image, kernel, self.conv.bias, groups=self.conv.groups)[:, :, 0]
        # Delayed, or CTC settles on writing a mora at once, before its accent can be heard.
        delayed = heard[:, self._n_behind : -self._lookahead or None]
        return delayed + self.mix(mixed.transpose(1, 2)), heard[:, 1 - self.conv.kernel_size[0] :]


class LlamaTrunk(nn.Module):
    """The paper's stack. Mistral's layers are Llama 2's, with a limit to how far back they see."""

    def __init__(self, config: Trunk) -> None:
        from transformers import MistralConfig, MistralModel

        super().__init__()
        self.stack = MistralModel(
            MistralConfig(
                hidden_size=config.width,
                intermediate_size=config.feed_forward,
                num_hidden_layers=config.n_layers,
                num_attention_heads=config.n_heads,
                num_key_value_heads=config.n_heads,
                attention_dropout=config.dropout,
                sliding_window=config.window_frames,
                vocab_size=3,
            )
        )
        del self.stack.embed_tokens  # DDP would wait for its gradient

    def forward(self, x: Tensor, state: Any = None) -> tuple[Tensor, Any]:
        """`state`, from `empty_state`, is changed in place."""
        output = self.stack(inputs_embeds=x, cache=state, use_cache=state is not None)
        return output.last_hidden_state, state

    def empty_state(self) -> Any:
        from transformers import DynamicCache

        return DynamicCache(config=self.stack.config)
