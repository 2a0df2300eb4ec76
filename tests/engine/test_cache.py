import errno
import os
import shutil
import subprocess
import sys
import tempfile

import pytest

from nemo_ext.engine import export, loading
from nemo_ext.engine.recognizer import Recognizer
from tests.support import write


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("KIKITORI_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def model(fitted, tmp_path):
    return shutil.copy(fitted.run.model, tmp_path / "model.nemo")


@pytest.fixture
def load(model, cache, exported, fitted_clips, monkeypatch):
    """Loads the model, checks that it works, and returns the number of exports so far."""
    exports = []

    def copy(_, out, *args, **options):  # tracing takes seconds, and is tested elsewhere
        export.refuse_other_files(out, export.layout.exported_names(out))
        exports.append(shutil.copytree(exported, out, dirs_exist_ok=True))

    def load():
        text, samples = fitted_clips[0]
        assert Recognizer.load(model, "cpu").transcribe(samples).text == text
        return len(exports)

    monkeypatch.setattr(export, "export", copy)
    return load


def test_an_entry_is_reused_until_the_model_changes(load, model, cache):
    assert [load(), load()] == [1, 1]
    before = model.stat()
    model.write_bytes(model.read_bytes())
    os.utime(model, ns=(before.st_atime_ns, before.st_mtime_ns))  # as `cp -p` would leave it
    assert [load(), load()] == [2, 2]
    assert len(list(cache.glob("*/model.json"))) == 1


@pytest.mark.parametrize("name", ["*/model.json", "*/encoder.onnx", "*/tokenizer.model", "*.stamp"])
@pytest.mark.parametrize("share", [0, 1], ids=["emptied", "overwritten"])
def test_a_damaged_entry_is_renewed(load, cache, name, share):
    load()
    [path] = cache.glob(name)
    path.write_bytes(b"\xff" * path.stat().st_size * share)
    assert [load(), load()] == [2, 2]


def test_a_filled_cache_may_be_read_only(load, monkeypatch, caplog):
    def refuse(path):  # permissions would not stop root
        raise OSError(errno.EROFS, os.strerror(errno.EROFS), str(path))

    load()
    monkeypatch.setattr(loading, "locked", refuse)
    assert load() == 1
    assert "cannot cache" not in caplog.text


def test_a_home_that_cannot_be_written_costs_only_time(load, tmp_path, monkeypatch, caplog):
    monkeypatch.delenv("KIKITORI_CACHE")
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setenv("HOME", str(write(tmp_path / "home", "a file, which stops root too")))
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    assert [load(), load()] == [1, 2]
    assert "set KIKITORI_CACHE" in caplog.text
    assert not list(scratch.iterdir())


def test_two_processes_at_once_export_once(model, cache, fitted):
    clip = fitted.datasets.test()["fitted"][0].utterance
    command = [sys.executable, "-c", "from nemo_ext.cli import main; main()", "transcribe"]
    command += [clip.audio.path, "--model", model, "--device", "cpu"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as one, subprocess.Popen(command, **pipes) as other:
        texts, logs = zip(one.communicate(), other.communicate(), strict=True)
    assert texts == (clip.text + "\n",) * 2
    assert "".join(logs) == f"Exporting {model} for this CPU, which happens once\n"
