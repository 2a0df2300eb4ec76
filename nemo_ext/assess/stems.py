"""Verb and adjective stems that Open JTalk takes for nouns: 重そう as ジュウソウ, きた as 北 alone.

The ending is parsed again after a stem that Open JTalk cannot mistake, and UniDic's stem then
takes that one's place.
"""

import re
from collections.abc import Iterator, Sequence

from nemo_ext.assess.unidic import Entry, look_up
from nemo_ext.assess.words import Word, analyse, common_entries, inflect, word_of

_MODEL_VERB, _MODEL_ADJECTIVE = "食べ", "甘"
_VERB_IN_KANA = re.compile(
    "([ぁ-ゖ]{1,4}?)(?:[なた](?:い|かった)(?:です)?|たくない|よう|そう|た|て)"
)
_LOOKING = re.compile(r"([㐀-鿿])そう(?=$|\W|[だでなにねよ]|じゃ)")


def with_adjectives(words: list[Word]) -> list[Word]:
    """With each kanji before そう as its adjective, if it has one."""
    index = 0
    while index < len(words):
        rest = "".join(word.surface for word in words[index:])
        if words[index].rows[0].part != "形容詞" and (found := _LOOKING.match(rest)):
            stems = _adjective_stems(found[1])
            if parsed := next(_parsed_like(_MODEL_ADJECTIVE, found[1], rest, stems), None):
                words = [*words[:index], *parsed]
        index += 1
    return words


def as_verbs(words: Sequence[Word]) -> Iterator[list[Word]]:
    """A text in kana alone, as each verb and ending that it may also be."""
    found = _VERB_IN_KANA.fullmatch("".join(word.surface for word in words))
    if found and words[0].rows[0].part != "動詞":
        stems = list(filter(_takes_any_ending, look_up(found[1])))
        yield from _parsed_like(_MODEL_VERB, found[1], found[0], stems)


def _adjective_stems(kanji: str) -> list[Entry]:
    """Not of 大きい or 冷たい, whose stems are usually written with more than the kanji."""
    stems = [e for e in look_up(kanji) if e.part == "形容詞" and "語幹" in e.form]
    return [e for e in stems if len(e.kana) <= 2 or e.kana[-1] not in "キシタカサナ"]


def _takes_any_ending(entry: Entry) -> bool:
    is_regular = any(kind in entry.conjugation for kind in ("一段", "サ行変格", "カ行変格"))
    return entry.part == "動詞" and is_regular and entry.form == "連用形-一般"


def _parsed_like(model: str, stem: str, text: str, entries: list[Entry]) -> Iterator[list[Word]]:
    """`text` begins with `stem`, which is any of `entries`."""
    if not (entries := [entry for entry in entries if not entry.is_voiced]):
        return
    first, *later = analyse(model + text.removeprefix(stem))[0]
    row, *endings = first.rows
    later = [*map(word_of, zip(endings)), *later]
    if not (row.base.startswith(model) and row.part == entries[0].part):
        return
    # Open JTalk leaves the よ of よう with the stem.
    tail = row.surface.removeprefix(model)
    sound = row.pronunciation[len(row.pronunciation) - len(tail) :]
    ways = (
        row._replace(surface=stem + tail).said(entry.pronunciation + sound, inflected)
        for entry in common_entries(entries)
        for accent in entry.accents
        for inflected in inflect(entry, accent)
    )
    for said in dict.fromkeys(ways):
        yield [word_of([said]), *later]
