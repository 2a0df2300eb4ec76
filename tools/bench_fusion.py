"""Fusion beside the paper's steps written literally in pynini, in CPU time on one core.

python -m tools.bench_fusion [--model MODEL.nemo] [--unidic PATH] [--lexicons FOLDER]
"""

import multiprocessing
import signal
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from pathlib import Path

import typer

from nemo_ext.console import command, log, track
from nemo_ext.fusion.build import cached_lexicon
from nemo_ext.fusion.decoder import MoraDecoder
from nemo_ext.fusion.lexicon import Lexicon
from nemo_ext.fusion.options import Pruning
from nemo_ext.fusion.posterior import Posterior
from tools.bench_data import COMMON_VOICE
from tools.bench_fusion_clips import LEXICONS, MODEL, UNIDIC, Clip, hear
from tools.bench_fusion_peer import fuse
from tools.bench_result import Result

# The peer can take hours and all memory. A clip that it has not finished counts as this long.
PEER_LIMIT_SECONDS = 2.0
_PEER = "the paper's steps in pynini"

Job = tuple[Posterior, Posterior | str]


def run(
    *,
    model: Path = MODEL,
    unidic: Path = UNIDIC,
    lexicons: Path = LEXICONS,
    common_voice: Path = COMMON_VOICE,
    every: int = 4,
) -> list[Result]:
    """Both sides decode one in `every` of the test clips."""
    return compare(hear(model, common_voice, "test")[::every], unidic, lexicons)


def compare(clips: Sequence[Clip], unidic: Path, lexicons: Path) -> list[Result]:
    results = []
    for name, is_extended in (("paper", False), ("extended", True)):
        folder = cached_lexicon(unidic, lexicons, is_extended)
        for source in ("tt", "text"):
            jobs = [(clip.pa, clip.tt if source == "tt" else clip.transcript) for clip in clips]
            seconds = [clip.seconds for clip in clips]
            results += _case(f"{name}-{source}", jobs, seconds, folder, is_extended)
    return results


def _case(
    case: str, jobs: list[Job], seconds: list[float], folder: Path, unknown_words: bool
) -> Iterator[Result]:
    decoder = MoraDecoder("fusion", _lexicon(folder, unknown_words))
    ours, our_times = [], []
    for job in jobs:
        started = time.process_time()
        ours.append(decoder.decode(*job))
        our_times.append(time.process_time() - started)
    theirs, their_times = zip(*_peer(jobs, folder, unknown_words), strict=True)
    finished = [n for n, morae in enumerate(theirs) if morae is not None]
    outcomes = Counter(decoded.outcome for decoded in ours)
    log.info(f"{case}: {dict(outcomes)}; the peer finished {len(finished)} of {len(jobs)} clips")

    def speed(name: str, chosen: Sequence[int]) -> Result:
        audio = sum(seconds[n] for n in chosen)
        mine, peer = (audio / sum(times[n] for n in chosen) for times in (our_times, their_times))
        return Result(name, "RTFx", mine, peer, _PEER, mine / peer)

    yield speed(case, range(len(jobs)))
    if finished:
        yield speed(f"{case}-finished", finished)
        n_same = sum(ours[n].morae == theirs[n] for n in finished)
        yield Result(f"{case}-same", "clips", n_same, len(finished), _PEER, n_same / len(finished))


def _peer(
    jobs: list[Job], folder: Path, unknown_words: bool
) -> Iterator[tuple[list[str] | None, float]]:
    """OpenFst cannot be interrupted, so it runs in a process that the limit ends."""
    pool = None
    for job in track(jobs, "The peer", len(jobs)):
        pool = pool or ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        try:
            yield pool.submit(_timed_peer, job, folder, unknown_words).result()
        except BrokenProcessPool:
            pool = None
            yield None, PEER_LIMIT_SECONDS
    if pool:
        pool.shutdown()


def _timed_peer(job: Job, folder: Path, unknown_words: bool) -> tuple[list[str], float]:
    lexicon = _lexicon(folder, unknown_words)
    signal.setitimer(signal.ITIMER_PROF, PEER_LIMIT_SECONDS)
    started = time.thread_time()  # the process's clock is coarse while a timer is set on it
    morae = fuse(*job, lexicon, Pruning(), with_union=True)
    elapsed = time.thread_time() - started
    signal.setitimer(signal.ITIMER_PROF, 0)
    return morae, elapsed


@cache
def _lexicon(folder: Path, unknown_words: bool) -> Lexicon:
    return Lexicon.load(folder, unknown_words=unknown_words)


def main(
    model: Path = MODEL, unidic: Path = UNIDIC, lexicons: Path = LEXICONS, every: int = 4
) -> None:
    with command():
        for result in run(model=model, unidic=unidic, lexicons=lexicons, every=every):
            print(result)


if __name__ == "__main__":
    typer.run(main)
