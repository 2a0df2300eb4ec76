"""Cache-aware hybrid models, ours or stock, on our own engine."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast, get_args

import torch

from nemo_ext.audio import Samples
from nemo_ext.engine.recognizer import Recognizer
from nemo_ext.engine.spec import Decoder
from nemo_ext.scoring.system import Condition, System


class StreamingSystem(System):
    def __init__(self, path: Path, device: torch.device) -> None:
        self.recognizer, self.device = Recognizer.load(path, str(device)), device
        lookaheads = self.recognizer.spec.lookaheads_ms
        self.conditions = [Condition(d, ms) for d in get_args(Decoder) for ms in lookaheads]

    def _transcribe(
        self, clips: Sequence[Samples], conditions: Sequence[Condition]
    ) -> dict[Condition, list[str]]:
        texts, spell = {}, self.recognizer.vocabulary.decode
        for ms in dict.fromkeys(condition.lookahead_ms for condition in conditions):
            # The decoders of one look-ahead share an encoder pass.
            decoders = [cast(Decoder, c.decoder) for c in conditions if c.lookahead_ms == ms]
            for decoder, tokens in self.recognizer.decode_batch(clips, ms, decoders).items():
                texts[Condition(decoder, ms)] = list(map(spell, tokens))
        return texts
