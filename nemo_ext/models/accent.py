"""The accent heads as a NeMo module, and the two NeMo models that carry it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import torch
from omegaconf import DictConfig, OmegaConf
from torch import Tensor, nn
from torch.nn.functional import pad
from torch.nn.utils.rnn import pad_sequence

from nemo_ext.accent.frozen import load_frozen_encoder
from nemo_ext.accent.network import AccentNetwork, Heads
from nemo_ext.accent.spec import FRAME_SAMPLES, SECTION, AccentSpec
from nemo_ext.audio import Samples, load_audio
from nemo_ext.fusion.decoder import MoraDecoder
from nemo_ext.fusion.options import Strategy
from nemo_ext.fusion.posterior import Hearing
from nemo_ext.models import hybrid  # quietens NeMo, so it must come first
from nemo_ext.models.vetting import nemo_config

# isort: split
from nemo.core.classes import ModelPT, NeuralModule, typecheck
from nemo.core.neural_types import AcousticEncodedRepresentation, LogprobsType, NeuralType


class AccentHeads(Heads, NeuralModule):
    """PA (accent-marked morae, CTC), TT (characters, CTC) and fo (ten classes a frame)."""

    @property
    def input_types(self) -> dict[str, Any]:
        return {"frames": NeuralType(("B", "T", "D"), AcousticEncodedRepresentation())}

    @property
    def output_types(self) -> dict[str, Any]:
        return {name: NeuralType(("B", "T", "D"), LogprobsType()) for name in self.layers}

    @typecheck()  # type: ignore[untyped-decorator]
    def forward(self, frames: Tensor) -> Any:
        return super().forward(frames)


class AccentModel(nn.Module):
    """What both models share. `cfg.accent.decoding` says how they decode morae."""

    cfg: DictConfig
    device: torch.device

    def _add_heads(self) -> None:
        config: Any = OmegaConf.to_container(self.cfg)
        spec = AccentSpec.of(config)
        assert spec is not None
        self.spec, self.accent = spec, AccentNetwork(spec, AccentHeads(spec))
        self._lexicon: Any = None

    def encode(self, audio: Tensor, n_samples: Tensor) -> tuple[Tensor, Tensor]:
        """The encoder's frames (B, T, width), and how many of each row are real."""
        raise NotImplementedError

    def _with_tail(self, audio: Tensor, n_samples: Tensor) -> tuple[Tensor, Tensor]:
        n_silent = self.spec.tail_samples
        return pad(audio, (0, n_silent)), n_samples + n_silent

    def hear(self, encoded: Tensor, n_encoded: Tensor) -> tuple[dict[str, Tensor], Tensor]:
        """Each head's log-probabilities at 40 ms, and how many frames of each row are real."""
        return self.accent(encoded)[0], n_encoded * self.spec.upsampling

    def hearings(self, encoded: Tensor, n_encoded: Tensor) -> list[Hearing]:
        scores, n_frames = self.hear(encoded, n_encoded)
        arrays = {head: log_probs.detach().cpu().numpy() for head, log_probs in scores.items()}
        return [
            self.spec.hearing({head: array[row, :n] for head, array in arrays.items()})
            for row, n in enumerate(n_frames.tolist())
        ]

    def change_accent_decoding(
        self, strategy: Strategy | None = None, lexicon: str | Path | None = None
    ) -> None:
        """`lexicon` is a folder from `make lexicon`, which fusion and cond need."""
        if lexicon:
            from nemo_ext.fusion.lexicon import Lexicon

            self._lexicon = Lexicon.load(Path(lexicon))
        self.spec = replace(self.spec, strategy=strategy or self.spec.strategy)
        self.cfg[SECTION].decoding.strategy = self.spec.strategy

    @torch.no_grad()
    def transcribe_morae(self, audio: Sequence[str | Path | Samples]) -> list[list[str]]:
        """Accent-marked morae of files or of 16 kHz samples, which are one batch."""
        self.spec.require("pa")
        decoder = MoraDecoder(self.spec.strategy, self._lexicon, self.spec.pruning)
        clips = [load_audio(Path(x)) if isinstance(x, str | Path) else x for x in audio]
        if not clips:
            return []
        padded = pad_sequence(list(map(torch.from_numpy, clips)), batch_first=True)
        n_samples, was_training = torch.tensor(list(map(len, clips))), self.accent.training
        self.eval()
        heard = self.hearings(*self.encode(padded.to(self.device), n_samples.to(self.device)))
        self.train(was_training)
        return [decoder.decode(h.pa, h.tt).morae for h in heard if h.pa]


