import csv
import json
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from nemo_ext.assess.class_list import Clip
from nemo_ext.assess.expected import expect
from nemo_ext.assess.output import Outcome, render
from nemo_ext.assess.results import Assessment, Fault, HeardMora
from nemo_ext.audio import AudioError
from nemo_ext.cli import app


def morae(*pairs):
    return tuple(HeardMora(heard, 0.1, 0.2, 0.9, expected) for heard, expected in pairs)


FLAT = Fault("accent", "ハ'シ", "ハシ", 0.1, 0.45, 0.97, "Let the pitch fall after ハ.")
RESULTS = {
    "flat.wav": Assessment(
        "faults", 1.0, morae(("ハ", "ハ'"), ("シ", "シ")), ("ハ'", "シ"), (FLAT,)
    ),
    "good.wav": Assessment("correct", 1.0, morae(("ハ'", "ハ'"), ("シ", "シ")), ("ハ'", "シ")),
    "quiet.wav": Assessment("silence", 1.0),
}


@pytest.fixture
def model(monkeypatch, tmp_path):
    """Stands in for the assessor, and answers by the file's name."""
    calls = SimpleNamespace(loads=[], expectations=[], on_assess=lambda: None)

    class Assessor:
        @classmethod
        def load(cls, model, threads):
            calls.loads.append((model, threads))
            return cls()

        def assess(self, audio, expectation):
            calls.expectations.append(expectation)
            calls.on_assess()
            if audio.name not in RESULTS:
                raise AudioError(f"{audio}: the file is empty")
            return RESULTS[audio.name]

    monkeypatch.setitem(sys.modules, "nemo_ext.assess.assessor", SimpleNamespace(Assessor=Assessor))
    monkeypatch.chdir(tmp_path)
    for name in (*RESULTS, "empty.wav"):
        Path(name).touch()
    return calls


def assess(arguments):
    return CliRunner().invoke(app, ["assess", *arguments.split()], catch_exceptions=False)


def test_a_fault_is_shown_and_is_no_failure(model):
    result = assess("flat.wav --text 箸 --model mine --threads 2")
    assert (result.exit_code, result.stderr) == (0, "")
    assert result.stdout.splitlines() == [
        "Expected  ハ＼シ",
        "Heard     ハ　シ",
        "Fault: Accent at 0.10-0.45 s, expected ハ＼シ, heard ハシ (confidence 97%)",
        "  Let the pitch fall after ハ.",
    ]
    assert (model.loads, model.expectations) == ([(Path("mine"), 2)], [expect("箸", None)])


def test_bad_files_lose_nothing_of_the_others(model):
    result = assess("gone.wav flat.wav empty.wav good.wav --format json")
    gone, flat, empty, good = map(json.loads, result.stdout.splitlines())
    assert (result.exit_code, len(model.loads)) == (1, 1)
    assert (gone["verdict"], gone["error"]) == ("error", "gone.wav: no such file")
    assert (empty["heard"], empty["faults"]) == ([], [])
    assert (flat["audio"], flat["faults"][0]["kind"]) == ("flat.wav", "accent")
    assert (good["heard"], good["error"]) == (["ハ'", "シ"], None)
    assert "empty.wav: the file is empty" in result.stderr
    assert "4 clips: 1 correct, 1 with faults, 2 not assessed. Faults: Accent 1." in result.stderr


def test_a_class_to_a_spreadsheet(model):
    rows = ["name,verdict,path,text", "=1+1,A,flat.wav,箸", "'t Hooft,＠x,quiet.wav,箸", "李,,x,箸"]
    Path("class.csv").write_text("\n".join(rows), "utf-8")
    result = assess("--list class.csv --output out/marks.CSV")
    assert (result.exit_code, result.stdout) == (1, "")
    written = Path("out/marks.CSV").read_text("utf-8")
    assert written.startswith("\ufeff")
    flat, quiet, gone = csv.DictReader(written[1:].splitlines())
    assert [row["name"] for row in (flat, quiet, gone)] == ["'=1+1", "''t Hooft", "李"]
    assert (flat["list_verdict"], quiet["list_verdict"]) == ("A", "'＠x")
    assert (flat["verdict"], flat["expected"], flat["n_faults"]) == ("faults", "ハ'シ", "1")
    assert (quiet["verdict"], quiet["n_faults"]) == ("silence", "")
    assert "line 4" in gone["error"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "either audio files or --list"),
        ("good.wav --list a.csv", "either audio files or --list"),
        ("good.wav --encoding sjis", "give --list too"),
        ("good.wav --text hello", "no Japanese"),
        ("good.wav --text=", "is empty"),
        ("good.wav --reading hashi", "not a mora"),
        ("good.wav --output flat.wav", "exists"),
        ("good.wav --output a.xlsx", "ends in"),
        ("good.wav --output a.csv --format json", "disagrees"),
        ("good.wav --output flat.wav/a.csv", "flat.wav"),
        ("--list gone.csv", "gone.csv"),
        ("gone.wav", "no such file"),
    ],
)
def test_mistakes_are_refused_before_the_model_loads(model, arguments, cause):
    result = assess(arguments)
    [line] = result.stderr.splitlines()
    assert cause in line
    assert (result.exit_code, result.stdout, model.loads) == (1, "", [])


def test_an_output_that_appears_meanwhile_is_kept(model):
    model.on_assess = lambda: Path("a.csv").write_text("mine")
    assert assess("good.wav --output a.csv").exit_code == 1
    assert [path.read_text() for path in Path().glob("*a.csv*")] == ["mine"]


def test_a_missing_extra_names_its_install_command(model, monkeypatch):
    monkeypatch.setitem(sys.modules, "nemo_ext.assess.assessor", None)
    assert assess("good.wav").stderr.endswith('pip install "kikitori[assess]"\n')


def shown(assessment):
    return "".join(render([Outcome(Clip("a", Path()), assessment)], "text", False)).splitlines()


def test_missing_and_extra_morae_leave_gaps():
    heard = morae(("キ", "キャ"), ("テ", "テ"), ("エ", None))
    assert shown(Assessment("unsure", 1.0, heard, ("キャ", "ッ", "テ", "ル"), (), (FLAT,)))[:3] == [
        "Expected  キャッテ＿ル",
        "Heard     キ　＿テエ＿",
        "Unsure: Accent at 0.10-0.45 s, expected ハ＼シ, heard ハシ (confidence 97%)",
    ]


def test_a_long_sentence_wraps_and_other_words_are_not_aligned():
    lines = shown(Assessment("different", 9.0, morae(*[("ア", None)] * 40), ("イ",)))
    assert [line.split()[1] for line in lines[:3]] == ["イ", "ア" * 33, "ア" * 7]
    assert "other words" in lines[3]
