import json
import shutil

import pytest
import yaml
from huggingface_hub import ModelCard

from nemo_ext.engine.checkpoint import read_config
from nemo_ext.run_folder import RunFolder
from nemo_ext.scoring.evaluate_morae import evaluate_morae
from nemo_ext.training.parent import LINEAGE_KEY
from tests.publishing.runs import QUICK, RESTRICTED, assert_refused, contents
from tests.scoring.heard import accent_section, load_lexicon, plant_models, write_model
from tests.support import kikitori, recipe, write, write_tone


@pytest.fixture
def frozen(restricted, tmp_path, monkeypatch):
    """The restricted run, as if it had trained heads on a frozen encoder from a local folder."""
    run, private = RunFolder(restricted.path), tmp_path / "aiko"
    lineage = read_config(run.model)[LINEAGE_KEY]
    write_model(run.model, {LINEAGE_KEY: lineage, "accent": accent_section(["pa", "tt", "fo"])})
    other = write_model(private / "tt.nemo", {"accent": accent_section(["tt"])})
    words = write(private / "words.csv", "word,reading\n海亀,ウミガメ\n")
    experiment = restricted.recipe(
        f"lexicon={{source: '{private / 'unidic'}', user_dictionary: '{words}'}}",
        f"+evaluate.morae.fused={{strategy: fusion, text: '{other}'}}",
    ).experiment
    recorded = experiment.model_dump(mode="json") | {
        "accent": {"pretrained": str(private / "mimi")}
    }
    run.update_record(config=recorded)
    plant_models(monkeypatch, lambda _: 0)
    evaluate_morae(experiment, restricted.recipe().datasets, lambda: load_lexicon(private, words))
    return restricted


def test_restricted_morae_and_local_paths_stay_behind(frozen, tmp_path):
    assert "キ" in (frozen.path / "accent/morae/fused/own/reference.tsv").read_text("utf-8")
    result = frozen.publish()
    assert result.exit_code == 0, result.output
    files = contents(frozen.published)
    everything = b"\n".join(files.values()).decode().replace(" ", "").replace("'", "")
    for private in (*RESTRICTED.values(), "ユカシタ", "kamekichi", "aiko", str(tmp_path)):
        assert private not in everything
    assert not [n for n in files if n.endswith((".html", ".npz", "report.json"))]
    report = json.loads(files["evaluation/accent.json"])
    for row in report["results"]:
        assert (f"evaluation/{row['hypotheses']}" in files) == (row["set"] == "weather")
    assert report["lexicon"]["user_dictionary"] == "words.csv"
    assert yaml.safe_load(files["config.yaml"])["accent"] == {"pretrained": "mimi"}

    card = ModelCard.load(frozen.published / "README.md")
    assert "pitch-accent" in card.data.tags
    for words in (
        "2-layer Llama stack of width 16 sits on a frozen Mimi encoder, kyutai/mimi",
        "under its own licence",
        "--model model.nemo --decoder accent",
        "| fused | fusion | tt.nemo | counted |",
        "machine-made",
        "withheld for: own.",
    ):
        assert words in card.text
    assert "FastConformer" not in card.content
    assert kikitori("verify", frozen.published).exit_code == 0


def test_another_runs_frozen_model_gets_only_the_accent_report(frozen, tmp_path):
    check = frozen.recipe(f"paths.run={tmp_path / 'check'}", f"evaluate.model={frozen.path}")
    check.evaluate()
    assert [path.name for path in check.run.path.glob("*.json")] == ["accent.json"]


def test_an_accent_report_that_is_not_this_models_is_refused(frozen):
    saved = frozen.path / "accent/morae/fused/weather"
    shutil.copy(saved / "reference.tsv", saved / "counted.tsv")
    assert_refused(frozen, "weather/counted.tsv no longer gives the figure")
    write(saved / "reference.tsv", (saved / "reference.tsv").read_text("utf-8").replace("'", ""))
    assert_refused(frozen, "test set weather has changed")
    write_model(frozen.path / "model.nemo", {"accent": accent_section(["pa"])})
    assert_refused(frozen, "accent.json is of another model")


def test_a_trained_fastconformer_is_published_with_both_reports(
    fitted, fitted_accent, toy_data, tmp_path, capsys
):
    overrides = [
        *toy_data,
        *QUICK,
        f"paths.run={shutil.copytree(fitted_accent.run.path, tmp_path / 'run')}",
        f"parent.model={fitted.run.model}",
        *(f"~data.test.{name}" for name in ("travel", "shopping", "office", "home")),
        "+data.test.fitted={corpus: synthetic, split: train, held_out: false}",
        "+data.test.weather.scores_text=false",
    ]
    run = recipe("toy-accent", *overrides)
    run.evaluate()
    run.publish()
    files = contents(run.experiment.publish.folder)
    results = json.loads(files["evaluation/accent.json"])["results"]
    assert [row["set"] for row in results] == ["weather"] * 4 + ["fitted"] * 5
    assert all(row["rate"] < 0.3 for row in results[4:])
    assert b"<polyline" in files["evaluation/accent.html"]
    assert "evaluation/hypotheses/fitted/rnnt-1040.tsv" in files
    for words in ("--decoder accent", "the FastConformer's encoder", "(MLER)", "RNNT 1040 ms"):
        assert words.encode() in files["README.md"]
    assert b"frozen" not in files["README.md"]

    write_tone(tmp_path / "own.wav")
    listing = write(tmp_path / "own.csv", "path,text,split,morae\nown.wav,雨,test,ア'メ\n")
    corpus = f"kind: list, source: '{listing}', manifests: '{tmp_path / 'prepared'}'"
    private = [
        f"+data.corpora.own={{{corpus}}}",
        "+data.test.own={split: test, scores_text: false}",
    ]
    run = recipe("toy-accent", *overrides, *private, "evaluate.morae=null")
    run.evaluate()
    run.publish()
    assert "evaluation/report.html" in contents(run.experiment.publish.folder)
    assert "Withheld: accent.html, and the transcripts of own" in capsys.readouterr().out
