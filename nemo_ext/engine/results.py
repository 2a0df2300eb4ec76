"""What recognition gives. Times are seconds from the start of the stream."""

from dataclasses import dataclass
from statistics import fmean
from typing import Any


@dataclass(frozen=True, slots=True)
class Token:
    id: int
    text: str  # what it adds to the transcript, with any space before it
    start: float  # of the last frame that the model had heard, often after the token was said
    end: float
    confidence: float  # the model's probability


@dataclass(frozen=True, slots=True)
class Segment:
    """Speech between two endpoints. Until it is final it may grow.

    Nothing in it changes, unless fusion decodes it again as it becomes final.
    """

    tokens: tuple[Token, ...]
    is_final: bool

    @property
    def text(self) -> str:
        return "".join(token.text for token in self.tokens)

    @property
    def written(self) -> list[Token]:
        """The tokens that add text. Others, such as a lone space, may come long before speech."""
        return [token for token in self.tokens if token.text]

    @property
    def start(self) -> float:
        return self.written[0].start

    @property
    def end(self) -> float:
        return self.written[-1].end

    @property
    def confidence(self) -> float:
        return fmean(token.confidence for token in self.written)

    def as_dict(self) -> dict[str, Any]:
        return _timed_text(self) | {"tokens": [_timed_text(token) for token in self.written]}


@dataclass(frozen=True, slots=True)
class Transcript:
    segments: tuple[Segment, ...]
    duration: float

    @property
    def text(self) -> str:
        return "".join(segment.text for segment in self.segments)

    @property
    def tokens(self) -> list[Token]:
        return [token for segment in self.segments for token in segment.tokens]

    def as_dict(self) -> dict[str, Any]:
        segments = [segment.as_dict() for segment in self.segments]
        return {"text": self.text, "duration": round(self.duration, 3), "segments": segments}


def _timed_text(item: Token | Segment) -> dict[str, Any]:
    confidence = round(item.confidence, 3)
    return {"text": item.text, "start": item.start, "end": item.end, "confidence": confidence}
