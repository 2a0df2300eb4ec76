"""A recording, and perhaps what it should say, to an `Assessment`."""

from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Self

import numpy as np

from nemo_ext.accent.alignment import MoraScores
from nemo_ext.accent.listener import Listener
from nemo_ext.accent.voicing import HOP, Voicing, track_voicing
from nemo_ext.assess import MAX_SECONDS
from nemo_ext.assess.expectation import Expectation
from nemo_ext.assess.heard import Heard, hear_morae
from nemo_ext.assess.judge import judge
from nemo_ext.assess.results import Assessment
from nemo_ext.audio import SAMPLE_RATE, Samples, checked_samples, stream_audio
from nemo_ext.errors import InputError

SHIPPED = Path(__file__).with_name("model")

_SILENT_RMS = 10 ** (-50 / 20)  # a clip with no voice that is quieter is silence, and not noise
_MIN_VOWEL_POINTS, _MIN_SWING_DB = 4, 7.0
_MARGIN_POINTS = 30  # around the voice, for consonants and devoiced morae
_MIN_MEAN_CONFIDENCE = 0.45


@dataclass(frozen=True)
class Listened:
    """All that does not depend on what was expected."""

    blank: Assessment
    heard: Heard | None = None  # None if there is no speech
    scores: MoraScores | None = None
    offset: float = 0.0  # where `scores` begins

    def against(self, expectation: Expectation | None) -> Assessment:
        if not (expectation and self.heard and self.scores):
            return self.blank
        return judge(self.heard, self.scores, self.offset, expectation, self.blank)


class Assessor:
    """One loaded model, for one thread at a time."""

    def __init__(self, listener: Listener) -> None:
        self._listener = listener

    @classmethod
    def load(cls, model: Path | None = None, threads: int | None = None) -> Self:
        """`model` is a folder of exported heads. The first use fetches the encoder from the hub."""
        return cls(Listener(Path(model).expanduser() if model else SHIPPED, threads))

    def assess(
        self, audio: str | Path | Samples, expectation: Expectation | None = None
    ) -> Assessment:
        """`audio` is a file, or 16 kHz mono samples."""
        return self.listen(audio).against(expectation)

    def listen(self, audio: str | Path | Samples) -> Listened:
        samples = _read(audio)
        duration, pitch = round(len(samples) / SAMPLE_RATE, 3), track_voicing(samples)
        is_quiet = samples.std() < _SILENT_RMS
        no_speech = Listened(Assessment("silence" if is_quiet else "noise", duration))
        if not (points := _speech_points(pitch)):
            return no_speech
        speech, offset = _cut(samples, points), points.start * HOP / SAMPLE_RATE
        pitch_there = track_voicing(speech)  # of the cut alone, as the heads met it in training
        pa = self._listener.hear(speech, pitch_there).pa
        assert pa is not None
        scores = MoraScores(pa)
        heard = hear_morae(scores, pitch_there, offset, duration)
        if not heard.morae or fmean(m.confidence for m in heard.morae) < _MIN_MEAN_CONFIDENCE:
            return no_speech
        hertz = tuple(pitch.hertz.astype(float).round(1).tolist())
        blank = replace(
            no_speech.blank, verdict="heard", morae=tuple(heard.morae), pitch_hertz=hertz
        )
        return Listened(blank, heard, scores, offset)


def _speech_points(pitch: Voicing) -> slice | None:
    """From the first vowel to the last, with a margin. Hum and hiss do not swing as speech does."""
    is_vowel = np.convolve(pitch.hertz > 0, np.ones(_MIN_VOWEL_POINTS)) == _MIN_VOWEL_POINTS
    ends = np.flatnonzero(is_vowel)
    if not len(ends) or np.percentile(pitch.decibels, 5) > -_MIN_SWING_DB:
        return None
    first = int(ends[0]) - _MIN_VOWEL_POINTS - _MARGIN_POINTS
    return slice(first, int(ends[-1]) + _MARGIN_POINTS)


def _cut(samples: Samples, points: slice) -> Samples:
    """With silence where the margin passes the clip's ends: Whisper hears those badly."""
    start, stop = points.start * HOP, points.stop * HOP
    return np.pad(samples[max(0, start) : stop], (max(0, -start), max(0, stop - len(samples))))


def _read(audio: str | Path | Samples) -> Samples:
    is_file = isinstance(audio, str | Path)
    blocks, n_samples = [], 0
    for block in stream_audio(audio) if isinstance(audio, str | Path) else [checked_samples(audio)]:
        blocks.append(block)
        if (n_samples := n_samples + len(block)) > MAX_SECONDS * SAMPLE_RATE:
            name = f"{audio}:" if is_file else "the audio is"
            raise InputError(f"{name} longer than the {MAX_SECONDS} s that can be assessed")
    if not n_samples:
        raise InputError("there are no samples to assess")
    return np.concatenate(blocks)
