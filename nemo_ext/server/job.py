"""One client's recognition, as the event loop sees it."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable, Coroutine
from typing import Any

import numpy as np

from nemo_ext.audio import MAX_AMPLITUDE, SAMPLE_RATE
from nemo_ext.engine.results import Segment
from nemo_ext.engine.samples import Floats
from nemo_ext.server.options import Options
from nemo_ext.server.refusals import Reason, Refusal

BUFFER_SECONDS = 20  # two of the engine's largest steps, so that an upload never runs dry
_MAX_UNSENT = 32  # segments

# To the worker: how to decode, then samples, then "end"; and "drop" at any time.
Order = Options | Floats | str


def check_audio(block: Floats, total_seconds: float, max_seconds: float) -> None:
    if not np.abs(block).max() <= MAX_AMPLITUDE:  # also true of NaN
        raise Refusal(Reason.invalid_audio, "samples must be numbers from -1 to 1")
    if total_seconds > max_seconds:
        raise Refusal(Reason.too_large, f"the audio is longer than {max_seconds:g} s")


class Job:
    def __init__(self, tell: Callable[[Job, Order], None], is_live: bool, limit: float) -> None:
        self._tell, self.is_live, self._max_seconds = tell, is_live, limit
        self.loop = asyncio.get_running_loop()
        self._n_samples, self._decoded_seconds = 0, 0.0
        self._unsent: deque[Segment] = deque()
        self._is_done = False
        self._failure: Refusal | None = None
        self._last_word: Refusal | None = None
        self._has_room, self._has_news = asyncio.Event(), asyncio.Event()

    @property
    def duration(self) -> float:
        return self._n_samples / SAMPLE_RATE

    def start(self, options: Options) -> None:
        self._tell(self, options)

    async def feed(self, samples: Floats) -> None:
        """Waits while the worker or the reader of the results is behind."""
        if not len(samples):
            return
        self._n_samples += len(samples)
        check_audio(samples, self.duration, self._max_seconds)
        self._tell(self, samples)
        while (
            self.duration - self._decoded_seconds > BUFFER_SECONDS
            or len(self._unsent) > _MAX_UNSENT
        ):
            self._has_room.clear()
            await self._has_room.wait()

    def end(self, refusal: Refusal | None = None) -> None:
        """`refusal` is raised after the last result."""
        self._last_word = refusal
        self._tell(self, "end")

    async def results(self) -> AsyncIterator[Segment]:
        while True:
            await self._has_news.wait()
            self._has_news.clear()
            while self._unsent:
                self._has_room.set()
                yield self._unsent.popleft()
            if self._failure:
                raise self._failure
            if self._is_done:
                if self._last_word:
                    raise self._last_word
                return

    def deliver(self, segments: list[Segment], decoded_seconds: float, is_done: bool) -> None:
        if segments and self._unsent and not self._unsent[-1].is_final:
            self._unsent.pop()  # the next result holds all of it
        self._unsent.extend(segments)
        self._decoded_seconds, self._is_done = decoded_seconds, is_done
        self._has_room.set()
        self._has_news.set()

    def fail(self, failure: Refusal) -> None:
        self._failure = failure
        self._has_news.set()


async def race(*coroutines: Coroutine[Any, Any, None]) -> None:
    """Run until one returns or raises. The others have stopped by the time that this does."""
    tasks = [asyncio.create_task(coroutine) for coroutine in coroutines]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    for task in tasks:
        if task in done:
            task.result()
