"""Mora notation: one katakana mora per token, with an apostrophe on the accent nucleus."""

import re
from itertools import accumulate

NUCLEUS = "'"

WRITTEN_MORA = re.compile("[ァ-ヴ][ァィゥェォャュョヮ]?|ー")
PLAIN_VOWELS = frozenset("アイウエオ")
SYLLABLE_ENDS = PLAIN_VOWELS | {"ン", "ッ"}  # morae that can belong to the syllable before
_VOWELS = {
    kana: vowel
    for vowel, row in {
        "ア": "アァカガサザタダナハバパマヤャラワヮ",
        "イ": "イィキギシジチヂニヒビピミリヰ",
        "ウ": "ウゥクグスズツヅヌフブプムユュルヴ",
        "エ": "エェケゲセゼテデネヘベペメレヱ",
        "オ": "オォコゴソゾトドノホボポモヨョロヲ",
    }.items()
    for kana in row
}
# Spellings of one sound.
_FOLDED = str.maketrans("ヲヂヅヰヱ", "オジズイエ")
_KATAKANA = {code: code + ord("ア") - ord("あ") for code in range(ord("ぁ"), ord("ゖ") + 1)}


def to_katakana(kana: str) -> str:
    return kana.translate(_KATAKANA)


def split_morae(katakana: str) -> list[str]:
    """トーキョー gives ト オ キョ オ: the long-vowel mark becomes the sound that it prolongs."""
    morae = WRITTEN_MORA.findall(katakana.translate(_FOLDED))
    if sum(map(len, morae)) != len(katakana) or katakana.startswith("ー"):
        raise ValueError(f"{katakana!r} is not a katakana pronunciation")
    for i, mora in enumerate(morae):
        if mora == "ー":
            morae[i] = _VOWELS.get(morae[i - 1][-1], morae[i - 1])
    return morae


def lengthen_vowels(morae: list[str]) -> list[str]:
    """Kana spelling as it is mostly said: ト ウ becomes ト オ, and セ イ becomes セ エ."""
    said: list[str] = []
    for mora in morae:
        vowel = _VOWELS.get(said[-1].rstrip(NUCLEUS)[-1], "") if said else ""
        said.append(vowel + mora[1:] if vowel + mora.rstrip(NUCLEUS) in ("オウ", "エイ") else mora)
    return said


def parse_morae(marked: str) -> list[str]:
    """Katakana with an apostrophe after each nucleus: キュ'ート gives キュ' ウ ト."""
    *accented, rest = marked.split(NUCLEUS)
    katakana = "".join(accented) + rest
    morae = split_morae(katakana)
    # Counted in characters here, so that a mark inside キュ is an error and not a shifted accent.
    marks, ends = list(accumulate(map(len, accented))), list(accumulate(map(len, morae)))
    if not all(accented) or not set(marks) <= set(ends):
        raise ValueError(f"{marked!r} has an accent mark that does not follow a mora")
    return [mora + NUCLEUS * (end in marks) for mora, end in zip(morae, ends, strict=True)]


def mark_nucleus(phrase: list[str], accent: int) -> list[str]:
    """Mark mora number `accent` (from 1; 0 is flat) of an accent phrase.

    A fall after the last mora cannot be heard within the phrase, so it is written as flat.
    """
    if not 0 <= accent <= len(phrase):
        raise ValueError(f"accent {accent} lies outside {''.join(phrase)}")
    return [mora + NUCLEUS * (n == accent < len(phrase)) for n, mora in enumerate(phrase, 1)]


def nuclei(morae: list[str]) -> list[int]:
    """Counted from 1."""
    return [number for number, mora in enumerate(morae, 1) if mora.endswith(NUCLEUS)]


def can_bear_nucleus(morae: list[str], index: int) -> bool:
    """Not ン, ッ, or the second half of a long vowel or of アイ, オイ or ウイ."""
    vowel = _VOWELS.get(morae[index - 1][-1]) if index else None
    return morae[index] not in ("ン", "ッ", vowel, vowel and "イ")


def accent_types(morae: list[str]) -> list[int]:
    """Those of a phrase that can be told apart: a final accent would sound flat."""
    return [0, *(n + 1 for n in range(len(morae) - 1) if can_bear_nucleus(morae, n))]


def vowel_of(mora: str) -> str:
    """Empty for ン and ッ."""
    return _VOWELS.get(mora.removesuffix(NUCLEUS)[-1:], "")


def can_follow_geminate(mora: str) -> bool:
    return mora.startswith(tuple("カキクケコサシスセソタチツテトパピプペポ"))
