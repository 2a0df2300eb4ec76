"""What a corpus module yields."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from nemo_ext.audio import AudioFile

SPLIT = re.compile(r"\w[\w-]{0,49}")  # it becomes a file name


@dataclass(frozen=True, slots=True)
class Utterance:
    """One row of a corpus, before its audio has been opened.

    Utterances cut from one long recording should follow each other, so that it is decoded once.
    """

    id: str  # unique in its split, and stable across releases of the corpus
    split: str
    audio: AudioFile
    text: str  # as the corpus has it, less markup; normalisation comes later
    speaker: str | None = None
    talk: str | None = None  # the video, lecture or conversation that it comes from
    start: float = 0.0  # seconds into the recording
    end: float | None = None  # None: the end of the recording
    channel: int | None = None  # None: the mean of all channels
    custom: dict[str, Any] = field(default_factory=dict)  # goes to the supervision's `custom`


@dataclass(frozen=True, slots=True)
class Rejection:
    """A row that is left out. Reports count rejections by `reason`, so keep it a fixed phrase."""

    id: str
    split: str
    reason: str
    detail: str = ""


Reader = Callable[..., Iterator[Utterance | Rejection]]
