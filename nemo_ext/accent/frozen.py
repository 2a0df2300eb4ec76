"""The pre-trained encoders that accent heads can sit on, by kind."""

from torch import nn

from nemo_ext.accent.mimi import MimiEncoder
from nemo_ext.accent.pretrained import pretrained_config
from nemo_ext.accent.spec import Encoder

_ENCODERS = {"mimi": MimiEncoder}


def load_frozen_encoder(kind: Encoder, pretrained: str | None) -> nn.Module:
    return _ENCODERS[kind](str(pretrained))


def frozen_width(kind: Encoder, pretrained: str | None) -> int:
    """Needs only the encoder's configuration."""
    return _ENCODERS[kind].width_of(pretrained_config(str(pretrained), kind))
