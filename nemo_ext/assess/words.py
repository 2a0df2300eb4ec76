"""A text's words as Open JTalk reads them, and the other ways that UniDic knows to say each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import TYPE_CHECKING

import pyopenjtalk

from nemo_ext.assess.rows import INFLECTED, Row, only_katakana
from nemo_ext.assess.unidic import Entry, look_up, sounding
from nemo_ext.text.morae import to_katakana

if TYPE_CHECKING:
    from pyopenjtalk.types import NJDFeature

_MAX_JOINED = 4
_MAX_WORD_KANA = 12
# How much rarer than the commonest a word may be, in MeCab's costs: 700 is a factor of e.
_READING_MARGIN, _HOMOPHONE_MARGIN = 4000, 6000
_COMMON = 3000  # a word that is commoner still does not make its rivals rare
_FUNCTION_WORDS = ("助詞", "助動詞")
_NOMINAL = ("名詞", "代名詞", "形状詞", "副詞", "連体詞", "接続詞", "感動詞")
_HIRAGANA = re.compile("[ぁ-ゖー]+")


@dataclass(frozen=True)
class Word:
    """One row, or several that are a number with its counter or a single word to UniDic."""

    rows: tuple[Row, ...]
    kana: str
    pronunciation: str
    is_guess: bool = False  # no dictionary has it, so its accent is unknown
    homophones: tuple[Entry, ...] = ()

    @property
    def surface(self) -> str:
        return "".join(row.surface for row in self.rows)


def apply_rules(rows: Sequence[Row]) -> list[NJDFeature]:
    """Open JTalk's phrasing and accent rules, without its later changes to readings."""
    spoken = pyopenjtalk.run_njd_from_mecab([",".join(row) for row in rows])
    return pyopenjtalk.utils.retreat_acc_nuc(spoken)


def analyse(text: str) -> tuple[list[Word], list[NJDFeature]]:
    """The words, and what Open JTalk says for the text when left alone."""
    spoken, morphs = pyopenjtalk.run_frontend_detailed(text)
    rows = [Row(*m["features"][: len(Row._fields)]) for m in morphs if not m["is_ignored"]]
    # Its rule for た allows only the newer タカ'カッタ; with this one, the adjective decides.
    rows = [row._replace(rule=row.rule.replace("形容詞%F4@-2", "形容詞%F2@-2")) for row in rows]
    unknown = {row.surface for row in rows if row.pronunciation == "*" and row.kind != "数"}
    # Readings that it chose from the context, or made up for an unknown word, go into the rows.
    surfaces = [row.surface for row in rows], [word["string"] for word in spoken]
    for start, at, size in SequenceMatcher(None, *surfaces, autojunk=False).get_matching_blocks():
        for n, word in enumerate(spoken[at : at + size], start):
            if word["mora_size"] and (word["is_reading_rewritten"] or word["string"] in unknown):
                rows[n] = rows[n].said(word["pron"], rows[n].nucleus, word["read"])
    words = [word_of(group, group[0].surface in unknown) for group in _groups(rows)]
    scraps = _scraps(words)
    return [replace(w, is_guess=True) if n in scraps else w for n, w in enumerate(words)], spoken


def with_homophones(words: list[Word]) -> list[list[Word]]:
    """Hiragana that may be one word, perhaps with particles, as any word that sounds so.

    Open JTalk knows few words by their kana, and cuts the others into pieces.
    """
    text = "".join(word.surface for word in words)
    if not _HIRAGANA.fullmatch(text) or len(text) > _MAX_WORD_KANA:
        return [words]
    n_stem = len(words)
    while n_stem > 1 and words[n_stem - 1].rows[0].part in _FUNCTION_WORDS:
        n_stem -= 1
    is_understood = n_stem == 1 and words[0].rows[0].part not in _FUNCTION_WORDS
    ways = []
    for size in dict.fromkeys((len(words), n_stem)):
        surface = "".join(word.surface for word in words[:size])
        entries = tuple(
            entry
            for entry in sounding(to_katakana(surface))
            if _stands_alone(entry) and not entry.is_name
            if entry.part in _NOMINAL or ("終止" in entry.form and size == len(words))
        )
        if entries and (size == len(words) or not is_understood or words[0].rows[0].part == "名詞"):
            first = entries[0]
            row = Row(surface).said(first.pronunciation, first.accents[0], first.kana)
            ways.append([replace(word_of([row]), homophones=entries), *words[size:]])
    stem, *endings = (row for word in words for row in word.rows)
    is_inflected = stem.part in INFLECTED and endings and endings[0].part in _FUNCTION_WORDS
    return [*ways, words] if is_inflected or not ways else ways


