"""Time the side named `ours` beside its peers, taking turns."""

import time
from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from nemo_ext.audio import SAMPLE_RATE, Samples
from nemo_ext.console import log
from tools import bench_engine_sides as sides
from tools.bench_result import Result

_STREAM_SECONDS = 60
_PATIENCE_SECONDS = 5  # of timing each side; a slow one hears less of the speech
_N_WARM_UP_STEPS = 2
_N_TURNS = 4  # the sides take turns, since a shared machine's speed drifts
_SETTLE_SECONDS = 0.3  # for one side's threads to stop spinning


class Speed(NamedTuple):
    rtfx: float
    p50_ms: float
    p99_ms: float  # of few steps, so close to the slowest
    tokens_per_second: float


def time_live(
    case: str, feeds: Mapping[str, sides.Live], speech: Samples, size: int, n_streams: int
) -> dict[str, Speed]:
    """Every stream's chunk arrives at once, which is the worst case for latency."""
    offsets, n_steps = (
        np.arange(n_streams) * (len(speech) // n_streams),
        _STREAM_SECONDS * SAMPLE_RATE // size,
    )
    seconds: dict[str, list[float]] = {name: [] for name in feeds}
    n_characters = dict.fromkeys(feeds, 0)
    for turn, (name, feed) in product(range(1, _N_TURNS + 1), feeds.items()):
        taken, share = seconds[name], turn / _N_TURNS
        while (
            len(taken) < share * n_steps
            and sum(taken[_N_WARM_UP_STEPS:]) < share * _PATIENCE_SECONDS
        ):
            chunks = [
                speech.take(np.arange(size) + len(taken) * size + at, mode="wrap") for at in offsets
            ]
            started = time.perf_counter()
            n_characters[name] = feed(chunks)
            taken.append(time.perf_counter() - started)
        time.sleep(_SETTLE_SECONDS)
    speeds, step_seconds = {}, n_streams * size / SAMPLE_RATE
    for name, taken in seconds.items():
        timed, rate = taken[_N_WARM_UP_STEPS:], n_characters[name] / (len(taken) * step_seconds)
        p50, p99 = 1000 * np.percentile(timed, [50, 99])
        speeds[name] = speed = Speed(
            step_seconds / float(np.mean(timed)), float(p50), float(p99), rate
        )
        log.info(f"{case}, {name}: RTFx {speed.rtfx:.1f}, {len(timed)} steps, {rate:.1f} tokens/s")
    return speeds


def live_results(case: str, speeds: Mapping[str, Speed], n_streams: int) -> list[Result]:
    """Against the fastest peer."""
    name = max(speeds.keys() - {"ours"}, key=lambda name: speeds[name].rtfx)
    we, they = speeds["ours"], speeds[name]
    if they.tokens_per_second > 1.5 * we.tokens_per_second:
        log.warning(f"{case}: {name} wrote far more tokens than we did, which flatters us")
    results = [Result(case, "RTFx", we.rtfx, they.rtfx, name, we.rtfx / they.rtfx)]
    if n_streams > 1:
        results += [
            Result(f"{case}-{p}", "ms", a, b, name, b / a)
            for p, a, b in zip(("p50", "p99"), we[1:3], they[1:3], strict=True)
        ]
    return results


def time_whole(case: str, wholes: Mapping[str, sides.Whole], files: Sequence[Samples]) -> Result:
    seconds: dict[str, list[float]] = {name: [] for name in wholes}
    duration = sum(map(len, files)) / SAMPLE_RATE
    for turn, (name, transcribe) in product(range(_N_TURNS), wholes.items()):
        if sum(seconds[name][1:]) < _PATIENCE_SECONDS:  # the first warms up
            started = time.perf_counter()
            n_characters = transcribe(files)
            seconds[name].append(time.perf_counter() - started)
            time.sleep(_SETTLE_SECONDS)
            if turn == 0:
                log.info(f"{case}, {name}: {n_characters / duration:.1f} tokens/s")
    rates = {name: duration / float(np.median(taken[1:])) for name, taken in seconds.items()}
    rate, name = rates.pop("ours"), max(rates, key=rates.__getitem__)
    return Result(case, "RTFx", rate, rates[name], name, rate / rates[name])
