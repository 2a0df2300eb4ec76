"""Words to accent phrases, each with every standard accent."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, product
from typing import TYPE_CHECKING

from nemo_ext.assess.conjugation import N_VARIANTS, conjugate
from nemo_ext.assess.expectation import Phrase, Reading
from nemo_ext.assess.idioms import idiomatic_accents
from nemo_ext.assess.rows import Row
from nemo_ext.assess.words import Word, apply_rules, other_accents
from nemo_ext.text.morae import WRITTEN_MORA, can_bear_nucleus, split_morae

if TYPE_CHECKING:
    from pyopenjtalk.types import NJDFeature

_DEVOICEABLE = ("キ", "ク", "シ", "ス", "チ", "ツ", "ヒ", "フ", "ピ", "プ", "シュ", "チュ")
_VOICELESS = "カキクケコサシスセソタチツテトハヒフヘホパピプペポ"
_LIGHT_WORDS = (
    "ある",
    "いる",
    "なる",
    "いう",
    "言う",
    "ない",
    "いい",
    "よい",
    "ございます",
)


@dataclass
class _Spoken:
    """One of Open JTalk's phrases. Its morae are counted from 1."""

    start: int  # how many morae of the text come before it
    accent: int
    follows_pause: bool
    words: list[NJDFeature] = field(default_factory=list)
    written: list[str] = field(default_factory=list)  # its morae, with ー as such
    owners: list[NJDFeature] = field(default_factory=list)  # the word of each mora


def phrase(words: Sequence[Word], is_alone: bool) -> Reading:
    """Each accent that a word may have is carried through Open JTalk's rules."""
    choices = [other_accents(word, is_alone) for word in words]
    # Phrases do not affect each other, so one pass tries the nth choice of every word.
    texts = [[row for word in words for row in word.rows]]
    for n in range(max(map(len, choices), default=0)):
        chosen = [rows[n : n + 1] or word.rows for word, rows in zip(words, choices, strict=True)]
        texts.append([row for rows in chosen for row in rows])
    texts += idiomatic_accents(words)
    # A light word may also be a phrase of its own, and keep its fall: ノ'ンダ ホ'オガ.
    if any(map(_may_stand_apart, texts[0][1:])):
        texts += [[_apart(row) for row in rows] for rows in texts]
    variants = (conjugate(rows, variant) for rows in texts for variant in range(N_VARIANTS))
    passes = [_speak(rows) for rows in dict.fromkeys(variants)]
    unaccented = _speak(conjugate([_unaccented(row) for row in texts[0]], 0))
    guesses = {word.surface for word in words if word.is_guess}
    return _reading(passes, unaccented, guesses)


def phrase_as_spoken(spoken: Sequence[NJDFeature]) -> Reading:
    return _reading([_phrases(spoken)], [], set())


def _speak(rows: Sequence[Row]) -> list[_Spoken]:
    return _phrases(apply_rules(rows))


def _phrases(spoken: Sequence[NJDFeature]) -> list[_Spoken]:
    phrases: list[_Spoken] = []
    n_morae, follows_pause = 0, True
    for word in spoken:
        written = WRITTEN_MORA.findall(word["pron"] if n_morae else word["pron"].lstrip("ー"))
        if written:
            if (follows_pause or word["chain_flag"] != 1) and not (n_morae and written[0] == "ー"):
                phrases.append(_Spoken(n_morae, word["acc"], follows_pause))
            phrases[-1].words.append(word)
            phrases[-1].written += written
            phrases[-1].owners += [word] * len(written)
            n_morae += len(written)
        follows_pause = not written
    return phrases


def _unaccented(row: Row) -> Row:
    if row.part in ("助詞", "助動詞") or row.kind == "非自立" or ":" in row.accent:
        return row
    return row._replace(accent=re.sub(r"^\d+", "0", row.accent))


