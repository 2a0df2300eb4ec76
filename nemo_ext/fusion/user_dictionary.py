"""The user's own words, from a CSV or TSV file with a header."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from nemo_ext.console import log
from nemo_ext.errors import InputError, naming
from nemo_ext.fusion.bounds import MAX_WORD_MORAE
from nemo_ext.fusion.entries import Entry
from nemo_ext.fusion.symbols import spelling, spoken_characters
from nemo_ext.fusion.unknown import pronunciations
from nemo_ext.tables import Row, read_table
from nemo_ext.text.morae import NUCLEUS, parse_morae, to_katakana

COLUMNS = {
    "word": "surface term 単語 表記 表層形 語句 見出し 見出し語",
    "reading": "kana yomi pronunciation 読み よみ 読み方 読み仮名 ふりがな フリガナ 発音",
    "accent": "accent_type accent_number atype アクセント アクセント型 アクセント核",
}
_ALIASES = {alias: name for name, aliases in COLUMNS.items() for alias in aliases.split()}
# Word processors curl the apostrophe, and dictionaries print other marks for the fall.
_MARKS = str.maketrans("’‘′`ʼ\\ꜜ", NUCLEUS * 7, " ・")
_NUMBER = re.compile(r"\[?(\d+)(?:\.0+)?\]?型?")


def read_user_dictionary(path: Path) -> Iterator[Entry]:
    rows = read_table(path, ("word", "reading"), aliases=_ALIASES, multiline=True)
    for index, row in enumerate(rows):
        # Said aloud, or a misspelt `accent` would silently allow every accent.
        if index == 0 and (unused := [name for name in row.cells if name not in COLUMNS]):
            log.warning(
                f"{path}: ignoring the columns {', '.join(unused)}; "
                f"the known ones are {', '.join(COLUMNS)}"
            )
        with naming(f"{path}, line {row.line}"):
            yield from _entries(row)


def _entries(row: Row) -> Iterator[Entry]:
    word, reading, numbers = (
        unicodedata.normalize("NFKC", row.cells.get(name, "")).strip() for name in COLUMNS
    )
    if row.surplus:
        raise InputError('more cells than columns; write several accents as "0,2" or 0/2')
    if not word or not reading:
        raise InputError("expected both a word and its reading")
    if not spoken_characters(word):
        raise InputError(f"the word {word!r} has no kanji, kana, Latin letter or digit")
    marked = to_katakana(reading.translate(_MARKS))
    try:
        morae = parse_morae(marked)
    except ValueError:
        morae = []
    if not morae:
        raise InputError(f"the reading {reading!r} must be kana, with ' after the nucleus if any")
    if len(morae) > MAX_WORD_MORAE:
        raise InputError(f"a reading has at most {MAX_WORD_MORAE} morae, not {len(morae)}")
    accents = _accents(morae, numbers)
    # A TT head writes digits, but those of a plain text are spelt in kanji before look-up.
    for surface in dict.fromkeys([spelling(word), spoken_characters(word)]):
        for pronunciation in pronunciations(marked.replace(NUCLEUS, "")):
            # Most nouns keep their accent in a compound; a flat one takes it on its first mora.
            for accent in accents:
                rule = "C1" if 0 < accent < len(morae) else "C2"
                yield Entry(surface, pronunciation, (accent,), connection=rule)


def _accents(morae: list[str], numbers: str) -> list[int]:
    """With neither a mark nor a number, the accent is left to the PA head."""
    marks = [n for n, mora in enumerate(morae, 1) if mora.endswith(NUCLEUS)]
    if len(marks) > 1:
        raise InputError("a word has one nucleus; give other accents in rows of their own")
    accents = []
    for number in filter(None, re.split(r"[\s,、/;・]+", numbers)):
        if not (found := _NUMBER.fullmatch(number)) or int(found[1]) > len(morae):
            raise InputError(f"the accent {numbers!r} must be a number from 0 to {len(morae)}")
        accents.append(int(found[1]))
    if marks and accents and marks[0] not in accents:
        raise InputError(f"the reading marks mora {marks[0]}, but the accent is {numbers}")
    return accents or marks or list(range(len(morae) + 1))
