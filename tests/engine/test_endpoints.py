import random
from itertools import pairwise

import numpy as np
import pytest

from nemo_ext.engine.endpoints import Segmenter
from nemo_ext.engine.search import Emission
from nemo_ext.text.vocabulary import Speller
from tools.check_streaming import random_pieces

FRAME_SECONDS = 0.08


class Characters:
    """A vocabulary whose tokens are code points."""

    spelling = chr


def segments(written, n_frames, loud=(), pause=0.8):
    """`written` is the text at each frame. Frames with text, and those in `loud`, have sound."""
    segmenter = Segmenter(Speller(Characters).add, FRAME_SECONDS, pause)
    emissions = [Emission(ord(c), frame, 1.0) for frame, text in written.items() for c in text]
    powers = [float(n in written or n in loud) for n in range(n_frames)]
    segmenter.add(emissions, powers, float("inf"))
    return segmenter.take()


def summary(*args, **options):
    return [(segment.text, segment.is_final) for segment in segments(*args, **options)]


def test_a_quiet_pause_ends_a_segment():
    assert summary({5: "あ"}, 15) == [("あ", False)]
    assert summary({5: "あ"}, 16) == [("あ", True)]


def test_a_gap_in_the_tokens_is_no_pause_while_there_is_sound():
    assert summary({5: "あ", 25: "い"}, 30, loud=range(30)) == [("あい", False)]


def test_endless_noise_only_delays_the_endpoint():
    assert summary({5: "あ"}, 36, loud=range(36)) == [("あ", True)]


def test_a_sentence_ends_a_segment_but_keeps_its_bracket():
    assert summary({1: "あ。", 2: " ", 3: "い。", 4: "」"}, 5) == [
        ("あ。", True),
        ("い。」", False),
    ]


def test_speech_with_no_pause_is_cut_at_thirty_seconds():
    found = segments(dict.fromkeys(range(1, 800), "あ"), 800)
    assert [round(segment.end - segment.start) for segment in found] == [30, 30, 4]


def test_a_lone_space_long_before_speech_neither_dates_nor_cuts_it():
    [segment] = segments({1: " ", 1001: "あ", 1002: "い"}, 1020)
    assert (segment.text, segment.start) == ("あい", 80.0)


def test_with_endpoints_off_nothing_ends():
    assert summary({1: "あ。", 900: "い"}, 999, pause=None) == [("あ。い", False)]


@pytest.mark.parametrize("lookahead_ms", [1040, 0])
@pytest.mark.parametrize("decoder", ["rnnt", "ctc"])
def test_segments_join_into_the_transcript_however_the_samples_are_cut(
    recognizer, fitted_clips, decoder, lookahead_ms
):
    def timed(found):
        return [[(t.text, t.start, t.end) for t in s.tokens] for s in found if s.is_final]

    pause = np.zeros(24_000, np.float32)
    samples = np.concatenate([part for _, clip in fitted_clips[:3] for part in (pause, clip)][1:])
    whole = recognizer.transcribe(samples, lookahead_ms, decoder, endpoint_ms=None)
    cut = recognizer.transcribe(samples, lookahead_ms, decoder, endpoint_ms=80)
    assert len(cut.segments) > len(whole.segments) == 1
    assert cut.text == whole.text == recognizer.vocabulary.decode([t.id for t in whole.tokens])

    stream = recognizer.stream(lookahead_ms, decoder, endpoint_ms=80)
    live = [r for piece in random_pieces(samples, random.Random(0)) for r in stream.feed(piece)]
    assert timed(live + stream.finish()) == timed(cut.segments)


def planted(recognizer, monkeypatch, lookahead_ms, is_written):
    """A stream that writes a token at each frame for whose samples `is_written` holds."""
    spec, network = recognizer.spec, recognizer.network
    token = recognizer.vocabulary.encode("を")[-1]

    def encode(samples, *_):
        n_frames = (samples.shape[1] - spec.step_samples(1)) // spec.frame_samples + 1
        return samples[:, -n_frames * spec.frame_samples :].reshape(1, n_frames, -1)

    def advance(_, searches, frames, n_frames):
        return [[Emission(token, n, 1.0) for n in range(n_frames[0]) if is_written(frames[0, n])]]

    stream = recognizer.stream(lookahead_ms, "ctc")
    monkeypatch.setattr(network, "encode", encode)
    monkeypatch.setattr(type(stream.search), "advance", staticmethod(advance))
    return stream


@pytest.mark.parametrize("lookahead_ms", [1040, 480])
def test_times_do_not_drift_over_an_hour(recognizer, monkeypatch, lookahead_ms):
    stream = planted(recognizer, monkeypatch, lookahead_ms, np.any)
    minute = np.zeros(60 * 16_000, np.float32)
    minute[round(10.04 * 16_000)] = 1
    blocks = (block for _ in range(60) for block in np.array_split(minute, 37))
    clicks = [(s.start, s.end) for s in stream.read(blocks) if s.is_final]
    assert clicks == [(60 * n + 10, round(60 * n + 10.08, 2)) for n in range(60)]


@pytest.mark.parametrize("n_samples", range(6400, 7680, 150))
def test_times_rise_and_stay_within_a_live_recording(recognizer, monkeypatch, n_samples):
    stream = planted(recognizer, monkeypatch, 0, lambda _: True)
    stream.feed(np.zeros(n_samples))
    [segment] = stream.finish()
    assert all(a.start <= b.start and a.end <= b.end for a, b in pairwise(segment.tokens))
    assert all(0 <= t.start < t.end <= round(n_samples / 16_000, 3) for t in segment.tokens)
