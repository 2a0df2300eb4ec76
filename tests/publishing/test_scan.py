import gzip
import io
import random
import tarfile
from pathlib import Path

import pytest

from nemo_ext.errors import InputError
from nemo_ext.publishing import scan
from nemo_ext.publishing.scan import Scanner
from tests.publishing.hub import TOKEN
from tests.support import write


def refusal(folder, harmless=()):
    with pytest.raises(InputError) as error:
        Scanner([Path("/scratch/aiko")], harmless).refuse_leaks(folder)
    return str(error.value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TOKEN, "a Hugging Face token"),
        ("ghp_" + "a1" * 18, "a GitHub token"),
        ("wandb_v1_" + "a1" * 30, "a wandb key"),
        ("WANDB_API_KEY=" + "a1" * 20, "a key or password"),
        ("AKIA" + "A1" * 8, "an AWS key"),
        ("sk-" + "a1" * 20, "an API key"),
        ("-----BEGIN RSA PRIVATE KEY-----", "a private key"),
        ("https://aiko:hunter2@example.invalid/x", "a URL with a password"),
        ("note: correct-horse", "the value of $DB_PASSWORD"),
        ("file:///Users/aiko/a.wav", "the path /Users/aiko/a.wav"),
        ('{"dir": "/mnt/corpus/a.wav"}', "the path /mnt/corpus/a.wav"),
        ("/データ/音声", "the path /データ/音声"),
        ('"C:\\\\Users\\\\aiko"', "the path C:\\\\Users\\\\aiko"),
    ],
)
def test_each_kind_of_leak_is_named_and_no_secret_is_shown(text, cause, tmp_path, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "correct-horse")
    message = refusal(write(tmp_path / "a.txt", text).parent)
    assert f"a.txt holds {cause}" in message
    assert "path" in cause or text.split()[-1] not in message


def test_a_secret_in_a_file_name_is_found_and_masked(tmp_path):
    assert "the name ***.txt holds" in refusal(write(tmp_path / f"{TOKEN}.txt", "").parent)


@pytest.mark.parametrize("mode", ["w", "w:gz"])
def test_it_looks_inside_archives_and_across_blocks(mode, tmp_path):
    weights = bytes(scan._BLOCK_BYTES - 10) + TOKEN.encode() + b"\0X/scratch/aiko/run\0"
    with tarfile.open(tmp_path / "model.nemo", mode) as archive:
        member = tarfile.TarInfo("./weights.ckpt")
        member.size = len(weights)
        archive.addfile(member, io.BytesIO(weights))
    (tmp_path / "rows.jsonl.gz").write_bytes(gzip.compress(b'{"a": "/home/aiko/a.wav"}' * 99))
    message = refusal(tmp_path)
    assert "model.nemo:weights.ckpt holds a Hugging Face token" in message
    assert "model.nemo:weights.ckpt holds the path /scratch/aiko/run" in message
    assert "rows.jsonl holds the path /home/aiko/a.wav" in message


def test_a_harmless_path_excuses_only_itself(tmp_path):
    write(tmp_path / "a.txt", "/raid/theirs/text.txt /mnt/mine/a")
    message = refusal(tmp_path, ["/raid/theirs"])
    assert "/mnt/mine/a" in message
    assert "/raid" not in message


def test_ordinary_content_passes(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKENIZERS_PARALLELISM", "false")
    text = "hypotheses/home/a.tsv https://example.invalid/a/b </td></tr> 3 / 4 1/2/3 false "
    write(tmp_path / "a.txt", text + "0f" * 32)
    (tmp_path / "weights").write_bytes(random.Random(0).randbytes(2**23))
    Scanner([Path("/data")]).refuse_leaks(tmp_path)
