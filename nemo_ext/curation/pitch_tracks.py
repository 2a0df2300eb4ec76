"""Each training clip's fo track, from which the fo head's labels are made."""

from collections.abc import Iterator
from functools import partial
from itertools import batched, chain

from nemo_ext.accent.pitch import Track, Tracker, track_pitch
from nemo_ext.curation.shards import ShardClip, ShardSet
from nemo_ext.curation.sidecars import Sidecar
from nemo_ext.parallel import ordered_map

_CLIPS_PER_JOB = 16


def pitch_tracks(tracker: Tracker) -> Sidecar:
    return Sidecar(f"fo-{tracker}")


def write_pitch_tracks(shards: ShardSet, tracker: Tracker) -> None:
    def compute(clips: list[ShardClip]) -> Iterator[Track]:
        jobs = batched(clips, _CLIPS_PER_JOB)
        return chain.from_iterable(ordered_map(partial(_track, tracker=tracker), jobs))

    pitch_tracks(tracker).write(shards, compute)


def _track(clips: list[ShardClip], tracker: Tracker) -> list[Track]:
    return [track_pitch(clip.load(), tracker) for clip in clips]
