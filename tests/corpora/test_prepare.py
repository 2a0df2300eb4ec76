import json
import os
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
import soundfile

from nemo_ext.corpora import checks
from nemo_ext.corpora.prepare import is_current, prepare, read_report
from nemo_ext.errors import InputError
from tests.support import prepared, write, write_tone

CLEAN = "path,text,speaker\nwav/a.wav,雨です,髙橋\nwav/b.wav,①雪,\n"
EXCEL = (
    "録音一覧;;\r\n;;\r\nPath;TEXT;Speaker\r\nwav/a.wav;雨です;髙橋\r\n;;\r\nwav/b.wav;①雪;\r\n\r\n"
)
# Prepares a list, and stops for good at the given call of the given function.
STALLED = """
import itertools, pathlib, pkgutil, sys
from nemo_ext.corpora.prepare import prepare
source, out, owner, name, stall_at = sys.argv[1:]
owner, calls = pkgutil.resolve_name(owner), itertools.count(1)
original = getattr(owner, name)
def stalling(*args):
    if next(calls) == int(stall_at):
        print("stalled", flush=True)
        sys.stdin.read()
    return original(*args)
setattr(owner, name, stalling)
prepare("list", pathlib.Path(source), pathlib.Path(out))
"""


@pytest.fixture
def clips(tmp_path):
    for name in "ab":
        write_tone(tmp_path / "wav" / f"{name}.wav")
    return write(tmp_path / "list.csv", CLEAN)


def contents(folder, pattern="*"):
    return {path.name: path.read_bytes() for path in folder.glob(pattern)}


@pytest.mark.parametrize(
    ("saved_as", "options"),
    [("utf-8-sig", {}), ("cp932", {"encoding": "shift_jis"}), ("utf-16", {"encoding": "utf-16"})],
)
def test_a_list_from_excel_gives_the_same_bytes(clips, tmp_path, saved_as, options):
    assert prepare("list", clips, tmp_path / "clean")["kept"] == 2
    prepare("list", write(tmp_path / "excel.csv", EXCEL, saved_as), tmp_path / "excel", options)
    assert contents(tmp_path / "excel", "*.jsonl*") == contents(tmp_path / "clean", "*.jsonl*")


def test_shift_jis_without_the_option_says_so(tmp_path):
    with pytest.raises(InputError, match="--encoding shift_jis"):
        prepare("list", write(tmp_path / "excel.csv", EXCEL, "cp932"), tmp_path / "out")


