"""A model fine-tuned on joined clips goes on after a sentence, and after a long silence."""

import random

import numpy as np
import pytest

from nemo_ext.engine.recognizer import Recognizer
from nemo_ext.scoring.cer import total_errors
from tests.support import recipe
from tools.check_long_audio import around_silence, joined


@pytest.fixture(scope="module")
def talkative(fitted, toy_data, tmp_path_factory):
    tuned = recipe(
        "toy",
        *toy_data,
        f"paths.run={tmp_path_factory.mktemp('joined')}",
        f"parent.model={fitted.run.model}",
        "optim={warmup_steps: 30, lr: 0.2, context_warmup_steps: 500}",
        "trainer={max_steps: 500, validate_every_steps: 500}",
        "trainer.loader={batch_seconds: 25, join_share: 0.85}",
    )
    tuned.train()
    return Recognizer.load(tuned.run.model, "cpu")


def test_no_sentence_is_lost_from_a_long_recording(talkative, fitted_clips):
    rate, _ = joined(talkative, random.Random(0).choices(fitted_clips, k=100), "rnnt", 0.5)
    assert rate < 0.05


@pytest.mark.parametrize("seconds", [0, 0.1, 0.3, 1])
def test_first_words_need_no_lead_in(talkative, fitted_clips, seconds):
    lost = []
    for text, samples in fitted_clips:
        onset = np.flatnonzero(np.abs(samples) > 0.01)[0]
        heard = talkative.transcribe(np.pad(samples[onset:], (round(seconds * 16_000), 0)))
        lost += [text] * (heard.text[:2] != text[:2])
    assert len(lost) <= 1  # of twelve: so small a model turns on rounding


def test_speech_comes_out_after_a_long_silence_and_the_silence_gives_none(talkative, fitted_clips):
    before, during, after = around_silence(talkative, fitted_clips[:4], "rnnt", noise=0)
    said = "".join(text for text, _ in fitted_clips[:4])
    assert during == ""
    assert total_errors([(said, before), (said, after)]).rate < 0.1
