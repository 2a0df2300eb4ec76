"""Open JTalk's one voice, at a drawn speed and pitch and in drawn noise."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyopenjtalk
import soundfile
import soxr

from nemo_ext.audio import SAMPLE_RATE, AudioFile, Samples
from nemo_ext.corpora.utterance import Utterance
from nemo_ext.files import atomic_path, fingerprint
from nemo_ext.text.reading import accented_morae

if TYPE_CHECKING:
    from pyopenjtalk.types import NJDFeature

_SPEED = (0.75, 1.05)
_PITCH_SEMITONES = (-10.0, 0.0)
_SNR_DB = (20.0, 40.0)
_PEAK = (0.2, 0.9)


@dataclass(frozen=True)
class Script:
    id: str
    split: str
    text: str
    seed: int  # of the voice and the noise
    custom: dict[str, Any] = field(default_factory=dict)
    words: "Sequence[NJDFeature] | None" = None  # in place of Open JTalk's reading of the text


def speak(script: Script, folder: Path) -> Utterance:
    """A clip that is already in `folder` is reused."""
    rng = np.random.default_rng(script.seed)
    speed, pitch, snr_db, peak = (
        round(rng.uniform(*bounds), 2) for bounds in (_SPEED, _PITCH_SEMITONES, _SNR_DB, _PEAK)
    )
    words = list(script.words or pyopenjtalk.run_frontend(script.text))
    labels = pyopenjtalk.make_label(words)
    # Named by all that shapes the sound, so a clip on disk is never stale.
    name = f"{script.id}-{fingerprint(labels, script.seed, speed, pitch, snr_db, peak)}.flac"
    if not (folder / name).exists():
        speech, rate = pyopenjtalk.synthesize(labels, speed, pitch)
        samples = _add_noise(soxr.resample(speech, rate, SAMPLE_RATE), snr_db, rng)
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
            "morae": accented_morae(words),
            "speed": speed,
            "pitch_semitones": pitch,
            "snr_db": snr_db,
        },
    )


def _add_noise(speech: Samples, snr_db: float, rng: np.random.Generator) -> Samples:
    """Add noise whose colour lies between white and brown."""
    hertz = np.fft.rfftfreq(len(speech), 1 / SAMPLE_RATE)
    tilt = np.maximum(hertz, 100) ** -rng.uniform(0, 1)
    noise = np.fft.irfft(np.fft.rfft(rng.standard_normal(len(speech))) * tilt, len(speech))
    return (speech + noise * speech.std() / noise.std() * 10 ** (-snr_db / 20)).astype(np.float32)
