"""Reading a multipart form with one audio file in it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from starlette.datastructures import FormData, UploadFile
from starlette.requests import Request

from nemo_ext.audio import OpenAudio
from nemo_ext.server.refusals import Reason, Refusal

_MAX_FIELDS, _MAX_FIELD_BYTES = 64, 2**16


@asynccontextmanager
async def audio_form(request: Request, seconds: float) -> AsyncIterator[tuple[OpenAudio, FormData]]:
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise Refusal(Reason.invalid_request, "the body must be multipart/form-data")
    try:
        async with asyncio.timeout(seconds):
            form = await request.form(
                max_files=1, max_fields=_MAX_FIELDS, max_part_size=_MAX_FIELD_BYTES
            )
    except TimeoutError:
        raise Refusal(Reason.timeout, f"the upload took more than {seconds:g} s") from None
    try:
        if not isinstance(file := form.get("file"), UploadFile):
            raise Refusal(Reason.invalid_request, "the form needs the audio as a file", "file")
        yield OpenAudio(Path("file"), file.file), form
    finally:
        await form.close()
