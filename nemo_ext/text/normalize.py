"""Text as it is scored, and text as the model learns to write it."""

import re
import unicodedata
from functools import lru_cache

# Stored with every result. Raise it whenever `normalize_for_scoring` changes any output.
NORMALIZER_VERSION = 1

_KANA = "ぁ-ゖゝ-ゟァ-ヺー-ヿㇰ-ㇿ"
_KANJI = "々-〇\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_LATIN = "A-Za-zÀ-ÖØ-öø-ɏḀ-ỿ"
_JAPANESE = f"[{_KANA}{_KANJI}、-〟・]"

_NOT_A_LETTER = re.compile(f"[^{_KANA}{_KANJI}{_LATIN}]+")
_NUMBER = re.compile(r"([0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+)(?:\.([0-9]+))?")
_SPACE_BESIDE_JAPANESE = re.compile(f"(?<={_JAPANESE}) | (?={_JAPANESE})")
_MAX_NAMED_DIGITS = 51  # num2words has no unit above 極


def normalize_for_scoring(text: str, fold_case: bool = False) -> str:
    """As in the paper: NFKC, numbers as Japanese words, then kanji, kana and Latin only."""
    text = _NUMBER.sub(_spell_number, unicodedata.normalize("NFKC", text))
    return _NOT_A_LETTER.sub("", text.lower() if fold_case else text)


def normalize_for_training(text: str, keep_punctuation: bool = True) -> str:
    """NFKC, with invisible characters and stray spaces removed. Digits stay as written."""
    text = unicodedata.normalize("NFKC", text)
    dropped = ("C",) if keep_punctuation else ("C", "P")
    # A mark between digits is part of the number: 3.5 must not become 35.
    kept = (
        character
        for i, character in enumerate(text)
        if character.isspace()
        or not unicodedata.category(character).startswith(dropped)
        or (character in ".,:" and text[i - 1 : i].isdigit() and text[i + 1 : i + 2].isdigit())
    )
    return tidy_spaces("".join(kept))


def tidy_spaces(text: str) -> str:
    """Keep single spaces between Latin words, and none beside Japanese or at either end."""
    return _SPACE_BESIDE_JAPANESE.sub("", " ".join(text.split()))


def _spell_number(match: re.Match[str]) -> str:
    whole, fraction = match[1].replace(",", ""), match[2]
    words = _cardinal(whole) if len(whole) <= _MAX_NAMED_DIGITS else "".join(map(_cardinal, whole))
    # Digit by digit, since a float would lose trailing zeros and long fractions.
    return f"{words}点{''.join(map(_cardinal, fraction))}" if fraction else words


@lru_cache(maxsize=4096)
def _cardinal(digits: str) -> str:
    from num2words import num2words  # loads every language, so only when a number appears

    return num2words(int(digits), lang="ja")
