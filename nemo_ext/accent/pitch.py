"""fo tracks, and the accent paper's ten classes of how they move (its section 3.3)."""

import warnings
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from nemo_ext.accent.spec import FRAME_SAMPLES
from nemo_ext.audio import SAMPLE_RATE, Samples

with warnings.catch_warnings(action="ignore"):  # of pkg_resources
    import pyworld

__all__ = ["pyworld"]

Tracker = Literal["harvest", "dio"]
Track = NDArray[np.float32]  # Hz, or 0 where unvoiced; point n is at sample n * HOP

HOP = 160
_POINTS_PER_FRAME = FRAME_SAMPLES // HOP


def track_pitch(samples: Samples, tracker: Tracker) -> Track:
    """DIO is some 40 times as fast as Harvest, and calls more speech unvoiced."""
    signal, period_ms = samples.astype(np.float64), 1000 * HOP / SAMPLE_RATE
    if tracker == "harvest":
        hertz, _ = pyworld.harvest(signal, SAMPLE_RATE, frame_period=period_ms)
    else:
        rough, times = pyworld.dio(signal, SAMPLE_RATE, frame_period=period_ms)
        hertz = pyworld.stonemask(signal, rough, times, SAMPLE_RATE)
    return hertz.astype(np.float32)


def at_speed(track: Track, speed: float) -> Track:
    """The track of the same audio played faster, which is both shorter and higher."""
    points = np.arange(int((len(track) - 1) / speed) + 1) * speed
    return track[np.rint(points).astype(int)] * np.float32(speed)


def pitch_classes(track: Track, n_frames: int) -> NDArray[np.int64]:
    """For each frame, twice the state of its neighbours, plus one if it is itself voiced.

    The states: neither is voiced, only the right, only the left, both and rising, both and not.
    """
    windows = np.zeros((n_frames + 2, _POINTS_PER_FRAME))  # beyond the ends is unvoiced
    inside = track[: windows[1:].size]
    windows[1:].flat[: len(inside)] = inside
    voiced, level = windows.min(1) > 0, np.log(np.maximum(windows, 1)).mean(1)
    left, centre, right = voiced[:-2], voiced[1:-1], voiced[2:]
    state = 2 * left + right + (left & right & (level[:-2] >= level[2:]))
    return 2 * state + centre
