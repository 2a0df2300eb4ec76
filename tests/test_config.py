from pathlib import Path

import pytest

from nemo_ext.config import CONF, load_experiment, load_series
from tests.support import kikitori, write


@pytest.mark.parametrize("name", sorted(path.stem for path in (CONF / "experiment").glob("*.yaml")))
def test_every_experiment_loads_under_its_own_name(name):
    required = {
        "baseline": ["name=baseline", "evaluate.model=a.nemo"],
        "own": ["data.corpora.own.source=a.csv", "parent.model=a.nemo"],
    }
    overrides = required.get(name, ())
    assert name.endswith(load_experiment(name, overrides).name)
    assert load_series(name, overrides)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["dmeo"], "no experiment 'dmeo'"),
        (
            ["demo", "trainer.max_step=3"],
            "unknown config key 'trainer.max_step'; did you mean 'trainer.max_steps'?",
        ),
        (["demo", "+trainer.nonsense=3"], "unknown config key 'trainer.nonsense'"),
        (["demo", "+model.nonsense=3"], "unknown config key 'model.nonsense'"),
        (["demo", "trainer.max_steps=many"], "trainer.max_steps: Input should be a valid integer"),
        (["demo", "scale=huge"], "no configuration 'scale/huge'; choose from"),
        (["demo", "trainer.max_steps"], "cannot read the override"),
        (["commonvoice"], "`kikitori download commonvoice data/sources/commonvoice` says how"),
        (["commonvoice", "data.corpora.commonvoice.source=nowhere"], "nowhere does not exist"),
    ],
)
def test_a_wrong_setting_is_one_line_that_names_it(args, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = kikitori("train", *args)
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert message in result.stderr


@pytest.mark.parametrize("path", ["/データ/音声 1", "/a,b/c (2)", "/it's"])
def test_a_path_needs_no_quoting_for_hydra(path):
    assert load_experiment("demo", [f"paths.run={path}"]).paths.run == Path(path)


def test_a_users_file_is_checked_like_ours(tmp_path):
    file = write(
        tmp_path / "experiment" / "mine.yaml", "# @package _global_\nname: mine\noptim: {rate: 1}\n"
    )
    assert "unknown config key 'optim.rate'" in kikitori("train", file).stderr
