import json
import shutil
import subprocess
import sys
from statistics import fmean

import pytest

from nemo_ext.errors import InputError
from nemo_ext.scoring.comparison import write_comparison
from nemo_ext.scoring.quoted import MEAN, paper
from nemo_ext.scoring.system import Condition
from tests.scoring.planted import SENTENCE, SETS, compare, plant
from tests.support import write

# Written out again, so that a slip in the code's own table shows: (layers, scope, curation).
STUDY = {
    "p1-unfiltered": (0, 0, 0),
    "p1-stratified": (0, 0, 1),
    "r0": (1, 0, 0),
    "p2-stratified": (1, 0, 1),
    "p3-unfiltered": (0, 1, 0),
    "p3-stratified": (0, 1, 1),
    "r2": (1, 1, 0),
    "p4-stratified": (1, 1, 1),
}


def cells(table, label, decoder="rnnt"):
    [row] = [r for r in table["rows"] if r["label"] == label and r["decoder"] == decoder]
    return row["cells"]


@pytest.fixture
def study(tmp_path):
    for name, (layers, scope, curation) in STUDY.items():
        planted = 10 + layers - 4 * scope + 2 * scope * curation
        plant(tmp_path / name, lambda _, __, n, e=planted: e + n % 7, sets=["jsut", "fleurs"])
    return tmp_path


def test_planted_effects_are_found(study, capsys):
    report, page = compare(study)
    effects = {row["label"]: row["cells"] for row in report["factorial"]["effects"]["rows"]}
    expected = {"layers": 0.02, "scope": -0.06, "curation": 0.02, "scope × curation": 0.04}
    assert len(effects) == 7
    for label, by_set in effects.items():
        found = by_set[MEAN]["measured"]
        # Clips differ in difficulty but not in effect, so only a paired interval has no width.
        assert [found[key] for key in ("value", "low", "high")] == pytest.approx(
            [expected.get(label, 0)] * 3, abs=1e-9
        )
        assert (found["p"] < 0.001) == (label in expected)
    stratified, unfiltered = [19.81, 21.22, 13.25, 17.17], [24.20, 25.80, 13.20, 13.81]
    assert effects["curation"]["tedxjp10k"]["quoted"] * 100 == pytest.approx(
        fmean(stratified) - fmean(unfiltered)
    )
    assert "not training seeds" in page
    assert "not training seeds" in capsys.readouterr().out


def test_effects_need_all_eight_runs_on_the_same_references(study):
    shutil.rmtree(study / "r0")
    report, page = compare(study)
    assert "Missing: r0." in page
    assert cells(report["mixtures"], "R0", "ctc")["jsut"] == {
        "measured": None,
        "difference": None,
        "quoted": 0.1032,
    }
    plant(study / "r0", 1, sets=["jsut", "fleurs"], n_clips=19)
    for tables in (report["factorial"], compare(study)[0]["factorial"]):
        rows = tables["effects"]["rows"]
        assert not any(cell["measured"] for row in rows for cell in row["cells"].values())


@pytest.mark.parametrize(
    "change", [{"sentence": SENTENCE[::-1]}, {"fold_case": True}, {"synthetic": True}]
)
def test_only_like_runs_are_paired(tmp_path, change):
    for name, errors, options in [("finetune", 2, {}), ("like", 5, {}), ("unlike", 5, change)]:
        plant(tmp_path / name, errors, sets=["jsut"], **options)
    report, page = compare(tmp_path)
    like, unlike = (cells(report["systems"][0], name) for name in ("like", "unlike"))
    for column in ("jsut", MEAN):
        assert like[column]["difference"]["value"] == pytest.approx(0.06)
        assert unlike[column]["difference"] is None
        assert not unlike[column]["measured"]["comparable"]
    assert "† Other references" in page


def test_runs_meet_their_counterparts_in_the_paper(tmp_path):
    conditions = [Condition(d, ms) for d in ("rnnt", "ctc") for ms in (1040, 0)]
    plant(tmp_path / "r4", lambda _, c, n: n % 5 + (c.lookahead_ms == 0), conditions=conditions)
    offline = [Condition("attention", None)]
    plant(tmp_path / "r2", 1, conditions=offline, model="openai/whisper-large-v3")
    plant(tmp_path / "demo", 1, sets=["home"])
    report, page = compare(tmp_path)
    papers, demo = report["systems"]
    ours = cells(papers, "r4")[MEAN]
    assert (ours["measured"]["value"], ours["quoted"]) == (pytest.approx(0.04), 0.1239)
    own = json.loads((tmp_path / "r4" / "report.json").read_bytes())["mean"][0]
    assert ours["measured"]["low"] == own["low"] < 0.04 < own["high"] == ours["measured"]["high"]
    assert cells(papers, "r2", "attention")["jsut"]["quoted"] == 0.0719
    assert cells(papers, "parakeet-0.6b-ja", "tdt")["jsut"]["measured"] is None
    assert list(demo["columns"]) == ["home", MEAN]
    last = cells(report["lookaheads"]["r4"], "CTC 0 ms", "ctc")["spreds"]
    assert (last["difference"]["value"], last["quoted"]) == (pytest.approx(0.02), 0.204)
    assert "○ quoted" in page
    assert "cannot be compared" not in page


