"""Check that our streaming engine, exported in fp32, gives the tokens of NeMo's whole-file pass.

python -m tools.check_streaming MODEL.nemo MANIFEST.jsonl.gz [--limit N]
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import get_args

import numpy as np
import torch
import typer

from nemo_ext.audio import AudioError, Samples
from nemo_ext.console import command
from nemo_ext.corpora.cuts import load_clips, read_clips
from nemo_ext.engine.recognizer import Recognizer
from nemo_ext.engine.spec import Decoder
from nemo_ext.models import hybrid
from nemo_ext.models.pretrained import restore


@dataclass
class Agreement:
    n_decodings: int = 0
    n_different: int = 0
    n_tokens: int = 0
    largest_frame_error: float = 0.0  # absolute; encoder outputs are of order 1


def random_pieces(samples: Samples, rng: random.Random) -> Iterator[Samples]:
    """Sizes from one sample to two seconds, evenly on a log scale."""
    start = 0
    while start < len(samples):
        size = round(32_000 ** rng.random())
        yield samples[start : start + size]
        start += size


def compare(
    model: hybrid.HybridModel, recognizer: Recognizer, clips: Sequence[Samples], lookahead_ms: int
) -> Agreement:
    """Each clip is decoded by both decoders, streamed in random pieces and also in a batch."""
    context, rng, agreement = recognizer.spec.context(lookahead_ms), random.Random(0), Agreement()
    model.eval().encoder.set_default_att_context_size([context.left, context.right])
    batched = recognizer.decode_batch(clips, lookahead_ms, get_args(Decoder))
    for n, samples in enumerate(clips):
        audio, n_samples = torch.from_numpy(samples)[None], torch.tensor([len(samples)])
        expected = hybrid.decode(model, audio, n_samples)
        for decoder in get_args(Decoder):
            stream = recognizer.stream(lookahead_ms, decoder, endpoint_ms=None)
            for piece in random_pieces(samples, rng):
                stream.feed(piece)
            streamed = [token.id for segment in stream.finish() for token in segment.tokens]
            [tokens] = expected[decoder]
            has_text = bool(recognizer.vocabulary.decode(tokens))  # or there is no segment
            agreement.n_decodings += 2
            agreement.n_different += (streamed != tokens * has_text) + (
                batched[decoder][n] != tokens
            )
            agreement.n_tokens += len(tokens)

        with torch.no_grad():
            encoded, n_frames = model(input_signal=audio, input_signal_length=n_samples)
        ours = _streamed_frames(recognizer, lookahead_ms, samples, rng)
        error = np.abs(ours - encoded[0, :, : n_frames[0]].T.numpy()).max()
        agreement.largest_frame_error = float(np.maximum(agreement.largest_frame_error, error))
    return agreement


def _streamed_frames(
    recognizer: Recognizer, lookahead_ms: int, samples: Samples, rng: random.Random
) -> Samples:
    stream, blocks = recognizer.stream(lookahead_ms), []
    for piece in random_pieces(samples, rng):
        stream.push(piece)
        if stream.buffer.n_samples == len(samples):
            stream.close()
        while stream.n_ready:
            blocks.append(recognizer.encode([stream])[1][0])
    return np.concatenate(blocks)


def main(model: Path, manifest: Path, limit: int = 100) -> None:
    with command():
        recognizer = Recognizer.load(model, "cpu", "fp32")
        reference = restore(model, torch.device("cpu"))
        clips = []
        for _, samples in load_clips(islice(read_clips(manifest), limit)):
            if isinstance(samples, AudioError):
                raise samples
            clips.append(samples)
        n_different = 0
        for lookahead_ms in recognizer.spec.lookaheads_ms:
            agreement = compare(reference, recognizer, clips, lookahead_ms)
            print(f"{lookahead_ms} ms: {agreement}", flush=True)
            n_different += agreement.n_different
        raise SystemExit(n_different > 0)


if __name__ == "__main__":
    typer.run(main)
