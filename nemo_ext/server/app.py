"""The routes."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from typing import Any

from fastapi import FastAPI, Request, Response, WebSocket
from starlette.exceptions import HTTPException
from starlette.routing import Route

from nemo_ext.engine.recognizer import Recognizer
from nemo_ext.server.assessments import Assessments
from nemo_ext.server.examiner import Examiner
from nemo_ext.server.guard import Guard
from nemo_ext.server.limits import Limits
from nemo_ext.server.live import serve_live
from nemo_ext.server.refusals import Reason, Refusal
from nemo_ext.server.static import page_routes
from nemo_ext.server.uploads import Transcriptions
from nemo_ext.server.worker import Worker, no_model

MODEL_ID = "kikitori"  # not the model's path, which is no business of a client's


def create_app(
    recognizer: Recognizer | None, examiner: Examiner, key: str | None, limits: Limits
) -> FastAPI:
    worker = Worker(recognizer, limits) if recognizer else None
    cards = [_card(recognizer)] if recognizer else []
    assessments, page = Assessments(examiner, worker, limits), page_routes()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with worker.running() if worker else nullcontext():
            yield

    # Without a schema there are no docs pages, which would load scripts from a CDN.
    app = FastAPI(lifespan=lifespan, openapi_url=None)
    open_paths = {"/health", *(route.path for route in page)}
    app.add_middleware(Guard, key=key, limits=limits, open_paths=open_paths)
    app.router.routes += [
        *page,
        Route("/v1/audio/transcriptions", Transcriptions(worker), methods=["POST"]),
    ]
    app.get("/v1/assess")(assessments.describe)
    app.post("/v1/assess")(assessments.answer)

    @app.websocket("/v1/live")
    async def live(socket: WebSocket) -> None:
        await serve_live(socket, worker)

    @app.get("/v1/models")
    async def models() -> dict[str, Any]:
        return {"object": "list", "data": cards}

    @app.get(f"/v1/models/{MODEL_ID}")
    async def model() -> dict[str, Any]:
        if not cards:
            raise no_model()
        return cards[0]

    @app.get("/health")
    async def health() -> dict[str, Any]:
        return {
            "status": "behind" if worker and worker.is_behind else "ok",
            "streams": worker.n_open[True] if worker else 0,
            "uploads": worker.n_open[False] if worker else 0,
            "assessments": assessments.n_open,
        }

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


def _card(recognizer: Recognizer) -> dict[str, Any]:
    return {
        "id": MODEL_ID,
        "object": "model",
        "created": int(time.time()),
        "owned_by": "kikitori",
        "lookaheads_ms": recognizer.spec.lookaheads_ms,
        "decoders": recognizer.network.decoders,
    }
