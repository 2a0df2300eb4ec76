"""Open JTalk's one voice, at a drawn speed and pitch and in drawn noise."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyopenjtalk
import soundfile
import soxr

from nemo_ext.accent.degrade import add_noise
from nemo_ext.audio import SAMPLE_RATE, AudioFile, Samples
from nemo_ext.corpora import MAKING_VERSION
from nemo_ext.corpora.utterance import Utterance
from nemo_ext.files import atomic_path, fingerprint
from nemo_ext.text.morae import mark_nucleus
from nemo_ext.text.reading import accented_morae

if TYPE_CHECKING:
    from nemo_ext.accent.repitch import Vocoded

_SPEED = (0.75, 1.05)
_PITCH_SEMITONES = (-10.0, 0.0)
_SNR_DB = (20.0, 40.0)
_PEAK = (0.2, 0.9)
_ONSET_SHARE = 0.02  # of the peak
_HIGH_TONE_HERTZ = 380.0
_ENDS_A_MORA = re.compile(r"-(sil|[aiueoAIUEON]|cl)\+")


@dataclass(frozen=True)
class Script:
    id: str
    split: str
    text: str
    seed: int  # of the voice and the noise
    custom: dict[str, Any] = field(default_factory=dict)
    # In place of Open JTalk's reading: words, each as its morae and its accent.
    words: Sequence[tuple[Sequence[str], int]] = ()
    is_abrupt: bool = False  # begins at its first sound


def speak(script: Script, folder: Path) -> Utterance:
    """A clip that is already in `folder` is reused."""
    rng = np.random.default_rng(script.seed)
    speed, pitch, snr_db, peak = (
        round(rng.uniform(*bounds), 2) for bounds in (_SPEED, _PITCH_SEMITONES, _SNR_DB, _PEAK)
    )
    if script.words:
        sound: Any = script.words, MAKING_VERSION
        morae = [m for word, accent in script.words for m in mark_nucleus(list(word), accent)]
    else:
        words = pyopenjtalk.run_frontend(script.text)
        sound, morae = pyopenjtalk.make_label(words), accented_morae(words)
    # Named by all that shapes the sound, so a clip on disk is never stale.
    shape = fingerprint(sound, script.seed, speed, pitch, snr_db, peak, script.is_abrupt)
    name = f"{script.id}-{shape}.flac"
    if not (folder / name).exists():
        speech = _with_accents(script, speed, pitch) if script.words else _say(sound, speed, pitch)
        if script.is_abrupt:
            speech = speech[np.argmax(np.abs(speech) > _ONSET_SHARE * np.abs(speech).max()) :]
        samples = add_noise(speech, snr_db, rng)
        with atomic_path(folder / name) as path:
            soundfile.write(
                path, samples * peak / np.abs(samples).max(), SAMPLE_RATE, format="FLAC"
            )
    return Utterance(
        id=script.id,
        split=script.split,
        audio=AudioFile(folder / name),
        text=script.text,
        custom={
            "synthetic": True,
            **script.custom,
            "morae": morae,
            "speed": speed,
            "pitch_semitones": pitch,
            "snr_db": snr_db,
        },
    )


def _say(labels: list[str], speed: float = 1.0, pitch: float = 0.0) -> Samples:
    speech, rate = pyopenjtalk.synthesize(labels, speed, pitch)
    return soxr.resample(speech, rate, SAMPLE_RATE)


def _with_accents(script: Script, speed: float, pitch: float) -> Samples:
    """The voice barely follows the accent that it is given for a short phrase, so WORLD sets it."""
    from nemo_ext.accent.repitch import Phrase, accent_contour

    vocoded, edges = _said_flat(tuple(tuple(morae) for morae, _ in script.words))
    phrases, first = [], 0
    for morae, accent in script.words:
        phrases.append(Phrase(edges[first : first + len(morae) + 1], accent))
        first += len(morae)
    semitones = pitch + accent_contour(vocoded.times, phrases, random.Random(script.seed))
    return vocoded.synthesise(_HIGH_TONE_HERTZ * 2 ** (semitones / 12), speed)


@lru_cache(maxsize=1)
def _said_flat(words: tuple[tuple[str, ...], ...]) -> tuple[Vocoded, list[float]]:
    """And the seconds at which its morae begin and end."""
    from nemo_ext.accent.repitch import Vocoded

    [noun], features = pyopenjtalk.run_frontend("箸"), list[Any]()
    for morae in words:
        spelling = dict.fromkeys(("string", "orig", "read", "pron"), "".join(morae))
        features.append({**noun, **spelling, "acc": 0, "mora_size": len(morae), "chain_flag": 0})
    labels = pyopenjtalk.make_label(features)
    # The engine reports no times, but at normal speed a phoneme is as long alone as among others.
    ends = accumulate(len(_say([label])) / SAMPLE_RATE for label in labels[:-1])
    edges = [end for label, end in zip(labels, ends, strict=False) if _ENDS_A_MORA.search(label)]
    return Vocoded.analyse(_say(labels)), edges
