"""A learner's slips of timing, made by repeating or cutting WORLD's frames.

The morae's places are known only roughly, so each slip looks near its place for the frames that it
needs: the vowel's loud ones, or the closure's quiet ones.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from nemo_ext.accent.repitch import FRAME_SECONDS, Curve, Vocoded
from nemo_ext.text.morae import PLAIN_VOWELS, SYLLABLE_ENDS, can_follow_geminate, vowel_of

_LOW_BINS = 64  # up to 1 kHz, where a voiceless consonant has little
_LOUD_DB, _QUIET_DB = 6, 16  # below the vowel's peak
_MORA_SECONDS = (0.1, 0.22)


@dataclass(frozen=True)
class Speech:
    vocoded: Vocoded
    morae: list[str]  # without accents
    onsets: list[float]  # seconds; about where each mora's vowel begins, and where the last ends

    @cached_property
    def decibels(self) -> Curve:
        return 10 * np.log10(self.vocoded.envelope[:, :_LOW_BINS].sum(1))

    def frames(self, first: int, last: int) -> NDArray[np.int64]:
        """From the onset of one mora to that of another."""
        start, end = (round(self.onsets[n] / FRAME_SECONDS) for n in (first, last))
        return np.arange(max(0, start), min(end, len(self.vocoded.hertz)))

    def retimed(self, frames: NDArray[np.int64], n_more: int) -> Speech:
        """With `frames` stretched or squeezed, to take so many more."""
        lengths = np.ones(len(self.vocoded.hertz))
        lengths[frames] += n_more / len(frames)
        ends = np.cumsum(lengths)
        taken = np.searchsorted(ends, np.arange(0.5, ends[-1]))
        onsets = np.interp(self.onsets, self.vocoded.times, ends * FRAME_SECONDS)
        return Speech(self.vocoded.frames(taken), self.morae, onsets.tolist())

    def with_mora(self, index: int, mora: str) -> Speech:
        morae, onsets = self.morae, self.onsets
        onset = (onsets[index - 1] + onsets[index]) / 2
        return Speech(
            self.vocoded,
            [*morae[:index], mora, *morae[index:]],
            [*onsets[:index], onset, *onsets[index:]],
        )

    def without_mora(self, index: int) -> Speech:
        morae, onsets = list(self.morae), list(self.onsets)
        del morae[index], onsets[index]
        return Speech(self.vocoded, morae, onsets)


def misspeak(speech: Speech, rng: random.Random) -> Speech:
    """With one slip, of a kind drawn from those that the morae allow; or as it is."""
    mora_seconds = np.clip(np.median(np.diff(speech.onsets)), *_MORA_SECONDS)
    n_frames = round(mora_seconds * rng.uniform(0.9, 1.25) / FRAME_SECONDS)
    places = rng.sample(range(len(speech.morae)), len(speech.morae))
    for slip in rng.sample(_SLIPS, len(_SLIPS)):
        for index in places:
            if vowel_of(speech.morae[index]) and (changed := slip(speech, index, n_frames)):
                return changed
    return speech


def _next(speech: Speech, index: int) -> str:
    return speech.morae[index + 1] if index + 1 < len(speech.morae) else ""


def _vowel_frames(speech: Speech, index: int, n_morae: int) -> NDArray[np.int64]:
    """Empty for a devoiced vowel, and for a place that is too brief to be trusted."""
    frames, decibels = speech.frames(index, index + n_morae), speech.decibels
    frames = frames[: len(frames) - 8]  # less the next consonant
    if len(frames) < 8 or decibels[frames].max() < decibels.max() - _QUIET_DB:
        return frames[:0]
    return frames[decibels[frames] > decibels[frames].max() - _LOUD_DB]


def _quiet_frames(speech: Speech, index: int, n_morae: int) -> NDArray[np.int64]:
    vowel, frames = _vowel_frames(speech, index, 1), speech.frames(index, index + n_morae)
    if not len(vowel):
        return vowel
    frames, decibels = frames[frames > vowel[0]], speech.decibels
    return frames[decibels[frames] < decibels[vowel].max() - _QUIET_DB]


def _lengthen_vowel(speech: Speech, index: int, n_frames: int) -> Speech | None:
    mora, vowel = speech.morae[index], vowel_of(speech.morae[index])
    if mora in PLAIN_VOWELS or _next(speech, index) in SYLLABLE_ENDS:
        return None
    if len(frames := _vowel_frames(speech, index, 1)) < 6:
        return None
    return speech.retimed(frames, n_frames).with_mora(index + 1, vowel)


def _shorten_vowel(speech: Speech, index: int, n_frames: int) -> Speech | None:
    is_long = _next(speech, index) == vowel_of(speech.morae[index])
    if not is_long or _next(speech, index + 1) in PLAIN_VOWELS:
        return None
    frames = _vowel_frames(speech, index, 2)
    n_cut = round(0.55 * (len(speech.frames(index, index + 2)) - 8))
    if not 12 <= n_cut <= 0.8 * len(frames):
        return None
    return speech.retimed(frames, -n_cut).without_mora(index + 1)


def _add_geminate(speech: Speech, index: int, n_frames: int) -> Speech | None:
    if speech.morae[index] in PLAIN_VOWELS or not can_follow_geminate(_next(speech, index)):
        return None
    if len(frames := _quiet_frames(speech, index, 1)) < 5:
        return None
    quietest = frames[np.argsort(speech.decibels[frames])[: len(frames) // 2]]
    return speech.retimed(quietest, n_frames).with_mora(index + 1, "ッ")


def _drop_geminate(speech: Speech, index: int, n_frames: int) -> Speech | None:
    if _next(speech, index) != "ッ" or not can_follow_geminate(_next(speech, index + 1)):
        return None
    if len(frames := _quiet_frames(speech, index, 2)) < 20:
        return None
    return speech.retimed(frames, -round(0.62 * len(frames))).without_mora(index + 1)


def _drop_mora(speech: Speech, index: int, n_frames: int) -> Speech | None:
    """One that lies between two closures, where a cut leaves no trace."""
    if not (
        can_follow_geminate(_next(speech, index)) and can_follow_geminate(_next(speech, index + 1))
    ):
        return None
    closures = [_quiet_frames(speech, n, 1) for n in (index, index + 1)]
    if not all(map(len, closures)):
        return None
    frames = np.arange(closures[0][0], closures[1][0])
    return speech.retimed(frames, -len(frames)).without_mora(index + 1)


_SLIPS: list[Callable[[Speech, int, int], Speech | None]] = [
    _lengthen_vowel,
    _shorten_vowel,
    _add_geminate,
    _drop_geminate,
    _drop_mora,
]
