import json
import os
import shutil
from pathlib import Path

import pytest
import yaml
from huggingface_hub import ModelCard

from nemo_ext.publishing.licence import licence_limits
from nemo_ext.publishing.model_card import model_card
from nemo_ext.run_folder import RunFolder
from tests.publishing.hub import TOKEN
from tests.publishing.runs import RESTRICTED, assert_refused, contents, restricted_run
from tests.support import kikitori, write


def read(path):
    return json.loads(path.read_bytes())


def test_the_folder_restores_and_reproduces_the_reported_cer(open_run, toy_data, tmp_path):
    result = open_run.publish()
    assert result.exit_code == 0, result.output
    assert all(f"  {name}\n" in result.stdout for name in contents(open_run.published))
    assert "Nothing was uploaded" in result.stdout
    folder = shutil.move(open_run.published, tmp_path / "elsewhere")
    shutil.rmtree(open_run.path)

    again = open_run.recipe(f"evaluate.model={folder}")
    again.evaluate()
    reported = read(folder / "evaluation" / "report.json")["results"]
    assert read(again.run.report)["results"] == reported
    assert min(row["rate"] for row in reported) < 0.1 < max(row["rate"] for row in reported)

    row = reported[0]
    saved = folder / "evaluation" / row["hypotheses"]
    scored = kikitori("score", saved.with_name("reference.tsv"), saved, "--json")
    assert json.loads(scored.stdout)["errors"] == row["errors"]
    assert (folder / "evaluation" / "report.html").exists()

    card = ModelCard.load(folder / "README.md")
    assert card.data.library_name == "nemo"
    assert f"| weather, synthetic | 4 | {row['rate'] * 100:.2f} (" in card.text
    assert "No training corpus forbids commercial use" in card.text
    assert yaml.safe_load((folder / "config.yaml").read_bytes())["trainer"]["max_steps"] == 500

    data = again.experiment.paths.data
    local = ["--manifests", data / "manifests", "--audio", data / "sources"]
    assert kikitori("verify", folder, *local).exit_code == 0
    write(folder / "model.nemo", "")
    assert "model.nemo has changed" in kikitori("verify", folder).stdout


def test_planted_secrets_paths_and_restricted_text_stay_behind(restricted, monkeypatch):
    monkeypatch.setenv("MY_API_KEY", "correct-horse-battery")
    run, secret = RunFolder(restricted.path), f"{TOKEN} correct-horse-battery /home/aiko/notes"
    for name in (".env", "train.log", "wandb/debug.log", "hypotheses/weather/old-0.tsv"):
        write(run.path / name, secret)
    run.append_metrics({"step": 2, "sample": RESTRICTED["train"], "note": secret})
    record = run.read_record()
    record["config"]["curation"]["teacher"] = "/home/aiko/teacher.nemo"
    run.update_record(config=record["config"], launches=[record["launches"][0] | {"argv": secret}])
    assert "金庫" in run.report.with_suffix(".html").read_text("utf-8")

    result = restricted.publish()
    assert result.exit_code == 0, result.output
    files = contents(restricted.published)
    everything = b"\n".join([*files.values(), *map(str.encode, files)])
    paths = (restricted.path.parents[1], Path.cwd(), "/home/aiko")
    for private in (*RESTRICTED.values(), "金庫", "kamekichi", *secret.split(), *paths):
        assert str(private).encode() not in everything
    assert "evaluation/hypotheses/weather/reference.tsv" in files
    assert not [name for name in files if "/own/" in name or name.endswith(".html")]
    assert b"rnnt_loss" in files["logs/metrics.jsonl"]
    assert b"Commercial use is not cleared" in files["README.md"]
    assert b"withheld for: own." in files["README.md"]


def test_a_secret_in_what_must_go_stops_everything(restricted):
    run = RunFolder(restricted.path)
    config = run.read_record()["config"]
    config["model"]["note"] = TOKEN
    run.update_record(config=config)
    result = assert_refused(restricted, "config.yaml holds a Hugging Face token")
    assert TOKEN not in result.output


def test_a_tokenizer_that_quotes_restricted_text_is_refused(toy_data, tmp_path):
    run = restricted_run(tmp_path, toy_data, "tokenizer.max_piece_length=16")
    assert_refused(run, f"such as {RESTRICTED['train']}.")
    assert run.publish("publish.max_quoted_characters=10").exit_code == 0


def test_an_unfinished_run_is_refused(restricted):
    RunFolder(restricted.path).update_record(step=1)
    assert_refused(restricted, "only step 1 of 2")


def test_a_report_of_another_model_is_refused(restricted, fitted):
    shutil.copy(fitted.run.model, restricted.path)
    assert_refused(restricted, "is of another model")
    restricted.recipe().evaluate()
    assert_refused(restricted, "is not the model that this run trained")


