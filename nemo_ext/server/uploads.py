"""POST /v1/audio/transcriptions."""

import asyncio
import json
from pathlib import Path
from typing import Any, BinaryIO

from starlette.datastructures import FormData, UploadFile
from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from nemo_ext.audio import AudioError, OpenAudio, stream_audio
from nemo_ext.engine.results import Transcript
from nemo_ext.server.formats import render
from nemo_ext.server.job import Job, race
from nemo_ext.server.options import UploadOptions
from nemo_ext.server.refusals import ClientGone, Reason, Refusal
from nemo_ext.server.worker import Worker

_BLOCK_SECONDS = 9.0  # fills one of the engine's largest steps
_MAX_FIELDS, _MAX_FIELD_BYTES = 64, 2**16


class Transcriptions:
    """Plain ASGI, so that the slot is held from before the form is read until the last byte."""

    def __init__(self, worker: Worker) -> None:
        self._worker = worker

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._worker.slot(is_live=False) as job:
            form = await self._read(Request(scope, receive))
            try:
                file, options = self._parse(form)
                job.start(options)
                if options.stream:
                    await _Events(send).relay(job, file, receive)
                else:
                    transcript = await _collect(job, file, receive)
                    response = await asyncio.to_thread(render, transcript, options)
                    await response(scope, receive, send)
            finally:
                await form.close()

    async def _read(self, request: Request) -> FormData:
        if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
            raise Refusal(Reason.invalid_request, "the body must be multipart/form-data")
        seconds = self._worker.limits.upload_seconds
        try:
            async with asyncio.timeout(seconds):
                return await request.form(
                    max_files=1, max_fields=_MAX_FIELDS, max_part_size=_MAX_FIELD_BYTES
                )
        except TimeoutError:
            raise Refusal(Reason.timeout, f"the upload took more than {seconds:g} s") from None

    def _parse(self, form: FormData) -> tuple[BinaryIO, UploadOptions]:
        if not isinstance(file := form.get("file"), UploadFile):
            raise Refusal(Reason.invalid_request, "the form needs the audio as a file", "file")
        name = "timestamp_granularities"
        fields = {**form, name: form.getlist(f"{name}[]") + form.getlist(name)}
        options = UploadOptions.parse(fields, self._worker.recognizer)
        if options.stream and options.response_format not in ("json", "text"):
            raise Refusal(Reason.invalid_request, "only json and text can be streamed", "stream")
        if "word" in options.timestamp_granularities and options.response_format != "verbose_json":
            raise Refusal(Reason.invalid_request, "word timestamps need verbose_json", name)
        return file.file, options


class _Events:
    """Server-sent events. The headers wait for the first, so that a bad file gets its status."""

    def __init__(self, send: Send) -> None:
        self._send, self._has_started = send, False

    async def relay(self, job: Job, file: BinaryIO, receive: Receive) -> None:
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


async def _collect(job: Job, file: BinaryIO, receive: Receive) -> Transcript:
    finals = []

    async def gather() -> None:
        finals.extend([segment async for segment in job.results() if segment.is_final])

    await race(_feed(job, file), _notice_leaving(receive), gather())
    return Transcript(tuple(finals), job.duration)


async def _feed(job: Job, file: BinaryIO) -> None:
    """Never returns, since the results are what ends the race."""
    blocks = stream_audio(OpenAudio(Path("file"), file), block_seconds=_BLOCK_SECONDS)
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
