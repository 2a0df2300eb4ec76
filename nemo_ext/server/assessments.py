"""/v1/assess, and the queue in front of the assessor."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any

import numpy as np
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from nemo_ext.assess.results import Assessment
from nemo_ext.audio import SAMPLE_RATE, AudioError, OpenAudio, Samples, stream_audio
from nemo_ext.server.examiner import Examiner
from nemo_ext.server.forms import audio_form
from nemo_ext.server.job import check_audio
from nemo_ext.server.limits import Limits
from nemo_ext.server.options import AssessOptions, validate
from nemo_ext.server.refusals import ClientGone, Reason, Refusal
from nemo_ext.server.worker import Worker

_POLL_SECONDS = 0.05


class Assessments:
    def __init__(self, examiner: Examiner, worker: Worker | None, limits: Limits) -> None:
        self._examiner, self._worker, self._limits = examiner, worker, limits
        self._max_seconds = min(limits.max_assess_seconds, limits.max_audio_seconds)
        self._turn = asyncio.Lock()
        self.n_open = 0

    async def describe(self) -> dict[str, Any]:
        return {"status": self._examiner.status, "max_seconds": self._max_seconds}

    async def answer(self, request: Request) -> Response:
        if self.n_open >= (limit := self._limits.max_assessments):
            raise Refusal(Reason.overloaded, f"the server is at its limit of {limit} assessments")
        self.n_open += 1
        try:
            return JSONResponse((await self._assess(request)).as_dict(with_pitch=True))
        finally:
            self.n_open -= 1

    async def _assess(self, request: Request) -> Assessment:
        async with audio_form(request, self._limits.upload_seconds) as (file, form):
            options = validate(AssessOptions, dict(form))
            samples = await asyncio.to_thread(_decode, file, self._max_seconds)
        async with self._turn:
            while self._worker and self._worker.is_late:  # live audio goes first
                self._worker.refuse_if_behind()
                await asyncio.sleep(_POLL_SECONDS)
            if await request.is_disconnected():
                raise ClientGone
            return await _in_daemon(
                partial(self._examiner.assess, samples, options.text, options.reading)
            )


def _decode(file: OpenAudio, max_seconds: float) -> Samples:
    blocks, n_samples = [np.empty(0, np.float32)], 0
    try:
        for block in stream_audio(file):
            n_samples += len(block)
            check_audio(block, n_samples / SAMPLE_RATE, max_seconds)
            blocks.append(block)
    except AudioError as error:
        raise Refusal(Reason.invalid_audio, str(error), "file") from None
    return np.concatenate(blocks)


async def _in_daemon(work: Callable[[], Assessment]) -> Assessment:
    """A pool's threads are joined at exit, so Ctrl-C would wait for the encoder's download."""
    result: Future[Assessment] = Future()
    result.set_running_or_notify_cancel()

    def run() -> None:
        try:
            result.set_result(work())
        except BaseException as error:
            result.set_exception(error)

    threading.Thread(target=run, name="assessor", daemon=True).start()
    return await asyncio.wrap_future(result)
