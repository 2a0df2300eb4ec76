"""A text's words as Open JTalk reads them, and the other ways that UniDic knows to say each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import TYPE_CHECKING, NamedTuple

import pyopenjtalk

from nemo_ext.assess.unidic import Entry, look_up

if TYPE_CHECKING:
    from pyopenjtalk.types import NJDFeature

_MAX_JOINED = 4
# How much rarer than the commonest a word may be, in MeCab's costs: 700 is a factor of e.
_READING_MARGIN, _HOMOPHONE_MARGIN = 4000, 4000
_INFLECTED = ("動詞", "形容詞")
_NOMINAL = ("名詞", "代名詞", "形状詞", "副詞", "連体詞", "接続詞", "感動詞")
_NOT_KATAKANA = re.compile("[^ァ-ヴー]")
_SMALL_KANA = re.compile("[ァィゥェォャュョヮ]")


class Row(NamedTuple):
    """A line of Open JTalk's dictionary."""

    surface: str
    part: str = "名詞"  # of speech
    kind: str = "一般"
    subkind: str = "*"
    detail: str = "*"
    conjugation: str = "*"
    form: str = "*"
    base: str = "*"
    kana: str = "*"
    pronunciation: str = "*"
    accent: str = "*"  # nucleus/morae
    rule: str = "*"
    joins: str = "-1"  # whether it joins the phrase before it; -1 leaves that to the rules

    def said(self, pronunciation: str, accent: int, kana: str = "") -> "Row":
        n_morae = len(_SMALL_KANA.sub("", _katakana(pronunciation)))
        return self._replace(
            base=self.surface if self.base == "*" else self.base,
            kana=kana or _katakana(pronunciation),
            pronunciation=pronunciation,
            accent=f"{accent}/{n_morae}",
        )


@dataclass(frozen=True)
class Word:
    """One row, or several that are a number with its counter or a single word to UniDic."""

    rows: tuple[Row, ...]
    kana: str
    pronunciation: str
    is_guess: bool = False  # no dictionary has it, so its accent is unknown

    @property
    def surface(self) -> str:
        return "".join(row.surface for row in self.rows)


def apply_rules(rows: Sequence[Row]) -> list["NJDFeature"]:
    """Open JTalk's phrasing and accent rules, without its later changes to readings."""
    spoken = pyopenjtalk.run_njd_from_mecab([",".join(row) for row in rows])
    return pyopenjtalk.utils.modify_acc_after_chaining(pyopenjtalk.utils.retreat_acc_nuc(spoken))


def analyse(text: str) -> tuple[list[Word], list["NJDFeature"]]:
    """The words, and what Open JTalk says for the text when left alone."""
    spoken, morphs = pyopenjtalk.run_frontend_detailed(text)
    rows = [Row(*m["features"][: len(Row._fields)]) for m in morphs if not m["is_ignored"]]
    unknown = {row.surface for row in rows if row.pronunciation == "*" and row.kind != "数"}
    # Readings that it chose from the context, or made up for an unknown word, go into the rows.
    surfaces = [row.surface for row in rows], [word["string"] for word in spoken]
    for start, at, size in SequenceMatcher(None, *surfaces, autojunk=False).get_matching_blocks():
        for n, word in enumerate(spoken[at : at + size], start):
            if word["mora_size"] and (word["is_reading_rewritten"] or word["string"] in unknown):
                accent = re.match(r"\d+", rows[n].accent)
                rows[n] = rows[n].said(word["pron"], int(accent[0]) if accent else 0, word["read"])
    words = [_word(group, group[0].surface in unknown) for group in _groups(rows)]
    return words, spoken


def guessed(word: Word, pronunciation: str) -> Word:
    return _word((_as_one_row(word).said(pronunciation, 0),), is_guess=True)


def other_readings(word: Word, is_alone: bool, with_rare: bool = False) -> list[Word]:
    """The word as it may also be read, the commonest first."""
    entries = _entries(word, is_alone)
    if not with_rare:
        entries = _common([e for e in entries if _stands_alone(e)], _READING_MARGIN)
        entries = [e for e in entries if not e.is_name or _is_name(word)]
    others: dict[str, Word] = {}
    for entry in sorted(entries, key=lambda entry: (not entry.accents, entry.is_name)):
        if not _is_read_as(word, entry):
            rows = _rows(word, entry)
            other = _word(rows[:1]) if rows else guessed(word, entry.pronunciation)
            others.setdefault(entry.pronunciation, replace(other, kana=entry.kana))
    return list(others.values())


