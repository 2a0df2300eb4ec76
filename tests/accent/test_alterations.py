import random

import numpy as np
import pytest

from nemo_ext.accent import degrade, misspeak
from nemo_ext.accent.repitch import FRAME_SECONDS, Phrase, repitched
from nemo_ext.accent.voicing import track_voicing
from nemo_ext.audio import SAMPLE_RATE
from nemo_ext.corpora.voice import _said_flat
from nemo_ext.text.morae import split_morae


def spoken(kana):
    morae = split_morae(kana)
    vocoded, edges = _said_flat((tuple(morae),))
    return misspeak.Speech(vocoded, morae, [*(edge + 0.06 for edge in edges[:-1]), edges[-1]])


@pytest.mark.parametrize(
    ("slip", "said", "index", "heard", "is_quiet"),
    [
        (misspeak._lengthen_vowel, "オバサン", 1, "オバアサン", False),
        (misspeak._shorten_vowel, "オバーサン", 1, "オバサン", False),
        (misspeak._add_geminate, "カタイ", 0, "カッタイ", True),
        (misspeak._drop_geminate, "カッタイ", 0, "カタイ", True),
    ],
)
def test_a_slip_changes_the_sound_as_it_changes_the_label(slip, said, index, heard, is_quiet):
    before = spoken(said)
    after = slip(before, index, 30)
    assert "".join(after.morae) == heard
    assert after.onsets == sorted(after.onsets)
    assert len(after.onsets) == len(after.morae) + 1

    def seconds(speech):
        return np.sum((speech.decibels < before.decibels.max() - 16) == is_quiet) * FRAME_SECONDS

    assert (seconds(after) - seconds(before)) * np.sign(len(heard) - len(said)) > 0.06


def test_repitching_makes_a_fall_where_there_was_none():
    speech = spoken("ナマエ")

    def drop(accent):
        phrase = Phrase.from_vowels(speech.onsets, accent)
        hertz = track_voicing(repitched(speech.vocoded, [phrase], random.Random(0))).hertz
        first, _, last = (hertz[round(onset * 100) + 1] for onset in speech.onsets[:3])
        return 12 * np.log2(first / last)

    assert drop(1) > drop(0) + 3.5


@pytest.mark.parametrize("codec", degrade._CODECS)
def test_each_codec_returns_the_same_speech(codec):
    vocoded = spoken("ナマエ").vocoded
    samples = vocoded.synthesise(vocoded.hertz)
    samples *= 0.5 / np.abs(samples).max()
    coded = degrade._coded(samples, *codec)
    assert abs(len(coded) - len(samples)) < 0.2 * SAMPLE_RATE
    assert np.sum(coded**2) == pytest.approx(np.sum(samples**2), rel=0.4)
