"""Decoding speed, as RTFx: seconds of audio for each second on the clock.

Evaluation cannot time itself, since its decoders share encoder passes and it also reads audio.
So a sample of the test clips is decoded again from memory, one condition at a time.
"""

import random
from collections.abc import Callable, Sequence
from functools import partial
from time import perf_counter
from typing import Any

from nemo_ext.audio import SAMPLE_RATE, Samples
from nemo_ext.corpora.cuts import Clip
from nemo_ext.parallel import batched_by_length
from nemo_ext.scoring.system import Condition, System

_SAMPLE_BATCHES = 2
_SAMPLE_SHARE = 0.1  # of the test audio, so that small evaluations stay quick too
_STREAMED_SECONDS = 20  # one stream with no look-ahead may be little faster than real time


def setup_of(system: System, batch_seconds: float) -> dict[str, Any]:
    """What the figures depend on, apart from the model and the clips."""
    import torch

    from nemo_ext.engine.device import device_name

    return {
        "device": device_name(system.device),
        "threads": torch.get_num_threads(),
        "precision": system.precision,
        "runtime": system.runtime,
        "batch_seconds": batch_seconds,
    }


def draw_sample(clips: Sequence[Clip], batch_seconds: float) -> list[Clip]:
    """The same clips for every model, and at least one."""
    wanted = min(_SAMPLE_BATCHES * batch_seconds, _SAMPLE_SHARE * sum(c.seconds for c in clips))
    sample: list[Clip] = []
    for clip in random.Random(0).sample(clips, len(clips)):
        sample.append(clip)
        if (wanted := wanted - clip.seconds) <= 0:
            break
    return sample


def measure_speed(
    system: System, clips: Sequence[Samples], conditions: Sequence[Condition], batch_seconds: float
) -> list[dict[str, Any]]:
    """In batches, each decoder at the first look-ahead. Live, the first decoder at each."""
    first, timings = conditions[0], []
    batches = list(batched_by_length(clips, len, batch_seconds * SAMPLE_RATE))
    warm_up = clips[0][:SAMPLE_RATE]

    def decode_batches(condition: Condition) -> None:
        for batch in batches:
            system.transcribe(batch, [condition])

    for condition in conditions:
        if condition.lookahead_ms == first.lookahead_ms:
            system.transcribe([warm_up], [condition])
            timings.append(_time("batch", condition, clips, partial(decode_batches, condition)))

    if first.lookahead_ms is not None:
        from nemo_ext.scoring.streaming_system import StreamingSystem

        assert isinstance(system, StreamingSystem)
        live = _first_seconds(clips, _STREAMED_SECONDS)
        for condition in conditions:
            if condition.decoder == first.decoder:
                system.stream([warm_up], condition)
                timings.append(
                    _time("streaming", condition, live, partial(system.stream, live, condition))
                )
    return timings


def _first_seconds(clips: Sequence[Samples], seconds: int) -> list[Samples]:
    kept, room = [], seconds * SAMPLE_RATE
    for clip in clips:
        kept.append(clip[:room])
        if (room := room - len(clip)) <= 0:
            break
    return kept


def _time(
    mode: str, condition: Condition, clips: Sequence[Samples], decode: Callable[[], object]
) -> dict[str, Any]:
    started = perf_counter()
    decode()  # ends in text, so a GPU has finished too
    seconds, audio_seconds = perf_counter() - started, sum(map(len, clips)) / SAMPLE_RATE
    return {
        "mode": mode,
        **condition._asdict(),
        "clips": len(clips),
        "audio_seconds": round(audio_seconds, 3),
        "rtfx": audio_seconds / seconds,
    }
