"""The checks that every request passes before its body is read, and the limits on its traffic."""

import asyncio
import hmac
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import unquote_to_bytes, urlsplit

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketDisconnect

from nemo_ext.server.limits import Limits
from nemo_ext.server.refusals import ClientGone, Reason, Refusal

_KEY_PROTOCOL = "key."


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Guard:
    def __init__(self, app: ASGIApp, key: str | None, limits: Limits, open_paths: set[str]) -> None:
        """`open_paths` need no key."""
        self._app, self._key, self._limits, self._open_paths = app, key, limits, open_paths

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        n_bytes = 0

        async def counted_receive() -> Message:
            nonlocal n_bytes
            message = await receive()
            n_bytes += len(message.get("body", b""))  # a chunked upload states no length
            self._check_size(n_bytes)
            return message

        async def timed_send(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], (b"x-content-type-options", b"nosniff")]
            try:
                async with asyncio.timeout(self._limits.send_seconds):
                    await send(message)
            except OSError, RuntimeError:  # uvicorn's RuntimeError: it has closed the WebSocket
                raise ClientGone from None

        with suppress(ClientGone, ClientDisconnect, WebSocketDisconnect):
            try:
                self._check(scope)
            except Refusal as refusal:
                await refusal.response()(scope, receive, timed_send)
            else:
                await self._app(scope, counted_receive, timed_send)
        return None

    def _check(self, scope: Scope) -> None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        # A site can point its own name at 127.0.0.1, and its origin then matches the host.
        if not self._key and not is_loopback(_host_name(host)):
            raise Refusal(Reason.forbidden, "without a key, the host must be a loopback address")
        if _is_cross_origin(headers, host):
            raise Refusal(Reason.forbidden, "requests from other origins are refused")
        if self._key and scope["path"] not in self._open_paths:
            offers = _offered_keys(headers, scope.get("subprotocols", []))
            if not any(hmac.compare_digest(offer, self._key.encode()) for offer in offers):
                raise Refusal(Reason.invalid_api_key, "the API key is missing or wrong")
        if scope["type"] == "http":
            self._check_size(int(headers.get("content-length", 0)))  # h11 has validated it

    def _check_size(self, n_bytes: int) -> None:
        if n_bytes > self._limits.max_body_bytes:
            raise Refusal(Reason.too_large, f"the request is over {self._limits.max_upload_mb} MB")


def _host_name(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def _is_cross_origin(headers: Headers, host: str) -> bool:
    if (origin := headers.get("origin")) is not None:
        return origin.lower() not in (f"http://{host}", f"https://{host}")  # https: behind a proxy
    # Images and scripts are fetched without an origin. Following a link is harmless.
    is_foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
    return is_foreign and headers.get("sec-fetch-dest") != "document"


def _offered_keys(headers: Headers, subprotocols: list[str]) -> list[bytes]:
    """Subprotocols are the only header that a browser lets a page set on a WebSocket."""
    scheme, _, token = headers.get("authorization", "").partition(" ")
    offers = [token.strip().encode()] if scheme.lower() == "bearer" else []
    encoded = [name for name in subprotocols if name.startswith(_KEY_PROTOCOL)][:1]
    return offers + [unquote_to_bytes(name.removeprefix(_KEY_PROTOCOL)) for name in encoded]
