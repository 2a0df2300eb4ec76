"""What the stages after training make of the run that they are given."""

import json
import shutil

import pytest

from nemo_ext.errors import InputError
from nemo_ext.run_folder import RunFolder
from tests.publishing.runs import QUICK, assert_refused
from tests.scoring.planted import compare, plant
from tests.support import recipe, write, write_tone

ONE_SET = [f"~data.test.{name}" for name in ("travel", "shopping", "office", "home")]


def read(path):
    return json.loads(path.read_bytes())


def new_test_set(folder, audio):
    listing = write(folder / "new.csv", f"path,text,split\n{audio.name},新しい文,test\n")
    corpus = f"kind: list, source: '{listing}', manifests: '{folder / 'prepared'}'"
    return f"+data.corpora.new={{{corpus}}}", "+data.test.new.split=test"


def test_training_clips_are_not_reported_as_held_out(restricted, tmp_path):
    trained_on = restricted.recipe().experiment.data.corpora["own"].source.parent / "kamekichi0.wav"
    leak = new_test_set(tmp_path, shutil.copy(trained_on, tmp_path / "copy.wav"))
    with pytest.raises(InputError, match="cannot be shown to be held out"):
        restricted.recipe(*leak).evaluate()
    with pytest.raises(InputError, match="trained with clip in curation"):
        restricted.recipe(*leak, "curation.exclude_shared=[]").evaluate()
    assert "new" not in read(restricted.path / "report.json")["sets"]
    restricted.recipe(*leak, "+data.test.new.held_out=false").evaluate()
    assert not read(restricted.path / "report.json")["sets"]["new"]["held_out"]


def test_a_clean_test_set_may_be_added_to_a_trained_run(restricted, tmp_path):
    restricted.recipe(
        *new_test_set(tmp_path, write_tone(tmp_path / "a.wav", 2, hertz=333))
    ).evaluate()
    assert read(restricted.path / "report.json")["sets"]["new"]["held_out"]


def test_a_set_that_kept_clips_out_of_training_need_not_be_scored(toy, tmp_path):
    overlap = "+data.test.overlap={corpus: synthetic, split: train, limit: 1}"
    trained = toy(*ONE_SET, overlap, "trainer.max_steps=1")
    trained.train()
    assert "clip is in a test set" in (trained.run.manifests / "README.md").read_text("utf-8")
    toy(*ONE_SET, *QUICK).evaluate()
    assert list(read(trained.run.report)["sets"]) == ["weather"]


def test_an_unfinished_run_is_marked_and_stays_out_of_the_tables(restricted, tmp_path, capsys):
    run = RunFolder(restricted.path)
    plant(tmp_path / "baseline", 1, sets=["jsut"])
    run.update_record(step=1)
    assert "only step 1 of 2" in compare(tmp_path)[0]["left_out"]["restricted"]

    restricted.recipe().evaluate()
    assert read(run.report)["unfinished_at"] == "step 1 of 2"
    for text in (run.report.with_suffix(".html").read_text("utf-8"), capsys.readouterr().out):
        assert "Not the final model" in text
    other = tmp_path / "other"
    shutil.copytree(run.hypotheses, other / "hypotheses")
    restricted.recipe(f"paths.run={other}", f"evaluate.model={run.model}").evaluate()
    run.update_record(step=2)
    report, page = compare(tmp_path)
    assert (list(report["runs"]), list(report["left_out"])) == (
        ["baseline"],
        ["other", "restricted"],
    )
    assert str(tmp_path) not in page
    assert_refused(restricted, "was written when training had reached only step 1 of 2")


def test_a_run_under_the_home_folder_knows_its_own_model(restricted, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    restricted.recipe("paths.run=~/restricted").evaluate()
    assert "Learning curve" in (restricted.path / "report.html").read_text("utf-8")
    for stage in ("evaluate", "export"):
        with pytest.raises(InputError, match=r"untrained/model\.nemo does not exist\. Train it"):
            getattr(restricted.recipe("paths.run=~/untrained"), stage)()


def test_the_heads_of_another_runs_model_are_scored_where_there_are_morae(
    restricted, fitted_accent, tmp_path, caplog
):
    settings = [
        f"paths.run={tmp_path / 'check'}",
        f"evaluate.model={fitted_accent.run.model}",
        "evaluate.decoders=[]",
        *new_test_set(tmp_path, write_tone(tmp_path / "a.wav")),
    ]
    restricted.recipe(*settings, "~data.test.weather", "~data.test.own").evaluate()
    assert "not scored on new: no clip has morae" in caplog.text
    assert not (tmp_path / "check" / "accent.json").exists()
    restricted.recipe(*settings).evaluate()
    report = read(tmp_path / "check" / "accent.json")
    assert (list(report["rows"]), sorted(report["sets"])) == (["greedy"], ["own", "weather"])


def test_heads_are_evaluated_and_published_when_no_set_scores_text(
    fitted, fitted_accent, toy_data, tmp_path
):
    stale = shutil.ignore_patterns("report.*", "hypotheses")
    settings = [*toy_data, *QUICK, *ONE_SET, "+data.test.weather.scores_text=false"]
    run = recipe(
        "toy-accent",
        *settings,
        f"paths.run={shutil.copytree(fitted_accent.run.path, tmp_path / 'run', ignore=stale)}",
        f"parent.model={fitted.run.model}",
        "evaluate.morae=null",
    )
    run.evaluate()
    run.publish()
    published = run.experiment.publish.folder
    assert [path.name for path in published.glob("evaluation/*.json")] == ["accent.json"]
    assert "cache-aware FastConformer" in (published / "README.md").read_text("utf-8")
    with pytest.raises(InputError, match="nothing to score: no test set has scores_text"):
        recipe("toy", *settings, f"evaluate.model={fitted.run.model}").evaluate()
