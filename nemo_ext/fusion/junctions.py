"""Accent combination as a finite-state machine.

A later word can move or remove a phrase's nucleus, but a transducer writes morae from left to
right. So each word guesses where the mark goes, and the junction after it records the guess for
the next word's rule to confirm. Phrase boundaries are unknown: a phrase may end wherever its
guess is already right.
"""

from collections.abc import Iterator
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from nemo_ext.fusion.entries import Entry
from nemo_ext.fusion.grammar import Ending
from nemo_ext.fusion.rules import Accent, Nucleus, Role, Rule, inflect, parse_connection


class Mark(Enum):
    """What the phrase has written so far."""

    NONE = auto()
    NONE_FOR_LAST = auto()  # nothing, for a nucleus on the last mora: right if the phrase ends
    RIGHT = auto()
    RIGHT_ON_LAST = auto()  # right only if the phrase goes on


class Junction(NamedTuple):
    host: str  # what the last word is to the next one's rules; for a prefix, its P code
    is_accented: bool = False  # by the rules so far, whatever was written
    mark: Mark | int = Mark.NONE  # a number: that far before the last mora, for the next word

    @property
    def may_end(self) -> bool:
        if self.is_accented:
            return self.mark in (Mark.RIGHT, Mark.NONE_FOR_LAST)
        return self.mark is Mark.NONE


class Step(NamedTuple):
    """One way through a word."""

    before: int  # an index into JUNCTIONS
    nucleus: int  # the mora that is marked, counted from 1, or 0
    after: int
    is_rare: bool = False


_NOUN, _NUMERAL, _VERB, _ADJECTIVE, _PARTICLE, _OTHER = [
    "名詞",
    "数",
    "動詞",
    "形容詞",
    "助詞",
    "他",
]
# How far back from a host's last mora the next word's rule can put the nucleus.
_REACH = {
    _NOUN: (0,),
    _NUMERAL: (0,),
    _PARTICLE: (0,),
    _OTHER: (0,),
    _VERB: (0, 1),
    _ADJECTIVE: (0, 1, 2),
}
_NOMINAL = (_NOUN, _NUMERAL)
# UniDic writes F rules for three hosts. The others take the rules of these; by default, of nouns.
_STAND_INS = {"": (_NOUN, _VERB), _VERB: (), _ADJECTIVE: ()}
_PREFIXES = ("P1", "P2", "P4", "P6", "P13", "P14")
_HOSTS = {
    **dict.fromkeys((Role.NOUN, Role.LIGHT_NOUN, Role.SUFFIX), _NOUN),
    **dict.fromkeys((Role.PARTICLE, Role.GENITIVE), _PARTICLE),
    Role.NUMERAL: _NUMERAL,
    **dict.fromkeys((Role.VERB, Role.LIGHT_VERB, Role.AUXILIARY), _VERB),
    **dict.fromkeys((Role.ADJECTIVE, Role.LIGHT_ADJECTIVE, Role.ADJECTIVAL_AUXILIARY), _ADJECTIVE),
}
_BOUND = (Role.PARTICLE, Role.GENITIVE, Role.AUXILIARY, Role.ADJECTIVAL_AUXILIARY)
_LIGHT = (Role.LIGHT_NOUN, Role.LIGHT_VERB, Role.LIGHT_ADJECTIVE)

_START = Junction("start")
_UNKNOWN = Junction("")  # after an unknown word, anything may follow
JUNCTIONS = [
    _START,
    _UNKNOWN,
    *(
        Junction(host, is_accented, mark)
        for host in (*_REACH, *_PREFIXES)
        for is_accented in (False, True)
        for mark in (*(Mark if is_accented else [Mark.NONE]), *_REACH.get(host, ()))
    ),
]
_INDEX = {junction: n for n, junction in enumerate(JUNCTIONS)}

_EARLIER_FORMS = (Ending.ADVERBIAL, Ending.EUPHONIC, Ending.CONDITIONAL)
_AFTER_A_MODIFIER = {
    ("人", "ヒト"): 2,
    ("日", "ヒ"): 1,
    ("上", "ウエ"): 2,
    ("下", "シタ"): 2,
    ("うち", "ウチ"): 2,
    ("時", "トキ"): 1,
    ("とき", "トキ"): 1,
}
_MAX_COUNTER_MORAE = 3

