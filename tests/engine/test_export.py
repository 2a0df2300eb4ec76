import json
import shutil

import pytest

from nemo_ext.engine import export
from tests.support import kikitori, write, write_tone


@pytest.fixture
def folder(exported, tmp_path):
    return shutil.copytree(exported, tmp_path / "export")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def refusal(*args):
    result = kikitori(*args)
    [line] = result.stderr.splitlines()
    assert (result.exit_code, result.stdout) == (1, "")
    return line


def described(folder):
    return json.loads((folder / "model.json").read_text())


def edit(folder, **fields):
    (folder / "model.json").write_text(json.dumps(described(folder) | fields))


def test_an_export_of_any_version_is_replaced_whole(fitted, folder, tmp_path):
    edit(folder, format_version=0)
    result = kikitori("export", fitted.run.model, folder, "--precision", "fp32", "--cpu-only")
    assert result.exit_code == 0
    description = described(folder)
    assert (description["format_version"], description["precision"]) == (1, "fp32")
    assert {path.name for path in folder.iterdir()} == {"model.json", *description["files"]}
    assert "weights.safetensors" not in description["files"]
    assert list(tmp_path.iterdir()) == [folder]


@pytest.mark.parametrize("name", ["notes.txt", "mine.onnx", "speech.data/a.wav", ".git/HEAD"])
def test_a_users_file_in_an_export_is_not_destroyed(fitted, folder, name):
    write(folder / name, "mine")
    before = contents(folder)
    assert f"such as {name.split('/')[0]}" in refusal("export", fitted.run.model, folder)
    assert contents(folder) == before


@pytest.mark.parametrize("text", ['{"graphs": []}', "[]", "graphs"])
def test_another_programs_model_is_not_destroyed(fitted, tmp_path, text):
    path = write(tmp_path / "model.json", text)
    assert "holds other files" in refusal("export", fitted.run.model, tmp_path)
    assert "is a file" in refusal("export", fitted.run.model, path)
    assert path.read_text() == text


def test_the_current_folder_is_not_replaced(fitted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "current folder" in refusal("export", fitted.run.model, ".")


def test_a_file_that_arrives_during_the_export_is_not_destroyed(fitted, folder, monkeypatch):
    monkeypatch.setattr(export, "sha256", lambda _: write(folder / "notes.txt", "mine").name)
    before = contents(folder)
    assert "notes.txt" in refusal("export", fitted.run.model, folder)
    assert contents(folder) == before | {folder / "notes.txt": b"mine"}


def test_a_failed_export_leaves_the_earlier_one(folder, tmp_path):
    before = contents(folder)
    assert "corrupt" in refusal("export", write(tmp_path / "bad.nemo", "x"), folder)
    assert contents(folder) == before


def point_outside(folder):
    shutil.copy(folder / "ctc.data", folder.parent / "other")
    graph = folder / "ctc.onnx"
    graph.write_bytes(graph.read_bytes().replace(b"ctc.data", b"../other"))


def scramble(path):
    path.write_bytes(b"x" * path.stat().st_size)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda f: (f / "joint.onnx").unlink(), "joint.onnx is missing or incomplete"),
        (lambda f: write(f / "encoder.data", "x"), "encoder.data is missing or incomplete"),
        (lambda f: scramble(f / "encoder.onnx"), "encoder.onnx: damaged"),
        (lambda f: scramble(f / "tokenizer.model"), "tokenizer.model: damaged"),
        (lambda f: scramble(f / "model.json"), "not valid JSON"),
        (lambda f: write(f / "model.json", '{"layers": 3}'), "not written by kikitori"),
        (lambda f: edit(f, format_version=2), "format version 2, but this kikitori reads 1"),
        (lambda f: edit(f, encoder="other"), "cannot run a 'other' encoder"),
        (lambda f: edit(f, spec={}), "model.json: damaged"),
        (lambda f: edit(f, files=[]), "model.json: damaged"),
        (lambda f: edit(f, graphs=["encoder"]), "model.json: damaged"),
        (lambda f: edit(f, graphs=[*described(f)["graphs"], "../mine"]), "model.json: damaged"),
        (
            lambda f: edit(f, spec=described(f)["spec"] | {"width": 10**9}),
            "width must be from 1 to 2048",
        ),
        (lambda f: edit(f, spec=described(f)["spec"] | {"conv_kernel": 3}), "does not run"),
        (lambda f: write(f / "model.json", "[" * 10**5), "not valid JSON"),
        (lambda f: (f / "ctc.data").symlink_to((f / "ctc.data").rename(f.parent / "x")), "escapes"),
        (point_outside, "escapes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_or_foreign_export_gets_one_line(folder, tmp_path, damage, cause):
    damage(folder)
    audio = write_tone(tmp_path / "a.wav")
    line = refusal("transcribe", audio, "--model", folder, "--device", "cpu")
    assert line.startswith(f"error: {folder}")
    assert cause in line


def test_an_export_has_only_its_own_precision(exported):
    options = "--model", exported, "--precision", "fp32", "--device", "cpu"
    assert "exported in int8, not fp32" in refusal("transcribe", "a.wav", *options)
