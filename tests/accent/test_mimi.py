"""On the real weights of kyutai/mimi, under a very small stack."""

import json

import numpy as np
import pytest
import soxr
import torch
from torch.nn.functional import conv1d
from transformers import MimiConfig, MimiModel
from transformers.integrations import hub_kernels

from nemo_ext.accent import mimi
from nemo_ext.accent.pretrained import pretrained_config
from nemo_ext.engine.recognizer import Recognizer
from nemo_ext.errors import InputError
from tests.support import kikitori, recipe, tone, write


@pytest.fixture(scope="module")
def small(toy_data, tmp_path_factory):
    try:
        pretrained_config("kyutai/mimi", "mimi")
    except InputError:
        pytest.skip("needs kyutai/mimi from the hub")

    def make(*overrides):
        return recipe(
            "accent-mimi-small",
            "data=synthetic",
            *toy_data,
            "+data.train.synthetic.limit=2",
            "+data.validation.synthetic.limit=1",
            f"paths.run={tmp_path_factory.mktemp('mimi')}",
            "accent.trunk={width: 32, n_layers: 1, feed_forward: 32}",
            "trainer={max_steps: 2, loader: {batch_seconds: 4, max_clip_seconds: 6}}",
            *overrides,
        )

    return make


@pytest.fixture(scope="module")
def trained(small):
    trained = small("accent.stored_views=2")
    trained.train()
    return trained


def test_the_resampler_is_soxr_but_for_its_delay():
    samples = tone(0.2, hertz=3100)[:, 0]
    ours = conv1d(torch.from_numpy(samples)[None, None], mimi._resampling_taps(), stride=2)
    expected = soxr.resample(samples[31:], 16_000, 24_000)
    np.testing.assert_allclose(ours[0].T.flatten()[500:3000], expected[500:3000], atol=1e-3)


def test_the_file_holds_the_trained_layers_alone(trained):
    assert trained.run.model.stat().st_size < 300_000
    assert {"pa_loss", "tt_loss", "fo_loss", "val_mler"} <= trained.run.read_metrics()[-1].keys()
    refusal = kikitori("export", trained.run.model, trained.run.exported)
    assert "its encoder is mimi; this needs a FastConformer" in refusal.stderr


def test_chunks_give_what_nemo_gives_for_the_whole(trained):
    from nemo_ext.models.accent import FrozenEncoderModel

    samples = next(iter(trained.datasets.training()["synthetic"])).load()[:24_100]
    model = FrozenEncoderModel.restore_from(trained.run.model, map_location="cpu").eval()
    audio = torch.from_numpy(samples)[None], torch.tensor([len(samples)])
    [whole] = model.hearings(*model.encode(*audio))
    stream, blocks = Recognizer.load(trained.run.model, "cpu").stream(), []
    stream.search.listener = blocks.append
    for part in np.split(samples, [1, 700, 1300, 1301, 9000, 9700, 20_000]):
        stream.feed(part)
    stream.finish()
    assert whole.pa.log_probs.shape[0] == 37  # 25 frames a second
    found = np.concatenate([block["pa"] for block in blocks])
    np.testing.assert_allclose(found, whole.pa.log_probs, atol=2e-3)


def test_a_stored_view_is_the_encoder_on_that_views_audio(trained):
    from nemo_ext.curation.stored_features import stored_features, view_seed

    config, clip = trained.experiment.accent, next(iter(trained.plan.training["synthetic"]))
    audio = config.augment.apply(clip.load(), view_seed(clip.id, 1))
    [expected] = mimi.MimiEncoder("kyutai/mimi")(torch.from_numpy(audio)[None]).numpy()
    stored = stored_features(config, 1).read(clip)
    assert np.corrcoef(stored.flatten(), expected.flatten())[0, 1] > 0.99


def test_an_encoder_cannot_name_an_attention_kernel_to_fetch(tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(hub_kernels, "get_kernel_hub", lambda *name, **_: asked.append(name))
    sizes = ("hidden_size", "intermediate_size", "codebook_size", "codebook_dim", "upsample_groups")
    tiny = dict.fromkeys((*sizes, "vector_quantization_hidden_dimension"), 16)
    config = MimiConfig(**tiny, num_filters=2, num_hidden_layers=1, num_quantizers=2)
    MimiModel(config).save_pretrained(tmp_path)
    stored = json.loads((tmp_path / "config.json").read_bytes())
    stored |= dict.fromkeys(("attn_implementation", "_attn_implementation"), "stranger/kernel")
    write(tmp_path / "config.json", json.dumps(stored))
    assert mimi.MimiEncoder(str(tmp_path)).transformer.config._attn_implementation == "sdpa"
    assert not asked
