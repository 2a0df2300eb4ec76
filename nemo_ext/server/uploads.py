"""POST /v1/audio/transcriptions."""

import asyncio
import json
from typing import Any

from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from nemo_ext.audio import AudioError, OpenAudio, stream_audio
from nemo_ext.engine.recognizer import Recognizer
from nemo_ext.engine.results import Transcript
from nemo_ext.server.formats import render
from nemo_ext.server.forms import audio_form
from nemo_ext.server.job import Job, race
from nemo_ext.server.options import UploadOptions
from nemo_ext.server.refusals import ClientGone, Reason, Refusal
from nemo_ext.server.worker import Worker, no_model

_BLOCK_SECONDS = 9.0  # fills one of the engine's largest steps


class Transcriptions:
    """Plain ASGI, so that the slot is held from before the form is read until the last byte."""

    def __init__(self, worker: Worker | None) -> None:
        self._worker = worker

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if (worker := self._worker) is None:
            raise no_model()
        with worker.slot(is_live=False) as job:
            request, seconds = Request(scope, receive), worker.limits.upload_seconds
            async with audio_form(request, seconds) as (file, form):
                options = _parse(form, worker.recognizer)
                job.start(options)
                if options.stream:
                    await _Events(send).relay(job, file, receive)
                else:
                    transcript = await _collect(job, file, receive)
                    response = await asyncio.to_thread(render, transcript, options)
                    await response(scope, receive, send)


def _parse(form: FormData, recognizer: Recognizer) -> UploadOptions:
    name = "timestamp_granularities"
    fields = {**form, name: form.getlist(f"{name}[]") + form.getlist(name)}
    options = UploadOptions.parse(fields, recognizer)
    if options.stream and options.response_format not in ("json", "text"):
        raise Refusal(Reason.invalid_request, "only json and text can be streamed", "stream")
    if "word" in options.timestamp_granularities and options.response_format != "verbose_json":
        raise Refusal(Reason.invalid_request, "word timestamps need verbose_json", name)
    return options


class _Events:
    """Server-sent events. The headers wait for the first, so that a bad file gets its status."""

    def __init__(self, send: Send) -> None:
        self._send, self._has_started = send, False

    async def relay(self, job: Job, file: OpenAudio, receive: Receive) -> None:
        try:
            await race(_feed(job, file), _notice_leaving(receive), self._deltas(job))
        except Refusal as refusal:
            if not self._has_started:
                raise
            await self._write({"type": "error", **refusal.as_dict()})
        await self._send({"type": "http.response.body"})

    async def _deltas(self, job: Job) -> None:
        deltas, n_sent = [], 0
        async for segment in job.results():
            if delta := segment.text[n_sent:]:
                deltas.append(delta)
                await self._write({"type": "transcript.text.delta", "delta": delta})
            n_sent = 0 if segment.is_final else len(segment.text)
        await self._write({"type": "transcript.text.done", "text": "".join(deltas)})

    async def _write(self, event: dict[str, Any]) -> None:
        if not self._has_started:
            headers = [(b"content-type", b"text/event-stream"), (b"cache-control", b"no-store")]
            await self._send({"type": "http.response.start", "status": 200, "headers": headers})
            self._has_started = True
        body = f"data: {json.dumps(event, ensure_ascii=False)}\n\n".encode()
        await self._send({"type": "http.response.body", "body": body, "more_body": True})


async def _collect(job: Job, file: OpenAudio, receive: Receive) -> Transcript:
    finals = []

    async def gather() -> None:
        finals.extend([segment async for segment in job.results() if segment.is_final])

    await race(_feed(job, file), _notice_leaving(receive), gather())
    return Transcript(tuple(finals), job.duration)


async def _feed(job: Job, file: OpenAudio) -> None:
    """Never returns, since the results are what ends the race."""
    blocks = stream_audio(file, block_seconds=_BLOCK_SECONDS)
    while True:
        reading = asyncio.create_task(asyncio.to_thread(next, blocks, None))
        try:
            samples = await asyncio.shield(reading)
        except AudioError as error:
            raise Refusal(Reason.invalid_audio, str(error), "file") from None
        except asyncio.CancelledError:  # the file must stay open while FFmpeg reads it
            await asyncio.gather(reading, return_exceptions=True)
            raise
        if samples is None:
            break
        await job.feed(samples)
    job.end()
    await asyncio.Event().wait()


async def _notice_leaving(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
    raise ClientGone
