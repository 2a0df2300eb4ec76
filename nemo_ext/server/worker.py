"""The one thread that owns every stream, and decides whose audio is decoded next.

Live audio is due at the pace of speech. A client that sends faster gets ahead of that clock, and
then shares with the uploads whatever time is left.
"""

import threading
import time
import traceback
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from queue import SimpleQueue

from nemo_ext.console import log
from nemo_ext.engine.recognizer import MAX_FRAMES_PER_STEP, Recognizer, Stream
from nemo_ext.server.job import Job, Order
from nemo_ext.server.limits import Limits
from nemo_ext.server.options import Options
from nemo_ext.server.refusals import Reason, Refusal

LIVE_FRAMES = 28  # about 2 s: a stream's share of a round, while someone is speaking live
_BULK_BATCH = 4  # streams in a round when nobody is; a newcomer waits for one such round


def no_model() -> Refusal:
    message = "this server has no transcription model; start it with --model"
    return Refusal(Reason.not_found, message)


@dataclass(eq=False)
class _Lane:
    job: Job
    stream: Stream
    n_decoded: int = 0  # frames
    due: float | None = None  # when its next frame should be decoded, if live audio is waiting
    last_turn: float = 0.0
    has_ended: bool = False

    def lag(self, now: float) -> float:
        """Seconds behind the clock, which is negative when ahead."""
        return 0.0 if self.due is None else now - self.due


