"""Give speech another accent: WORLD keeps the voice, and a drawn contour replaces its pitch."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from nemo_ext.accent.alignment import CONSONANT_SECONDS
from nemo_ext.accent.pitch import pyworld
from nemo_ext.accent.voicing import HOP, Voicing, track_voicing
from nemo_ext.audio import SAMPLE_RATE, Samples

Curve = NDArray[np.float64]

_PERIOD_MS = 5.0
FRAME_SECONDS = _PERIOD_MS / 1000
# In semitones and seconds; the ranges cover those measured on the Tofugu words.
_RISE, _ONSET_RISE, _DOWNSTEP = (0.5, 7.0), (0.0, 3.5), (0.0, 2.5)
_FALL, _SLIDE, _SLIDE_SECONDS = (3.5, 8.0), (0.0, 4.0), 0.3  # a fall goes on, more gently
_MAX_SAG = 4.0  # of a whole phrase's high tone
_RISE_DELAY, _FALL_DELAY, _GLIDE_SECONDS = (0.0, 0.04), (0.0, 0.07), (0.1, 0.22)
_SHIFT = (-3.0, 2.0)


@dataclass(frozen=True)
class Phrase:
    """An accent phrase in a recording."""

    edges: Sequence[float]  # seconds; where each mora begins, and where the last ends
    accent: int  # the nucleus, from 1; 0 for none

    @classmethod
    def from_vowels(cls, onsets: Sequence[float], accent: int) -> Self:
        """From where the vowels begin, as the PA head finds, and where the last ends."""
        return cls([*(onset - CONSONANT_SECONDS for onset in onsets[:-1]), onsets[-1]], accent)


@dataclass(frozen=True)
class Vocoded:
    hertz: Curve  # carried across unvoiced frames, which the aperiodicity alone marks
    envelope: Curve
    aperiodicity: Curve

    @classmethod
    def analyse(cls, samples: Samples, pitch: Voicing | None = None) -> Self:
        signal, tracked = samples.astype(np.float64), (pitch or track_voicing(samples)).hertz
        if not len(voiced := np.flatnonzero(tracked)):
            raise ValueError("the clip has no voiced speech")
        times = np.arange(0, len(samples) / SAMPLE_RATE, FRAME_SECONDS)
        hertz = np.interp(times, (voiced + 0.5) * HOP / SAMPLE_RATE, tracked[voiced])
        envelope = pyworld.cheaptrick(signal, hertz, times, SAMPLE_RATE)
        return cls(hertz, envelope, pyworld.d4c(signal, hertz, times, SAMPLE_RATE))

    @property
    def times(self) -> Curve:
        return np.arange(len(self.hertz), dtype=np.float64) * FRAME_SECONDS

    def frames(self, taken: NDArray[np.int64]) -> Self:
        return type(self)(self.hertz[taken], self.envelope[taken], self.aperiodicity[taken])

    def synthesise(self, hertz: Curve, speed: float = 1.0) -> Samples:
        parts = hertz, self.envelope, self.aperiodicity
        return pyworld.synthesize(*parts, SAMPLE_RATE, _PERIOD_MS / speed).astype(np.float32)


def repitched(vocoded: Vocoded, phrases: Sequence[Phrase], rng: random.Random) -> Samples:
    """In about the speaker's own range, and with the ripple that consonants leave in the pitch."""
    own = 12 * np.log2(vocoded.hertz)
    ripple = (own - smoothed(own, _GLIDE_SECONDS[1])).clip(-1, 1) * rng.uniform(0.3, 1)
    contour = accent_contour(vocoded.times, phrases, rng)
    is_speech = (vocoded.times >= phrases[0].edges[0]) & (vocoded.times <= phrases[-1].edges[-1])
    shift = np.median((own - contour)[is_speech]) + rng.uniform(*_SHIFT)
    return vocoded.synthesise(2 ** ((contour + ripple + shift) / 12).clip(5.9, 9.2))


def accent_contour(times: Curve, phrases: Sequence[Phrase], rng: random.Random) -> Curve:
    """Semitones from the first phrase's high tone. The draws do not depend on the accents."""
    steps, top, sagging = np.zeros(len(times)), 0.0, rng.random() ** 1.5
    for number, phrase in enumerate(phrases):
        rise, onset, fall, slide, downstep, rise_delay, fall_delay = (
            rng.uniform(*bounds)
            for bounds in (_RISE, _ONSET_RISE, _FALL, _SLIDE, _DOWNSTEP, _RISE_DELAY, _FALL_DELAY)
        )
        edges, accent = phrase.edges, phrase.accent
        if accent == 1:
            tones = np.interp(times, (edges[0], (edges[0] + 2 * edges[1]) / 3), (-onset, 0))
        else:
            tones = np.where(times < edges[1] + rise_delay, -rise, 0.0)
        # Over three morae at least, or it would be a fall.
        span = max(edges[-1] - edges[1], 3 * (edges[-1] - edges[0]) / (len(edges) - 1))
        tones -= _MAX_SAG * sagging * ((times - edges[1]) / span).clip(0, 1)
        if accent:
            since = times - edges[accent] - fall_delay
            tones -= (since >= 0) * (fall + sagging + slide * (since / _SLIDE_SECONDS).clip(0, 1))
        is_begun = times >= (edges[0] if number else -np.inf)
        steps[is_begun] = top + tones[is_begun]
        top = max(top - downstep * bool(accent), -_DOWNSTEP[1])
    return smoothed(steps, rng.uniform(*_GLIDE_SECONDS))


def smoothed(curve: Curve, seconds: float) -> Curve:
    half = round(seconds * 1000 / _PERIOD_MS / 2)
    window = np.hanning(2 * half + 1)
    return np.convolve(np.pad(curve, half, "edge"), window / window.sum(), "valid")
