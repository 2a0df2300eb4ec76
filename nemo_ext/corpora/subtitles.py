"""WebVTT and SubRip files."""

import html
import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from nemo_ext.errors import InputError
from nemo_ext.tables import read_lines

_TIME = r"(?:(\d+):)?(\d\d?):(\d\d[.,]\d+)"
_TIMING = re.compile(rf"{_TIME}\s*-->\s*{_TIME}(?:\s.*)?")
_WORD_TIME = re.compile(rf"<{_TIME}>")
# Ruby text is a reading of the word before it, and would be transcribed twice.
_MARKUP = re.compile(r"<rt>.*?(?:</rt>|(?=</ruby>))|</?[A-Za-z][^<>]*>|<[\d:.]+>|\{\\[^{}]*\}")
_INVISIBLE = re.compile("[\u200b\u200e\u200f\ufeff]")


@dataclass(frozen=True, slots=True)
class Cue:
    start: float
    end: float
    lines: tuple[str, ...]  # without tags


@dataclass(frozen=True, slots=True)
class Subtitles:
    cues: list[Cue]
    language: str | None  # as the header declares it
    is_automatic: bool


def read_subtitles(path: Path) -> Subtitles:
    blocks: list[tuple[float, float, list[str]]] = []
    language, has_word_times, in_cue = None, False, False
    for number, line in enumerate(map(str.strip, read_lines(path)), 1):
        if timing := _TIMING.fullmatch(line):
            if in_cue and blocks[-1][2] and blocks[-1][2][-1].isdigit():
                blocks[-1][2].pop()  # this cue's number, with no empty line above it
            times = timing.groups("0")
            blocks.append((_seconds(*times[:3]), _seconds(*times[3:]), []))
            in_cue = True
        elif "-->" in line:
            raise InputError(
                f"{path}, line {number}: expected times like 00:01:02.500 --> 00:01:04.000; "
                f"found {line[:80]!r}"
            )
        elif not line:
            in_cue = False
        elif in_cue:
            blocks[-1][2].append(_INVISIBLE.sub("", html.unescape(_MARKUP.sub("", line))).strip())
        elif not blocks and line.startswith("Language:"):
            language = line.partition(":")[2].strip()
        has_word_times = has_word_times or bool(_WORD_TIME.search(line))
    cues = [Cue(start, end, tuple(filter(None, lines))) for start, end, lines in blocks]
    return Subtitles(cues, language, has_word_times or _is_rolling(cues))


def _seconds(hours: str, minutes: str, seconds: str) -> float:
    return round(3600 * int(hours) + 60 * int(minutes) + float(seconds.replace(",", ".")), 3)


def _is_rolling(cues: list[Cue]) -> bool:
    """Automatic captions scroll: a cue repeats the last line. That survives conversion to SRT."""
    texts = [cue.lines for cue in cues if cue.lines]
    return sum(before[-1] == after[0] for before, after in pairwise(texts)) > len(texts) / 2
