"""Dropout that spends 16 random bits on a value. Torch's spends 64 on a CPU, on one thread."""

import torch
from torch import Tensor, nn

_LEVELS = 2**16


class ThriftyDropout(nn.Dropout):
    def forward(self, input: Tensor) -> Tensor:
        if input.device.type != "cpu" or not self.training or not 0 < self.p < 1:
            return super().forward(input)
        words = torch.empty(input.numel() // 4 + 1, dtype=torch.int64).random_(-(2**63), None)
        draws = words.view(torch.int16)[: input.numel()].view(input.shape)
        is_kept = draws >= round(self.p * _LEVELS) - _LEVELS // 2
        return input * is_kept * (1 / (1 - self.p))


def use_thrifty_dropout(model: nn.Module) -> None:
    """Dropout has no weights, so checkpoints are unchanged."""
    for module in list(model.modules()):
        for name, child in module.named_children():
            if type(child) is nn.Dropout:
                setattr(module, name, ThriftyDropout(child.p))
