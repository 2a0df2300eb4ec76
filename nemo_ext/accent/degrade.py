"""What a learner's room, microphone and phone do to a recording. Each is drawn at random."""

import io
from pathlib import Path

import av
import numpy as np
import soxr

from nemo_ext.audio import SAMPLE_RATE, OpenAudio, Samples, stream_audio

_SPEED = (0.88, 1.14)  # moves the pitch and the formants too, as another speaker would
_SILENCE_SECONDS = 0.25
_SNR_DB, _DECAY_SECONDS, _DIRECT_DB = (8.0, 45.0), (0.1, 0.7), (0.0, 18.0)
_ROOM_SHARE, _CODEC_SHARE, _NARROW_SHARE = 0.3, 0.3, 0.08
_CODECS = (
    ("libopus", "ogg", 12_000),
    ("libopus", "ogg", 24_000),
    ("mp3", "mp3", 24_000),
    ("aac", "adts", 24_000),
)


def degrade(samples: Samples, rng: np.random.Generator) -> Samples:
    samples = soxr.resample(samples, SAMPLE_RATE * rng.uniform(*_SPEED), SAMPLE_RATE)
    samples = np.pad(samples, (rng.random(2) ** 2 * _SILENCE_SECONDS * SAMPLE_RATE).astype(int))
    samples = add_noise(_coloured(samples, rng), rng.uniform(*_SNR_DB), rng)
    samples *= 0.7 / max(np.abs(samples).max(), 1e-6)
    return (
        _coded(samples, *_CODECS[rng.integers(len(_CODECS))])
        if rng.random() < _CODEC_SHARE
        else samples
    )


def add_noise(speech: Samples, snr_db: float, rng: np.random.Generator) -> Samples:
    """Add noise whose colour lies between white and brown."""
    hertz = np.fft.rfftfreq(len(speech), 1 / SAMPLE_RATE)
    tilt = np.maximum(hertz, 100) ** -rng.uniform(0, 1)
    noise = np.fft.irfft(np.fft.rfft(rng.standard_normal(len(speech))) * tilt, len(speech))
    return (speech + noise * speech.std() / noise.std() * 10 ** (-snr_db / 20)).astype(np.float32)


def _coloured(samples: Samples, rng: np.random.Generator) -> Samples:
    """By a microphone's uneven response, and at times a room or a telephone's band."""
    size = 1 << (len(samples) + SAMPLE_RATE).bit_length()
    hertz = np.fft.rfftfreq(size, 1 / SAMPLE_RATE)
    decibels = np.interp(hertz, (50, 200, 600, 1500, 3500, 8000), rng.normal(0, 4, 6))
    if rng.random() < _NARROW_SHARE:
        decibels += np.interp(hertz, (100, 300, 3400, 4000), (-30, 0, 0, -60))
    spectrum = np.fft.rfft(samples, size) * 10 ** (decibels / 20)
    if rng.random() < _ROOM_SHARE:
        fading = np.linspace(0, -60, int(rng.uniform(*_DECAY_SECONDS) * SAMPLE_RATE))
        echoes = rng.standard_normal(len(fading)) * 10 ** (fading / 20)
        echoes *= 10 ** (-rng.uniform(*_DIRECT_DB) / 20) / np.linalg.norm(echoes)
        spectrum *= 1 + np.fft.rfft(echoes, size)
    return np.fft.irfft(spectrum)[: len(samples)].astype(np.float32)


def _coded(samples: Samples, codec: str, container: str, bit_rate: int) -> Samples:
    file = io.BytesIO()
    with av.open(file, "w", container) as output:
        stream = output.add_stream(codec, SAMPLE_RATE, layout="mono", bit_rate=bit_rate)
        assert isinstance(stream, av.AudioStream)
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.rate = SAMPLE_RATE
        output.mux([*stream.encode(frame), *stream.encode(None)])
    file.seek(0)
    return np.concatenate(list(stream_audio(OpenAudio(Path(codec), file))))
