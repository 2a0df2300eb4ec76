"""A transcript in each of OpenAI's response formats."""

import math
import zlib
from statistics import fmean
from typing import Any

from starlette.responses import JSONResponse, PlainTextResponse, Response

from nemo_ext.engine.results import Segment, Transcript
from nemo_ext.engine.subtitles import subtitles
from nemo_ext.server.options import UploadOptions

_MIN_PROBABILITY = 1e-10  # JSON has no infinity


def render(transcript: Transcript, options: UploadOptions) -> Response:
    kind = options.response_format
    if kind == "text":
        return PlainTextResponse(transcript.text + "\n")
    if kind == "srt" or kind == "vtt":
        media_type = "text/vtt" if kind == "vtt" else "text/plain"
        return Response("".join(subtitles(transcript.segments, kind)), media_type=media_type)
    duration = round(transcript.duration, 3)
    usage = {"type": "duration", "seconds": math.ceil(duration)}
    body: dict[str, Any] = {"text": transcript.text, "usage": usage}
    if kind == "verbose_json":
        segments = [_segment(*numbered) for numbered in enumerate(transcript.segments)]
        body |= {"task": "transcribe", "language": "japanese", "duration": duration}
        body["segments"] = segments
        if "word" in options.timestamp_granularities:
            body["words"] = [
                {"word": word, "start": token.start, "end": token.end}
                for token in transcript.tokens
                if (word := token.text.strip())
            ]
    return JSONResponse(body)


def _segment(number: int, segment: Segment) -> dict[str, Any]:
    text = segment.text.encode()
    logs = (math.log(max(token.confidence, _MIN_PROBABILITY)) for token in segment.tokens)
    return {
        "id": number,
        "start": segment.start,
        "end": segment.end,
        "text": segment.text,
        "tokens": [token.id for token in segment.tokens],
        "avg_logprob": round(fmean(logs), 4),
        "compression_ratio": round(len(text) / len(zlib.compress(text)), 4),
        # Clients require these, which have no meaning for a transducer.
        "seek": 0,
        "temperature": 0.0,
        "no_speech_prob": 0.0,
    }
