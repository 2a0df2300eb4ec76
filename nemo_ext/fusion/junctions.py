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


_NOUN, _VERB, _ADJECTIVE, _OTHER = "名詞", "動詞", "形容詞", "助詞"
# How far back from a host's last mora the next word's rule can put the nucleus.
_REACH = {_NOUN: (0,), _OTHER: (0,), _VERB: (0, 1), _ADJECTIVE: (0, 1, 2)}
_PREFIXES = ("P1", "P2", "P4", "P6", "P13", "P14")
_HOSTS = {
    **dict.fromkeys((Role.NOUN, Role.NUMERAL, Role.SUFFIX), _NOUN),
    **dict.fromkeys((Role.VERB, Role.LIGHT_VERB, Role.AUXILIARY), _VERB),
    **dict.fromkeys((Role.ADJECTIVE, Role.LIGHT_ADJECTIVE, Role.ADJECTIVAL_AUXILIARY), _ADJECTIVE),
}
_BOUND = (Role.PARTICLE, Role.AUXILIARY, Role.ADJECTIVAL_AUXILIARY)
_LIGHT = (Role.LIGHT_VERB, Role.LIGHT_ADJECTIVE)

# At the start, and after an unknown word, anything may follow.
_OPEN = Junction("")
JUNCTIONS = [
    _OPEN,
    *(
        Junction(host, is_accented, mark)
        for host in (*_REACH, *_PREFIXES)
        for is_accented in (False, True)
        for mark in (*(Mark if is_accented else [Mark.NONE]), *_REACH.get(host, ()))
    ),
]
_INDEX = {junction: n for n, junction in enumerate(JUNCTIONS)}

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
    return _combined(strengths, entry.accents, *entry[3:])


def unknown_steps(nuclei: range, combine_accents: bool) -> frozenset[Step]:
    """An unknown word obeys no rule, so it may follow anything that promised nothing."""
    junctions = JUNCTIONS if combine_accents else [_OPEN]
    return frozenset(
        Step(n, nucleus, 0) for n, at in enumerate(junctions) if at.may_end for nucleus in nuclei
    )


@cache
def _listed(accents: tuple[int, ...], n_morae: int) -> frozenset[Step]:
    # An inflected form lists its lemma's accent, which can lie beyond its own end.
    return frozenset(Step(0, accent * (accent <= n_morae), 0) for accent in accents)


def _strengths(pronunciation: str, morae: list[str]) -> str:
    """A nucleus moves left off ー, ン and ッ, and may move off a diphthong's second half."""
    strengths, position = "", 0
    for mora in morae:
        kana = pronunciation[position]
        strengths += _WEAK if kana in "ーンッ" else _EITHER if kana in "イウ" else _STRONG
        position += len(mora)
    return strengths


@cache
def _combined(
    strengths: str, accents: tuple[int, ...], role: Role, connection: str, modification: str
) -> frozenset[Step]:
    words = (_Word(strengths, accent, role, connection, modification) for accent in accents)
    return frozenset(step for word in words for step in _steps(word))


def _steps(word: _Word) -> Iterator[Step]:
    openings = [way for nucleus in _alone(word) for way in _write(word, Mark.NONE, nucleus)]
    for n, before in enumerate(JUNCTIONS):
        may_open = before.may_end and (word.role not in _BOUND or before is _OPEN)
        ways = openings * may_open
        for nucleus in _joined(word, before):
            ways += _write(word, before.mark, nucleus)
        yield from (Step(n, marked, _INDEX[after]) for marked, after in ways)


def _alone(word: _Word) -> Iterator[Nucleus]:
    """The word's accents at the start of a phrase."""
    nucleus = inflect(word.accent or Accent.FLAT, word.modification, len(word.strengths), True)
    yield max(nucleus, 1) if isinstance(nucleus, int) else nucleus
    if word.role is Role.PREFIX:
        yield 1  # UniDic lists none, but 各 and 全 are often phrases by themselves


def _joined(word: _Word, before: Junction) -> Iterator[Nucleus]:
    """The phrase's accents if the word continues it."""
    rules, n_morae = parse_connection(word.connection), len(word.strengths)
    host = before.host or _NOUN
    if word.role in _BOUND:
        fallback = rules.get(_NOUN if host == _OTHER else "", rules.get("", Rule("F1")))
        if host not in _PREFIXES:
            nucleus = rules.get(host, fallback).apply(before.is_accented, word.accent)
            yield inflect(nucleus, word.modification, n_morae, False)
        return
    own_host = _HOSTS.get(word.role)
    if host in _PREFIXES and own_host == _NOUN:
        # After a prefix, a final accent counts as none.
        yield Rule(host).apply(before.is_accented, word.accent * (word.accent < n_morae))
    elif "" in rules and (host == own_host or (host == _VERB and word.role is Role.SUFFIX)):
        nucleus = rules[""].apply(before.is_accented, word.accent)
        yield inflect(nucleus, word.modification, n_morae, False)
    if word.role in _LIGHT and before.is_accented and host not in _PREFIXES:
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
