import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from nemo_ext.console import log

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def exports_are_cached_apart(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KIKITORI_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real speech, which is not part of the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs real speech in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def toy_data(tmp_path_factory):
    """Overrides for a dozen synthetic sentences, which are also the validation set."""
    return [
        f"paths.data={tmp_path_factory.mktemp('data')}",
        "data.corpora.synthetic.options={train: 12, dev: 2, test: 20, swapped_captions: 0}",
        "data.corpora.synthetic.options.abrupt_starts=0",
        "data.validation.synthetic.split=train",
        "shards.clips_per_shard=5",
        "trainer.accelerator=cpu",
    ]


@pytest.fixture
def toy(toy_data, tmp_path):
    """Makes a recipe on the toy data, whose run folder is `run` in this test's folder."""
    from tests.support import recipe

    def make(*overrides, run="run"):
        quick = [
            "trainer.max_steps=4",
            "trainer.loader.batch_seconds=10",
            "model.encoder.n_layers=1",
        ]
        return recipe("toy", *toy_data, f"paths.run={tmp_path / run}", *quick, *overrides)

    return make


@pytest.fixture(scope="session")
def fitted(toy_data, tmp_path_factory):
    """The recipe of a tiny model that has learnt the toy data by heart."""
    from tests.support import recipe

    fitted = recipe(
        "toy",
        *toy_data,
        f"paths.run={tmp_path_factory.mktemp('fitted')}",
        "+data.test.fitted={corpus: synthetic, split: train, held_out: false}",
        "optim={warmup_steps: 50, lr: 0.25, context_warmup_steps: 100}",
        "trainer={max_steps: 500, validate_every_steps: 250, loader: {batch_seconds: 20}}",
    )
    fitted.train()
    return fitted


@pytest.fixture(scope="session")
def fitted_accent(toy_data, fitted, tmp_path_factory):
    """The recipe of `fitted` with accent heads, which have learnt the toy data too."""
    from tests.support import recipe

    fitted_accent = recipe(
        "toy-accent",
        *toy_data,
        f"paths.run={tmp_path_factory.mktemp('accent')}",
        f"parent.model={fitted.run.model}",
        "+data.test.fitted={corpus: synthetic, split: train, held_out: false}",
    )
    fitted_accent.train()
    return fitted_accent


@pytest.fixture(scope="session")
def fitted_clips(fitted):
    """(text, samples) of what `fitted` has learnt."""
    return [(clip.raw_text, clip.load()) for clip in fitted.datasets.training()["synthetic"]]


@pytest.fixture(scope="session")
def recognizer(fitted):
    from nemo_ext.engine.recognizer import Recognizer

    return Recognizer.load(fitted.run.model, "cpu", "fp32")


@pytest.fixture(scope="session")
def stock_model(fitted):
    """The fitted model, as NeMo restores it."""
    from nemo_ext.models.hybrid import HybridModel

    return HybridModel.restore_from(str(fitted.run.model), map_location="cpu").eval()


@pytest.fixture(autouse=True)
def torch_keeps_its_threads():
    """Loading a model can raise them, and two test processes would then spin against each other."""
    yield
    if (torch := sys.modules.get("torch")) and (threads := os.environ.get("OMP_NUM_THREADS")):
        torch.set_num_threads(int(threads))


@pytest.fixture(autouse=True)
def logs_reach_caplog(caplog):
    """A command that ran earlier in this process has taken the logger over."""
    log.handlers, log.propagate = [], True
    caplog.set_level("INFO", log.name)