class Worker:
    def __init__(self, recognizer: Recognizer, limits: Limits) -> None:
        self.recognizer, self.spec, self.limits = recognizer, recognizer.spec, limits
        self._orders: SimpleQueue[tuple[Job, Order] | None] = SimpleQueue()
        self._lanes: dict[Job, _Lane] = {}  # oldest first; only the thread touches it
        self._lag = 0.0  # the worst, after the last round
        self._lag_allowed = limits.max_lag_seconds
        self._share = LIVE_FRAMES * self.spec.frame_seconds
        self._late_seconds = min(self._share, limits.max_lag_seconds) / 2
        self.n_open: Counter[bool] = Counter()  # by `is_live`; only the event loop changes it

    @contextmanager
    def running(self) -> Iterator[None]:
        thread = threading.Thread(target=self._run, name="recognizer", daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._orders.put(None)
            thread.join()

    @property
    def is_behind(self) -> bool:
        return self._lag > self.limits.max_lag_seconds / 2

    @property
    def is_late(self) -> bool:
        """Less than behind, but enough that other work should wait."""
        return self._lag > self._late_seconds

    def refuse_if_behind(self) -> None:
        if self.is_behind:
            raise Refusal(Reason.overloaded, "the server is behind with its live streams")

    @contextmanager
    def slot(self, is_live: bool) -> Iterator[Job]:
        """For the event loop. On leaving, whatever has not been decoded is dropped."""
        limit = self.limits.max_streams if is_live else self.limits.max_uploads
        if self.n_open[is_live] >= limit:
            kind = "live streams" if is_live else "uploads"
            raise Refusal(Reason.overloaded, f"the server is at its limit of {limit} {kind}")
        self.refuse_if_behind()
        job = Job(self._tell, is_live, self.limits.max_audio_seconds)
        self.n_open[is_live] += 1
        try:
            yield job
        finally:
            self.n_open[is_live] -= 1
            self._tell(job, "drop")

    def _tell(self, job: Job, order: Order) -> None:
        self._orders.put((job, order))

    def _run(self) -> None:
        while True:
            has_work = any(lane.stream.n_ready for lane in self._lanes.values())
            # Counted first, so that clients who keep sending cannot put off the round.
            for _ in range(max(self._orders.qsize(), 0 if has_work else 1)):
                if (item := self._orders.get()) is None:
                    return
                with self._failing([item[0]]):
                    self._obey(*item)
            lanes, n_frames = self._choose()
            with self._failing([lane.job for lane in lanes]):
                self._decode(lanes, n_frames)
            self._shed()

    def _obey(self, job: Job, order: Order) -> None:
        if isinstance(order, Options):
            stream = self.recognizer.stream(order.lookahead_ms, order.decoder, order.endpoint_ms)
            self._lanes[job] = _Lane(job, stream)
        elif (lane := self._lanes.get(job)) is None:
            return  # it has finished or failed
        elif not isinstance(order, str):
            lane.stream.push(order)
        elif order == "drop":
            del self._lanes[job]
        else:
            lane.stream.close()
            lane.has_ended = True
            self._report(lane)  # there may be no frame left to bring it into a round

    def _choose(self) -> tuple[list[_Lane], int]:
        """The next round's streams, and how many frames each may have."""
        now = time.monotonic()
        has_listener, due, others = False, [], []
        for lane in self._lanes.values():
            is_on_clock = lane.job.is_live and lane.lag(now) > -self._share / 2
            has_listener |= is_on_clock
            if lane.stream.n_ready and is_on_clock:
                lane.due = lane.due or now
                due.append(lane)
            elif lane.stream.n_ready:
                others.append(lane)
        others.sort(key=lambda lane: lane.last_turn)
        if not has_listener:
            return others[:_BULK_BATCH], MAX_FRAMES_PER_STEP
        is_late = any(lane.lag(now) > self._late_seconds for lane in due)
        return due + others[: 0 if is_late else 1], LIVE_FRAMES

    def _decode(self, lanes: list[_Lane], n_frames: int) -> None:
        # A step is as short as its shortest live stream, so the others go on without that one.
        left = dict.fromkeys(lanes, n_frames)
        while ready := {
            lane: lane.stream.n_ready for lane in lanes if left[lane] > 0 and lane.stream.n_ready
        }:
            self.recognizer.step([lane.stream for lane in ready], max(map(left.__getitem__, ready)))
            for lane, n_before in ready.items():
                n_taken = n_before - lane.stream.n_ready
                left[lane] -= n_taken
                lane.n_decoded += n_taken
                lane.last_turn = time.monotonic()
                if lane.due is not None:
                    later = lane.due + n_taken * self.spec.frame_seconds
                    lane.due = later if lane.stream.n_ready else None
                self._report(lane)

    def _report(self, lane: _Lane) -> None:
        is_done = lane.has_ended and not lane.stream.n_ready
        news = lane.stream.results(), lane.n_decoded * self.spec.frame_seconds, is_done
        lane.job.loop.call_soon_threadsafe(lane.job.deliver, *news)
        if is_done:
            del self._lanes[lane.job]

    def _shed(self) -> None:
        """When a stream is too late, end the newest that is behind, and see if the rest recover."""
        now, limit = time.monotonic(), self.limits.max_lag_seconds
        lags = {job: lane.lag(now) for job, lane in self._lanes.items()}
        self._lag = max(lags.values(), default=0.0)
        if self._lag <= limit:
            self._lag_allowed = limit
        elif self._lag > self._lag_allowed:
            message = f"the server fell more than {limit:g} s behind live audio"
            log.warning(f"{message}, and ended a stream")
            behind = [job for job, lag in lags.items() if lag > limit / 4]
            self._fail(behind[-1], Refusal(Reason.overloaded, message))
            self._lag_allowed += limit / 50

    @contextmanager
    def _failing(self, jobs: list[Job]) -> Iterator[None]:
        """After an error the state of these streams is unknown, but the others can go on."""
        try:
            yield
        except Exception:
            log.error(f"recognition failed\n{traceback.format_exc()}")
            for job in jobs:
                self._fail(job, Refusal(Reason.internal_error, "recognition failed"))

    def _fail(self, job: Job, failure: Refusal) -> None:
        self._lanes.pop(job, None)
        with suppress(RuntimeError):  # the loop has closed
            job.loop.call_soon_threadsafe(job.fail, failure)
