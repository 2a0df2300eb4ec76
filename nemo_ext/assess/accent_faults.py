"""Phrases whose pitch falls elsewhere than in any accepted accent."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import prod

from nemo_ext.assess.expectation import Phrase, Reading
from nemo_ext.assess.heard import Heard, bearer_of
from nemo_ext.assess.results import Fault
from nemo_ext.text.morae import NUCLEUS, can_bear_nucleus


@dataclass(frozen=True)
class PhraseAccent:
    expected: list[str]  # with the accepted accent that is nearest to the one heard
    fault: Fault | None
    # False if the morae that would show the difference have no voice, or are one long syllable.
    is_audible: bool = True


def compare_accents(
    reading: Reading, places: list[int | None], heard: Heard
) -> Iterator[PhraseAccent]:
    """`places` is where each expected mora is among those heard."""
    first = start = 0
    for number, phrase in enumerate(reading, 1):
        own, first = places[first : first + len(phrase.morae)], first + len(phrase.morae)
        later = [place for place in places[first:] if place is not None]
        end = later[0] if later and number < len(reading) else len(heard.morae)
        yield _compare(phrase, own, range(start, end), heard)
        start = end


def _compare(phrase: Phrase, places: list[int | None], span: range, heard: Heard) -> PhraseAccent:
    if not phrase.accents or not span:
        return PhraseAccent(_marked(phrase, (*phrase.accents, ())[0]), None)
    inner = span[:-1]  # a fall after the phrase's last mora is written as flat

    def among_heard(accent: tuple[int, ...]) -> frozenset[int]:
        """A nucleus that was left out passes to the mora before it."""
        last = (max((p for p in places[:n] if p is not None), default=span[0]) for n in accent)
        return frozenset(bearer_of(heard.plain, place) for place in last).intersection(inner)

    def probability(falls: frozenset[int]) -> float:
        return prod(heard.nucleus[n] if n in falls else 1 - heard.nucleus[n] for n in inner)

    accepted = {among_heard(accent): accent for accent in reversed(phrase.accents)}
    said = frozenset(n for n in inner if heard.morae[n].is_nucleus)
    nearest = said if said in accepted else max(reversed(accepted), key=probability)
    expected = _marked(phrase, accepted[nearest])
    if said in accepted:
        return PhraseAccent(expected, None)
    plain = heard.plain
    fault = Fault(
        kind="accent",
        expected="".join(expected),
        heard="".join(plain[n] + NUCLEUS * (n in said) for n in span),
        start=heard.morae[span[0]].start,
        end=heard.morae[span[-1]].end,
        confidence=1 - sum(map(probability, accepted)),
        message=_message([plain[n] for n in sorted(nearest)], [plain[n] for n in sorted(said)]),
    )
    return PhraseAccent(expected, fault, _can_tell(nearest, said, span, heard))


def _can_tell(wanted: frozenset[int], said: frozenset[int], span: range, heard: Heard) -> bool:
    voiced, falls = heard.is_voiced, sorted(wanted ^ said)
    if len(falls) == 2 and falls[1] - falls[0] == 1:  # a fall that has moved by one mora
        return all(voiced[n] for n in falls) and can_bear_nucleus(heard.plain, falls[1])
    # A fall shows only between two voiced morae.
    return any(
        any(voiced[n + 1 : span.stop]) and sum(voiced[span.start : span.stop]) > 1 for n in falls
    )


def _marked(phrase: Phrase, accent: tuple[int, ...]) -> list[str]:
    return [mora + NUCLEUS * (n in accent) for n, mora in enumerate(phrase.morae, 1)]


def _message(wanted: list[str], found: list[str]) -> str:
    should = f"fall after {' and '.join(wanted)}" if wanted else "not fall"
    did = f"fell after {' and '.join(found)}" if found else "did not fall"
    return f"The pitch {did}; it should {should}."
