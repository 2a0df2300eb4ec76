"""On the real weights of openai/whisper-tiny."""

import numpy as np
import pytest
import torch

from nemo_ext.accent import whisper
from nemo_ext.accent.voicing import track_voicing
from nemo_ext.errors import InputError
from tests.accent.test_pitch import voice
from tests.support import kikitori, recipe

TINY = "openai/whisper-tiny"


@pytest.fixture(scope="module")
def features():
    try:
        return whisper.WhisperFeatures(TINY)
    except InputError:
        pytest.skip(f"needs {TINY} from the hub")


def test_the_graph_gives_what_whisper_gives_with_its_padding(features, fitted_clips):
    from transformers import WhisperFeatureExtractor, WhisperModel

    samples = fitted_clips[0][1][:19_200]
    samples = samples * np.float32(0.5 / np.abs(samples).max())
    mel = WhisperFeatureExtractor()(samples, sampling_rate=16_000).input_features[0]
    encoder = WhisperModel.from_pretrained(TINY).encoder
    with torch.no_grad():
        layers = encoder(torch.tensor(mel)[None], output_hidden_states=True).hidden_states
    found = features(samples * np.float32(0.01))
    assert found.shape == (30, 3 * 384 + whisper.DETAIL_WIDTH)
    for tap, layer in enumerate(layers[2:4]):
        expected = torch.nn.functional.layer_norm(layer[0, :60], [384]).view(30, 2, 384).mean(1)
        pair = found[:, 384 * tap :][:, :384], expected.numpy()
        assert np.corrcoef(*((x - x.mean(0)).flatten() for x in pair))[0, 1] > 0.97


@pytest.mark.parametrize("n_samples", [100, 31 * 16_000 + 700])
def test_any_length_gives_a_frame_every_40_ms(features, n_samples):
    found = features(voice(np.full(n_samples, 150.0)))
    assert len(found) == max(1, n_samples // 640)
    assert np.isfinite(found).all()


@pytest.mark.parametrize("low", [75, 150, 280])
def test_the_tracker_follows_a_glide_in_noise_and_stops_with_it(low):
    hertz = np.concatenate([np.geomspace(low * 1.6, low, 8000), np.zeros(4000)])
    samples = voice(hertz) + np.random.default_rng(0).normal(0, 0.01, len(hertz)).astype(np.float32)
    found = track_voicing(samples).hertz
    np.testing.assert_allclose(found[3:47], hertz[80::160][3:47], rtol=0.02)
    assert not found[54:].any()


def test_heads_train_on_it_and_their_export_hears_as_nemo_does(features, toy_data, tmp_path):
    from nemo_ext.accent.listener import Listener
    from nemo_ext.models.accent import FrozenEncoderModel

    trained = recipe(
        "accent-mimi-small",
        "accent=whisper",
        "data=synthetic",
        *toy_data,
        f"paths.run={tmp_path}",
        f"accent={{pretrained: {TINY}, trunk: {{width: 32, n_layers: 2, feed_forward: 32}}}}",
        "+data.train.synthetic.accents=false",
        "trainer={max_steps: 2, loader: {batch_seconds: 6, max_clip_seconds: 6}}",
    )
    trained.train()
    trained.export()
    clips = [clip.load() for clip in list(trained.plan.training["synthetic"])[:2]]
    model = FrozenEncoderModel.restore_from(trained.run.model, map_location="cpu").eval()
    audio = torch.nn.utils.rnn.pad_sequence(list(map(torch.from_numpy, clips)), batch_first=True)
    heard = model.hearings(*model.encode(audio, torch.tensor(list(map(len, clips)))))
    listener = Listener(trained.run.exported)
    for clip, whole in zip(clips, heard, strict=True):
        np.testing.assert_allclose(
            listener.hear(clip).pa.log_probs, whole.pa.log_probs[6:], atol=0.1
        )
    refusal = kikitori("transcribe", "a.wav", "--model", trained.run.model)
    assert "cannot stream; it is for `kikitori assess --model`" in refusal.stderr