_STRONG, _WEAK, _EITHER = "S", "W", "E"


class _Word(NamedTuple):
    """All that the rules see of an entry. Few are distinct, so their steps are cached."""

    strengths: str
    accent: int
    role: Role
    connection: str
    modification: str


def steps_of(entry: Entry, morae: list[str], combine_accents: bool) -> frozenset[Step]:
    if not combine_accents:
        return _listed(entry.accents, len(morae))
    strengths = _strengths(entry.pronunciation, morae)
    accents = entry.accents + _unlisted_accents(entry)
    steps = _combined(strengths, accents, entry.role, entry.connection, entry.modification)
    if entry.surface == "と" and entry.role is Role.PARTICLE:  # イク'ト, beside the listed イクト
        return steps | _combined(strengths, accents, entry.role, f"{_VERB}%F2@0", "")
    return steps


def unknown_steps(nuclei: range, combine_accents: bool) -> frozenset[Step]:
    """An unknown word obeys no rule, so it may follow anything that promised nothing."""
    if not combine_accents:
        return frozenset(Step(0, nucleus, 0) for nucleus in nuclei)
    befores = [n for n, junction in enumerate(JUNCTIONS) if junction.may_end]
    return frozenset(Step(n, nucleus, _INDEX[_UNKNOWN]) for n in befores for nucleus in nuclei)


def _unlisted_accents(entry: Entry) -> tuple[int, ...]:
    """Standard accents that UniDic's fields do not give."""
    if entry.role is Role.ADJECTIVE and entry.link.ending in _EARLIER_FORMS:
        return tuple(accent - 1 for accent in entry.accents if accent > 1)  # タ'カク
    accent = _AFTER_A_MODIFIER.get((entry.surface, entry.pronunciation))
    return (accent,) if accent else ()


@cache
def _listed(accents: tuple[int, ...], n_morae: int) -> frozenset[Step]:
    # An inflected form lists its lemma's accent, which can lie beyond its own end.
    return frozenset(Step(0, accent * (accent <= n_morae), 0) for accent in accents)


def _strengths(pronunciation: str, morae: list[str]) -> str:
    """A nucleus moves left off ー, ン and ッ, and may move off the イ of a diphthong."""
    strengths, position = "", 0
    for mora in morae:
        is_weak = pronunciation[position] in "ーンッ"
        strengths += _WEAK if is_weak else _EITHER if mora == "イ" and position else _STRONG
        position += len(mora)
    return strengths


@cache
def _combined(
    strengths: str, accents: tuple[int, ...], role: Role, connection: str, modification: str
) -> frozenset[Step]:
    words = (_Word(strengths, accent, role, connection, modification) for accent in accents)
    return frozenset(step for word in words for step in _steps(word))


def _steps(word: _Word) -> Iterator[Step]:
    is_leaning = word.role in (*_BOUND, *_LIGHT)
    for n, before in enumerate(JUNCTIONS):
        joined = _attached(word, before) if word.role in _BOUND else _compounded(word, before)
        ways = [way for nucleus in joined for way in _write(word, before.mark, nucleus)]
        for nucleus in _opening(word, before) if before.may_end else ():
            ways += _write(word, Mark.NONE, nucleus)
        yield from (Step(n, marked, _INDEX[after]) for marked, after in ways)
        # Any word can be run into the accented phrase before it, and lose its own nucleus.
        if before.is_accented and before.host not in (_NOUN, *_PREFIXES) and not is_leaning:
            ways = list(_write(word, before.mark, Accent.KEPT))
            yield from (Step(n, marked, _INDEX[after], is_rare=True) for marked, after in ways)


def _opening(word: _Word, before: Junction) -> Iterator[Nucleus]:
    """The word's accents if it starts a new phrase here."""
    drops_accent = word.role is Role.GENITIVE and before.mark is Mark.NONE_FOR_LAST
    if word.role not in _BOUND or before in (_START, _UNKNOWN) or drops_accent:
        yield from _alone(word)
    elif before.mark is Mark.RIGHT and len(word.strengths) > 1:
        # です or まで may be given the accent that an earlier nucleus would have removed.
        after_flat = _attached(word, Junction(before.host))
        yield from (nucleus for nucleus in after_flat if isinstance(nucleus, int) and nucleus > 0)


