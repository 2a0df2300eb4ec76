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
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from operator import eq
from pathlib import Path

import typer

from nemo_ext.assess.assessor import SHIPPED
from nemo_ext.console import command, log, track
from nemo_ext.fusion.build import cached_lexicon
from nemo_ext.fusion.decoder import Decoded, MoraDecoder
from nemo_ext.fusion.lexicon import Lexicon
from nemo_ext.fusion.options import Pruning
from nemo_ext.fusion.posterior import Posterior
from nemo_ext.fusion.search import WIDTH
from tools.bench_clips import LEXICONS, MODEL, UNIDIC, Clip, hear, sentences, words
from tools.bench_fusion_peer import fuse
from tools.bench_result import Result

# The peer can take hours and all memory. A clip that it has not finished counts as this long.
PEER_LIMIT_SECONDS = 1.0
NARROW = Pruning(pa_beam=5.0, tt_beam=1.0)
WIDE_SEARCH = 256
_PEER = "the paper's steps in pynini"

Job = tuple[Posterior, Posterior | str]


@dataclass(frozen=True)
class Setup:
    """What both sides decode with. Small enough to send to another process."""

    folder: Path
    unknown_words: bool
    pruning: Pruning


def run(
    *, model: Path = MODEL, unidic: Path = UNIDIC, lexicons: Path = LEXICONS, every: int = 12
) -> list[Result]:
    """With the paper's lexicon and the extended one; from the TT head and from the transcript.

    The peer is given one in `every` of the sentences. It finishes few at the default beams, so
    outputs are also compared at narrow ones, and on single words as the shipped heads hear them.
    """
    log.info(f"Posteriors of {model}")
    results: list[Result] = []
    long, short = hear(model, sentences("test")[::3]), hear(SHIPPED, words()[::15])
    sources = ("tt", "text") if long[0].tt else ("text",)
    for (name, is_extended), source in product({"paper": False, "extended": True}.items(), sources):
        setup = Setup(cached_lexicon(unidic, lexicons, is_extended), is_extended, Pruning())
        case = f"{name}-{source}"
        results += _on_all(case, setup, *_jobs(long, source))
        results += _against_the_peer(case, setup, *_jobs(long[::every], source))
        narrow = replace(setup, pruning=NARROW)
        results += _against_the_peer(f"{case}-narrow", narrow, *_jobs(long[::every], source))
        if source == "text":
            results += _against_the_peer(f"{case}-words", setup, *_jobs(short, source))
    return results


def _jobs(clips: Sequence[Clip], source: str) -> tuple[list[Job], list[float]]:
    jobs = [(c.pa, c.tt if source == "tt" and c.tt else c.transcript) for c in clips]
    return jobs, [clip.seconds for clip in clips]


def _ours(setup: Setup, jobs: list[Job], width: int = WIDTH) -> tuple[list[Decoded], list[float]]:
    lexicon = _lexicon(setup.folder, setup.unknown_words)
    decoder, results, times = MoraDecoder("fusion", lexicon, setup.pruning, width), [], []
    for job in jobs:
        started = time.process_time()
        results.append(decoder.decode(*job))
        times.append(time.process_time() - started)
    return results, times


def _on_all(case: str, setup: Setup, jobs: list[Job], seconds: list[float]) -> Iterator[Result]:
    ours, times = _ours(setup, jobs)
    log.info(
        f"{case}, all {len(jobs)} clips: RTFx {sum(seconds) / sum(times):.0f}, "
        f"{dict(Counter(decoded.outcome for decoded in ours))}"
    )
    n_same = sum(map(eq, ours, _ours(setup, jobs, WIDE_SEARCH)[0], strict=True))
    peer = f"our search at width {WIDE_SEARCH}"
    yield Result(f"{case}-same-wide", "clips", n_same, len(jobs), peer, n_same / len(jobs))


def _against_the_peer(
    case: str, setup: Setup, jobs: list[Job], seconds: list[float]
) -> Iterator[Result]:
    ours, our_times = _ours(setup, jobs)
    theirs, their_times = zip(*_peer(setup, jobs), strict=True)
    finished = [n for n, morae in enumerate(theirs) if morae is not None]
    n_fused = sum(ours[n].outcome != "fallback" for n in finished)
    log.info(
        f"{case}: the peer finished {len(finished)} of {len(jobs)} clips, {n_fused} of them fused"
    )
    mine, peer = (sum(seconds) / sum(times) for times in (our_times, their_times))
    name = _PEER + f", stopped at {PEER_LIMIT_SECONDS:g} s a clip" * (len(finished) < len(jobs))
    yield Result(case, "RTFx", mine, peer, name, mine / peer)
    if finished:
        n_same = sum(ours[n].morae == theirs[n] for n in finished)
        yield Result(f"{case}-same", "clips", n_same, len(finished), _PEER, n_same / len(finished))


def _peer(setup: Setup, jobs: list[Job]) -> Iterator[tuple[list[str] | None, float]]:
    """OpenFst cannot be interrupted, so it runs in a process that the limit ends."""
    pool = None
    for job in track(jobs, "The peer", len(jobs)):
        pool = pool or ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        try:
            yield pool.submit(_timed_peer, setup, job).result()
        except BrokenProcessPool:
            pool = None
            yield None, PEER_LIMIT_SECONDS
    if pool:
        pool.shutdown()


def _timed_peer(setup: Setup, job: Job) -> tuple[list[str], float]:
    lexicon = _lexicon(setup.folder, setup.unknown_words)
    signal.setitimer(signal.ITIMER_PROF, PEER_LIMIT_SECONDS)
    started = time.thread_time()  # the process's clock is coarse while a timer is set on it
    morae = fuse(*job, lexicon, setup.pruning, with_union=True)
    elapsed = time.thread_time() - started
    signal.setitimer(signal.ITIMER_PROF, 0)
    return morae, elapsed


@cache
def _lexicon(folder: Path, unknown_words: bool) -> Lexicon:
    return Lexicon.load(folder, unknown_words=unknown_words)


def main(
    model: Path = MODEL, unidic: Path = UNIDIC, lexicons: Path = LEXICONS, every: int = 12
) -> None:
    with command():
        for result in run(model=model, unidic=unidic, lexicons=lexicons, every=every):
            print(result)


if __name__ == "__main__":
    typer.run(main)
