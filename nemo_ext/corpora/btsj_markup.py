"""The symbols of the Basic Transcription System for Japanese."""

import re
from dataclasses import dataclass

from nemo_ext.text.normalize import tidy_spaces

OVERLAP = "overlapping speech"

_MAX_DEPTH = 8  # of nesting; what lies deeper is leftover markup
_HALF_WIDTH = str.maketrans("＜＞（）［］｛｝＃＝＇‘’", "<>()[]{}#='''")
_OVERLAP_MARK = re.compile(r"\{[<>]\}")
_OVERLAPPED_WORDS = re.compile(r"<(?:笑い|([^<>]*))>\{[<>]\}")
_NOT_WORDS = re.compile(
    r"\([^()]*\)"  # the listener's backchannel
    r"|\[[^\[\]]*\]"  # context or intonation
    r"|《[^《》]*》"  # silence
    # Only known sounds: other angle brackets may hold words whose overlap mark is missing.
    r"|<(?=[^<>{}]*(?:笑|咳|せき|息|舌打ち|くしゃみ|拍手))[^<>{}]*>(?!\{)"
    r"|'[ぁ-ヿ\s]+'"  # the reading of the word before
    r"|【【|】】|=|[,，]{2}"  # cut off, latched, continued on a later line
)
_MASK = re.compile("「[^「」]*」")
_MARKUP = re.compile(r"[<>(){}\[\]《》【】「」#]|(?<![A-Za-z])'|'(?![A-Za-z])")


@dataclass(frozen=True, slots=True)
class Cleaned:
    text: str  # free of markup even when there is a problem, so that it can still be aligned
    problem: str | None = None  # why the text may not match the audio


def clean(cell: str) -> Cleaned:
    # An opening apostrophe is Excel's mark for a text cell.
    text = cell.translate(_HALF_WIDTH).strip().removeprefix("'")
    overlaps = _OVERLAP_MARK.search(text)
    for _ in range(_MAX_DEPTH):  # innermost first
        text = _OVERLAPPED_WORDS.sub(r"\1", _NOT_WORDS.sub("", text))
    problem = None
    if _MASK.search(text):
        problem = "masked speech"
    elif "#" in text:
        problem = "inaudible speech"
    elif _MARKUP.search(text):
        problem = "leftover markup"
    elif overlaps:
        problem = OVERLAP
    return Cleaned(tidy_spaces(_MARKUP.sub("", text)), problem)
