import json
import shutil

import pytest

from nemo_ext.errors import InputError
from nemo_ext.scoring.quoted import MEAN, accent_paper
from tests.scoring.heard import SAID, accent_section, evaluate, plant_models, write_model
from tests.scoring.planted import compare, plant
from tests.support import kikitori, write

GREEDY, FUSION = {"strategy": "greedy"}, {"strategy": "fusion"}


@pytest.fixture(autouse=True)
def heard(monkeypatch):
    return plant_models(monkeypatch)


@pytest.fixture
def rows(tmp_path):
    whisper = str(write(tmp_path / "whisper" / "config.json", "{}").parent)
    tt = write_model(tmp_path / "tt.nemo", {"accent": accent_section(["tt"])})
    phones = write(tmp_path / "ipa" / "jsut.tsv", "<c0>\thaɕi\n<c1>\tama\n<c9>\tunused\n")
    return {
        "greedy": GREEDY,
        "fusion": FUSION,
        "fusion-whisper": FUSION | {"text": whisper},
        "fusion-tt-only": FUSION | {"text": tt},
        "oracle": {"strategy": "oracle", "text": whisper},
        "phones": {"strategy": "oracle", "text": str(phones.parent), "phonetic": True},
    }


def read(folder):
    report = json.loads((folder / "accent.json").read_bytes())
    return report, {(r["kind"], r["name"]): r["errors"] for r in report["results"]}


def test_every_kind_of_row_gets_its_planted_errors(tmp_path, rows, heard, capsys):
    run = tmp_path / "run"
    evaluate(run, rows, morae_by="open_jtalk")
    printed, (report, errors) = capsys.readouterr().out, read(run)
    counted = {"greedy": 1, "fusion": 0, "fusion-whisper": 1, "fusion-tt-only": 0, "oracle": 1}
    assert errors == {
        **{("counted", name): n for name, n in counted.items()},
        **{("ignored", name): int(name == "phones") for name in rows},
        **{("text", name): 1 for name in ("(own)", "fusion-whisper", "fusion-tt-only")},
    }
    assert heard == {"mt": 2, "tt": 2, "whisper": 2}
    assert report["rows"]["fusion"]["outcomes"] == {
        "jsut": {"agreed": 0, "changed": 1, "fallback": 1}
    }
    assert (report["sets"]["jsut"]["clips"], report["sets"]["jsut"]["without_morae"]) == (2, 1)
    for row in report["results"]:
        saved, metric = run / row["hypotheses"], "cer" if row["kind"] == "text" else "mler"
        options = ["--metric", metric, "--json", *["--ignore-accent"] * (row["kind"] == "ignored")]
        scored = kikitori("score", saved.with_name("reference.tsv"), saved, *options)
        assert json.loads(scored.stdout) == {key: row[key] for key in ("errors", "total", "rate")}
    page = (run / "accent.html").read_text("utf-8")
    assert "<del>ハ&#39;</del>シ" in page
    assert "&lt;c0&gt;" in page
    assert "0.00 / 25.00" in printed
    assert all("machine-made" in text for text in (page, printed, compare(tmp_path)[1]))
    assert str(tmp_path) not in page + json.dumps(report)


def test_only_what_changed_is_decoded_again(tmp_path, rows, heard):
    run = tmp_path / "run"
    evaluate(run, rows)
    heard.clear()
    evaluate(run, rows)
    assert not heard
    evaluate(run, rows | {"cond": rows["fusion-tt-only"] | {"strategy": "cond"}})
    assert (heard, read(run)[1]["counted", "cond"]) == ({"mt": 2}, 0)

    words = write(tmp_path / "words.csv", "word,reading,accent\n端,ハシ,1\n")
    evaluate(run, rows, words=words)
    assert (heard, read(run)[1]["counted", "oracle"]) == ({"mt": 4}, 0)
    write(tmp_path / "ipa" / "jsut.tsv", "<c0>\thaɕi\n<c1>\tame\n")
    evaluate(run, rows, said=[("箸", ["ハ", "シ"]), *SAID[1:]])
    _, errors = read(run)
    assert (heard, errors["counted", "greedy"], errors["ignored", "phones"]) == ({"mt": 6}, 0, 0)
    evaluate(run, {"greedy": GREEDY}, heads=["pa"], words=tmp_path / "never read.csv")
    assert heard == {"mt": 8}


def test_a_hub_model_that_was_published_again_is_heard_again(tmp_path, heard, put_on_hub):
    for version, n_heard in ((1, 2), (1, 2), (2, 4)):
        model = tmp_path / "tt.nemo"
        write_model(model, {"accent": accent_section(["tt"]), "version": version})
        evaluate(tmp_path / "run", {"fused": FUSION | {"text": put_on_hub(model)}})
        assert heard["tt"] == n_heard


