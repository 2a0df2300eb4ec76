"""A file server on the loopback interface that can misbehave, and archives to put on it."""

import io
import tarfile
import zipfile
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event


class Mirror(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {}  # bytes by path
        self.requests = []  # (path, Range header)
        self.statuses = []  # for the next requests, in place of the file
        self.honours = {"Range", "If-Range"}
        self.validator = "ETag"
        self.drop_after = self.stall_after = None  # bytes of each reply
        self.release = Event()  # ends a stall
        self.on_request = lambda path: None

    def handle_error(self, request, client_address):
        """Clients hang up on purpose."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        mirror, path = self.server, self.path.lstrip("/")
        mirror.requests.append((path, self.headers["Range"]))
        mirror.on_request(path)
        if mirror.statuses or path not in mirror.files:
            self._reply(mirror.statuses.pop(0) if mirror.statuses else 404, {}, b"")
            return
        body = mirror.files[path]
        version = f'"{zlib.crc32(body)}"'
        headers = {mirror.validator: version} if mirror.validator else {}
        same = self.headers["If-Range"] == version or "If-Range" not in mirror.honours
        if not (self.headers["Range"] and "Range" in mirror.honours and same):
            self._reply(200, headers, body)
        elif (start := int(self.headers["Range"].strip("bytes=-"))) >= len(body):
            self._reply(416, {"Content-Range": f"bytes */{len(body)}"}, b"")
        else:
            headers["Content-Range"] = f"bytes {start}-{len(body) - 1}/{len(body)}"
            self._reply(206, headers, body[start:])

    def _reply(self, status, headers, body):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        stall_after = self.server.stall_after
        self.wfile.write(body[: stall_after or self.server.drop_after])
        if stall_after and len(body) > stall_after:
            self.server.release.wait(20)

    def log_message(self, *_):
        pass


def archive(name, members):
    """The bytes of an archive of the kind that `name` ends in."""
    buffer, kind = io.BytesIO(), name.rpartition(".")[2]
    if kind == "zip":
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as packed:
            for member, content in members.items():
                packed.writestr(member, content)
    else:
        with tarfile.open(fileobj=buffer, mode=f"w:{kind.removeprefix('tar')}") as packed:
            for member, content in members.items():
                info = tarfile.TarInfo(member)
                info.size = len(content)
                packed.addfile(info, io.BytesIO(content))
    return buffer.getvalue()
