"""From any encoder's frames to the PA, TT and fo heads' log-probabilities."""

import math
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from nemo_ext.accent.spec import N_PITCH_CLASSES, SECTION, AccentSpec
from nemo_ext.accent.trunks import ConvTrunk, LlamaTrunk
from nemo_ext.errors import InputError

_BLANKS_PER_LABEL = 3  # at 25 frames a second


class Heads(nn.Module):
    """One linear layer each. A CTC head's blank is last."""

    def __init__(self, spec: AccentSpec) -> None:
        super().__init__()
        self._is_factorised = spec.factorised
        sizes = {
            "pa": len(spec.morae if spec.factorised else spec.tokens) + 1,
            "tt": len(spec.characters) + 1,
            "fo": N_PITCH_CLASSES,
        }
        layers = {str(name): nn.Linear(spec.trunk.width, sizes[name]) for name in spec.heads}
        for name in layers.keys() - {"fo"}:  # or the first steps are spent on learning silence
            layers[name].bias.data[-1] = math.log(_BLANKS_PER_LABEL * sizes[name])
        self.layers = nn.ModuleDict(layers)
        if spec.factorised and "pa" in layers:
            self.nucleus = nn.Linear(spec.trunk.width, 2)

    def forward(self, frames: Tensor) -> tuple[Tensor, ...]:
        """Log-probabilities, in the order of `layers`."""
        scores = {name: layer(frames).float().log_softmax(2) for name, layer in self.layers.items()}
        if self._is_factorised and "pa" in scores:
            morae, blank = scores["pa"][..., :-1], scores["pa"][..., -1:]
            accents = self.nucleus(frames).float().log_softmax(2)
            scores["pa"] = torch.cat([morae + accents[..., :1], morae + accents[..., 1:], blank], 2)
        return tuple(scores.values())


class AccentNetwork(nn.Module):
    mean: Tensor
    scale: Tensor

    def __init__(self, spec: AccentSpec, heads: Heads | None = None) -> None:
        super().__init__()
        self._width, self._encoder_width = spec.trunk.width, spec.encoder_width
        self.register_buffer("mean", torch.zeros(spec.input_width))
        self.register_buffer("scale", torch.ones(spec.input_width))
        self.dropout = nn.Dropout(spec.trunk.dropout)
        # An encoder frame becomes its own sub-frames and no others, so upsampling is causal.
        n_outputs = spec.upsampling * self._width
        fits = spec.upsampling == 1 and n_outputs == spec.encoder_width
        self.project = nn.Identity() if fits else nn.Linear(spec.encoder_width, n_outputs)
        self._n_values = spec.spectrum_width // spec.upsampling
        if spec.spectrum_width:
            hidden = spec.trunk.feed_forward
            self.spectrum = nn.Sequential(
                nn.Linear(self._n_values, hidden), nn.SiLU(), nn.Linear(hidden, self._width)
            )
        self.trunk = (ConvTrunk if spec.trunk.kind == "conv" else LlamaTrunk)(spec.trunk)
        self.heads = heads or Heads(spec)

    def forward(self, encoded: Tensor, state: Any = None) -> tuple[dict[str, Tensor], Any]:
        """(B, T, input width) to each head's (B, frames of 40 ms, classes), and the new state."""
        inputs, size = (encoded - self.mean) * self.scale, encoded.shape[0]
        x = self.project(self.dropout(inputs[..., : self._encoder_width]))
        x = x.reshape(size, -1, self._width)
        if self._n_values:
            spectra = inputs[..., self._encoder_width :].reshape(size, -1, self._n_values)
            x = x + self.spectrum(spectra)
        x, state = self.trunk(x, state)
        scores = self.heads(frames=x)
        scores = [scores] if isinstance(scores, Tensor) else scores  # NeMo unpacks a lone output
        return dict(zip(self.heads.layers, scores, strict=True)), state

    @torch.no_grad()
    def standardise(self, encoded: Tensor) -> None:
        """Fit to (frames, width) of input, whose channels differ widely in scale."""
        deviation, mean = torch.std_mean(encoded.float(), 0, correction=0)
        self.mean.copy_(mean)
        self.scale.copy_(1 / deviation.clamp_min(1e-6 + deviation.median() / 10))


def trained_network(spec: AccentSpec, weights: Mapping[str, Tensor]) -> AccentNetwork:
    """From a whole model's weights, for inference."""
    network, prefix = AccentNetwork(spec), f"{SECTION}."
    own = {name[len(prefix) :]: w for name, w in weights.items() if name.startswith(prefix)}
    try:
        network.load_state_dict(own)
    except RuntimeError:
        raise InputError("the accent heads' weights do not fit their config") from None
    return network.eval().requires_grad_(False)
