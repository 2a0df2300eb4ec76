"""Torch modules made straight from the tensors of a NeMo checkpoint."""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor, nn


@dataclass(frozen=True)
class Weights:
    """The part of a state dict under `prefix`. `weights / "name"` goes one level down."""

    state: Mapping[str, Tensor]
    prefix: str = ""

    def __truediv__(self, name: str) -> Weights:
        return Weights(self.state, self._key(name))

    def __contains__(self, name: str) -> bool:
        return self._key(name) in self.state

    def __getitem__(self, name: str) -> Tensor:
        return self.state[self._key(name)].float()

    def bias(self, name: str) -> Tensor:
        """Zeros for a layer that was trained without one."""
        layer = self / name
        return layer["bias"] if "bias" in layer else torch.zeros(len(layer["weight"]))

    def linear(self, name: str, scale: float = 1.0) -> nn.Linear:
        """From a linear layer or a pointwise convolution, its output multiplied by `scale`."""
        weight, bias = (self / name)["weight"].flatten(1), self.bias(name)
        return linear(weight, bias) if scale == 1 else linear(weight * scale, bias * scale)

    def lstm_gates(self, layer: int) -> nn.Linear:
        """All four gates of an LSTM layer, from its input and its last output side by side."""
        weight = torch.cat([self[f"weight_ih_l{layer}"], self[f"weight_hh_l{layer}"]], 1)
        return linear(weight, self[f"bias_ih_l{layer}"] + self[f"bias_hh_l{layer}"])

    def layer_norm(self, name: str) -> nn.LayerNorm:
        norm = nn.LayerNorm(len(self[f"{name}.weight"]))
        norm.weight, norm.bias = nn.Parameter(self[f"{name}.weight"]), nn.Parameter(self.bias(name))
        return norm

    def _key(self, name: str) -> str:
        return f"{self.prefix}.{name}".strip(".")


def linear(weight: Tensor, bias: Tensor) -> nn.Linear:
    layer = nn.Linear(weight.shape[1], weight.shape[0], device="meta")  # skips the random start
    layer.weight, layer.bias = nn.Parameter(weight), nn.Parameter(bias)
    return layer
