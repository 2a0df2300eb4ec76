"""Clips joined end to end with pauses, so that a model learns to go on after a sentence.

Trained on single sentences, a streaming model drops most of a long recording: it has never seen
speech after a full stop, nor a long silence.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nemo_ext.audio import SAMPLE_RATE, Samples
from nemo_ext.curation.shards import ShardClip
from nemo_ext.text.normalize import tidy_spaces

_MAX_PARTS = 3
_SHORT_PAUSE_SECONDS = 1.0
_LONG_PAUSE_SECONDS = 8.0  # beyond the attention's reach, like any longer silence
_LONG_PAUSE_SHARE = 0.08
_NOISE_DB = (-90, -50)  # of full scale; half of the pauses are digital silence instead


@dataclass(frozen=True, slots=True)
class JoinedClips:
    parts: Sequence[ShardClip]
    pauses: Sequence[float]  # seconds before each part
    noise: float  # in the pauses, as a standard deviation

    @property
    def id(self) -> str:
        return "+".join(part.id for part in self.parts)

    @property
    def text(self) -> str:
        return tidy_spaces(" ".join(part.text for part in self.parts))

    @property
    def raw_text(self) -> str:
        return " ".join(part.raw_text for part in self.parts)

    @property
    def duration(self) -> float:
        return sum(self.pauses) + sum(part.duration for part in self.parts)

    @property
    def morae(self) -> list[str] | None:
        if any(part.morae is None for part in self.parts):
            return None
        return [mora for part in self.parts for mora in part.morae or ()]

    @property
    def has_accents(self) -> bool:
        return all(part.has_accents for part in self.parts)

    def timed_parts(self) -> Iterator[tuple[float, ShardClip]]:
        """Each part, after the second at which it begins."""
        start = 0.0
        for pause, part in zip(self.pauses, self.parts, strict=True):
            yield start + pause, part
            start += pause + part.duration

    def load(self) -> Samples:
        rng, blocks = np.random.default_rng(round(self.duration * 1e6)), []
        for pause, part in zip(self.pauses, self.parts, strict=True):
            blocks += [self.noise * rng.standard_normal(int(pause * SAMPLE_RATE), np.float32)]
            blocks += [part.load()]
        return np.concatenate(blocks)


Example = ShardClip | JoinedClips


def join_some(
    clips: Sequence[ShardClip],
    share: float,
    max_seconds: float,
    rng: random.Random,
    kind: Callable[[ShardClip], Any] | None = None,
) -> list[Example]:
    """The first `share` of the clips in runs, and the rest alone. Each clip is used once.

    Clips of one `kind` are kept together.
    """
    n_joined = round(share * len(clips))
    examples: list[Example] = list(clips[n_joined:])
    clips, start = sorted(clips[:n_joined], key=kind) if kind else clips, 0
    while start < n_joined:
        parts = clips[start : min(n_joined, start + rng.randint(2, _MAX_PARTS))]
        noise = rng.choice([0.0, 10 ** (rng.uniform(*_NOISE_DB) / 20)])
        joined = JoinedClips(parts, [_pause(rng) for _ in parts], noise)
        examples += [joined] if joined.duration <= max_seconds else parts
        start += len(parts)
    return examples


def _pause(rng: random.Random) -> float:
    is_long = rng.random() < _LONG_PAUSE_SHARE
    return (
        rng.uniform(0, _LONG_PAUSE_SECONDS) if is_long else _SHORT_PAUSE_SECONDS * rng.random() ** 2
    )