class AccentFastConformer(hybrid.HybridModel, AccentModel):
    """NeMo's hybrid model, with everything that it does, and the accent heads on its encoder."""

    preprocessor: Any
    encoder: Any
    _is_text_frozen = False

    def __init__(self, cfg: DictConfig, trainer: Any = None) -> None:
        super().__init__(cfg, trainer)
        self._add_heads()

    def encode(self, audio: Tensor, n_samples: Tensor) -> tuple[Tensor, Tensor]:
        """After each frame come the eight log-mel frames that end with it."""
        audio, n_samples = self._with_tail(audio, n_samples)
        mel, n_mel = self.preprocessor(input_signal=audio, length=n_samples)
        encoded, n_frames = self(processed_signal=mel, processed_signal_length=n_mel)
        size, factor = encoded.shape[2], self.encoder.subsampling_factor
        mel = pad(mel, (factor - 1, size * factor - mel.shape[2] - (factor - 1)))
        return torch.cat([encoded.mT, mel.mT.reshape(len(mel), size, -1)], 2), n_frames

    def freeze_text(self) -> None:
        """Train the accent heads alone, so that the text stays exactly what it was."""
        self.requires_grad_(False).accent.requires_grad_(True)
        self._is_text_frozen = True
        self.train(self.accent.training)

    def train(self, mode: bool = True) -> Self:
        super().train(mode and not self._is_text_frozen)
        self.accent.train(mode)
        self.encoder.training = mode  # not its layers: it only draws the attention context
        return self


class FrozenEncoderModel(ModelPT, AccentModel):
    """The accent heads on a pre-trained encoder, whose weights stay on the hub."""

    def __init__(self, cfg: DictConfig, trainer: Any = None) -> None:
        super().__init__(cfg, trainer)
        self._add_heads()

    @cached_property
    def _frozen(self) -> nn.Module:
        """Not a submodule: it is never saved, averaged, or put in training mode."""
        return load_frozen_encoder(self.spec.encoder, self.spec.pretrained)

    @torch.no_grad()
    def encode(self, audio: Tensor, n_samples: Tensor) -> tuple[Tensor, Tensor]:
        audio, n_samples = self._with_tail(audio, n_samples)
        frames = self._frozen.to(audio.device)(audio, n_samples)
        return frames, (n_samples // FRAME_SAMPLES).clamp_min(1)

    def hear(self, encoded: Tensor, n_encoded: Tensor) -> tuple[dict[str, Tensor], Tensor]:
        if self.spec.encoder == "whisper":
            n_more, rows = self.spec.trunk.tail_frames, torch.arange(len(encoded))[:, None]
            frames = torch.arange(encoded.shape[1] + n_more, device=encoded.device)
            encoded = encoded[rows, frames.minimum(n_encoded[:, None] - 1)]
            n_encoded = n_encoded + n_more
        return super().hear(encoded, n_encoded)

    def forward(self, input_signal: Tensor, input_signal_length: Tensor) -> Any:
        return self.hear(*self.encode(input_signal, input_signal_length))

    @classmethod
    def list_available_models(cls) -> list[Any]:
        return []

    def setup_training_data(self, _: Any) -> None:
        raise NotImplementedError("train it with `kikitori train`")

    setup_validation_data = setup_training_data


def build_model(config: dict[str, Any], tokenizer: Path) -> Any:
    """With random weights, but for a frozen encoder's."""
    if config[SECTION]["encoder"] == "fastconformer":
        return hybrid.build_model(_as(hybrid.HybridModel, config), tokenizer, AccentFastConformer)
    return FrozenEncoderModel(nemo_config(_as(ModelPT, config)))


def _as(base: type, config: dict[str, Any]) -> dict[str, Any]:
    """A file may name only NeMo's own classes. `restore_from` on a subclass gives the subclass."""
    return {**config, "target": f"{base.__module__}.{base.__name__}"}
