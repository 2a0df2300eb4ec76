"""A model from a stranger is refused before it takes time or memory, and is never run as code."""

import gzip
import io
import os
import tarfile
import tracemalloc
import zipfile
from functools import reduce
from pathlib import Path

import pytest
import torch
import yaml

from nemo_ext.engine.archive import load_tensors
from nemo_ext.engine.checkpoint import locate, read_checkpoint
from nemo_ext.engine.recognizer import Recognizer
from nemo_ext.errors import InputError

CONFIG, WEIGHTS = "model_config.yaml", "model_weights.ckpt"


@pytest.fixture(scope="module")
def parts(fitted):
    with tarfile.open(fitted.run.model) as archive:
        return {Path(m.name).name: archive.extractfile(m).read() for m in archive if m.isfile()}


def packed(path, parts, mode="w", first=()):
    with tarfile.open(path, mode) as archive:
        for header in first:
            archive.addfile(header)
        for name, content in parts.items():
            (header := tarfile.TarInfo(name)).size = len(content)
            archive.addfile(header, io.BytesIO(content))
    return path


def saved(value):
    torch.save(value, file := io.BytesIO())
    return file.getvalue()


def deflated(content):
    with (
        zipfile.ZipFile(io.BytesIO(content)) as plain,
        zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as small,
    ):
        for name in plain.namelist():
            small.writestr(name, plain.read(name))
    return file.getvalue()


class Call:
    def __init__(self, function, *arguments):
        self.call = function, arguments

    def __reduce__(self):
        return self.call


def refused(path, cause):
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=f"{path.name}: .*{cause}"):
            Recognizer.load(path, "cpu")
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


def test_a_gzipped_model_is_read(fitted, parts, tmp_path):
    plain, zipped = map(read_checkpoint, [fitted.run.model, packed(tmp_path / "m", parts, "w:gz")])
    assert (plain.config, plain.tokenizer) == (zipped.config, zipped.tokenizer)
    torch.testing.assert_close(plain.weights, zipped.weights, rtol=0, atol=0)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (CONFIG, b"a: !!python/object/apply:os.mkdir [ran]", "corrupt"),
        (CONFIG, b"a: &a [x, x]\nb: &b [*a, *a]", "aliases"),
        (CONFIG, b"a: " + b"[" * 99 + b"]" * 99, "nested too deeply"),
        (CONFIG, b"a:\n" + b"- x\n" * 300_000, "over 1 MB"),
        (WEIGHTS, saved({"a": Call(os.mkdir, "ran")}), "more than tensors"),
        (WEIGHTS, saved({"a": Call(bytearray, 10**9)}), "more than tensors"),
        (WEIGHTS, saved({"a": 1}), "corrupt"),
        (WEIGHTS, saved({"a": torch.zeros(1).expand(10**10)}), "would unpack"),
        (WEIGHTS, deflated(saved({"a": torch.zeros(10**6)})), "would unpack"),
    ],
    ids=range(9),
)
def test_code_and_bombs_in_a_member(parts, tmp_path, monkeypatch, name, content, cause):
    monkeypatch.chdir(tmp_path)
    refused(packed(tmp_path / "m.nemo", parts | {name: content}), cause)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("kind", [tarfile.REGTYPE, tarfile.GNUTYPE_LONGNAME])
def test_a_gzip_bomb(tmp_path, kind):
    header = tarfile.TarInfo("zeros")
    header.size, header.type = 2**32, kind
    path = tmp_path / "m.nemo"
    path.write_bytes(gzip.compress(header.tobuf()) + gzip.compress(bytes(2**20)) * 2**12)
    refused(path, "would unpack")


def test_a_link_is_not_followed(parts, tmp_path):
    (tmp_path / "outside").write_bytes(parts[CONFIG])
    link = tarfile.TarInfo(CONFIG)
    link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "outside")
    rest = {name: content for name, content in parts.items() if name != CONFIG}
    refused(packed(tmp_path / "m.nemo", rest, first=[link]), "corrupt")


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("encoder.d_model", 10**8, "width must be from 1 to 2048, not 100000000"),
        ("encoder.att_context_size", [10**8, 0], "left must be from 1 to 1024, not 100000000"),
        ("preprocessor.window_stride", 0, "hop must be from 80 to 640, not 0"),
        ("encoder", 3, "config is damaged"),
        ("encoder.n_heads", 1, "weights do not fit"),
        ("encoder.n_layers", 1, "more than the 1 layers"),
        ("decoder.vocab_size", 5, "tokenizer does not fit"),
        ("tokenizer.model_path", __file__, "corrupt"),
    ],
    ids=range(8),
)
def test_a_config_that_is_not_the_models(parts, tmp_path, key, value, cause):
    config, (*sections, name) = yaml.safe_load(parts[CONFIG]), key.split(".")
    reduce(dict.get, sections, config)[name] = value
    refused(packed(tmp_path / "m.nemo", parts | {CONFIG: yaml.safe_dump(config).encode()}), cause)


@pytest.mark.parametrize("name", ["owner/repo/../../m.nemo", "owner/repo//m.nemo"])
def test_a_hub_name_stays_in_its_repository(name):
    with pytest.raises(FileNotFoundError):
        locate(name)


def test_a_run_that_is_not_there_is_not_sought_on_the_hub(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(FileNotFoundError):
        locate("exp/demo/model.nemo")


def test_a_key_that_takes_years_to_hash_is_not_loaded():
    weights = io.BytesIO()
    with zipfile.ZipFile(weights, "w") as archive:
        doubled = b"q\x00h\x00\x86" * 60  # put, get, and pair the two
        archive.writestr("a/data.pkl", b"\x80\x02})" + doubled + b"K\x00s.")
    with pytest.raises(InputError, match="more than tensors"):
        load_tensors(weights)
