"""From what was heard and what was expected, to a verdict."""

from dataclasses import replace
from functools import cache
from itertools import pairwise

from rapidfuzz.distance import Levenshtein

from nemo_ext.accent.alignment import MoraScores
from nemo_ext.assess.accent_faults import compare_accents
from nemo_ext.assess.expectation import Expectation, Reading
from nemo_ext.assess.heard import Heard
from nemo_ext.assess.mora_faults import Comparison, compare_morae
from nemo_ext.assess.results import Assessment, Fault
from nemo_ext.text.morae import lengthen_vowels, vowel_of

_DIFFERENT_SHARE = 0.5  # of the morae
_NATS_PER_SLIP = 16  # of a clear one
# Of a difference's confidence, chosen on development data. Below the first, the expected mora fits
# the sound about as well.
_MORA_DOUBT, _MORA_FAULT, _ACCENT_FAULT = 0.9, 0.95, 0.7
_WORD_MORAE, _SENTENCE_MORAE = 6, 40


def judge(
    heard: Heard,
    scores: MoraScores,
    offset: float,
    expectation: Expectation,
    blank: Assessment,
) -> Assessment:
    """By the accepted reading that fits best. `blank` is the assessment with nothing expected."""

    @cache
    def compared(morae: tuple[str, ...]) -> Comparison:
        return compare_morae(list(morae), heard, scores, offset)

    def fit(reading: Reading) -> tuple[float, int]:
        comparison = compared(_morae(reading))
        return comparison.regret, len(comparison.faults)

    best = min(map(fit, expectation))
    results = (
        _against(reading, compared(_morae(reading)), heard, blank)
        for reading in expectation
        if fit(reading) == best
    )
    return min(results, key=lambda result: (len(result.faults), len(result.unsure)))


def _morae(reading: Reading) -> tuple[str, ...]:
    return tuple(mora for phrase in reading for mora in phrase.morae)


def _without_length(morae: list[str]) -> list[str]:
    """A word whose long vowels and geminates are all misplaced is still that word."""
    said = lengthen_vowels(morae)
    return [m for before, m in pairwise(["", *said]) if m not in ("ッ", vowel_of(before))]


def _weighed(fault: Fault, n_morae: int) -> Fault:
    """A sentence is said faster than a word, is harder to read, and has more places to mishear."""
    against = max(1, min(n_morae, _SENTENCE_MORAE) / _WORD_MORAE) ** 4 * (1 - fault.confidence)
    return replace(fault, confidence=round(fault.confidence / (fault.confidence + against), 3))


def _against(
    reading: Reading, comparison: Comparison, heard: Heard, blank: Assessment
) -> Assessment:
    accents = list(compare_accents(reading, comparison.places, heard))
    expected = tuple(mora for phrase in accents for mora in phrase.expected)
    differences = [fault for fault in comparison.faults if fault.confidence >= _MORA_DOUBT]
    wanted, said = _without_length(list(_morae(reading))), _without_length(heard.plain)
    # Where much differs, the regret of many slips can fall on a few.
    n_evident = max(len(differences), comparison.regret / _NATS_PER_SLIP)
    n_different = min(n_evident, Levenshtein.distance(wanted, said))
    if n_different > max(1, _DIFFERENT_SHARE * max(len(wanted), len(said))):
        return replace(blank, verdict="different", expected=expected)

    weighed = (_weighed(fault, len(expected)) for fault in differences)
    found = [(fault, fault.confidence >= _MORA_FAULT) for fault in weighed]
    for phrase in accents:
        if fault := phrase.fault and _weighed(phrase.fault, len(expected)):
            found.append((fault, phrase.is_audible and fault.confidence >= _ACCENT_FAULT))

    def those(are_sure: bool) -> tuple[Fault, ...]:
        return tuple(
            sorted((f for f, is_sure in found if is_sure == are_sure), key=lambda f: f.start)
        )

    in_place = dict(zip(comparison.places, expected, strict=True))
    return replace(
        blank,
        verdict="faults" if those(True) else "unsure" if found else "correct",
        morae=tuple(replace(m, expected=in_place.get(n)) for n, m in enumerate(heard.morae)),
        expected=expected,
        faults=those(True),
        unsure=those(False),
    )
