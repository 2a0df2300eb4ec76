"""A quick pitch tracker in NumPy, by Boersma's autocorrelation method (1993).

It is an input of the Whisper model, so it must install anywhere: pyworld needs a compiler.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from nemo_ext.audio import SAMPLE_RATE, Samples

HOP = 160
N_FEATURES = 5

_WINDOW, _N_FFT = 720, 1024
_MIN_LAG, _MAX_LAG = SAMPLE_RATE // 600, SAMPLE_RATE // 60
_N_CANDIDATES = 5
_VOICED, _OCTAVE_COST, _JUMP_COST, _SWITCH_COST = 0.45, 0.02, 0.45, 0.14
_SILENT_DB = -38.0  # of the loudest frame


@dataclass(frozen=True)
class Voicing:
    """Point n is centred on sample (n + 1/2) * HOP."""

    hertz: NDArray[np.float32]  # 0 where unvoiced
    periodicity: NDArray[np.float32]
    decibels: NDArray[np.float32]  # of the loudest point

    def features(self) -> NDArray[np.float32]:
        """(points, N_FEATURES), the same for a high voice as for a low one."""
        voiced, points = self.hertz > 0, np.arange(len(self.hertz))
        level = np.zeros(len(points))
        if voiced.any():
            known = np.log2(self.hertz[voiced])
            level = np.interp(points, points[voiced], known - np.median(known)).clip(-1.2, 1.2)
        slope = (np.diff(level, prepend=level[:1]) * voiced).clip(-0.08, 0.08)
        columns = level, slope, voiced, self.periodicity, self.decibels.clip(-50)
        return np.stack(columns, 1, dtype=np.float32)


def track_voicing(samples: Samples) -> Voicing:
    n_points, taper = max(1, len(samples) // HOP), np.hanning(_WINDOW).astype(np.float32)
    padded = np.pad(samples, ((_WINDOW - HOP) // 2, _WINDOW))
    frames = sliding_window_view(padded, _WINDOW)[::HOP][:n_points]
    power = np.abs(np.fft.rfft((frames - frames.mean(1, keepdims=True)) * taper, _N_FFT)) ** 2
    bins = np.fft.rfftfreq(_N_FFT, 1 / SAMPLE_RATE).astype(np.float32)
    power *= (bins > 50) / (1 + (bins / 1200) ** 4)  # rumble and hiss hide the low harmonics
    lags = np.fft.irfft(power)[:, : _MAX_LAG + 2] + 1e-12
    of_taper = np.fft.irfft(np.abs(np.fft.rfft(taper, _N_FFT)) ** 2)[: _MAX_LAG + 2]
    decibels = 10 * np.log10(lags[:, 0] / lags[:, 0].max())
    hertz, heights = _peaks(lags / lags[:, :1] / (of_taper / of_taper[0]))
    scores = heights + _OCTAVE_COST * np.log2(hertz / 60)
    unvoiced = _VOICED + ((_SILENT_DB + 8 - decibels) / 12).clip(0, 2)
    path = _best_path(np.log2(hertz), np.column_stack([scores, unvoiced]))
    chosen = np.column_stack([hertz, np.zeros(n_points)])[np.arange(n_points), path]
    return Voicing(*(x.astype(np.float32) for x in (chosen, heights.max(1).clip(0, 1), decibels)))


def _peaks(correlation: NDArray[np.floating]) -> tuple[NDArray[np.floating], NDArray[np.floating]]:
    """The highest few of each frame: their frequencies, and their heights."""
    before, at, after = (correlation[:, _MIN_LAG + n : _MAX_LAG + n] for n in (-1, 0, 1))
    is_peak = (at > before) & (at >= after)
    shift = np.where(is_peak, (before - after) / np.minimum(before - 2 * at + after, -1e-9) / 2, 0)
    heights = np.where(is_peak, np.minimum(at - (before - after) * shift / 4, 1), -1)
    hertz = SAMPLE_RATE / (np.arange(_MIN_LAG, _MAX_LAG) + shift)
    favoured = heights + _OCTAVE_COST * np.log2(hertz)
    best = np.argpartition(-favoured, _N_CANDIDATES, axis=1)[:, :_N_CANDIDATES]
    return np.take_along_axis(hertz, best, 1), np.take_along_axis(heights, best, 1)


def _best_path(octaves: NDArray[np.floating], scores: NDArray[np.floating]) -> list[int]:
    """The last state of each frame is unvoiced."""
    costs = np.full((len(scores) - 1, _N_CANDIDATES + 1, _N_CANDIDATES + 1), _SWITCH_COST)
    costs[:, :-1, :-1] = _JUMP_COST * np.abs(octaves[1:, :, None] - octaves[:-1, None])
    costs[:, -1, -1] = 0
    steps, total = scores[1:, :, None] - costs, scores[0]
    for step in steps:
        step += total
        total = step.max(1)
    path = [int(total.argmax())]
    for sources in steps.argmax(2)[::-1].tolist():
        path.append(sources[path[-1]])
    return path[::-1]
