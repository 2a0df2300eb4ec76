"""Give speech another accent: WORLD keeps the voice, and a drawn contour replaces its pitch."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from nemo_ext.accent.pitch import pyworld
from nemo_ext.accent.voicing import HOP, Voicing, track_voicing
from nemo_ext.audio import SAMPLE_RATE, Samples

Curve = NDArray[np.float64]

_PERIOD_MS = 5.0
FRAME_SECONDS = _PERIOD_MS / 1000
# Ranges for Tokyo speech, in semitones and seconds.
_RISE, _FALL, _DOWNSTEP = (1.0, 5.0), (4.0, 9.0), (0.0, 2.5)
_DECLINATION_PER_SECOND, _FINAL_LOWERING = (0.0, 2.5), (0.0, 1.5)
_RANGE, _SHIFT = (0.8, 1.3), (-3.0, 2.0)
_DELAY_SECONDS, _GLIDE_SECONDS = (0.0, 0.05), (0.08, 0.18)


@dataclass(frozen=True)
class Phrase:
    """An accent phrase in a recording."""

    edges: Sequence[float]  # seconds; where each mora begins, and where the last ends
    accent: int  # the nucleus, from 1; 0 for none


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
        return np.arange(len(self.hertz)) * FRAME_SECONDS

    def frames(self, taken: NDArray[np.int64]) -> Self:
        return type(self)(self.hertz[taken], self.envelope[taken], self.aperiodicity[taken])

    def synthesise(self, hertz: Curve, speed: float = 1.0) -> Samples:
        parts = hertz, self.envelope, self.aperiodicity
        return pyworld.synthesize(*parts, SAMPLE_RATE, _PERIOD_MS / speed).astype(np.float32)


def repitched(vocoded: Vocoded, phrases: Sequence[Phrase], rng: random.Random) -> Samples:
    """In about the speaker's own range, and with the ripple that consonants leave in the pitch."""
    own = 12 * np.log2(vocoded.hertz)
    ripple = (own - smoothed(own, _GLIDE_SECONDS[1])).clip(-1, 1) * rng.uniform(0.3, 1)
    contour = accent_contour(vocoded.times, phrases, rng) * rng.uniform(*_RANGE)
    is_speech = (vocoded.times >= phrases[0].edges[0]) & (vocoded.times <= phrases[-1].edges[-1])
    shift = np.median((own - contour)[is_speech]) + rng.uniform(*_SHIFT)
    return vocoded.synthesise(2 ** ((contour + ripple + shift) / 12).clip(5.9, 9.2))


def accent_contour(times: Curve, phrases: Sequence[Phrase], rng: random.Random) -> Curve:
    """Semitones from the first phrase's high tone. The draws do not depend on the accents."""
    delayed, steps, top = times - rng.uniform(*_DELAY_SECONDS), np.zeros(len(times)), 0.0
    for number, phrase in enumerate(phrases):
        rise, fall, downstep = (rng.uniform(*bounds) for bounds in (_RISE, _FALL, _DOWNSTEP))
        edges, accent = phrase.edges, phrase.accent
        steps[delayed >= (edges[0] if number else -np.inf)] = top - rise
        # Even a nucleus on the first mora is risen to.
        steps[delayed >= (edges[0] if accent == 1 else edges[1])] = top
        if accent:
            steps[delayed >= edges[accent]] = top - fall
            top -= downstep
    last_start, end = phrases[-1].edges[-2:]
    steps -= rng.uniform(*_FINAL_LOWERING) * np.interp(times, (last_start, end), (0, 1))
    steps -= rng.uniform(*_DECLINATION_PER_SECOND) * (times - phrases[0].edges[0]).clip(0, 2)
    return smoothed(steps, rng.uniform(*_GLIDE_SECONDS))


def smoothed(curve: Curve, seconds: float) -> Curve:
    half = round(seconds * 1000 / _PERIOD_MS / 2)
    window = np.hanning(2 * half + 1)
    return np.convolve(np.pad(curve, half, "edge"), window / window.sum(), "valid")
