"""The words of a lexicon, and UniDic as their source."""

import csv
import lzma
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from nemo_ext.errors import InputError
from nemo_ext.fusion.rules import Role, parse_accents

_N_COLUMNS = 33
_FILE_PATTERNS = ("lex*.csv", "lex*.csv.xz")
_FORMAL_NOUNS = {*"こと 事 もの 物 とき 時 ため 為 ところ わけ はず ほう 方 まま うち".split()}
_ADJECTIVAL_AUXILIARIES = ("ナイ", "タイ", "ラシイ")

# UniDic's costs assume its matrix of costs between words, which lex.csv lacks. These stand in for
# each kind's usual share of it, and were chosen on the ITA and ROHAN sentences.
_SURCHARGES = {
    "感動詞": 5000,
    "記号": 4000,
    "接続詞": 3000,
    "固有名詞": 2000,
    "終助詞": 2000,
    "語幹": 2000,
    "助詞": -1000,
    "動詞": -1500,
    "形容詞": -1500,
    "接尾辞": -2000,
    "助動詞": -4000,
}
# For words that are mostly met as chance pieces of longer ones.
_PIECE_SURCHARGE = 3000
_SHORT_HIRAGANA, _KATAKANA = re.compile("[ぁ-ゖ]{1,2}"), re.compile("[ァ-ー]+")


class Entry(NamedTuple):
    surface: str
    pronunciation: str  # katakana, with or without ー
    accents: tuple[int, ...] = (0,)  # the nucleus mora counted from 1; 0 is flat
    role: Role = Role.NOUN
    connection: str = ""  # aConType
    modification: str = ""  # aModType
    cost: int = 0  # UniDic's: the higher, the rarer


def find_unidic(source: Path) -> Path:
    if source.is_file():
        return source
    if not source.is_dir():
        raise InputError(f"{source}: no such file or folder; expected UniDic's lex.csv")
    for pattern in _FILE_PATTERNS:
        found = sorted(source.rglob(pattern))
        if len(found) > 1:
            raise InputError(f"{source}: holds both {found[0]} and {found[1]}; name one of them")
        if found:
            return found[0]
    raise InputError(f"{source}: holds no {' or '.join(_FILE_PATTERNS)}")


def read_unidic(path: Path) -> Iterator[Entry]:
    opener = lzma.open if path.suffix == ".xz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", newline="") as lines:
            rows = csv.reader(lines)
            for row in filter(None, rows):
                if len(row) != _N_COLUMNS:
                    raise InputError(
                        f"{path}, line {rows.line_num}: {len(row)} columns, but the lex.csv of "
                        f"UniDic 3.1 or later has {_N_COLUMNS}"
                    )
                role = role_of(row[0], row[4], row[5], row[8])
                yield Entry(
                    row[0], row[13], parse_accents(row[28]), role, row[29], row[30], _cost(row)
                )
    except (ValueError, csv.Error, lzma.LZMAError, EOFError) as error:
        raise InputError(f"{path}: not a whole UTF-8 CSV file ({error})") from None


def _cost(row: list[str]) -> int:
    surface, _, _, cost, part_of_speech, subclass, _, _, _, form = row[:10]
    kinds = [part_of_speech, subclass, form.partition("-")[0]]
    is_fragment = part_of_speech == "名詞" and _SHORT_HIRAGANA.fullmatch(surface)
    is_piecemeal = (is_fragment and surface not in _FORMAL_NOUNS) or _KATAKANA.fullmatch(surface)
    surcharge = sum(_SURCHARGES.get(kind, 0) for kind in kinds)
    return int(cost) + surcharge + _PIECE_SURCHARGE * bool(is_piecemeal)


def role_of(surface: str, part_of_speech: str, subclass: str, conjugation: str) -> Role:
    """From the names that UniDic and Open JTalk give to parts of speech."""
    is_light = subclass.startswith(("非自立", "助動詞語幹"))
    match part_of_speech:
        case "名詞" if subclass in ("数詞", "数"):
            return Role.NUMERAL
        case "名詞" if subclass == "接尾":
            return Role.SUFFIX
        case "名詞" | "代名詞" | "形状詞":
            return Role.LIGHT_NOUN if is_light or surface in _FORMAL_NOUNS else Role.NOUN
        case "動詞":
            return Role.LIGHT_VERB if is_light else Role.VERB
        case "形容詞":
            return Role.LIGHT_ADJECTIVE if is_light else Role.ADJECTIVE
        case "助動詞" if conjugation.endswith(_ADJECTIVAL_AUXILIARIES):
            return Role.ADJECTIVAL_AUXILIARY
        case "助動詞":
            return Role.AUXILIARY
        case "助詞":
            return Role.GENITIVE if surface == "の" and subclass != "準体助詞" else Role.PARTICLE
        case "接頭辞" | "接頭詞":
            return Role.PREFIX
        case "接尾辞":
            return {"動詞的": Role.VERB, "形容詞的": Role.ADJECTIVE}.get(subclass, Role.SUFFIX)
    return Role.OTHER
