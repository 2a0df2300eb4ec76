"""Segments as SRT or WebVTT cues that Japanese readers can follow."""

import html
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Literal
from unicodedata import east_asian_width

from nemo_ext.engine.endpoints import CLOSERS
from nemo_ext.engine.line_breaks import SENTENCE, break_costs
from nemo_ext.engine.results import Segment, Token

MAX_LINE_WIDTH = 16  # in full-width characters
MAX_CUE_SECONDS = 7.0
_MIN_CUE_SECONDS = 1.0
_LEAD_SECONDS = 0.3  # a model writes a token after it has been said
_HOLD_SECONDS = 0.4
_MAX_SPEECH_SECONDS = MAX_CUE_SECONDS - _LEAD_SECONDS - _HOLD_SECONDS
_PAUSE_SECONDS = 1.5  # which is as good a place for a new cue as a full stop
# On the scale of `break_costs`.
_CUE_COST = 25
_SPARE_WIDTH_COST = 0.15  # times its square, which keeps lines about equal
_CUE_BREAK_WEIGHT = 2.5  # a reader sees both lines at once, but has to wait for the next cue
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
    """In order and never overlapping. A segment's are known only once the next has ended."""
    held: Cue | None = None
    free_from = 0.0
    for cue in (cue for passage in _passages(segments) for cue in _lay_out(passage)):
        if held:
            yield (shown := _shown(held, free_from, max(held.end, cue.start - _LEAD_SECONDS)))
            free_from = shown.end
        held = cue
    if held:
        yield _shown(held, free_from, float("inf"))


def _passages(segments: Iterable[Segment]) -> Iterator[list[Token]]:
    """Each final segment's characters. A full stop written after the pause rejoins its sentence."""
    passage: list[Token] = []
    for segment in (segment for segment in segments if segment.is_final):
        is_new = True
        for token in segment.tokens:
            for character in token.text:
                if passage and character in CLOSERS:
                    is_late = token.start - passage[-1].end >= _PAUSE_SECONDS
                    passage.append(replace(passage[-1] if is_late else token, text=character))
                    continue
                if is_new and passage:
                    yield passage
                    passage = []
                is_new = False
                passage.append(replace(token, text=character))
    if passage:
        yield passage


def _shown(cue: Cue, earliest: float, latest: float) -> Cue:
    start = max(earliest, cue.start - _LEAD_SECONDS)
    end = min(latest, max(cue.end + _HOLD_SECONDS, start + _MIN_CUE_SECONDS))
    return Cue(cue.lines, start, max(end, start + _LEAD_SECONDS))


def _lay_out(characters: Sequence[Token]) -> list[Cue]:
    """The cheapest way to cut a passage into cues of one or two lines."""
    text = "".join(character.text for character in characters)
    edges = [0.0, *accumulate(1 if east_asian_width(c) in "WFA" else 0.5 for c in text)]
    costs = break_costs(text)
    for place in range(1, len(text)):
        if characters[place].start - characters[place - 1].end >= _PAUSE_SECONDS:
            costs[place] += SENTENCE

    # For the text up to each place, the cost and the last cue's line starts: if that cue ends
    # there, and if only its first line does.
    ended: list[tuple[float, tuple[int, ...]]] = [(0.0, ())]
    half_way = ended.copy()
    for end in range(1, len(text) + 1):
        as_first, as_second = [], []
        for start in reversed(range(end)):
            if (spare := MAX_LINE_WIDTH - (edges[end] - edges[start])) < 0:
                break
            cost = _SPARE_WIDTH_COST * spare**2
            as_first.append((ended[start][0] + _CUE_COST + cost, (start,)))
            if start:
                as_second.append((half_way[start][0] + cost, (*half_way[start][1], start)))
        earliest = characters[end - 1].end - _MAX_SPEECH_SECONDS
        total, starts = min(o for o in as_first + as_second if characters[o[1][0]].start > earliest)
        ended.append((total + _CUE_BREAK_WEIGHT * costs[end], starts))
        total, starts = min(as_first)
        half_way.append((total + costs[end], starts))

    found, end = [], len(text)
    while end:
        starts = ended[end][1]
        lines = (text[low:high].strip() for low, high in pairwise([*starts, end]))
        if shown := tuple(filter(None, lines)):
            found.append(Cue(shown, characters[starts[0]].start, characters[end - 1].end))
        end = starts[0]
    return found[::-1]


def _clock(seconds: float, mark: str) -> str:
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{mark}{milliseconds:03}"
