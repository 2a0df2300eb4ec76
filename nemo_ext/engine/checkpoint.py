"""Find a `.nemo` file, and read it without NeMo."""

import errno
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nemo_ext.engine.archive import load_tensors, load_yaml, member
from nemo_ext.errors import InputError, first_line

if TYPE_CHECKING:
    from torch import Tensor

_HUB_NAME = re.compile(r"([A-Za-z0-9][\w.-]*/[\w.-]+)(?:/((?:[^/.][^/]*/)*[^/]+\.nemo))?", re.ASCII)
_OUR_FOLDERS = ("exp", "data")
_MAX_CONFIG_MB, _MAX_TOKENIZER_MB = 1, 16


@dataclass(frozen=True)
class Checkpoint:
    config: dict[str, Any]
    weights: dict[str, Tensor]
    tokenizer: bytes  # a SentencePiece model


def locate(model: str | Path) -> Path:
    """A `.nemo` file, from its path, `owner/repo` on the hub, or `owner/repo/file.nemo`."""
    path = Path(model).expanduser()
    if path.is_dir():
        return path / _only_checkpoint(model, [file.name for file in path.iterdir()])
    if path.exists():
        return path
    name, top = _HUB_NAME.fullmatch(str(model)), str(model).partition("/")[0]
    # A mistyped path must not be sent to the hub, nor fetch a stranger's model.
    if not name or name[1].endswith(".nemo") or top in _OUR_FOLDERS or Path(top).exists():
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(model))
    return _download(name[1], name[2])


def public_name(model: str) -> str:
    """Fit to publish: a hub name, or a local file's name without its folder."""
    path = Path(model).expanduser()
    return path.resolve().name if path.exists() else model


def read_checkpoint(path: Path) -> Checkpoint:
    return Checkpoint(read_config(path), read_weights(path), read_tokenizer(path))


def read_weights(path: Path) -> dict[str, Tensor]:
    with member(path, "model_weights.ckpt") as file:
        return load_tensors(file)


def read_config(path: Path) -> dict[str, Any]:
    with member(path, "model_config.yaml", _MAX_CONFIG_MB) as file:
        return {**load_yaml(file)}


def read_tokenizer(path: Path) -> bytes:
    section = read_config(path).get("tokenizer")
    if not isinstance(section, dict) or not (name := section.get("model_path")):
        raise InputError(f"{path}: the model has no SentencePiece tokenizer")
    with member(path, str(name).removeprefix("nemo:"), _MAX_TOKENIZER_MB) as file:
        return file.read()


def _only_checkpoint(place: str | Path, names: list[str]) -> str:
    found = sorted(name for name in names if name.endswith(".nemo"))
    if not found:
        raise InputError(f"{place} holds no .nemo file")
    if len(found) > 1:
        raise InputError(f"{place} holds several models; add one to the name: {', '.join(found)}")
    return found[0]


def _download(repository: str, file: str | None) -> Path:
    from huggingface_hub import snapshot_download

    try:
        # Unlike a listing of the repository, this falls back to the cache when offline.
        # The config too, or the client warns when a repository has no .nemo file, as Whisper's.
        wanted = [file or "*.nemo", "config.json"]
        folder = Path(snapshot_download(repository, allow_patterns=wanted))
    except Exception as error:  # the hub client passes on those of its HTTP library
        raise InputError(
            f"{repository}: no such file, and the hub did not give it: {first_line(error)}"
        ) from None
    names = [str(path.relative_to(folder)) for path in folder.glob(file or "**/*.nemo")]
    return folder / _only_checkpoint(repository, names)
