"""Load our models, other NeMo models and Whisper as one kind of thing, a `System`.

torch, NeMo and transformers are imported only when a model needs them.
"""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from nemo_ext.accent.spec import AccentSpec
from nemo_ext.engine.checkpoint import locate, read_config
from nemo_ext.engine.spec import ModelSpec
from nemo_ext.errors import InputError, naming
from nemo_ext.files import sha256
from nemo_ext.scoring.system import System


def load_system(model: str, device: str) -> System:
    """`model` is a `.nemo` file or a Whisper folder, by path or hub name."""
    from nemo_ext.engine.device import choose_device

    chosen = choose_device(device)
    try:
        path = locate(model)
    except InputError:  # a folder or a repository, but not of one .nemo file
        if not _is_whisper(model):
            raise
        from nemo_ext.scoring.whisper_system import WhisperSystem

        return WhisperSystem(str(Path(model).expanduser()), chosen)
    if _can_stream(read_config(path)):
        from nemo_ext.scoring.streaming_system import StreamingSystem

        return StreamingSystem(path, chosen)
    from nemo_ext.scoring.nemo_system import NemoSystem

    return NemoSystem(path, chosen)


def identify(model: str) -> str:
    """The SHA-256 of a local model's content, or a hub model's name. Needs no network."""
    path = Path(model).expanduser()
    if not path.exists():
        return model
    if path.is_file() or any(path.glob("*.nemo")):
        return sha256(locate(path))
    files = sorted(file for file in path.glob("[!.]*") if file.is_file())
    listing = json.dumps([(file.name, sha256(file)) for file in files])
    return hashlib.sha256(listing.encode()).hexdigest()


def identify_latest(model: str) -> str:
    """A hub's `.nemo` file too by its content: the repository may have been given another."""
    with suppress(InputError):  # Whisper has no such file
        model = str(locate(model))
    return identify(model)


def accent_of(model: str) -> AccentSpec | None:
    """None for Whisper and for plain ASR models."""
    try:
        path = locate(model)
    except InputError:  # a folder or a repository with no .nemo file
        return None
    config = read_config(path)
    with naming(model):
        return AccentSpec.of(config)


def describe_model(model: str) -> dict[str, str | None]:
    """Without its folder, since reports are published."""
    path = Path(model).expanduser()
    if not path.exists():
        return {"file": None, "sha256": None, "hub_name": model}
    return {"file": path.absolute().name, "sha256": identify(model), "hub_name": None}


def _is_whisper(model: str) -> bool:
    from huggingface_hub import hf_hub_download

    folder = Path(model).expanduser()
    try:
        config = (
            folder / "config.json" if folder.is_dir() else hf_hub_download(model, "config.json")
        )
        return json.loads(Path(config).read_bytes())["model_type"] == "whisper"
    except Exception:  # whatever the cause, `locate` has the better message
        return False


def _can_stream(config: dict[str, Any]) -> bool:
    try:
        ModelSpec.from_nemo(config)
    except InputError:
        return False
    return "tokenizer" in config