def test_seen_and_synthetic_sets_are_marked(tmp_path, capsys):
    plant(tmp_path / "r4", lambda s, *_: 0 if s == "fleurs" else 5, seen=["fleurs"], synthetic=True)
    assert "left out of the mean: fleurs" in capsys.readouterr().out
    own = json.loads((tmp_path / "r4" / "report.json").read_bytes())
    assert own["mean"][0]["rate"] == pytest.approx(0.1)
    assert "seen in training" in (tmp_path / "r4" / "report.html").read_text("utf-8")
    report, page = compare(tmp_path)
    mean = cells(report["systems"][0], "r4")[MEAN]
    assert (mean["measured"]["value"], mean["quoted"]) == (pytest.approx(0.1), None)
    for text in (page, capsys.readouterr().out):
        assert "* Seen in training" in text
        assert "cannot be compared" in text
    assert "<svg" in page
    assert "○ quoted" not in page


def test_a_run_with_no_held_out_set_has_no_mean(tmp_path):
    plant(tmp_path / "overfit", 1, sets=["train"], seen=["train"])
    assert json.loads((tmp_path / "overfit" / "report.json").read_bytes())["mean"] == []
    assert cells(compare(tmp_path)[0]["systems"][0], "overfit")[MEAN]["measured"] is None


def test_broken_runs_are_left_out_with_the_reason(tmp_path):
    for name in ("good", "edited", "cut", "lost", "old", "replaced"):
        plant(tmp_path / name, 1, sets=["jsut"])
    saved = "hypotheses/jsut/ctc-1040.tsv"
    shutil.copy(tmp_path / "good/hypotheses/jsut/reference.tsv", tmp_path / "edited" / saved)
    write(tmp_path / "cut" / saved, "jsut-0\tあ\n")
    (tmp_path / "lost" / saved).unlink()
    old = tmp_path / "old" / "report.json"
    write(old, old.read_text("utf-8").replace('"version": ', '"version": -'))
    write(tmp_path / "replaced" / "model.nemo", "trained further")
    write(tmp_path / "torn" / "report.json", "{")
    write(tmp_path / "corpus" / "report.json", '{"format_version": 1, "kept": 3}')
    report, page = compare(tmp_path)
    assert list(report["runs"]) == ["good"]
    reasons = {
        "cut": "the same ids",
        "edited": "no longer gives",
        "lost": "No such file",
        "old": "normaliser -",
        "replaced": "report.json is of another model than model.nemo",
        "torn": "damaged",
    }
    assert report["left_out"].keys() == reasons.keys()
    assert all(words in report["left_out"][name] for name, words in reasons.items())
    assert str(tmp_path) not in page


def test_no_page_outlives_the_report_that_it_showed(tmp_path, monkeypatch):
    plant(tmp_path / "run", 1, sets=["jsut"])

    def fill_the_disk(*_):
        raise OSError("no space left")

    monkeypatch.setattr("nemo_ext.scoring.page.write_text", fill_the_disk)
    with pytest.raises(OSError, match="no space"):
        plant(tmp_path / "run", 1, sets=["fleurs"])
    assert not (tmp_path / "run" / "report.html").exists()


def test_nothing_to_compare_is_an_error(tmp_path):
    with pytest.raises(InputError, match="holds no evaluated run"):
        write_comparison(tmp_path / "exp")


def test_a_run_called_report_is_not_overwritten(tmp_path):
    plant(tmp_path / "report", 1, sets=["jsut"])
    with pytest.raises(InputError, match="is a run"):
        write_comparison(tmp_path)


def test_a_light_process_writes_the_same_page_and_names_stay_text(tmp_path):
    plant(tmp_path / '"><img src=x>', lambda _, __, n: n % 3, sets=["own"], model="<b>")
    _, page = compare(tmp_path)
    assert "&lt;img src=x&gt;" in page
    assert "<img" not in page
    assert "&lt;b&gt;" in page
    assert "<b>" not in page
    code = (
        "import pathlib, sys\nfrom nemo_ext.scoring.comparison import write_comparison\n"
        "write_comparison(pathlib.Path(sys.argv[1]))\nassert not {'torch', 'nemo'} & {*sys.modules}"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path], check=True)
    assert (tmp_path / "report" / "report.html").read_text("utf-8") == page


def test_each_quoted_mean_is_the_mean_of_its_row():
    rows = [row for system in paper().systems for row in system.cer.values() if MEAN in row]
    assert len(rows) == 14
    for row in rows:
        assert fmean(row[name] for name in SETS) == pytest.approx(row[MEAN], abs=0.0005)