def _scraps(words: Sequence[Word]) -> set[int]:
    """Where hiragana were read as a run of words that makes no sense, or as a doubtful word."""
    places = set()
    for index, word in enumerate(words):
        before, row = words[index - 1], word.rows[0]
        if not _HIRAGANA.fullmatch(word.surface):
            continue
        if index == 0:
            if len(words) > 1 and (row.part in _FUNCTION_WORDS or row.kind == "接尾"):
                places |= {0, 1}
        elif _HIRAGANA.fullmatch(before.surface) and _is_bare(before.rows[-1]):
            follows_well = row.part in _FUNCTION_WORDS or row.base == "する"
            if not follows_well and row.kind != "非自立" and row.subkind != "人名":
                places |= {index - 1, index}
        # Open JTalk's nouns in hiragana are often flat only for want of an accent.
        is_noun = row.part == "名詞" and row.kind not in ("非自立", "接尾")
        if row.part == "フィラー" or (is_noun and not other_accents(word, is_alone=False)):
            places.add(index)
    return places


def _is_bare(row: Row) -> bool:
    """A word that a particle or an auxiliary should follow."""
    is_noun = row.part == "名詞" and row.kind not in ("代名詞", "副詞可能", "非自立")
    return is_noun or (row.part == "動詞" and row.form != "基本形")


def guessed(word: Word, pronunciation: str) -> Word:
    return word_of((_as_one_row(word).said(pronunciation, 0),), is_guess=True)


def other_readings(word: Word, is_alone: bool, with_rare: bool = False) -> list[Word]:
    """The word as it may also be read, the commonest first."""
    entries = _entries(word, is_alone)
    if not with_rare:
        entries = common_entries([e for e in entries if _stands_alone(e)])
        entries = [e for e in entries if not e.is_name or _is_name(word)]
    others: dict[str, Word] = {}
    for entry in sorted(entries, key=lambda entry: (not entry.accents, entry.is_name)):
        if not _is_read_as(word, entry):
            rows = _rows(word, entry)
            other = word_of(rows[:1]) if rows else guessed(word, entry.pronunciation)
            others.setdefault(entry.pronunciation, replace(other, kana=entry.kana))
    return list(others.values())


def other_accents(word: Word, is_alone: bool) -> list[Row]:
    """The word with each accent that UniDic gives it, or gives a homophone that is written so."""
    entries = [e for e in _entries(word, is_alone) if e.accents and _is_read_as(word, e)]
    # A name has an accent of its own, which is a fault in the common word.
    entries = [e for e in entries if not e.is_name] or entries
    rows = (
        row for entry in common_entries(entries, _HOMOPHONE_MARGIN) for row in _rows(word, entry)
    )
    return list(dict.fromkeys(row.said(word.pronunciation, row.nucleus) for row in rows))


def word_of(rows: Sequence[Row], is_guess: bool = False) -> Word:
    parts = [(row.kana, row.pronunciation) for row in rows]
    if len(rows) > 1:  # numbers change their sounds
        parts = [(word["read"], word["pron"]) for word in apply_rules(rows)]
    kana, pronunciation = (only_katakana("".join(column)) for column in zip(*parts, strict=True))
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


def common_entries(entries: Sequence[Entry], margin: int = _READING_MARGIN) -> list[Entry]:
    return [entry for entry in entries if entry.cost <= max(entries[0].cost, _COMMON) + margin]


def _entries(word: Word, is_alone: bool) -> list[Entry]:
    """Those that could stand in the word's place."""
    if word.homophones:
        return list(word.homophones)
    row, entries = word.rows[-1], look_up(word.surface)
    nominal = [entry for entry in entries if entry.part in (*_NOMINAL, "接尾辞", "接頭辞")]
    if is_alone and (whole := [e for e in entries if e in nominal or "終止" in e.form]):
        return whole
    if row.part in INFLECTED:
        if row.kind != "自立":  # いる after て is not 射る
            return []
        form = row.form[:2].replace("基本", "終止").replace("ガル", "語幹")
        return [entry for entry in entries if entry.part == row.part and entry.form[:2] == form]
    return [] if row.part in (*_FUNCTION_WORDS, "記号") else nominal


def _as_one_row(word: Word) -> Row:
    row = word.rows[0]
    is_plain = len(word.rows) == 1 and row.kind != "数" and ":" not in row.base
    return row if is_plain else Row(word.surface, rule="C1")


def _rows(word: Word, entry: Entry) -> list[Row]:
    row = _as_one_row(word)
    if row.part == "名詞" and row.kind != "非自立" and re.fullmatch(r"C\d", entry.compound_rule):
        row = row._replace(rule=entry.compound_rule)
    return [
        row.said(entry.pronunciation, inflected, entry.kana)
        for accent in entry.accents
        for inflected in inflect(entry, accent)
    ]


def inflect(entry: Entry, accent: int) -> tuple[int, ...]:
    """The accents of an inflected form, from one of its uninflected form."""
    if entry.part not in INFLECTED or "終止" in entry.form:
        return (accent,)
    earlier = max(accent - 1, 1)
    if entry.part == "形容詞":
        if accent:  # タ'カカッタ, and the newer タカ'カッタ
            return earlier, accent
        is_flat = entry.pronunciation.endswith("ク") or "語幹" in entry.form
        return (0,) if is_flat else (entry.n_base_morae - 1,)
    is_bare_stem = "一段" in entry.conjugation and entry.form[:2] in ("未然", "連用")
    return (earlier if accent and is_bare_stem else accent,)
