"""Each way in which the server says no, in both protocols."""

from enum import Enum
from typing import Any

from starlette.responses import JSONResponse


class Reason(Enum):
    """The HTTP status and the WebSocket close code. The name is the error's `code`."""

    invalid_request = 400, 1008
    invalid_audio = 400, 1007
    invalid_api_key = 401, 1008
    forbidden = 403, 1008
    not_found = 404, 1008
    method_not_allowed = 405, 1008
    timeout = 408, 1008
    too_large = 413, 1009
    internal_error = 500, 1011
    overloaded = 503, 1013
    unavailable = 503, 1011


class Refusal(Exception):
    def __init__(self, reason: Reason, message: str, param: str | None = None) -> None:
        super().__init__(message)
        self.reason, self.param = reason, param
        self.status, self.close_code = reason.value

    def as_dict(self) -> dict[str, Any]:
        """OpenAI's shape."""
        kind = "server_error" if self.status >= 500 else "invalid_request_error"
        code = self.reason.name
        return {"error": {"message": str(self), "type": kind, "param": self.param, "code": code}}

    def response(self) -> JSONResponse:
        headers = {
            Reason.overloaded: {"Retry-After": "2"},
            Reason.invalid_api_key: {"WWW-Authenticate": "Bearer"},
        }
        return JSONResponse(self.as_dict(), self.status, headers.get(self.reason))


class ClientGone(Exception):
    """It has left or has stopped reading, so it cannot be told anything."""
