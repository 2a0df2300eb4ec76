from collections import Counter
from dataclasses import dataclass, field
from itertools import islice, takewhile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nemo_ext.config import load_experiment
from nemo_ext.curation.shards import ShardClip
from nemo_ext.errors import InputError
from nemo_ext.training.order import BatchLimit, DataOrder, Position, Source

LOADER = load_experiment("commonvoice").trainer.loader


@dataclass
class Shards:
    name: str
    sizes: list[int]
    reads: list[int] = field(default_factory=list)

    @property
    def n_clips(self):
        return sum(self.sizes)

    def shard(self, number):
        self.reads.append(number)
        return [
            ShardClip(
                f"{self.name}-{number}-{n}",
                "あ",
                "あ",
                1 + (7 * n + number) % 140 / 10,
                Path(),
                (0, 0),
            )
            for n in range(self.sizes[number])
        ]


def order_of(*sources, seed=0, batch_seconds=40, **changes):
    loader = LOADER.model_copy(update={"window_clips": 60, "join_share": 0, **changes})
    sources = [Source(shards.name, shards, weight) for shards, weight in sources]
    return DataOrder(sources, loader, BatchLimit(batch_seconds), seed, bool)


def ids(batches):
    return [[clip.id for clip in clips] for clips, _ in batches]


@settings(max_examples=15)
@given(st.lists(st.integers(1, 30), min_size=1, max_size=5), st.integers(0, 30))
def test_seeking_gives_the_rest_of_an_unbroken_run(sizes, stop):
    order = order_of((Shards("a", sizes), 2), (Shards("b", [7, 3]), 1))
    unbroken = list(islice(order.batches(Position()), stop + 12))
    assert ids(islice(order.batches(unbroken[stop][1]), 11)) == ids(unbroken[stop + 1 :])


def test_every_clip_comes_once_an_epoch_in_a_new_order():
    order = order_of((Shards("a", [50, 50, 20]), 1))
    epochs = [
        [
            id_
            for batch in ids(
                takewhile(lambda b, w=w: b[1].window < w + 2, order.batches(Position(w)))
            )
            for id_ in batch
        ]
        for w in (0, 2)
    ]
    assert len(epochs[0]) == len(set(epochs[0])) == 120
    assert sorted(epochs[0]) == sorted(epochs[1])
    assert epochs[0] != epochs[1]


def test_seeking_far_reads_no_more_than_seeking_near():
    def n_reads(window):
        shards = Shards("a", [20] * 500)
        next(order_of((shards, 1)).batches(Position(window, 1)))
        return len(shards.reads)

    assert n_reads(10_000_000) <= n_reads(1) <= 4


def test_sources_are_mixed_by_weight_not_size():
    order = order_of((Shards("big", [100] * 5), 1), (Shards("small", [10]), 3))
    drawn = Counter(
        clip.id.partition("-")[0] for window in range(20) for clip in order.draw(window)
    )
    assert drawn == {"big": 300, "small": 900}


def test_the_seed_changes_the_order():
    first, second = (order_of((Shards("a", [30, 30]), 1), seed=seed) for seed in (0, 1))
    assert ids(islice(first.batches(Position()), 5)) != ids(islice(second.batches(Position()), 5))


def test_default_batches_fit_their_limit_with_under_a_tenth_padding():
    order = order_of((Shards("a", [1000] * 20), 1), batch_seconds=1200, window_clips=20_000)
    batches = [[c.duration for c in clips] for clips, _ in islice(order.batches(Position()), 80)]
    padded = [max(batch) * len(batch) for batch in batches]
    assert max(padded) <= 1200
    assert sum(map(sum, batches)) > 0.9 * sum(padded)


def test_no_usable_clip_is_an_error_not_a_hang():
    with pytest.raises(InputError, match="no training clip"):
        next(order_of((Shards("a", [5]), 1), max_clip_seconds=0.5).batches(Position()))


def test_joining_uses_each_clip_once_and_keeps_to_the_limits():
    order = order_of((Shards("a", [60]), 1), join_share=0.5, max_clip_seconds=25)
    epoch = [
        c
        for clips, _ in takewhile(lambda b: b[1].window == 0, order.batches(Position()))
        for c in clips
    ]
    parts = [part for clip in epoch for part in clip.id.split("+")]
    assert len(parts) == len(set(parts)) == 60 > len(epoch)
    assert all(
        clip.duration <= 25 and clip.text == "あ" * len(clip.id.split("+")) for clip in epoch
    )
