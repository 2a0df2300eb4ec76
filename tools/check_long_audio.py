"""Check the runtime on a model that knows its clips: quantisation, long recordings and silence.

python -m tools.check_long_audio MODEL.nemo MANIFEST.jsonl.gz... [--limit N] [--minutes 60]
"""

import random
import time
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import get_args

import numpy as np
import psutil
import typer

from nemo_ext.audio import SAMPLE_RATE, Samples
from nemo_ext.console import command
from nemo_ext.corpora.cuts import load_checked_clips, read_clips
from nemo_ext.engine.recognizer import Recognizer
from nemo_ext.engine.spec import Decoder
from nemo_ext.scoring.cer import total_errors

Spoken = tuple[str, Samples]

_SILENT_SECONDS = 600


def clip_by_clip(
    recognizer: Recognizer, clips: Iterable[Spoken], ms: int | None, decoder: Decoder
) -> float:
    pairs = ((text, recognizer.transcribe(samples, ms, decoder).text) for text, samples in clips)
    return total_errors(pairs).rate


def joined(
    recognizer: Recognizer, clips: Sequence[Spoken], decoder: Decoder, gap_seconds: float
) -> tuple[float, str]:
    """The CER of the clips as one live stream, and how its cost went from first tenth to last."""
    stream, heard, costs = recognizer.stream(decoder=decoder), [], []
    gap = np.zeros(round(gap_seconds * SAMPLE_RATE), np.float32)
    for _, samples in clips:
        started = time.process_time()
        for start in range(0, len(samples), SAMPLE_RATE):
            heard += [
                r.text for r in stream.feed(samples[start : start + SAMPLE_RATE]) if r.is_final
            ]
        heard += [r.text for r in stream.feed(gap) if r.is_final]
        per_second = (time.process_time() - started) * SAMPLE_RATE / (len(samples) + len(gap))
        costs.append((per_second * 1000, psutil.Process().memory_info().rss / 1e6))
    heard += [result.text for result in stream.finish()]
    tenth = max(1, len(costs) // 10)
    first, last = np.median(costs[:tenth], 0), np.median(costs[-tenth:], 0)
    cost = f"{first[0]:.2f} to {last[0]:.2f} ms a second, {first[1]:.0f} to {last[1]:.0f} MB"
    return total_errors([("。".join(text for text, _ in clips), "".join(heard))]).rate, cost


def around_silence(
    recognizer: Recognizer,
    clips: Sequence[Spoken],
    decoder: Decoder,
    noise: float,
    seconds: int = _SILENT_SECONDS,
) -> list[str]:
    """What is heard before, during and after a long silence between two copies of the clips."""
    speech, rng = np.concatenate([samples for _, samples in clips]), np.random.default_rng(0)
    silence = (noise * rng.standard_normal(SAMPLE_RATE, np.float32) for _ in range(seconds))
    tokens = recognizer.transcribe(chain([speech], silence, [speech]), decoder=decoder).tokens
    # A token may come a chunk before or after its sound.
    edges = len(speech) / SAMPLE_RATE + 2, len(speech) / SAMPLE_RATE + seconds - 2
    parts = ["", "", ""]
    for token in tokens:
        parts[int(np.searchsorted(edges, token.start))] += token.text
    return parts


def main(model: Path, manifests: list[Path], limit: int = 200, minutes: float = 60) -> None:
    with command():
        found = islice(chain.from_iterable(map(read_clips, manifests)), limit)
        clips = [(clip.utterance.text, samples) for clip, samples in load_checked_clips(found)]
        exact, rounded = (Recognizer.load(model, "cpu", p) for p in ("fp32", "int8"))
        mean_seconds = sum(len(samples) for _, samples in clips) / len(clips) / SAMPLE_RATE
        long = random.Random(0).choices(clips, k=round(minutes * 60 / mean_seconds))
        for decoder in get_args(Decoder):
            for ms in exact.spec.lookaheads_ms:
                rates = [
                    clip_by_clip(recognizer, clips, ms, decoder) for recognizer in (exact, rounded)
                ]
                print(f"{decoder} {ms} ms: CER {rates[0]:.2%} in fp32, {rates[1]:.2%} in int8")
            print(f"{decoder}, {len(long)} clips: {clip_by_clip(rounded, long, None, decoder):.2%}")
            for gap_seconds in (0, 0.5):
                rate, cost = joined(rounded, long, decoder, gap_seconds)
                print(f"  joined with gaps of {gap_seconds} s: {rate:.2%}; {cost}")
            for noise in (0, 0.001):
                before, during, after = around_silence(rounded, clips[:5], decoder, noise)
                said = "。".join(text for text, _ in clips[:5])
                rates = [total_errors([(said, heard)]).rate for heard in (before, after)]
                print(
                    f"  around ten minutes of noise at {noise}: {rates[0]:.2%} before, "
                    f"{rates[1]:.2%} after, {len(during)} characters during",
                    flush=True,
                )


if __name__ == "__main__":
    typer.run(main)
