import numpy as np
import pytest

from nemo_ext.accent.augment import Augment
from nemo_ext.accent.pitch import at_speed, pitch_classes, track_pitch
from nemo_ext.audio import SAMPLE_RATE


def voice(hertz):
    """A harmonic tone that follows `hertz`, one value a sample; silent where that is 0."""
    phase = 2 * np.pi * np.cumsum(hertz) / SAMPLE_RATE
    return (0.1 * (hertz > 0) * sum(np.sin(n * phase) / n for n in range(1, 9))).astype(np.float32)


@pytest.mark.parametrize("tracker", ["harvest", "dio"])
def test_a_harmonic_tone_is_tracked(tracker):
    track = track_pitch(voice(np.full(8000, 180.0)), tracker)
    assert np.median(track) == pytest.approx(180, rel=0.01)
    assert len(track) == 51


@pytest.mark.parametrize(
    ("windows", "expected"),
    [
        ((0, 0, 0), 0),
        ((0, 100, 0), 1),
        ((0, 0, 100), 2),
        ((0, 100, 100), 3),
        ((100, 0, 0), 4),
        ((100, 100, 0), 5),
        ((100, 0, 101), 6),
        ((100, 300, 101), 7),
        ((100, 0, 100), 8),
        ((101, 50, 100), 9),
    ],
)
def test_the_ten_classes(windows, expected):
    assert pitch_classes(np.repeat(np.float32(windows), 4), 3)[1] == expected


def test_one_unvoiced_point_unvoices_its_window_and_so_do_the_ends():
    track = np.full(20, 100, np.float32)
    track[11] = 0
    assert pitch_classes(track, 6).tolist() == [3, 5, 8, 3, 5, 4]


@pytest.mark.parametrize("speed", [0.9, 1.1])
def test_a_stored_track_gives_the_labels_of_the_perturbed_audio(speed):
    seconds = np.arange(3 * SAMPLE_RATE) / SAMPLE_RATE
    samples = voice((180 + 40 * np.sin(2 * np.pi * 1.5 * seconds)) * (seconds % 1 < 0.8))
    played = Augment((speed,), 0, 0, 0, 0).apply(samples, "seed")
    stored, direct = track_pitch(samples, "harvest"), track_pitch(played, "harvest")
    ours, n_frames = at_speed(stored, speed), len(played) // 640

    def agreement(track):
        return np.mean(pitch_classes(track, n_frames) == pitch_classes(direct, n_frames))

    assert np.median(ours) == pytest.approx(np.median(direct), rel=0.02)
    assert agreement(ours) > 0.85
    assert agreement(stored) < 0.6


def test_masks_keep_to_their_limits_and_repeat_with_their_seed():
    noise = np.random.default_rng(0).standard_normal(SAMPLE_RATE).astype(np.float32)
    mel = np.log1p(np.fft.rfftfreq(len(noise), 1 / SAMPLE_RATE) / 700)
    in_time, in_mel = [], []
    for seed in map(str, range(40)):
        in_time.append(np.mean(Augment((1,), 1, 0.05, 0, 0).apply(noise, seed) == 0))
        masked = Augment((1,), 0, 0, 1, 0.3).apply(noise, seed)
        in_mel.append(np.ptp(mel[np.abs(np.fft.rfft(masked)) < 1e-3]) / mel[-1])
    assert 0.04 < max(in_time) <= 0.0501
    assert 0.25 < max(in_mel) <= 0.3
    paper = Augment((0.9, 1, 1, 1, 1.1), 10, 0.05, 2, 0.3)
    assert np.array_equal(paper.apply(noise, "a"), paper.apply(noise, "a"))
    assert len(paper.apply(noise, "b")) == pytest.approx(len(noise) / paper.speed("b"), abs=1)
    assert np.all(noise != 0)
