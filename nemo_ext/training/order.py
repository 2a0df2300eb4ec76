"""The order of the training data, as a pure function of a seed and a position.

Each source is an endless list: epoch after epoch, with its shards and their clips shuffled anew.
Window k takes the next stretch of every source, in proportion to its weight, and is batched
within Lhotse's duration buckets. Nothing carries over from one window to the next, so seeking costs
one window however far training has come, and any rank can work out any batch on its own.
"""

import math
import random
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, count
from typing import Any, NamedTuple

from lhotse.dataset.sampling.dynamic_bucketing import estimate_duration_buckets

from nemo_ext import settings
from nemo_ext.curation.shards import ShardClip, ShardSet
from nemo_ext.errors import InputError
from nemo_ext.training.joining import Example, join_some

_MAX_EMPTY_WINDOWS = 20


class Position(NamedTuple):
    window: int = 0
    batch: int = 0


@dataclass(frozen=True)
class BatchLimit:
    """A batch's padded seconds, where a clip counts as `seconds * (1 + growth * seconds)`."""

    seconds: float
    growth: float = 0.0  # attention and the RNNT lattice make long clips dearer
    max_clips: int | None = None

    def n_clips(self, longest: float) -> int:
        n_fitting = max(1, int(self.seconds / (longest * (1 + self.growth * longest))))
        return min(n_fitting, self.max_clips or n_fitting)


@dataclass(frozen=True)
class Source:
    name: str
    shards: ShardSet
    weight: float  # relative share of the clips drawn
    has_accents: bool = True

    def clips(self, start: int, stop: int, seed: int) -> Iterator[ShardClip]:
        """Items `start` to `stop` of the endless list."""
        n_clips, sizes = self.shards.n_clips, self.shards.sizes
        while start < stop:
            epoch, offset = divmod(start, n_clips)
            order = random.Random(f"{seed} {self.name} {epoch}").sample(
                range(len(sizes)), len(sizes)
            )
            ends = list(accumulate(sizes[number] for number in order))
            for place in range(bisect_right(ends, offset), len(order)):
                clips = self.shards.shard(order[place])
                random.Random(f"{seed} {self.name} {epoch} {place}").shuffle(clips)
                first = start - epoch * n_clips - (ends[place] - len(clips))
                taken = clips[first : first + stop - start]
                yield from (taken if self.has_accents else map(_without_accents, taken))
                start += len(taken)
                if start == stop:
                    return


def _without_accents(clip: ShardClip) -> ShardClip:
    return replace(clip, has_accents=False)


@dataclass(frozen=True)
class DataOrder:
    sources: Sequence[Source]
    config: settings.Loader
    limit: BatchLimit
    seed: int
    is_usable: Callable[[str], bool]  # of a clip's text
    kind: Callable[[ShardClip], Any] | None = None  # clips are joined with their own kind

    def batches(self, start: Position) -> Iterator[tuple[list[Example], Position]]:
        """Every batch from `start` on, each with the position that follows it."""
        n_empty = 0
        for window in count(start.window):
            batches = self._bucket(self.draw(window), window)
            n_empty = 0 if batches else n_empty + 1
            if n_empty == _MAX_EMPTY_WINDOWS:
                raise InputError(
                    "no training clip is both covered by the tokenizer and within "
                    f"trainer.loader.max_clip_seconds={self.config.max_clip_seconds}"
                )
            for number in range(start.batch if window == start.window else 0, len(batches)):
                yield batches[number], Position(window, number + 1)

    def draw(self, window: int) -> list[ShardClip]:
        """The usable clips of one window."""
        # A small corpus is one window per epoch, so that no clip is repeated before all are seen.
        size = min(self.config.window_clips, sum(source.shards.n_clips for source in self.sources))
        total_weight = sum(source.weight for source in self.sources)
        clips: list[ShardClip] = []
        for source in self.sources:
            stride = size * source.weight / total_weight
            clips += source.clips(round(window * stride), round((window + 1) * stride), self.seed)
        longest = self.config.max_clip_seconds
        return [clip for clip in clips if clip.duration <= longest and self.is_usable(clip.text)]

    def _bucket(self, drawn: list[ShardClip], window: int) -> list[list[Example]]:
        if not drawn:
            return []
        rng = random.Random(f"{self.seed} {window}")
        rng.shuffle(drawn)
        config = self.config
        clips = join_some(drawn, config.join_share, config.max_clip_seconds, rng, self.kind)
        # A bucket with only a batch or two in it would leave them half empty.
        full_batches = sum(clip.duration for clip in clips) / self.limit.seconds
        n_buckets = min(self.config.n_buckets, math.ceil(full_batches / 3), len(clips))
        bounds = estimate_duration_buckets(clips, n_buckets) if n_buckets > 1 else []
        buckets: dict[int, list[Example]] = defaultdict(list)
        for clip in clips:
            buckets[bisect_right(bounds, clip.duration)].append(clip)
        # Not Lhotse's sampler: it can overshoot its limit, and drops clips as its buckets run dry.
        batches = []
        for bucket in buckets.values():
            size = self.limit.n_clips(max(clip.duration for clip in bucket))
            n_batches = math.ceil(len(bucket) / size)
            batches += [bucket[first::n_batches] for first in range(n_batches)]
        rng.shuffle(batches)
        return batches