@pytest.mark.parametrize(
    ("file", "message"), [("run.json", "holds no training run"), ("report.json", "make evaluate")]
)
def test_a_missing_stage_is_named(restricted, file, message):
    (restricted.path / file).unlink()
    assert_refused(restricted, message)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("+data.train.synthetic.limit=5", "data.train.synthetic.limit=None, not 5"),
        ("data.size_exponent=1", "data.size_exponent=0.5, not 1"),
        ("+data.test.weather.limit=1", "test set weather has changed"),
        ("+data.test.own.held_out=false", "data.test differ in own"),
        ("publish.upload=true", "neither hub_repo nor wandb_project"),
        ("publish.hub_repo=nobody", "publish.hub_repo"),
    ],
)
def test_other_settings_are_refused(restricted, override, message):
    assert_refused(restricted, message, override)


def test_a_corpus_that_changed_after_training_is_refused(restricted, tmp_path):
    source = restricted.recipe().experiment.data.corpora["own"].source
    text = source.read_text("utf-8").replace("海亀", "山羊")
    moved = [
        f"data.corpora.own.source={write(source.with_name('edited.csv'), text)}",
        f"data.corpora.own.manifests={tmp_path / 'prepared'}",
    ]
    assert_refused(restricted, "the manifest train/own/all differs", *moved)


def test_hypotheses_that_no_longer_give_the_figure_are_refused(restricted):
    saved = restricted.path / "hypotheses" / "weather"
    shutil.copy(saved / "reference.tsv", saved / "ctc-1040.tsv")
    assert_refused(restricted, "weather/ctc-1040.tsv no longer gives the figure")


def test_only_an_earlier_publication_is_replaced(open_run, tmp_path):
    notes = write(tmp_path / "mine" / "README.md", "mine")
    for folder in (notes.parent, notes, open_run.path):
        assert_refused(open_run, str(folder), f"publish.folder={folder}")
    assert notes.read_text() == "mine"

    assert open_run.publish().exit_code == 0
    os.utime(open_run.path / "report.html", (0, 0))  # as a copy to another disk may leave it
    assert open_run.publish().exit_code == 0
    assert "evaluation/report.html" in contents(open_run.published)
    added = write(open_run.published / ".git" / "HEAD", "mine")
    assert "holds .git/HEAD" in open_run.publish().stderr
    assert added.exists()


def test_an_edited_card_is_kept_while_its_figures_hold(restricted):
    card = restricted.published / "README.md"
    assert restricted.publish().exit_code == 0
    edited = write(card, card.read_text("utf-8") + "Thanks to Aiko.\n").read_bytes()
    for _ in range(2):
        assert restricted.publish("publish.hub_repo=lab/toy").exit_code == 0
        assert card.read_bytes() == edited
    assert kikitori("verify", restricted.published).exit_code == 0

    restricted.recipe("evaluate.decoders=[ctc]").evaluate()
    assert "README.md has been edited" in restricted.publish().stderr
    assert card.read_bytes() == edited
    card.unlink()
    assert restricted.publish().exit_code == 0
    assert "RNNT 1040 ms" not in card.read_text("utf-8")


def test_no_other_edited_file_is_replaced(restricted):
    assert restricted.publish().exit_code == 0
    edited = write(restricted.published / "manifests" / "README.md", "mine")
    assert "its manifests/README.md has changed" in restricted.publish().stderr
    assert edited.read_text() == "mine"


@pytest.mark.parametrize(
    ("runs", "verdict"),
    [
        ([["fleurs"], ["commonvoice"]], "yes"),
        ([["msr86k"], ["commonvoice"]], "no"),
        ([["reazonspeech"], ["commonvoice"]], "unknown"),
        ([None, ["commonvoice"]], "unknown"),
        ([None, ["btsj"]], "no"),
        ([["from-a-later-version"]], "unknown"),
    ],
)
def test_the_strictest_corpus_of_any_ancestor_decides(runs, verdict):
    lineage = [{"name": "run", "corpora": corpora} for corpora in runs]
    assert licence_limits(lineage)["commercial_use"] == verdict


def test_the_card_names_a_foreign_parent_as_text(open_run):
    open_run.publish()
    lineage = [{"name": "<b>x.nemo", "corpora": None}, {"name": "ours", "corpora": ["btsj"]}]
    record = read(open_run.published / "publication.json")
    record |= {"lineage": lineage, "licence": licence_limits(lineage)}
    card = model_card(record, read(open_run.path / "report.json"), {}, None)
    assert "**Not for commercial use" in card
    assert "education and research only" in card
    assert r"derive from \<b\>x.nemo" in card
    assert "<b>" not in card


def test_a_strangers_run_cannot_reach_outside_its_folder(open_run, tmp_path):
    path = open_run.path / "report.json"
    report = json.loads(saved := path.read_bytes())
    report["results"][0]["hypotheses"] = f"../run/{report['results'][0]['hypotheses']}"
    path.write_text(json.dumps(report))
    assert_refused(open_run, "report.json is damaged (results.0.hypotheses")
    path.write_bytes(saved)
    path.with_suffix(".html").unlink()
    path.with_suffix(".html").symlink_to(write(tmp_path / "diary.txt", "private"))
    assert_refused(open_run, "report.html is a link")
