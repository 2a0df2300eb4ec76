"""The page's files."""

from importlib.resources import files
from pathlib import PurePath

from starlette.responses import Response
from starlette.routing import Route

# Not from `mimetypes`, which on Windows may call a script plain text.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-cache",  # or an upgrade would mix old modules with new
}


def page_routes() -> list[Route]:
    """One for each file, so that no path from a client reaches the file system."""
    return [
        Route(
            "/" if file.name == "index.html" else f"/page/{file.name}",
            Response(file.read_bytes(), headers=_HEADERS, media_type=media_type),
            methods=["GET"],
        )
        for file in (files("nemo_ext.server") / "page").iterdir()
        if (media_type := _TYPES.get(PurePath(file.name).suffix))
    ]