def other_accents(word: Word, is_alone: bool) -> list[Row]:
    """The word with each accent that UniDic gives it, or gives a homophone that is written so."""
    entries = [e for e in _entries(word, is_alone) if e.accents and _is_read_as(word, e)]
    # A name has an accent of its own, which is a fault in the common word.
    entries = [e for e in entries if not e.is_name] or entries
    rows = (row for entry in _common(entries, _HOMOPHONE_MARGIN) for row in _rows(word, entry))
    return list(dict.fromkeys(row.said(word.pronunciation, _accent(row)) for row in rows))


def _accent(row: Row) -> int:
    return int(row.accent.partition("/")[0])


def _katakana(kana: str) -> str:
    return _NOT_KATAKANA.sub("", kana)


def _word(rows: Sequence[Row], is_guess: bool = False) -> Word:
    parts = [(row.kana, row.pronunciation) for row in rows]
    if len(rows) > 1:  # numbers change their sounds
        parts = [(word["read"], word["pron"]) for word in apply_rules(rows)]
    kana, pronunciation = (_katakana("".join(column)) for column in zip(*parts, strict=True))
    return Word(tuple(rows), kana, pronunciation, is_guess)


def _groups(rows: Sequence[Row]) -> Iterator[Sequence[Row]]:
    start = 0
    while start < len(rows):
        end = start + 1
        while end < len(rows) and _continues_number(rows, end):
            end += 1
        for longer in range(min(start + _MAX_JOINED, len(rows)), end, -1):
            group = rows[start:longer]
            is_nominal = all(row.part in ("名詞", "接頭詞") for row in group)
            is_whole = len(group) == len(rows)
            if (is_nominal or is_whole) and any(
                _stands_alone(entry) and (is_nominal or not entry.is_name)
                for entry in look_up("".join(row.surface for row in group))
            ):
                end = longer
                break
        yield rows[start:end]
        start = end


def _continues_number(rows: Sequence[Row], index: int) -> bool:
    before, row = rows[index - 1], rows[index]
    return before.kind == "数" and (row.kind == "数" or row.subkind == "助数詞")


def _is_name(word: Word) -> bool:
    return word.rows[0].kind == "固有名詞"


def _is_read_as(word: Word, entry: Entry) -> bool:
    return entry.pronunciation == word.pronunciation or (
        entry.kana == word.kana and len(entry.pronunciation) == len(word.pronunciation)
    )


def _stands_alone(entry: Entry) -> bool:
    return bool(entry.accents) and not entry.is_voiced


def _common(entries: Sequence[Entry], margin: int) -> list[Entry]:
    return [entry for entry in entries if entry.cost <= entries[0].cost + margin]


def _entries(word: Word, is_alone: bool) -> list[Entry]:
    """Those that could stand in the word's place."""
    row, entries = word.rows[-1], look_up(word.surface)
    nominal = [entry for entry in entries if entry.part in (*_NOMINAL, "接尾辞", "接頭辞")]
    if is_alone and (whole := [e for e in entries if e in nominal or "終止" in e.form]):
        return whole
    if row.part in _INFLECTED:
        form = row.form[:2].replace("基本", "終止")
        return [entry for entry in entries if entry.part == row.part and entry.form[:2] == form]
    return [] if row.part in ("助詞", "助動詞", "記号") else nominal


def _as_one_row(word: Word) -> Row:
    row = word.rows[0]
    is_plain = len(word.rows) == 1 and row.kind != "数" and ":" not in row.base
    return row if is_plain else Row(word.surface, rule="C1")


def _rows(word: Word, entry: Entry) -> list[Row]:
    row = _as_one_row(word)
    if row.part == "名詞" and re.fullmatch(r"C\d", entry.compound_rule):
        row = row._replace(rule=entry.compound_rule)
    return [
        row.said(entry.pronunciation, inflected, entry.kana)
        for accent in entry.accents
        for inflected in _inflect(entry, accent)
    ]


def _inflect(entry: Entry, accent: int) -> tuple[int, ...]:
    """The accents of an inflected form, from one of its uninflected form."""
    if entry.part not in _INFLECTED or "終止" in entry.form:
        return (accent,)
    earlier = max(accent - 1, 1)
    if entry.part == "形容詞":
        if accent:  # タ'カカッタ, and the newer タカ'カッタ
            return earlier, accent
        return (0,) if entry.pronunciation.endswith("ク") else (entry.n_base_morae - 1,)
    is_bare_stem = "一段" in entry.conjugation and entry.form[:2] in ("未然", "連用")
    return (earlier if accent and is_bare_stem else accent,)
