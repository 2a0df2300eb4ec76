"""One file over HTTP, resumed after a lost connection or a killed process."""

import os
import re
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from threading import Event

import httpx

from nemo_ext.console import log
from nemo_ext.errors import InputError
from nemo_ext.files import require_space, sha256

RETRY_SECONDS: tuple[float, ...] = (1, 2, 4, 8, 16, 32)
MAX_FILE_BYTES = 20 * 10**9
_MAX_RETRY_AFTER_SECONDS = 300
_CHUNK_BYTES = 1 << 16
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
# How a file of each kind begins. Text is anything but markup.
_SIGNATURES = {
    ".zip": rb"PK\x03\x04",
    ".gz": rb"\x1f\x8b",
    ".xz": rb"\xfd7zXZ",
    ".tar": rb".{257}ustar",
}
_TEXT = rb"(?!(\xef\xbb\xbf)?\s*<)."


class _TryAgain(Exception):
    def __init__(self, reason: str, after_seconds: int = 0) -> None:
        super().__init__(reason)
        self.after_seconds = min(after_seconds, _MAX_RETRY_AFTER_SECONDS)


def open_client() -> httpx.Client:
    # Lengths and ranges count the file's own bytes only if it is not compressed in transit.
    return httpx.Client(follow_redirects=True, timeout=60, headers={"Accept-Encoding": "identity"})


def bytes_received(path: Path) -> int:
    """How much of `path` an unfinished transfer has left on disk."""
    partial = _partial(path)
    return partial.stat().st_size if partial.exists() else 0


def _partial(path: Path) -> Path:
    return path.with_name(f".{path.name}.partial")


@dataclass(frozen=True)
class Transfer:
    client: httpx.Client
    url: str
    path: Path
    stop: Event  # set by another thread to abandon the transfer
    on_bytes: Callable[[int], None]

    @property
    def _validator(self) -> Path:
        """Holds the ETag or date of the version that the partial file is the start of."""
        return self.path.with_name(f".{self.path.name}.validator")

    def run(self, expected_sha256: str | None, advice: str) -> str:
        """Return the file's SHA-256. It gets its name only once it is whole and checked."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._receive_with_retries()
        digest = sha256(_partial(self.path))
        if expected_sha256 not in (None, digest):
            self._discard()
            raise InputError(f"{self.url}: SHA-256 is {digest}, not {expected_sha256}. {advice}")
        _partial(self.path).replace(self.path)
        self._validator.unlink()
        return digest

    def _receive_with_retries(self) -> None:
        failures, furthest = 0, bytes_received(self.path)
        while not self.stop.is_set():
            try:
                return self._receive()
            except (httpx.UnsupportedProtocol, httpx.InvalidURL, httpx.TooManyRedirects) as error:
                raise InputError(f"{self.url}: {error}") from None
            except (httpx.TransportError, _TryAgain) as error:
                # A connection that keeps dropping still finishes, as long as it makes headway.
                if bytes_received(self.path) > furthest:
                    failures, furthest = 0, bytes_received(self.path)
                if failures == len(RETRY_SECONDS):
                    raise InputError(f"{self.url}: {error}. Run again to resume.") from None
                asked = error.after_seconds if isinstance(error, _TryAgain) else 0
                seconds = max(RETRY_SECONDS[failures], asked)
                failures += 1
                log.warning(f"{self.url}: {error}; trying again in {seconds} s")
                self.stop.wait(seconds)
        raise CancelledError

    def _receive(self) -> None:
        validator = self._validator.read_text("utf-8") if self._validator.exists() else ""
        # Without a validator, the rest could come from another version of the file.
        offset = bytes_received(self.path) if validator else 0
        headers = {"Range": f"bytes={offset}-", "If-Range": validator} if offset else {}
        with self.client.stream("GET", self.url, headers=headers) as response:
            content_range = response.headers.get("Content-Range", "")
            if response.status_code == 200:
                self._start_afresh(response)
            elif not offset or response.status_code not in (206, 416):
                raise self._refusal(response)
            elif content_range == f"bytes */{offset}":
                return  # killed after the last byte
            elif (
                span := re.fullmatch(rf"bytes {offset}-\d+/(\d+)", content_range)
            ) and _validator_of(response) in (validator, ""):  # some servers ignore If-Range
                self._append(response.iter_raw(_CHUNK_BYTES), int(span[1]))
            else:
                self._discard()
                raise _TryAgain("the file has changed since the download began")

    def _start_afresh(self, response: httpx.Response) -> None:
        chunks = response.iter_raw(_CHUNK_BYTES)
        head = next(chunks, b"")
        # Checked first, so that a maintenance page does not cost what was already received.
        if not re.match(_SIGNATURES.get(self.path.suffix, _TEXT), head, re.DOTALL):
            raise InputError(
                f"{self.url}: the reply is not a {self.path.suffix} file; it starts with "
                f"{head[:60]!r}. The site may be under maintenance: try later, or use a mirror."
            )
        self._discard()
        self._validator.write_text(_validator_of(response), "utf-8")
        self._append(chain([head], chunks), int(response.headers.get("Content-Length", 0)))

    def _append(self, chunks: Iterable[bytes], total: int) -> None:
        """`total` is the length of the whole file, or 0 if the server does not say."""
        require_space(self.path.parent, total - bytes_received(self.path), "the download")
        with _partial(self.path).open("ab") as file:
            for chunk in chunks:
                if self.stop.is_set():
                    raise CancelledError
                if max(total, file.tell()) > MAX_FILE_BYTES:
                    self._discard()
                    raise InputError(f"{self.url}: the reply is larger than any corpus's file")
                file.write(chunk)
                file.flush()
                self.on_bytes(len(chunk))
            os.fsync(file.fileno())
        if total and total != bytes_received(self.path):
            raise _TryAgain(f"received {bytes_received(self.path)} of {total} bytes")

    def _discard(self) -> None:
        _partial(self.path).unlink(missing_ok=True)
        self._validator.unlink(missing_ok=True)

    def _refusal(self, response: httpx.Response) -> Exception:
        reason = f"the server answered {response.status_code} {response.reason_phrase}"
        if response.status_code not in _PASSING_STATUSES:
            return InputError(f"{self.url}: {reason}")
        after = response.headers.get("Retry-After", "")
        return _TryAgain(reason, int(after) if after.isdecimal() else 0)


def _validator_of(response: httpx.Response) -> str:
    etag = response.headers.get("ETag", "")
    # If-Range may not carry a weak ETag (RFC 9110, section 13.1.5).
    return etag if etag.startswith('"') else response.headers.get("Last-Modified", "")
