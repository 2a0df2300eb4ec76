"""Morae that differ from those expected, and how sure the sound is of each difference."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Editops, Indel, Levenshtein

from nemo_ext.accent.alignment import FRAME_SECONDS, Alignment, MoraScores
from nemo_ext.assess.heard import Heard
from nemo_ext.assess.results import Fault, Kind
from nemo_ext.text.morae import lengthen_vowels, vowel_of

_NATS_PER_LOGIT = 1.5  # the model is surer than it should be
_SAME_SOUND = str.maketrans({"ヴ": "ブ"})
_AS_WRITTEN = {"オ": "ウ", "エ": "イ"}


@dataclass(frozen=True)
class Comparison:
    places: list[int | None]  # of each expected mora among those heard
    faults: list[Fault]
    regret: float  # nats by which the expected morae fit worse than those heard


def compare_morae(
    expected: list[str], heard: Heard, scores: MoraScores, offset: float
) -> Comparison:
    wanted, found = _as_sounds(expected), _as_sounds(heard.plain)
    edits = _edits(wanted, found)
    places: list[int | None] = [None] * len(wanted)
    for block in edits.as_opcodes():
        pairs = zip(
            range(block.src_start, block.src_end),
            range(block.dest_start, block.dest_end),
            strict=False,
        )
        for source, place in pairs:
            places[source] = place
    if not edits:
        return Comparison(places, [], 0.0)
    alignment = scores.align(wanted, list(_other_spellings(wanted, expected)))
    slips = [_Slip(e.tag, e.src_pos, e.dest_pos, expected, heard) for e in edits]
    regrets = _share_out(alignment, [np.mean(slip.span) - offset for slip in slips])
    faults = [slip.fault(regret) for slip, regret in zip(slips, regrets, strict=True)]
    return Comparison(places, faults, sum(regrets))


def _edits(wanted: list[str], found: list[str]) -> Editops:
    """ジュウショ for ジュショオ is two slips of length, and not two changed morae."""
    fewest, unchanged = Levenshtein.editops(wanted, found), Indel.editops(wanted, found)
    return unchanged if len(unchanged) == len(fewest) else fewest


def _as_sounds(morae: list[str]) -> list[str]:
    return lengthen_vowels(
        [mora.translate(_SAME_SOUND) if len(mora) == 1 else mora for mora in morae]
    )


def _other_spellings(sounds: list[str], written: list[str]) -> Iterator[str]:
    for before, sound, mora in zip(["", *sounds], sounds, written, strict=False):
        yield _AS_WRITTEN.get(sound, mora) if vowel_of(before) == sound else mora


def _share_out(alignment: Alignment | None, seconds: list[float]) -> list[float]:
    """Each frame's regret goes to the nearest slip, or equally to those as near."""
    if alignment is None:  # more morae than frames
        return [np.inf] * len(seconds)
    times = (np.arange(len(alignment.regret)) + 0.5) * FRAME_SECONDS
    distances = np.abs(times[:, None] - seconds)
    is_nearest = distances <= distances.min(1, keepdims=True) + FRAME_SECONDS
    return (alignment.regret / is_nearest.sum(1) @ is_nearest).tolist()


@dataclass(frozen=True)
class _Slip:
    tag: str  # replace, delete or insert
    index: int  # among the expected
    place: int  # among the heard
    expected: list[str]
    heard: Heard

    @property
    def span(self) -> tuple[float, float]:
        """A missing mora has none of its own, so it takes that of the mora before it."""
        mora = self.heard.morae[max(0, self.place - (self.tag == "delete"))]
        return mora.start, mora.end

    def fault(self, regret: float) -> Fault:
        plain = self.heard.plain
        wanted = self.expected[self.index] if self.tag != "insert" else ""
        found = plain[self.place] if self.tag != "delete" else ""
        before = plain[self.place - 1] if self.place else ""
        kind, message = _name(wanted, found, before)
        confidence = float(1 / (1 + np.exp(-regret / _NATS_PER_LOGIT)))
        return Fault(kind, before + wanted, before + found, *self.span, confidence, message)


def _name(wanted: str, found: str, before: str) -> tuple[Kind, str]:
    after = f" after {before}" if before else " at the start"
    special: dict[str, Kind] = {"ッ": "geminate", "ン": "moraic_n"}
    if wanted and found:
        kind = special.get(wanted) or special.get(found) or "changed"
        return kind, f"{wanted} sounded like {found}."
    mora = wanted or found
    if before and _as_sounds([before, mora])[1] == vowel_of(before):
        advice = "short; hold it for two beats" if wanted else "long; it takes one beat"
        return "long_vowel", f"The vowel of {before} was {advice}."
    if wanted:
        return special.get(mora, "missing"), f"{mora} was missing{after}."
    return special.get(mora, "extra"), f"There was an extra {mora}{after}."
