"""Segments as SRT or WebVTT cues that Japanese readers can follow.

Japanese has no spaces to break at, so lines end between BudouX's phrases, by preference after a
comma, and are kept about equal in length.
"""

import html
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import accumulate
from typing import Any, Literal
from unicodedata import east_asian_width

from nemo_ext.engine.endpoints import CLOSERS, SENTENCE_ENDS
from nemo_ext.engine.results import Segment

MAX_LINE_WIDTH = 16  # in full-width characters
MAX_CUE_SECONDS = 7.0
_MIN_CUE_SECONDS = 1.0
_LEAD_SECONDS = 0.3  # a model writes a token after it has been said
_HOLD_SECONDS = 0.4
_MAX_SPEECH_SECONDS = MAX_CUE_SECONDS - _LEAD_SECONDS - _HOLD_SECONDS
# Costs of ending a line, against the square of its unused width.
_BREAK_COSTS = {"sentence": -400, "comma": -40, "phrase": 0, "word": 400, "closer": 10_000}
_SRT_MARKUP = str.maketrans("<>{}", "＜＞｛｝")  # SRT has tags, but no way to escape them


@dataclass(frozen=True)
class Cue:
    lines: tuple[str, ...]
    start: float
    end: float


def subtitles(segments: Iterable[Segment], kind: Literal["srt", "vtt"]) -> Iterator[str]:
    """The file's text, a cue at a time."""
    header, mark = ("WEBVTT\n\n", ".") if kind == "vtt" else ("", ",")
    for number, cue in enumerate(cues(segments), 1):
        text = "\n".join(cue.lines)
        text = html.escape(text, quote=False) if kind == "vtt" else text.translate(_SRT_MARKUP)
        yield f"{header}{number}\n{_clock(cue.start, mark)} --> {_clock(cue.end, mark)}\n{text}\n\n"
        header = ""
    yield header


def cues(segments: Iterable[Segment]) -> Iterator[Cue]:
    """In order and never overlapping. Each is known only once the next has begun."""
    held: Cue | None = None
    free_from = 0.0
    for cue in (cue for segment in segments if segment.is_final for cue in _pair(_lines(segment))):
        if held and all(character in CLOSERS for character in "".join(cue.lines)):
            held = replace(held, lines=(*held.lines[:-1], held.lines[-1] + "".join(cue.lines)))
            continue  # a full stop that the model wrote only after the pause
        if held:
            yield (shown := _shown(held, free_from, max(held.end, cue.start - _LEAD_SECONDS)))
            free_from = shown.end
        held = cue
    if held:
        yield _shown(held, free_from, float("inf"))


def _shown(cue: Cue, earliest: float, latest: float) -> Cue:
    start = max(earliest, cue.start - _LEAD_SECONDS)
    end = min(latest, max(cue.end + _HOLD_SECONDS, start + _MIN_CUE_SECONDS))
    return Cue(cue.lines, start, max(end, start + _LEAD_SECONDS))


def _pair(lines: Sequence[Cue]) -> Iterator[Cue]:
    """Two lines to a cue, unless a sentence ends between them or they would stay too long."""
    remaining = list(reversed(lines))
    while remaining:
        cue = remaining.pop()
        is_open = remaining and not cue.lines[0].endswith(SENTENCE_ENDS)
        if is_open and remaining[-1].end - cue.start <= _MAX_SPEECH_SECONDS:
            second = remaining.pop()
            cue = Cue(cue.lines + second.lines, cue.start, second.end)
        yield cue


def _lines(segment: Segment) -> list[Cue]:
    """The cheapest way to cut the segment into lines that fit."""
    text, tokens = segment.text, [token for token in segment.tokens for _ in token.text]
    edges = [0.0, *accumulate(1 if east_asian_width(c) in "WFA" else 0.5 for c in text)]
    phrase_ends = set(accumulate(map(len, _phrase_parser().parse(text))))
    best = [(0.0, 0)]  # for the text up to each place: its cost, and where its last line starts
    for end in range(1, len(text) + 1):
        cost, options = _BREAK_COSTS[_break_kind(text, end, phrase_ends)], []
        for start in reversed(range(end)):
            spare = MAX_LINE_WIDTH - (edges[end] - edges[start])
            if spare < 0 or tokens[end - 1].end - tokens[start].start > _MAX_SPEECH_SECONDS:
                break
            options.append((best[start][0] + spare**2 + cost, start))
        best.append(min(options))
    lines, end = [], len(text)
    while end:
        start = best[end][1]
        if line := text[start:end].strip():
            lines.append(Cue((line,), tokens[start].start, tokens[end - 1].end))
        end = start
    return lines[::-1]


def _break_kind(text: str, place: int, phrase_ends: set[int]) -> str:
    if text.startswith((*CLOSERS, *"ーっゃゅょッャュョ"), place):
        return "closer"
    if text.endswith(SENTENCE_ENDS, 0, place):
        return "sentence"
    if text[place - 1] in "、":
        return "comma"
    return "phrase" if place in phrase_ends or text[place - 1] == " " else "word"


@cache
def _phrase_parser() -> Any:
    import budoux

    return budoux.load_default_japanese_parser()


def _clock(seconds: float, mark: str) -> str:
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{mark}{milliseconds:03}"
