"""The spoken Japanese in WebVTT and SubRip files."""

import html
import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from nemo_ext.errors import InputError
from nemo_ext.tables import read_lines

_MAX_LINE_CHARACTERS = 10_000
_MAX_NESTED_ASIDES = 5  # deeper ones count as unclosed

_TIME = r"(?:(\d{1,4}):)?(\d\d?):(\d\d[.,]\d+)"
_TIMING = re.compile(rf"{_TIME}\s*-->\s*{_TIME}(?:\s.*)?")
_WORD_TIME = re.compile(rf"<{_TIME}>")
# Ruby text is a reading of the word before it, and would be transcribed twice.
_MARKUP = re.compile(r"<rt>.*?(?:</rt>|(?=</ruby>)|$)|</?[A-Za-z][^<>]*>|<[\d:.]+>|\{\\[^{}]*\}")
_INVISIBLE = re.compile("[\u200b\u200e\u200f\ufeff]")
_CREDIT = re.compile(
    r"(?:翻訳者?|字幕|校正者?|文字起こし|書き起こし|Translator|Transcriber|Reviewer)\s*[:：].*"
)
_LANGUAGE_NOTE = re.compile(r"[(（][^()（）]{1,8}語で?[)）]")  # （英語） before a translation
_ASIDE = re.compile(r"[(（][^()（）]*[)）]|[\[［][^\[\]［］]*[\]］]|【[^【】]*】")
_BRACKET = re.compile(r"[()（）\[\]［］【】]")
_MUSIC = re.compile("[♩♪♫♬]+[~～〜]*")
_JAPANESE = re.compile("[ぁ-ゖァ-ヺ一-鿿ｦ-ﾝ]")


@dataclass(frozen=True, slots=True)
class Cue:
    start: float
    end: float
    text: str  # what is spoken; with a problem, what is written
    problem: str | None = None  # a reason to reject it


def read_cues(path: Path, encoding: str = "utf-8", advice: str = "") -> list[Cue]:
    times: list[tuple[float, float]] = []
    blocks: list[list[str]] = []
    problem, in_cue = None, False
    lines = read_lines(path, encoding, advice, _MAX_LINE_CHARACTERS)
    for number, line in enumerate(map(str.strip, lines), 1):
        if timing := _TIMING.fullmatch(line):
            if in_cue and blocks[-1] and blocks[-1][-1].isdigit():
                blocks[-1].pop()  # this cue's number, with no empty line above it
            parts = timing.groups("0")
            times.append((_seconds(*parts[:3]), _seconds(*parts[3:])))
            blocks.append([])
            in_cue = True
        elif "-->" in line:
            raise InputError(
                f"{path}, line {number}: expected times like 00:01:02.500 --> 00:01:04.000; "
                f"found {line[:80]!r}"
            )
        elif not line:
            in_cue = False
        elif in_cue:
            if text := _INVISIBLE.sub("", html.unescape(_MARKUP.sub("", line))).strip():
                blocks[-1].append(text)
        elif not blocks and re.match(r"Language:\s*+(?!(?i:ja)|$)", line):
            problem = "not Japanese"
        if _WORD_TIME.search(line):
            problem = "automatic captions"
    if _is_rolling(blocks):
        problem = "automatic captions"
    return [_cue(*span, block, problem) for span, block in zip(times, blocks, strict=True)]


def _seconds(hours: str, minutes: str, seconds: str) -> float:
    return round(3600 * int(hours) + 60 * int(minutes) + float(seconds.replace(",", ".")), 3)


def _is_rolling(blocks: list[list[str]]) -> bool:
    """Automatic captions scroll: a cue repeats the last line. That survives conversion to SRT."""
    texts = list(filter(None, blocks))
    is_scrolled = (a[-1] == b[0] and len(a + b) > 2 for a, b in pairwise(texts))  # not a drill
    return sum(is_scrolled) > len(texts) / 2


def _cue(start: float, end: float, lines: list[str], problem: str | None) -> Cue:
    text = " ".join(_CREDIT.sub("", line) for line in lines)
    for _ in range(_MAX_NESTED_ASIDES):
        text = _ASIDE.sub("", text)
    text = " ".join(_MUSIC.sub("", text).split())
    problem = problem or _problem(lines, text)
    return Cue(start, end, " ".join(lines) if problem else text, problem)


def _problem(lines: list[str], text: str) -> str | None:
    if any(map(_LANGUAGE_NOTE.search, lines)):
        return "not Japanese"
    if not any(map(str.isalnum, text)):
        return "not speech"
    if _BRACKET.search(text):
        return "unclosed bracket"  # part of an aside that runs over several cues
    if any(map(str.isalpha, text)) and not _JAPANESE.search(text):
        return "not Japanese"
    return None