def _alone(word: _Word) -> Iterator[Nucleus]:
    """The word's accents with nothing before it."""
    nucleus = inflect(word.accent or Accent.FLAT, word.modification, len(word.strengths), True)
    yield max(nucleus, 1) if isinstance(nucleus, int) else nucleus
    if word.role is Role.PREFIX:
        yield 1  # UniDic lists none, but 各 and 全 are often phrases by themselves


def _attached(word: _Word, before: Junction) -> Iterator[Nucleus]:
    """The phrase's accents once a particle or an auxiliary has joined it."""
    if before.host in _PREFIXES:
        return
    rules = parse_connection(word.connection)
    hosts = (before.host, *_STAND_INS.get(before.host, (_NOUN,)), "")
    found = [rules[host] for host in hosts if host in rules] or [Rule("F1")]
    if before.host == _PARTICLE and word.role is Role.PARTICLE:
        found.append(Rule("F2"))  # に'は, から'も: UniDic has no rules for this
    for rule in found:
        nucleus = rule.apply(before.is_accented, word.accent)
        yield inflect(nucleus, word.modification, len(word.strengths), False)


def _compounded(word: _Word, before: Junction) -> Iterator[Nucleus]:
    """The phrase's accents once any other word has joined it."""
    n_morae, host, own_host = len(word.strengths), before.host or _NOUN, _HOSTS.get(word.role)
    if host in _PREFIXES:
        if own_host in _NOMINAL:
            # After a prefix, a final accent counts as none.
            yield Rule(host).apply(before.is_accented, word.accent * (word.accent < n_morae))
        return
    compounds = (
        (host in _NOMINAL and own_host in _NOMINAL)
        or (host == _VERB and own_host in (_VERB, _ADJECTIVE))
        or (host in (_VERB, _ADJECTIVE) and word.role is Role.SUFFIX)
    )
    if compounds and (rule := parse_connection(word.connection).get("")):
        nucleus = rule.apply(before.is_accented, word.accent)
        yield inflect(nucleus, word.modification, n_morae, False)
    if host == _NUMERAL and own_host in _NOMINAL and n_morae <= _MAX_COUNTER_MORAE:
        # Numbers and counters follow tables that UniDic does not hold. These are their patterns.
        yield from (Accent.FLAT, 0, word.accent or n_morae)
    if word.role in _LIGHT and before.is_accented:
        yield Accent.KEPT


def _write(word: _Word, mark: Mark | int, nucleus: Nucleus) -> Iterator[tuple[int, Junction]]:
    """Each mora that the word may mark (0 for none), with the junction that then follows."""
    n_morae, is_accented = len(word.strengths), nucleus is not Accent.FLAT
    host = _HOSTS.get(word.role, _OTHER)
    if word.role is Role.PREFIX and (rule := parse_connection(word.connection).get("")):
        host = rule.code if rule.code in _PREFIXES else host
    right = Junction(host, True, Mark.RIGHT)
    if mark in (Mark.RIGHT, Mark.RIGHT_ON_LAST):
        if nucleus is Accent.KEPT:
            yield 0, right
        return
    if isinstance(mark, int):
        if nucleus == -mark or (mark == 0 and nucleus == 1 and word.strengths[0] == _WEAK):
            yield 0, right
        return
    unmarked = Mark.NONE
    if isinstance(nucleus, int):
        for place in _places(word, min(nucleus, n_morae)):
            yield place, right if place < n_morae else right._replace(mark=Mark.RIGHT_ON_LAST)
            unmarked = Mark.NONE_FOR_LAST if place == n_morae else unmarked
    yield 0, Junction(host, is_accented, unmarked)
    for back in _REACH.get(host, ()):
        for place in _places(word, n_morae - back):
            yield place, Junction(host, is_accented, back)


def _places(word: _Word, nucleus: int) -> Iterator[int]:
    """The morae of this word that may carry a nucleus which the rules put at `nucleus`."""
    if nucleus < 1:
        return
    strength = word.strengths[nucleus - 1]
    if strength != _WEAK:
        yield nucleus
    if strength != _STRONG:
        yield from _places(word, nucleus - 1)
