"""A text, a reading or both, to everything that a speaker may say without fault."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, combinations, islice, product, zip_longest

from nemo_ext.assess.expectation import Expectation, Phrase, Reading
from nemo_ext.assess.furigana import read_as
from nemo_ext.assess.idioms import number_readings, respelt
from nemo_ext.assess.phrasing import phrase, phrase_as_spoken
from nemo_ext.assess.stems import as_verbs, with_adjectives
from nemo_ext.assess.words import Word, analyse, other_readings, with_homophones
from nemo_ext.errors import InputError
from nemo_ext.text.morae import NUCLEUS, lengthen_vowels, nuclei
from nemo_ext.text.typed import read_morae

MAX_TEXT_CHARACTERS, MAX_READING_CHARACTERS = 300, 1000
MAX_READINGS = 16
_SHORT_TEXT_PHRASES = 2

_JAPANESE = re.compile("[ぁ-ゖァ-ヴ㐀-鿿\U00020000-\U0003ffff0-9〇]")
_HIRAGANA = re.compile("[ぁ-ゖ]")
_KANJI = re.compile("[㐀-鿿]")
_PITCH_MARK = re.compile("[￣‾¯ꜛ↑┌⌜]")  # those that mark no fall
_PHRASE_BREAK = re.compile(r"[\s、。,，.．!！?？|｜]+")
_EDGES = " 〜~、。,.!?「」『』\"'…"


def expect(text: str | None, reading: str | None) -> Expectation | None:
    """None if both are empty. An InputError says why one of them cannot be read."""
    text, reading = _tidy(text or ""), (reading or "").strip()
    for name, value, limit in (
        ("text", text, MAX_TEXT_CHARACTERS),
        ("reading", reading, MAX_READING_CHARACTERS),
    ):
        if len(value) > limit:
            raise InputError(f"the {name} has {len(value)} characters; the limit is {limit}")
    if reading:
        return _merge(_from_reading(text if _JAPANESE.search(text) else "", reading))
    if not text:
        return None
    spellings = dict.fromkeys((text, respelt(text))) if _JAPANESE.search(text) else ()
    # In turns, so that the limit on readings cuts off the rarest of each.
    turns = zip_longest(*map(_from_text, spellings), fillvalue=())
    readings = _merge(chain.from_iterable(turns))
    if not readings:
        raise InputError(f"the text {text!r} has no Japanese to read; write it in kana or kanji")
    return readings


def _tidy(text: str) -> str:
    lines = unicodedata.normalize("NFKC", text).strip().splitlines()
    # Variation selectors and invisible characters would cut a word in two.
    hidden = ("Cc", "Cf", "Cs", "Mn")
    return "".join(c for c in "。".join(lines) if unicodedata.category(c) not in hidden).strip()


def _morae(reading: Reading) -> list[str]:
    return [mora for part in reading for mora in part.morae]


def _merge(readings: Iterable[Reading]) -> Expectation:
    """Readings that differ only in one phrase's accents become one."""
    merged: list[Reading] = []
    for reading in filter(None, readings):
        for index, known in enumerate(merged):
            if [part.morae for part in known] == [part.morae for part in reading] and (
                sum(a != b for a, b in zip(known, reading, strict=True)) <= 1
            ):
                merged[index] = tuple(map(_either, known, reading, strict=True))
                break
        else:
            merged.append(reading)
    return tuple(merged[:MAX_READINGS])


def _either(one: Phrase, other: Phrase) -> Phrase:
    accents = tuple(dict.fromkeys(one.accents + other.accents))
    return replace(one, accents=accents if one.accents and other.accents else ())


