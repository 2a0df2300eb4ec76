"""FST labels. They depend on no model's inventory, so one lexicon serves every model."""

import re
import unicodedata
from functools import cache

from nemo_ext.text.morae import NUCLEUS
from nemo_ext.text.normalize import normalize_for_scoring

# Output side: morae, then accented morae, then the tags that steer accents.
ANY_MORA = 1023
ACCENTED = 1024
FIRST_TAG = 2048

# Input side: code points, then what only the path for unknown words reads.
SPELT_OUT = 0x110000  # added to a kana's code point
UNKNOWN_CHARACTER = 2 * SPELT_OUT
UNKNOWN_LETTER = UNKNOWN_CHARACTER + 1

_FIRST_KANA, _LAST_KANA = "ァ", "ヴ"
_SMALL = ("", *"ァィゥェォャュョヮ")
_SPOKEN_SIGN = re.compile("([%&+])")
_SILENT = re.compile(r"[\s・、。,.!?'\"’「」『』()\-=]")


@cache
def mora_label(mora: str) -> int | None:
    """None for a token that is not a mora."""
    plain = mora.removesuffix(NUCLEUS)
    if not _FIRST_KANA <= plain[:1] <= _LAST_KANA or plain[1:] not in _SMALL:
        return None
    label = 1 + (ord(plain[0]) - ord(_FIRST_KANA)) * len(_SMALL) + _SMALL.index(plain[1:])
    return label + ACCENTED * (plain != mora)


def mora_name(label: int) -> str:
    kana, small = divmod(label % ACCENTED - 1, len(_SMALL))
    return chr(ord(_FIRST_KANA) + kana) + _SMALL[small] + NUCLEUS * (label > ACCENTED)


def character_label(character: str) -> int:
    return ord(character.lower()[0])


def spelling(surface: str) -> str:
    """A word as a TT head writes it. A mark that is a word by itself, as in 3.5, is kept."""
    surface = unicodedata.normalize("NFKC", surface).lower()
    return _SILENT.sub("", surface) or surface


def spoken_characters(text: str) -> str:
    """Ordinary writing without its punctuation, and with numbers in kanji, which have readings."""
    pieces = _SPOKEN_SIGN.split(unicodedata.normalize("NFKC", text))
    pieces[::2] = [normalize_for_scoring(piece, fold_case=True) for piece in pieces[::2]]
    return "".join(pieces)