def test_the_morae_of_a_replaced_model_are_left_out(tmp_path):
    for name in ("kept", "replaced"):
        evaluate(tmp_path / name, {})
    write(tmp_path / "replaced" / "model.nemo", "trained further")
    report, _ = compare(tmp_path)
    assert list(report["accent"]["runs"]) == ["kept"]
    assert "accent.json is of another model" in report["left_out"]["replaced (accent)"]


@pytest.mark.parametrize(
    ("row", "options", "message"),
    [
        ({"strategy": "oracle"}, {}, "evaluate.morae.x: the oracle needs `text`"),
        (GREEDY | {"text": "."}, {}, "takes no `text`"),
        (FUSION | {"phonetic": True}, {}, "only for the oracle"),
        (FUSION, {"heads": ["pa"]}, "has no TT head"),
        (GREEDY, {"heads": ["tt"]}, "needs a PA head"),
        (GREEDY, {"said": SAID[2:]}, "none of its 1 clips has mora labels"),
        ("phones", {"sets": ["eval1"]}, "eval1.tsv does not exist"),
        ("phones", {"said": SAID[:2] * 2}, "lacks 2 of the ids in jsut, such as '<c2>'"),
    ],
)
def test_what_cannot_be_scored_is_named(tmp_path, rows, heard, row, options, message):
    with pytest.raises(InputError, match=message):
        evaluate(tmp_path / "run", {"x": rows[row] if isinstance(row, str) else row}, **options)
    assert not heard


def test_runs_meet_their_lines_in_the_accent_papers_tables(tmp_path, rows):
    sets, ours = list(accent_paper().sets), {name: rows[name] for name in list(rows)[:3]}
    evaluate(tmp_path / "accent-mt", ours, sets=sets)
    evaluate(tmp_path / "accent-pa", {}, heads=["pa"], sets=sets)
    evaluate(tmp_path / "accent-tt", {}, heads=["tt"], sets=sets)
    evaluate(tmp_path / "accent-whisper", {"oracle": rows["oracle"]}, heads=[], sets=sets)
    evaluate(tmp_path / "<i>", {"greedy": GREEDY, "fusion": FUSION}, sets=["home"])
    for name in ("another", "edited"):
        shutil.copytree(tmp_path / "accent-pa", tmp_path / name)
    saved = tmp_path / "edited/accent/morae/greedy/jsut"
    shutil.copy(saved / "reference.tsv", saved / "counted.tsv")
    report, page = compare(tmp_path)

    def lines(table, column):
        cells = {(r["run"], r["name"]): r["cells"][column] for r in table["rows"] if r["run"]}
        return {key: (c["measured"]["value"], c["quoted"]) for key, c in cells.items()}

    papers, home = report["accent"]["counted"]
    assert lines(papers, MEAN) == {
        ("accent-whisper", "oracle"): (0.25, 0.202),
        ("accent-pa", "greedy"): (0.25, 0.123),
        ("accent-mt", "greedy"): (0.25, 0.081),
        ("accent-mt", "fusion"): (0, 0.079),
        ("accent-mt", "fusion-whisper"): (0.25, 0.079),
        ("another", "greedy"): (0.25, None),
    }
    assert papers["mean_sets"] == ["eval1", "eval2", "eval3"]
    for table, column in ((papers, "jsut"), (home, "home")):
        [fused] = [row for row in table["rows"] if row["name"] == "fusion"]
        assert fused["cells"][column]["difference"]["value"] == -0.25
    assert lines(report["accent"]["ignored"][0], "jsut")["accent-mt", "greedy"] == (0, 0.058)
    assert lines(report["accent"]["text"][0], "jsut") == {
        ("accent-whisper", "oracle"): (0.5, 0.083),
        ("accent-tt", "(own)"): (0.5, 0.178),
        ("accent-mt", "(own)"): (0.5, 0.226),
    }
    assert lines(report["accent"]["tasks"], "eval3") == {
        ("accent-pa", "greedy"): (0.25, 0.135),
        ("accent-mt", "greedy"): (0.25, 0.091),
    }
    assert "no longer gives the figure in accent.json" in report["left_out"]["edited (accent)"]
    assert not any(text in page for text in ("<i>", "2×2", "machine-made", str(tmp_path)))

    plant(tmp_path / "accent-mt", 1, sets=["jsut"])
    assert all(title in compare(tmp_path)[1] for title in ("2×2", "Training tasks"))
