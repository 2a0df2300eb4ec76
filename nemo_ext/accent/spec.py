"""What an accent model is made of: the `accent` section of its NeMo configuration."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Literal, Self, get_args

import numpy as np
from numpy.typing import NDArray

from nemo_ext.errors import InputError, require_sizes
from nemo_ext.fusion.options import Pruning, Strategy
from nemo_ext.fusion.posterior import Hearing, Posterior
from nemo_ext.text.morae import NUCLEUS

SECTION = "accent"
SECTION_VERSION = 1
FRAME_SAMPLES = 640  # 40 ms: one mora in six is shorter than the FastConformer's 80 ms
N_PITCH_CLASSES = 10

Encoder = Literal["fastconformer", "mimi", "whisper"]
Head = Literal["pa", "tt", "fo"]

_RANGES = {
    "width": (1, 1024),
    "n_layers": (1, 32),
    "feed_forward": (1, 4096),
    "kernel": (2, 63),
    "lookahead": (0, 62),
    "n_heads": (1, 64),
    "window_frames": (2, 10_000),
    "encoder_width": (1, 8192),
    "spectrum_width": (0, 2048),
    "n_labels": (0, 30_000),
}


@dataclass(frozen=True)
class Trunk:
    """The trained layers between the encoder and the heads."""

    kind: Literal["conv", "llama"]
    width: int
    n_layers: int
    feed_forward: int
    dropout: float
    kernel: int = 7  # conv
    # conv: frames that each layer waits for. A nucleus shows only in the fall on the next mora.
    lookahead: int = 0
    n_heads: int = 8  # llama
    window_frames: int = 1000  # llama; 40 s, more than any training clip, to bound a live stream

    @property
    def state_shape(self) -> tuple[int, int, int]:
        """What a conv trunk remembers of one stream."""
        return self.n_layers, self.kernel - 1, self.width

    @property
    def tail_frames(self) -> int:
        """Those after a clip that bring its end out of the layers."""
        return self.n_layers * self.lookahead

    def __post_init__(self) -> None:
        require_sizes(vars(self), _RANGES)
        if not 0 <= self.dropout < 1:
            raise ValueError("dropout must be from 0 to under 1")
        if not 0 <= self.lookahead < (self.kernel if self.kind == "conv" else 1):
            raise ValueError("lookahead is for a conv trunk, and less than its kernel")
        if self.kind == "llama" and self.width % (2 * self.n_heads):
            raise ValueError("width must be a multiple of twice n_heads")


def tail_samples(encoder: Encoder, trunk: Trunk) -> int:
    """Silence after a clip. Whisper is dear, so its last frame is repeated instead."""
    return 0 if encoder == "whisper" else trunk.tail_frames * FRAME_SAMPLES


@dataclass(frozen=True)
class AccentSpec:
    encoder: Encoder
    pretrained: str | None  # a frozen encoder's hub name; its weights are not stored
    encoder_width: int
    trunk: Trunk
    heads: tuple[Head, ...]
    factorised: bool  # a PA token's score is its mora's plus its accent's
    morae: tuple[str, ...]  # without accents
    characters: tuple[str, ...]
    strategy: Strategy
    pruning: Pruning
    # Of log-mel values, or for Whisper pitch, after each frame. An ASR encoder drops pitch.
    spectrum_width: int = 0

    def __post_init__(self) -> None:
        labels = (*self.morae, *self.characters)
        require_sizes({**vars(self), "n_labels": len(labels)}, _RANGES)
        if self.encoder not in get_args(Encoder) or not set(self.heads) <= set(get_args(Head)):
            raise ValueError("unknown encoder or head")
        if not all(isinstance(label, str) and label for label in labels):
            raise ValueError("a label is not text")

    @cached_property
    def tokens(self) -> tuple[str, ...]:
        """The PA head's labels: every mora, then every mora as a nucleus."""
        return (*self.morae, *(mora + NUCLEUS for mora in self.morae))

    @property
    def tail_samples(self) -> int:
        return tail_samples(self.encoder, self.trunk)

    @property
    def input_width(self) -> int:
        return self.encoder_width + self.spectrum_width

    @property
    def upsampling(self) -> int:
        """The heads' frames to each of the encoder's."""
        return 2 if self.encoder == "fastconformer" else 1

    @property
    def delay_frames(self) -> int:
        """Behind the sound. The FastConformer's frame n ends where another encoder's begins."""
        own = 2 if self.encoder == "fastconformer" else 0
        return own + self.trunk.tail_frames

    def require(self, head: Head) -> None:
        if head not in self.heads:
            raise InputError(f"the model was trained without the {head.upper()} head")

    def hearing(self, log_probs: Mapping[str, NDArray[np.float32]]) -> Hearing:
        """From each head's (frames, classes)."""
        pa, tt = (
            Posterior(log_probs[head], labels) if head in log_probs else None
            for head, labels in (("pa", self.tokens), ("tt", self.characters))
        )
        return Hearing(pa, tt)

    def as_section(self) -> dict[str, Any]:
        fields = asdict(self)
        decoding = {"strategy": fields.pop("strategy"), **fields.pop("pruning")}
        lists = {key: list(fields[key]) for key in ("heads", "morae", "characters")}
        return {"format_version": SECTION_VERSION, **fields, **lists, "decoding": decoding}

    @classmethod
    def of(cls, config: dict[str, Any]) -> Self | None:
        """From a model's whole configuration; None for a model without accent heads."""
        if not config.get(SECTION):
            return None
        try:
            fields = dict(config[SECTION])
            if (version := fields.pop("format_version")) != SECTION_VERSION:
                raise InputError(
                    f"accent heads of format version {version}, "
                    f"but this kikitori reads {SECTION_VERSION}"
                )
            decoding = dict(fields.pop("decoding"))
            fields |= {key: tuple(fields[key]) for key in ("heads", "morae", "characters")}
            fields |= {"trunk": Trunk(**fields["trunk"]), "strategy": decoding.pop("strategy")}
            return cls(**fields, pruning=Pruning(**decoding))
        except (KeyError, OverflowError, TypeError, ValueError) as error:
            raise InputError(f"the accent section of its config is damaged ({error})") from None
