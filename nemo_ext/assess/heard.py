"""What was said: morae, their times and their accents. Nothing expected reaches this module."""

from dataclasses import dataclass

import numpy as np

from nemo_ext.accent.alignment import CONSONANT_SECONDS, MoraScores
from nemo_ext.accent.voicing import HOP, Voicing
from nemo_ext.assess.results import HeardMora
from nemo_ext.audio import SAMPLE_RATE
from nemo_ext.text.morae import NUCLEUS, vowel_of

_MAX_MORA_SECONDS = 0.26
_MIN_VOICED_POINTS = 3


@dataclass(frozen=True)
class Heard:
    morae: list[HeardMora]
    nucleus: list[float]  # each one's probability of being one
    is_voiced: list[bool]

    @property
    def plain(self) -> list[str]:
        return [mora.mora.removesuffix(NUCLEUS) for mora in self.morae]


def hear_morae(scores: MoraScores, pitch: Voicing, offset: float, duration: float) -> Heard:
    """`scores` and `pitch` begin `offset` seconds into the clip."""
    plain = scores.greedy()
    alignment = scores.align(plain)
    assert alignment is not None  # the greedy path is one
    placed, nucleus = alignment.morae, [0.0] * len(plain)
    for index, mora in enumerate(placed):
        bearer = bearer_of(plain, index)
        nucleus[bearer] = max(nucleus[bearer], mora.nucleus)
    nucleus[-1:] = [0.0] * bool(plain)  # no fall can be heard after the last

    starts = [max(0.0, mora.seconds - CONSONANT_SECONDS) for mora in placed]
    morae, is_voiced = [], []
    for n, (mora, start, following) in enumerate(
        zip(placed, starts, [*starts[1:], np.inf], strict=False)
    ):
        end = min(following, start + _MAX_MORA_SECONDS)
        # A pitch cannot fall on two morae running.
        is_nucleus = (
            nucleus[n] > max([0.5, *nucleus[max(0, n - 1) : n]]) and nucleus[n] >= nucleus[n + 1]
        )
        since, until = (
            round(min(max(0, offset + seconds), duration), 2) for seconds in (start, end)
        )
        morae.append(
            HeardMora(mora.mora + NUCLEUS * is_nucleus, since, until, round(mora.confidence, 3))
        )
        first, last = (round(s * SAMPLE_RATE / HOP) for s in (mora.seconds - 0.02, end + 0.02))
        is_voiced.append(int((pitch.hertz[max(0, first) : last] > 0).sum()) >= _MIN_VOICED_POINTS)
    return Heard(morae, nucleus, is_voiced)


def bearer_of(morae: list[str], index: int) -> int:
    """A fall on ン or ッ belongs to the mora before it."""
    return index - 1 if index and not vowel_of(morae[index]) else index
