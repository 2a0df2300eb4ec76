"""The socket, and uvicorn on it."""

import asyncio
import re
import socket

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

from nemo_ext.console import log
from nemo_ext.errors import InputError
from nemo_ext.server.guard import is_loopback
from nemo_ext.server.limits import Limits
from nemo_ext.server.refusals import Reason, Refusal

_SEND_BUFFER_BYTES = 2**16  # or the kernel takes megabytes for a client that has stopped reading
_SHUTDOWN_SECONDS = 5
_WATCH_SECONDS = 1


def bind(host: str, port: int, key: str | None) -> socket.socket:
    """Apart from `serve`, so that a wrong address is reported before a model is loaded."""
    if key and not re.fullmatch(r"[!-~]+", key):
        raise InputError("the API key must be printable ASCII without spaces")
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        family, *_, address = min(found, key=lambda entry: entry[0])  # IPv4 first
        if not key and not is_loopback(str(address[0])):
            raise InputError(f"other machines could reach {host}, so set KIKITORI_API_KEY")
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error}") from None
    # Accepted connections inherit these.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SEND_BUFFER_BYTES)
    return listener


def serve(listener: socket.socket, app: ASGIApp, limits: Limits) -> None:
    server = create_server(app, limits)
    host, port = listener.getsockname()[:2]
    log.info(f"Listening on http://{f'[{host}]' if ':' in host else host}:{port}")
    server.run([listener])


def create_server(app: ASGIApp, limits: Limits) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        http=type("Connection", (_Connection,), {"limits": limits}),
        ws="websockets-sansio",
        ws_max_size=limits.max_message_bytes,
        ws_per_message_deflate=False,  # audio hardly compresses
        ws_ping_interval=None,  # a pong would wait behind audio that is being held back
        lifespan="on",
        log_level="warning",  # below this uvicorn logs URLs, and then frames
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    config.load()  # so that a missing package is reported before the address is
    return uvicorn.Server(config)


class _Connection(H11Protocol):
    """uvicorn takes any number of connections, and waits for ever for headers or a last write."""

    limits: Limits

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._watch()
        if len(self.connections) > self.limits.max_connections:
            body = Refusal(Reason.overloaded, "the server has too many connections").response().body
            head = (
                "HTTP/1.1 503 Service Unavailable\r\nContent-Type: application/json\r\n"
                f"Content-Length: {len(body)}\r\nConnection: close\r\n\r\n"
            )
            transport.write(head.encode() + body)
            transport.close()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def _watch(self, last_request: object = None, idle_since: float | None = None) -> None:
        """Goes on after an upgrade to a WebSocket, which keeps the transport."""
        now, transport = self.loop.time(), self.transport
        is_answering = self.cycle is not None and not self.cycle.response_complete
        is_busy = is_answering or transport.get_protocol() is not self
        if is_busy or idle_since is None or self.cycle is not last_request:
            idle_since = now
        if transport.is_closing():
            self._timer = self.loop.call_later(self.limits.send_seconds, transport.abort)
        elif now - idle_since >= self.limits.idle_seconds:
            transport.abort()
        else:
            self._timer = self.loop.call_later(_WATCH_SECONDS, self._watch, self.cycle, idle_since)
