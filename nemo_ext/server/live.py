"""The WebSocket: PCM in, segments out."""

import asyncio
import json
from collections.abc import Mapping
from typing import Any

from starlette.websockets import WebSocket

from nemo_ext.engine.pcm import PcmDecoder
from nemo_ext.server.job import Job, race
from nemo_ext.server.options import LiveOptions
from nemo_ext.server.refusals import ClientGone, Reason, Refusal
from nemo_ext.server.worker import Worker, no_model

SUBPROTOCOL = "kikitori"  # a browser that offers its key as a subprotocol needs one chosen


async def serve_live(socket: WebSocket, worker: Worker | None) -> None:
    # Accepted even if it will be refused: a page cannot read why a handshake failed.
    await socket.accept(SUBPROTOCOL if SUBPROTOCOL in socket.scope["subprotocols"] else None)
    try:
        if worker is None:
            raise no_model()
        options = LiveOptions.parse(dict(socket.query_params), worker.recognizer)
        with worker.slot(is_live=True) as job:
            if options.lookahead_ms is None:
                options.lookahead_ms = worker.spec.lookaheads_ms[0]
            job.start(options)
            await socket.send_json({"type": "ready", **options.model_dump()})
            pcm = PcmDecoder(options.sample_rate, options.encoding)
            await race(_listen(socket, job, pcm, worker.limits.idle_seconds), _answer(socket, job))
    except Refusal as refusal:
        await socket.send_json({"type": "error", **refusal.as_dict()})
        await socket.close(refusal.close_code, refusal.reason.name)
    else:
        await socket.send_json({"type": "done", "duration": round(job.duration, 3)})
        await socket.close()


async def _listen(socket: WebSocket, job: Job, pcm: PcmDecoder, idle_seconds: float) -> None:
    try:
        while data := await _next_audio(socket, idle_seconds):
            await job.feed(pcm.decode(data))
    except Refusal as refusal:
        if refusal.reason not in (Reason.timeout, Reason.too_large):
            raise
        job.end(refusal)  # the audio that was accepted still gets its words
        await asyncio.Future()
    await job.feed(pcm.decode(b"", is_last=True))
    job.end()
    await _receive(socket)  # to notice if the client leaves
    raise Refusal(Reason.invalid_request, "nothing may follow the end message")


async def _next_audio(socket: WebSocket, idle_seconds: float) -> bytes | None:
    """None at the end. Empty messages do not keep a stream alive."""
    try:
        async with asyncio.timeout(idle_seconds):
            while (text := (message := await _receive(socket)).get("text")) is None:
                if message["bytes"]:
                    return message["bytes"]
    except TimeoutError:
        raise Refusal(Reason.timeout, f"no audio came for {idle_seconds:g} s") from None
    if not _is_end(text):
        raise Refusal(Reason.invalid_request, 'send audio as binary, then {"type": "end"} as text')
    return None


def _is_end(text: str) -> bool:
    try:
        return json.loads(text) == {"type": "end"}
    except ValueError, RecursionError:
        return False


async def _receive(socket: WebSocket) -> Mapping[str, Any]:
    message = await socket.receive()
    if message["type"] == "websocket.disconnect":
        raise ClientGone
    return message


async def _answer(socket: WebSocket, job: Job) -> None:
    async for segment in job.results():
        kind = "final" if segment.is_final else "partial"
        await socket.send_json({"type": kind, **segment.as_dict()})
