import numpy as np
import pytest

from nemo_ext.curation.align_cuts import Loudness, Spikes, place_cuts


def cuts(speech, lines, noise=1e-4, seconds=8):
    rng = np.random.default_rng(0)
    samples = rng.normal(0, noise, seconds * 16_000).astype(np.float32)
    for start, end in speech:
        span = samples[round(start * 16_000) : round(end * 16_000)]
        span += rng.normal(0, 0.1, len(span))
    loudness = Loudness(16_000)
    list(loudness.measure(np.array_split(samples, 7)))
    return np.array(place_cuts(lines, loudness))


def near(*expected):
    return pytest.approx(np.array(expected), abs=0.03)


@pytest.mark.parametrize("noise", [0, 0.02])
@pytest.mark.parametrize("delay", [-0.2, 0, 0.45])
def test_cuts_follow_the_sound_however_late_the_spikes(delay, noise):
    lines = [Spikes(1.1 + delay, 3 + delay), Spikes(3.7 + delay, 6 + delay)]
    assert cuts([(1, 3), (3.6, 6)], lines, noise) == near((0.9, 3.1), (3.5, 6.1))


def test_a_short_pause_is_shared_and_a_closure_is_not_cut():
    speech = [(1, 2.7), (2.77, 3), (3.15, 5)]
    lines = [Spikes(1.1, 2.72), Spikes(3.3, 4.9)]
    assert cuts(speech, lines) == near((0.9, 3.075), (3.075, 5.1))


def test_unheard_words_at_the_edges_stay_in():
    assert cuts([(1, 6)], [Spikes(2.5, 4.5, 4, 4)]) == near((0.9, 6.1))


def test_untranscribed_speech_beyond_a_pause_stays_out():
    assert cuts([(0.5, 1.6), (2, 4), (4.4, 4.6)], [Spikes(2.1, 3.9)]) == near((1.9, 4.1))


def test_unbroken_speech_is_cut_near_the_spikes_and_within_the_recording():
    (start, end), (next_start, next_end) = cuts([(0, 8)], [Spikes(0, 3.9), Spikes(4.1, 7.99)])
    assert 0 <= start < 0.1
    assert 3.3 < end <= next_start < 4.2
    assert 7.4 < next_end <= 8
