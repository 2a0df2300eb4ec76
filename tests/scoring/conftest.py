import shutil

import pytest

from nemo_ext.files import sha256
from tests.support import write


@pytest.fixture
def put_on_hub(tmp_path, monkeypatch):
    """Makes a file the latest model of a repository, in the cache of an offline hub client."""
    from huggingface_hub import constants

    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)

    def put(model, name="lab/model"):
        repository, commit = (
            tmp_path / "hub" / f"models--{name.replace('/', '--')}",
            sha256(model)[:40],
        )
        write(repository / "refs" / "main", commit)
        shutil.copy(model, write(repository / "snapshots" / commit / "model.nemo", ""))
        return name

    return put


@pytest.fixture(scope="session")
def whisper_folder():
    from huggingface_hub import snapshot_download

    try:
        return snapshot_download(
            "openai/whisper-tiny", allow_patterns=["*.json", "*.txt", "model.safetensors"]
        )
    except Exception as error:
        pytest.skip(f"openai/whisper-tiny could not be downloaded: {error}")