def _from_text(text: str) -> Iterator[Reading]:
    parsed, spoken = analyse(text.strip(_EDGES))
    words = with_adjectives(parsed)
    if (ways := _parses(words)) != [words]:
        yield from (phrase(way, len(way) == 1) for way in ways)
        return
    is_alone = len(words) == 1
    first, plain = phrase(words, is_alone), phrase_as_spoken(spoken)
    # It may have reworked the words themselves, as around 々.
    if words == parsed and _morae(plain) != _morae(first):
        yield plain
    yield first
    # In a sentence, the context settles how a lone kanji is read; 日本 and 明日 stay open.
    is_short = len(first) <= _SHORT_TEXT_PHRASES
    choices = {
        index: others
        for index, word in enumerate(words)
        if _KANJI.search(word.surface) and (is_short or len(word.surface) > 1)
        if is_alone or word.rows[0].kind not in ("接尾", "非自立")
        if (others := other_readings(word, is_alone))
    }
    for index, word in enumerate(words):
        if others := number_readings(word):
            choices[index] = others + choices.get(index, [])
    for changed in islice(_changes(words, choices), MAX_READINGS - 1):
        yield phrase(changed, is_alone)


def _parses(words: list[Word]) -> list[list[Word]]:
    """Only a text in hiragana has others than `words`."""
    return [*with_homophones(words), *as_verbs(words)]


def _changes(words: Sequence[Word], choices: dict[int, list[Word]]) -> Iterator[list[Word]]:
    """The words with one read otherwise, then with two, and so on."""
    for n_changed in range(1, len(choices) + 1):
        for places in combinations(choices, n_changed):
            for chosen in product(*(choices[place] for place in places)):
                changed = dict(zip(places, chosen, strict=True))
                yield [changed.get(index, word) for index, word in enumerate(words)]


def _from_reading(text: str, reading: str) -> Iterator[Reading]:
    ways = re.split("[/／]", reading)
    try:
        marked = [[m for p in _PHRASE_BREAK.split(way) if (m := read_morae(p))] for way in ways]
    except ValueError as error:
        raise InputError(f"the reading {reading!r}: {error}") from None
    if not all(marked):
        raise InputError(f"the reading {reading!r} has no kana{' beside a /' * (len(ways) > 1)}")
    has_marks = _PITCH_MARK.search(reading) or any(nuclei(part) for way in marked for part in way)
    for way, parts in zip(ways, marked, strict=True):
        typed = tuple(map(_as_typed, parts))
        if not _HIRAGANA.search(way):
            yield typed
        elif not has_marks:
            yield from _furigana(text, way, typed)
        elif text and (spelt := _read_as(analyse(text.strip(_EDGES))[0], typed)):
            yield _respell(typed, _morae(spelt))  # for は and へ as particles
        else:
            yield typed


def _as_typed(marked: list[str]) -> Phrase:
    falls = tuple(nucleus for nucleus in nuclei(marked) if nucleus < len(marked))
    return Phrase(tuple(mora.rstrip(NUCLEUS) for mora in marked), (falls,))


def _respell(reading: Reading, morae: list[str]) -> Reading:
    rest = iter(morae)
    return tuple(replace(part, morae=tuple(islice(rest, len(part.morae)))) for part in reading)


def _furigana(text: str, kana: str, typed: Reading) -> Iterator[Reading]:
    unchecked = tuple(Phrase(tuple(lengthen_vowels(list(part.morae))), ()) for part in typed)
    words, _ = analyse((text or _PHRASE_BREAK.sub("、", _tidy(kana))).strip(_EDGES))
    ways = _parses(with_adjectives(words))
    found = [spelt for way in ways if (spelt := _read_as(way, typed))]
    yield from found or [unchecked]
    # Bare kana that were not understood do not show which は is a particle.
    if found and not text and not all(part.accents for part in found[0]):
        pairs = zip(_morae(typed), _morae(found[0]), strict=True)
        yield _respell(found[0], [kana if kana in ("ハ", "ヘ") else said for kana, said in pairs])


def _read_as(words: list[Word], typed: Reading) -> Reading | None:
    is_alone = len(words) == 1
    chosen = read_as(words, _morae(typed), is_alone)
    reading = phrase(chosen, is_alone) if chosen else ()
    return reading if len(_morae(reading)) == len(_morae(typed)) else None
