"""Join clips into one long recording, and check that the aligner cuts it where they were joined.

python -m tools.check_alignment MODEL MANIFEST.jsonl.gz [--limit N] [--hours H] [--faults SHARE]

Clips have silence of their own at both ends, so the true gap is all that lies between the speech
of two clips. A clip's speech runs from its first to its last 100 ms in which every 20 ms is within
30 dB of its loudest, measured before joining. The aligner also looks at loudness, so this shows
that it chose the right pause, and not that a phonetician would put the edge there.

A line has two boundaries, and both are misses if BTSJ's reader would reject the line.
"""

import random
import resource
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Annotated

import numpy as np
import soundfile
import typer

from nemo_ext.audio import SAMPLE_RATE, AudioError, AudioFile, Samples
from nemo_ext.console import command
from nemo_ext.corpora.btsj import MIN_CONFIDENCE
from nemo_ext.corpora.cuts import load_clips, read_clips
from nemo_ext.curation.align import Aligner, Segment
from nemo_ext.errors import InputError

TOLERANCE_SECONDS = 0.2
REQUIRED_SHARE = 0.95

_GAP_SECONDS = (0.0, 2.0)
_LONG_GAP_SECONDS = (10.0, 60.0)
_NOISE = 1e-4  # real rooms are never digitally silent


@dataclass(frozen=True, slots=True)
class Part:
    """A line of the transcript, a stretch of speech, or both."""

    text: str | None
    speech: tuple[float, float] | None  # start and end, in seconds


@dataclass
class Accuracy:
    n_boundaries: int = 0
    n_near_gap: int = 0
    n_near_speech: int = 0  # stricter: near the end of the gap where the line's own speech is
    n_unspoken: int = 0
    n_unspoken_kept: int = 0


def speech_edges(samples: Samples) -> tuple[float, float]:
    step = SAMPLE_RATE // 50
    powers = np.square(samples[: len(samples) // step * step]).reshape(-1, step).mean(axis=1)
    sustained = np.flatnonzero(np.convolve(powers >= powers.max() / 1000, np.ones(5), "valid") == 5)
    if len(sustained) == 0:
        return 0.0, len(samples) / SAMPLE_RATE
    return int(sustained[0]) / 50, int(sustained[-1] + 5) / 50


def join(
    clips: Sequence[tuple[str, Samples]], path: Path, seconds: float, faults: float = 0.0
) -> list[Part]:
    """Write shuffled rounds of the clips, at least one, until the recording is long enough.

    Before each clip, with probability `faults`, comes a line that is not spoken, speech that is
    not transcribed, both (a wrong line), or a long silence. They use every fifth clip, which then
    appears in no other way: else a fault could repeat a neighbour, and have two right answers.
    """
    rng, noise = random.Random(0), np.random.default_rng(0)
    unspoken, untranscribed = clips[4::10], clips[9::10]
    regular = [clip for n, clip in enumerate(clips) if not faults or n % 5 != 4]
    parts: list[Part] = []
    with soundfile.SoundFile(path, "w", SAMPLE_RATE, 1, "PCM_16") as file:

        def add_gap(limits: tuple[float, float]) -> None:
            file.write(noise.normal(0, _NOISE, round(rng.uniform(*limits) * SAMPLE_RATE)))

        def add_speech(text: str | None, samples: Samples) -> None:
            offset, (start, end) = file.frames / SAMPLE_RATE, speech_edges(samples)
            parts.append(Part(text, (offset + start, offset + end)))
            file.write(samples)
            add_gap(_GAP_SECONDS)

        while not parts or file.frames < seconds * SAMPLE_RATE:
            for text, samples in rng.sample(regular, len(regular)):
                if rng.random() < faults:
                    fault = rng.choice(["unspoken", "untranscribed", "wrong", "silence"])
                    if fault in ("unspoken", "wrong"):
                        parts.append(Part(rng.choice(unspoken)[0], None))
                    if fault in ("untranscribed", "wrong"):
                        add_speech(None, rng.choice(untranscribed)[1])
                    if fault == "silence":
                        add_gap(_LONG_GAP_SECONDS)
                add_speech(text, samples)
    return parts


def measure(parts: Sequence[Part], segments: Sequence[Segment | None]) -> Accuracy:
    # Edges of speech in order, so that a gap lies between each odd one and the next.
    edges = [0.0, *(edge for part in parts for edge in part.speech or ()), np.inf]
    accuracy, remaining, n = Accuracy(), iter(segments), 0
    for part in parts:
        segment = None if part.text is None else next(remaining)
        if segment and segment.confidence < MIN_CONFIDENCE:
            segment = None
        if part.speech is None:
            accuracy.n_unspoken += 1
            accuracy.n_unspoken_kept += segment is not None
            continue
        before, start, end, after = edges[n : n + 4]
        n += 2
        accuracy.n_boundaries += 2 * (part.text is not None)
        if segment:
            for cut, own, other in (segment.start, start, before), (segment.end, end, after):
                from_gap = max(min(own, other) - cut, cut - max(own, other))
                accuracy.n_near_gap += from_gap <= TOLERANCE_SECONDS
                accuracy.n_near_speech += abs(cut - own) <= TOLERANCE_SECONDS
    return accuracy


def main(
    model: str,
    manifest: Path,
    limit: Annotated[int, typer.Option(min=1)] = 50,
    hours: Annotated[float, typer.Option(min=0)] = 0.0,
    faults: Annotated[float, typer.Option(min=0, max=1)] = 0.0,
    device: str = "cpu",
) -> None:
    with command(), tempfile.TemporaryDirectory() as folder:
        clips = []
        for clip, samples in load_clips(islice(read_clips(manifest), limit)):
            if isinstance(samples, AudioError):
                raise samples
            clips.append((clip.utterance.text, samples))
        if len(clips) < (n_needed := 10 if faults else 1):
            raise InputError(f"{manifest}: {len(clips)} clips were read; {n_needed} are needed")
        aligner, path = Aligner(model, device), Path(folder) / "joined.wav"
        parts = join(clips, path, hours * 3600, faults)
        lines = [part.text for part in parts if part.text is not None]

        started = time.monotonic()
        segments = aligner.align(AudioFile(path), lines)
        seconds = time.monotonic() - started
        peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9

        accuracy = measure(parts, segments)
        share = accuracy.n_near_gap / accuracy.n_boundaries
        near = f"Boundaries within {TOLERANCE_SECONDS} s of"
        print(f"Recording: {soundfile.info(path).duration / 3600:.2f} h, {len(lines)} lines")
        print(f"{near} the true gap: {share:.1%} of {accuracy.n_boundaries}")
        print(f"{near} their own speech: {accuracy.n_near_speech / accuracy.n_boundaries:.1%}")
        if faults:
            print(f"Unspoken lines kept: {accuracy.n_unspoken_kept} of {accuracy.n_unspoken}")
        print(f"Peak memory of the process: {peak_gb:.2f} GB")
        print(f"Time to align: {seconds:.0f} s")
        raise SystemExit(share < REQUIRED_SHARE)


if __name__ == "__main__":
    typer.run(main)
