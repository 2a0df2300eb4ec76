"""Cache-aware hybrid models, ours or stock, on our own engine."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast, get_args

import torch

from nemo_ext.audio import Samples
from nemo_ext.engine.recognizer import Recognizer
from nemo_ext.engine.spec import Decoder
from nemo_ext.engine.torch_network import TorchNetwork
from nemo_ext.scoring.system import Condition, System


class StreamingSystem(System):
    runtime = "kikitori on PyTorch"

    def __init__(self, path: Path, device: torch.device) -> None:
        # In float32 and unquantised: these are the checkpoint's own results, on any device.
        self.recognizer = Recognizer(*TorchNetwork.of_file(path, device, torch.float32))
        self.device = device
        lookaheads = self.recognizer.spec.lookaheads_ms
        self.conditions = [Condition(d, ms) for d in get_args(Decoder) for ms in lookaheads]

    def stream(self, clips: Sequence[Samples], condition: Condition) -> list[str]:
        """As if live: one clip after another, each fed a chunk at a time."""
        spec, texts = self.recognizer.spec, []
        step = spec.context(condition.lookahead_ms).chunk * spec.frame_samples
        for clip in clips:
            stream = self.recognizer.stream(
                condition.lookahead_ms, cast(Decoder, condition.decoder)
            )
            results = [
                r for at in range(0, len(clip), step) for r in stream.feed(clip[at : at + step])
            ]
            texts.append("".join(r.text for r in results + stream.finish() if r.is_final))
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
