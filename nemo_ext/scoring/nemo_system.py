"""NeMo models that our engine does not run, through NeMo's own `transcribe`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from nemo_ext.audio import SAMPLE_RATE, Samples
from nemo_ext.errors import InputError
from nemo_ext.models.pretrained import restore
from nemo_ext.scoring.system import Condition, System

_MIN_SAMPLES = SAMPLE_RATE // 10  # NeMo cannot normalise the features of a single frame


class NemoSystem(System):
    runtime = "NeMo"

    def __init__(self, path: Path, device: torch.device) -> None:
        self._model = model = restore(path, device)
        self.device = device
        if (rate := model.cfg.preprocessor.get("sample_rate", SAMPLE_RATE)) != SAMPLE_RATE:
            raise InputError(f"{path}: the model takes {rate} Hz audio, not {SAMPLE_RATE} Hz")
        self._is_hybrid = hasattr(model, "cur_decoder")
        decoders = ["ctc"]
        if hasattr(model, "joint"):
            transducer = "tdt" if model.cfg.decoding.get("durations") else "rnnt"
            decoders = [transducer, "ctc"] if self._is_hybrid else [transducer]
        self.conditions = [Condition(decoder, None) for decoder in decoders]

    def _transcribe(
        self, clips: Sequence[Samples], conditions: Sequence[Condition]
    ) -> dict[Condition, list[str]]:
        audio = [np.pad(clip, (0, max(0, _MIN_SAMPLES - len(clip)))) for clip in clips]
        texts = {}
        for condition in conditions:
            if self._is_hybrid:
                self._model.cur_decoder = "ctc" if condition.decoder == "ctc" else "rnnt"
            found = self._model.transcribe(audio, batch_size=len(audio), verbose=False)
            texts[condition] = [hypothesis.text for hypothesis in found]
        return texts
