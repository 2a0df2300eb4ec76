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
        (["demo", "model.aux_ctc.ctc_loss_weight=0,3"], "expected a value like 0.3 (got '0,3')"),
        (["demo", "scale=huge"], "no configuration 'scale/huge'; choose from"),
        (["demo", "trainer.max_steps"], "expected key=value"),
        (["own"], "own needs the setting data.corpora.own.source="),
        (["commonvoice"], "`kikitori download commonvoice data/sources/commonvoice` says how"),
        (["commonvoice", "data.corpora.commonvoice.source=nowhere"], "nowhere does not exist"),
    ],
)
def test_a_wrong_setting_is_one_line_that_names_it(args, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = kikitori("train", *args)
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert message in result.stderr


@pytest.mark.parametrize("path", ["/データ/音声 1", "/a,b/c (2)", "/it's", "[2024] {a}", "1.10"])
def test_a_path_needs_no_quoting_for_hydra(path):
    assert load_experiment("demo", [f"paths.run={path}"]).paths.run == Path(path)


def test_overrides_reach_every_row_that_they_apply_to():
    rows = load_series("accent", ["data.corpora.csj.source=/csj", "accent.pitch_tracker=dio"])
    assert {row.data.corpora["csj"].source for row in rows} == {Path("/csj")}
    assert {row.accent and row.accent.pitch_tracker for row in rows} == {"dio", None}


def test_a_users_file_may_lie_anywhere_and_start_from_another(tmp_path):
    write(tmp_path / "私の 実験" / "base.yaml", "defaults: [r3, _self_]\noptim: {lr: 0.3}\n")
    file = write(tmp_path / "私の 実験" / "own.YML", "defaults: [base]\r\nseed: 2\r\n", "utf-8-sig")
    experiment = load_experiment(str(file))
    assert (experiment.name, experiment.seed, experiment.optim.lr) == ("own", 2, 0.3)
    assert "btsj" in experiment.data.train


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("optim: {rate: 1}", "unknown config key 'optim.rate'"),
        ("optim:\n\tlr: 1", "mine.yaml, line 2: not valid YAML"),
        ("scale: tiny", "write `override /scale: tiny` under defaults"),
        ("defaults: r3", "defaults must be a list"),
        ("defaults: [mine]", "starts from itself"),
        ("3", "expected lines of key: value"),
    ],
)
def test_a_users_file_is_checked_like_ours(text, message, tmp_path):
    assert message in kikitori("train", write(tmp_path / "mine.yaml", text)).stderr
