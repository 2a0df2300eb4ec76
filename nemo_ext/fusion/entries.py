"""The words of a lexicon, and UniDic as their source."""

import csv
import lzma
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from nemo_ext.errors import InputError
from nemo_ext.fusion.grammar import Link, link_of, surcharge
from nemo_ext.fusion.rules import Role, parse_accents

_N_COLUMNS = 33
_FILE_PATTERNS = ("lex*.csv", "lex*.csv.xz")
_FORMAL_NOUNS = {
    *[
        "こと",
        "事",
        "もの",
        "物",
        "とき",
        "時",
        "ため",
        "為",
        "ところ",
        "わけ",
        "はず",
        "ほう",
        "方",
        "まま",
        "うち",
    ]
}
_ADJECTIVAL_AUXILIARIES = ("ナイ", "タイ", "ラシイ")


class Entry(NamedTuple):
    surface: str
    pronunciation: str  # katakana, with or without ー
    accents: tuple[int, ...] = (0,)  # the nucleus mora counted from 1; 0 is flat
    role: Role = Role.NOUN
    connection: str = ""  # aConType
    modification: str = ""  # aModType
    cost: int = 0  # UniDic's: the higher, the rarer
    link: Link = Link()
    variant: str = ""  # another pronunciation, which the paper's lexicon leaves out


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
                yield _entry(row)
    except (ValueError, csv.Error, lzma.LZMAError, EOFError) as error:
        raise InputError(f"{path}: not a whole UTF-8 CSV file ({error})") from None


def _entry(row: list[str]) -> Entry:
    surface, _, _, cost, part_of_speech, subclass, _, _, conjugation, form, _, lemma = row[:12]
    role = role_of(surface, part_of_speech, subclass, conjugation)
    kinds = [part_of_speech, subclass, conjugation[:2], *form.split("-")]
    return Entry(
        surface,
        row[13],
        parse_accents(row[28]),
        role,
        row[29],
        row[30],
        int(cost) + surcharge(surface, kinds, role is Role.NOUN),
        link_of(part_of_speech, subclass, conjugation, form, lemma),
        _as_spelt(row[13], kana=row[24]),
    )


def _as_spelt(pronunciation: str, kana: str) -> str:
    """UniDic's pronunciations have エー for every エイ, and バ for every ヴァ. Speakers do not."""
    if "ヴ" in kana:
        return kana
    if "ー" not in pronunciation or len(kana) != len(pronunciation):
        return ""
    pairs = zip(pronunciation, kana, strict=True)
    spelt = "".join("イ" if pair == ("ー", "イ") else pair[0] for pair in pairs)
    return spelt if spelt != pronunciation else ""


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