def _may_stand_apart(row: Row) -> bool:
    is_light = row.kind == "非自立" and row.surface not in ("の", "ん")
    return is_light or row.base in ("ある", "する")


def _apart(row: Row) -> Row:
    return row._replace(joins="0") if _may_stand_apart(row) else row


def _reading(passes: list[list[_Spoken]], unaccented: list[_Spoken], guesses: set[str]) -> Reading:
    """In the phrases of the first pass."""
    phrases: list[Phrase] = []
    # Speakers differ on where 十三 or 二十五 falls, and on whether it is one phrase or two.
    pairs = pairwise(word for spoken in passes[0] for word in spoken.words)
    teens = {
        id(w) for a, b in pairs if a["string"] == "十" and b["pos_group1"] == "数" for w in (a, b)
    }
    for spoken in passes[0]:
        morae = split_morae("".join(spoken.written))
        if any(word["string"] in guesses or id(word) in teens for word in spoken.words):
            phrases.append(Phrase(tuple(morae), ()))
            continue
        ways = [
            tuple(sorted({nucleus for nucleus in way if 0 < nucleus < len(morae)}))
            for listed in dict.fromkeys(_nuclei_within(spoken, other) for other in passes)
            for way in product(*(_places(spoken, morae, nucleus) for nucleus in listed))
        ]
        # An auxiliary may keep the fall that an earlier one hides: タ'ベテイマ'ス.
        for second in _nuclei_within(spoken, unaccented):
            owner, *later = spoken.owners[second - 1 :]
            if _is_auxiliary(owner) and later and (later[0] is owner or later[0]["string"] == "う"):
                ways += [(*way, second) for way in ways if way and way[-1] < second - 1]
        # And a light word may lose its own after a fall.
        if not spoken.follows_pause and any(phrases[-1].accents) and _is_light(spoken.words[0]):
            ways.append(())
        phrases.append(Phrase(tuple(morae), tuple(dict.fromkeys(ways))))
    return tuple(phrases)


def _nuclei_within(spoken: _Spoken, phrases: list[_Spoken]) -> tuple[int, ...]:
    """Of another pass, whose phrases may be cut otherwise. An impossible accent counts as none."""
    places = (p.start + p.accent - spoken.start for p in phrases if 0 < p.accent <= len(p.written))
    return tuple(place for place in places if 0 < place <= len(spoken.written))


def _off_special_morae(spoken: _Spoken, nucleus: int) -> int:
    while nucleus > 1 and spoken.written[nucleus - 1] in ("ー", "ン", "ッ"):
        nucleus -= 1
    return nucleus


def _places(spoken: _Spoken, morae: list[str], nucleus: int) -> Iterator[int]:
    """Where standard speech puts this nucleus; 0 if it may drop it."""
    yield _off_special_morae(spoken, nucleus)
    if nucleus == len(morae):
        return
    owner, index = spoken.owners[nucleus - 1], nucleus - 1
    if owner is not spoken.owners[nucleus] and not can_bear_nucleus(morae, index) and index:
        yield _off_special_morae(spoken, nucleus - 1)  # a diphthong ends a compound's first part
    if morae[index] in _DEVOICEABLE and morae[nucleus][0] in _VOICELESS:
        yield _off_special_morae(spoken, nucleus - 1) if index else 2
    # の may take the fall off a noun's last syllable: ニホ'ン, but ニホンノ.
    after = nucleus + (spoken.written[nucleus] in ("ー", "ン"))
    is_before_no = after < len(morae) and spoken.owners[after]["string"] == "の"
    if is_before_no and owner["pos"] == "名詞" and index:
        yield 0


def _is_auxiliary(word: NJDFeature) -> bool:
    return (
        word["pos"] in ("助詞", "助動詞")
        or word["pos_group1"] == "非自立"
        or word["orig"] == "する"
    )


def _is_light(word: NJDFeature) -> bool:
    return _is_auxiliary(word) or word["orig"] in _LIGHT_WORDS
