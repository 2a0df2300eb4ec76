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
    runtime = "kikitori on PyTorch"

    def __init__(self, path: Path, device: torch.device) -> None:
        self.recognizer, self.device = Recognizer.load(path, str(device)), device
        lookaheads = self.recognizer.spec.lookaheads_ms
        self.conditions = [Condition(d, ms) for d in get_args(Decoder) for ms in lookaheads]

    def stream(self, clips: Sequence[Samples], condition: Condition) -> list[str]:
        """As if live: one clip after another, each fed a chunk at a time."""
        spec, texts = self.recognizer.spec, []
        step = spec.context(condition.lookahead_ms).chunk * spec.subsampling * spec.hop
        for clip in clips:
            stream = self.recognizer.stream(
                condition.lookahead_ms, cast(Decoder, condition.decoder)
            )
            for start in range(0, len(clip), step):
                stream.feed(clip[start : start + step])
            stream.finish()
            texts.append(stream.text)
        return texts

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
