"""The routes."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from fastapi import FastAPI, Request, Response, WebSocket
from starlette.exceptions import HTTPException
from starlette.routing import Route

from nemo_ext.engine.recognizer import Recognizer
from nemo_ext.server.guard import Guard
from nemo_ext.server.limits import Limits
from nemo_ext.server.live import serve_live
from nemo_ext.server.refusals import Reason, Refusal
from nemo_ext.server.uploads import Transcriptions
from nemo_ext.server.worker import Worker

MODEL_ID = "kikitori"  # not the model's path, which is no business of a client's


def create_app(recognizer: Recognizer, key: str | None, limits: Limits) -> FastAPI:
    worker = Worker(recognizer, limits)
    card = {
        "id": MODEL_ID,
        "object": "model",
        "created": int(time.time()),
        "owned_by": "kikitori",
        "lookaheads_ms": recognizer.spec.lookaheads_ms,
        "decoders": recognizer.network.decoders,
    }

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with worker.running():
            yield

    # Without a schema there are no docs pages, which would load scripts from a CDN.
    app = FastAPI(lifespan=lifespan, openapi_url=None)
    app.add_middleware(Guard, key=key, limits=limits)
    app.router.routes.append(
        Route("/v1/audio/transcriptions", Transcriptions(worker), methods=["POST"])
    )

    @app.websocket("/v1/live")
    async def live(socket: WebSocket) -> None:
        await serve_live(socket, worker)

    @app.get("/v1/models")
    async def models() -> dict[str, Any]:
        return {"object": "list", "data": [card]}

    @app.get(f"/v1/models/{MODEL_ID}")
    async def model() -> dict[str, Any]:
        return card

    @app.get("/health")
    async def health() -> dict[str, Any]:
        status = "behind" if worker.is_behind else "ok"
        return {"status": status, "streams": worker.n_open[True], "uploads": worker.n_open[False]}

    @app.exception_handler(Refusal)
    async def refuse(_: Request, refusal: Refusal) -> Response:
        return refusal.response()

    @app.exception_handler(HTTPException)
    async def reword(_: Request, error: HTTPException) -> Response:
        reasons = {404: Reason.not_found, 405: Reason.method_not_allowed}
        reason = reasons.get(error.status_code, Reason.invalid_request)
        response = Refusal(reason, error.detail).response()
        response.headers.update(error.headers or {})
        return response

    @app.exception_handler(Exception)
    async def apologise(_: Request, __: Exception) -> Response:
        return Refusal(Reason.internal_error, "the server failed; see its log").response()

    return app
