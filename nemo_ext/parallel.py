"""Cut work into batches, and map over them in parallel."""

import multiprocessing
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from itertools import chain, islice
from multiprocessing.connection import wait
from threading import Thread

from nemo_ext.console import log_to_stderr


def available_cores() -> int:
    """Cores this process may use; under Slurm or taskset, fewer than the machine has."""
    return os.process_cpu_count() or 1


def is_first_process() -> bool:
    """False in the other ranks that torchrun or Lightning has started."""
    return all(os.environ.get(name, "0") == "0" for name in ("RANK", "LOCAL_RANK"))


def one_ahead[T](items: Iterable[T]) -> Iterator[T]:
    """Yield each item only after asking for the next, so that work on that one can begin."""
    held: deque[T] = deque()
    for item in items:
        held.append(item)
        if len(held) > 1:
            yield held.popleft()
    yield from held


def batched_by_length[T](
    items: Iterable[T], length: Callable[[T], float], limit: float
) -> Iterator[list[T]]:
    """Items of like length, longest first, in batches that stay within `limit` once padded."""
    remaining = iter(sorted(items, key=length, reverse=True))
    for longest in remaining:
        yield [longest, *islice(remaining, max(0, int(limit / length(longest)) - 1))]


def ordered_map[T, R](
    function: Callable[[T], R], jobs: Iterable[T], workers: int | None = None
) -> Iterator[R]:
    """Map over worker processes, with only a few jobs in memory at a time."""
    workers = workers or available_cores()
    remaining = iter(jobs)
    first = list(islice(remaining, 2))
    if len(first) < 2 or workers == 1:
        yield from map(function, chain(first, remaining))
        return
    # Spawned, because forking a process that has started torch's threads can deadlock.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)
    try:
        running: deque[Future[R]] = deque()
        for job in chain(first, remaining):
            running.append(pool.submit(function, job))
            if len(running) > 2 * workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    """Workers of a killed run must not go on writing beside the run that resumes it."""
    log_to_stderr()
    parent = multiprocessing.parent_process()
    assert parent is not None

    def watch() -> None:
        wait([parent.sentinel])
        os._exit(1)

    Thread(target=watch, daemon=True).start()