def test_bad_rows_are_skipped_counted_and_listed(tmp_path):
    for name in ("good.wav", "holed.flac", "holed.mp3"):
        write_tone(tmp_path / name, seconds=3)
    for path in tmp_path.glob("holed.*"):
        content = bytearray(path.read_bytes())
        content[len(content) // 2 : len(content) // 2 + 500] = b"\x55" * 500
        path.write_bytes(content)
    write(tmp_path / "empty.mp3", "")
    soundfile.write(tmp_path / "nan.wav", np.full(16_000, np.nan), 16_000, "FLOAT")
    os.mkfifo(tmp_path / "pipe.wav")
    rows = {
        "pipe,pipe.wav,雨": "missing audio",
        f"endless,{'a' * 5000}.wav,雨": "missing audio",
        "../up,good.wav,雨": "unusable id",
        "/root,good.wav,雨": "unusable id",
        "a\tb,good.wav,雨": "unusable id",
        "good,good.wav,雨": "repeated id",
        "flac,holed.flac,雨": "corrupt audio",
        "mp3,holed.mp3,雨": "corrupt audio",
        "empty,empty.mp3,雨": "corrupt audio",
        "nan,nan.wav,雨": "corrupt audio",
        "gone,gone.wav,雨": "missing audio",
        f"long,good.wav,{'雨' * 76}": "text too long for its audio",
        "mute,good.wav,。": "no text",
        "late,good.wav,雨,2,9": "outside its recording",
        "blip,good.wav,雨,1,1.05": "too short",
    }
    lines = ["id,path,text,start,end", "good,good.wav,雪", *rows]
    result = prepared("list", write(tmp_path / "list.csv", "\n".join(lines)), tmp_path / "out")
    assert result.texts("train") == {"good": "雪"}
    assert result.rejected == {row.partition(",")[0]: reason for row, reason in rows.items()}
    assert read_report(result.folder)["splits"]["train"]["rejected"] == Counter(rows.values())


def test_a_run_that_keeps_nothing_says_why_and_spares_the_last(clips, tmp_path):
    prepare("list", clips, tmp_path / "out")
    before = contents(tmp_path / "out")
    with pytest.raises(InputError, match=r"no usable utterance.*missing audio"):
        prepare("list", write(clips, "path,text\ngone.wav,雨"), tmp_path / "out")
    assert contents(tmp_path / "out") == before


def test_manifests_that_we_did_not_write_are_never_replaced(clips, tmp_path):
    theirs = write(tmp_path / "out" / "train.jsonl.gz", "theirs")
    with pytest.raises(InputError, match="which kikitori did not write"):
        prepare("list", clips, theirs.parent)
    assert theirs.read_text() == "theirs"


@pytest.mark.parametrize(
    "change",
    [
        {"splits": {"l/../../x": {"kept": 1, "hours": 1, "rejected": {}}}},
        {"splits": {"train": {}}},
        {"corpus": "../list"},
        {"options": None},
    ],
)
def test_a_strangers_report_is_checked(clips, tmp_path, change):
    out = tmp_path / "out"
    prepare("list", clips, out)
    write(out / "report.json", json.dumps(read_report(out) | change))
    for use in (lambda: read_report(out), lambda: prepare("list", clips, out)):
        with pytest.raises(InputError, match=r"report\.json is damaged"):
            use()


def test_no_split_is_lost_silently(clips, tmp_path, caplog):
    out, other = tmp_path / "out", write(tmp_path / "other.csv", CLEAN)
    prepare("list", clips, out)
    before = contents(out)
    with pytest.raises(InputError, match=r"split train of .*list.csv.*a folder of its own"):
        prepare("list", other, out, {"split": "dev"})
    assert contents(out) == before
    prepare("list", other, out)
    assert f"Replacing the manifests of {clips}" in caplog.text
    prepare("list", other, out, {"split": "dev"})
    assert f"Removing {out / 'train.jsonl.gz'}" in caplog.text


def test_a_column_of_ids_is_not_taken_for_splits(clips, tmp_path):
    write(clips, "path,text,split\n" + "".join(f"wav/a.wav,雨,{n}\n" for n in range(101)))
    with pytest.raises(InputError, match="over 100 splits"):
        prepare("list", clips, tmp_path / "out")


def test_a_missing_source_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.csv: no such file"):
        prepare("list", tmp_path / "gone.csv", tmp_path / "out")


def test_workers_write_what_one_process_writes(clips, tmp_path, monkeypatch):
    prepare("list", clips, tmp_path / "one")
    monkeypatch.setattr(checks, "_ROWS_PER_JOB", 1)
    monkeypatch.setattr("nemo_ext.parallel.available_cores", lambda: 2)
    prepare("list", clips, tmp_path / "two")
    assert contents(tmp_path / "two") == contents(tmp_path / "one")


def test_a_recording_of_many_segments_is_decoded_once(clips, tmp_path, monkeypatch):
    decoded, measure = [], checks.measure_audio
    monkeypatch.setattr(checks, "measure_audio", lambda file: decoded.append(file) or measure(file))
    write(clips, "path,text,start\n" + "".join(f"wav/a.wav,雨,{n / 1000}\n" for n in range(500)))
    assert (prepare("list", clips, tmp_path / "out")["kept"], len(decoded)) == (500, 1)


@pytest.mark.parametrize(
    "moment",
    [
        ("nemo_ext.corpora.prepare", "text_writer", "3"),  # one of the manifests is half written
        ("pathlib:Path", "replace", "2"),  # one has its name, and the other not yet
        ("nemo_ext.corpora.prepare", "write_document", "1"),
    ],
)
def test_a_killed_run_does_not_look_finished(clips, tmp_path, moment):
    out = tmp_path / "out"
    prepare("list", clips, out, {"split": "old"})
    old = contents(out)
    write(clips, "path,text,split\nwav/a.wav,風,train\nwav/b.wav,霧,dev\n")
    prepare("list", clips, tmp_path / "unbroken")
    new = contents(tmp_path / "unbroken")

    command = [sys.executable, "-c", STALLED, clips, out, *moment]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"stalled\n"
        process.kill()
        process.wait()
    left = contents(out, "[!.]*")
    assert left == old or ("report.json" not in left and left.items() <= new.items())
    assert not is_current("list", clips, out, {})
    prepare("list", clips, out)
    assert contents(out) == new


def test_equal_options_are_current_however_they_are_spelt(tmp_path):
    source, out = tmp_path / "talks", tmp_path / "out"
    write_tone(source / "a.wav")
    write(source / "a.srt", "1\n00:00:00,000 --> 00:00:01,000\n雨")
    prepare("tedxjp20h", source, out, {"keep_test_talks": "no"})
    assert is_current("tedxjp20h", source, out, {"keep_test_talks": False})
    assert is_current("tedxjp20h", source, out, {})
    assert not is_current("tedxjp20h", source, out, {"keep_test_talks": "yes"})
    (out / "train.jsonl.gz").unlink()
    assert not is_current("tedxjp20h", source, out, {})


@pytest.mark.parametrize("change", ["replaced", "deleted", "found"])
@pytest.mark.parametrize("corpus", ["list", "nemo", "kaldi"])
def test_a_change_in_listed_audio_is_noticed(clips, tmp_path, corpus, change):
    paths = {name: tmp_path / "wav" / f"{name}.wav" for name in "abc"}
    rows = (json.dumps({"audio_filepath": str(path), "text": "雨"}) for path in paths.values())
    write(tmp_path / "nemo", "\n".join(rows))
    write(tmp_path / "list", "path,text\n" + "".join(f"{path},雨\n" for path in paths.values()))
    write(tmp_path / "kaldi/wav.scp", "".join(f"{name} {path}\n" for name, path in paths.items()))
    write(tmp_path / "kaldi/text", "a 雨\nb 雨\nc 雨\n")
    inputs = corpus, tmp_path / corpus, tmp_path / "out", {}
    prepare(*inputs)
    write_tone(tmp_path / "wav" / "unlisted.wav")
    assert is_current(*inputs)
    if change == "deleted":
        paths["b"].unlink()
    else:
        write_tone(paths["b" if change == "replaced" else "c"], seconds=2)
    assert not is_current(*inputs)


@pytest.mark.parametrize("is_named", [True, False])
def test_a_change_in_labels_is_noticed(tmp_path, is_named):
    source, labels = tmp_path / "jsut", tmp_path / ("mine" if is_named else "jsut-label")
    write(source / "basic5000" / "transcript_utf8.txt", "BASIC5000_0001:雨\n")
    write_tone(source / "basic5000" / "wav" / "BASIC5000_0001.wav")
    accents = write(labels / "e2e_symbol" / "katakana.yaml", "BASIC5000_0001: ^ア]メ$\n")
    inputs = "jsut", source, tmp_path / "out", {"labels": str(labels)} if is_named else {}
    prepare(*inputs)
    assert is_current(*inputs)
    write(accents, "BASIC5000_0001: ^アメ$\n")
    assert not is_current(*inputs)


def test_a_source_that_changed_during_the_run_is_not_current(tmp_path, monkeypatch):
    source, measure = tmp_path / "tofugu", checks.scan_audio
    write_tone(source / "lib/mp3/雨【あめ】.mp3")
    late = source / "lib/mp3/雪【ゆき】.mp3"
    monkeypatch.setattr(checks, "scan_audio", lambda file: write_tone(late) and measure(file))
    assert prepare("tofugu", source, tmp_path / "out")["kept"] == 1
    assert not is_current("tofugu", source, tmp_path / "out", {})
