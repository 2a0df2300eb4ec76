"""Speed perturbation, and the SpecAugment that leaves a waveform (the accent paper's 5.1)."""

import random
from dataclasses import dataclass

import numpy as np
import soxr

from nemo_ext.audio import SAMPLE_RATE, Samples


@dataclass(frozen=True)
class Augment:
    speeds: tuple[float, ...]  # drawn evenly
    time_masks: int
    time_share: float  # the widest mask, of the clip's length
    frequency_masks: int
    frequency_share: float  # the widest mask, of the bandwidth in mel

    def __post_init__(self) -> None:
        if not self.speeds or not all(0.5 <= speed <= 2 for speed in self.speeds):
            raise ValueError("speeds must lie between 0.5 and 2")
        shares = self.time_share, self.frequency_share
        if min(self.time_masks, self.frequency_masks, *shares) < 0 or max(shares) > 1:
            raise ValueError("the masks' counts cannot be negative, and their shares are 0 to 1")

    def speed(self, seed: str) -> float:
        """That which `apply` uses with the same seed."""
        return random.Random(f"speed {seed}").choice(self.speeds)

    def apply(self, samples: Samples, seed: str) -> Samples:
        rng, speed = random.Random(seed), self.speed(seed)
        if speed != 1:
            samples = soxr.resample(samples, SAMPLE_RATE * speed, SAMPLE_RATE)
        if self.frequency_masks:
            spectrum = np.fft.rfft(samples)  # one transform of the whole clip, not one per frame
            mel = np.log1p(np.fft.rfftfreq(len(samples), 1 / SAMPLE_RATE) / 700)
            for _ in range(self.frequency_masks):
                low, high = _span(mel[-1], self.frequency_share, rng)
                spectrum[(low <= mel) & (mel < high)] = 0
            samples = np.fft.irfft(spectrum, len(samples)).astype(np.float32)
        samples = samples.copy()
        for _ in range(self.time_masks):
            low, high = _span(len(samples), self.time_share, rng)
            samples[round(low) : round(high)] = 0
        return samples


def _span(extent: float, max_share: float, rng: random.Random) -> tuple[float, float]:
    width = rng.uniform(0, max_share * extent)
    start = rng.uniform(0, extent - width)
    return start, start + width
