"""The exported model's format.

<folder>/model.json           the format's version, the encoder's kind and sizes, and the files
<folder>/tokenizer.model      SentencePiece
<folder>/<graph>.onnx         with its weights in <graph>.data
<folder>/weights.safetensors  optional: the checkpoint in bfloat16, for a GPU
"""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from nemo_ext.engine.spec import ModelSpec
from nemo_ext.errors import InputError, naming
from nemo_ext.files import read_document
from nemo_ext.text.vocabulary import Vocabulary

EXPORT_VERSION = 1
DESCRIPTION = "model.json"
TOKENIZER = "tokenizer.model"
GPU_WEIGHTS = "weights.safetensors"
ENCODER_KIND = "fastconformer"
SHORT_STEP_ENCODER = "encoder_short"  # optional: the same step, arranged for few frames
_NEEDED_GRAPHS = ["encoder", "ctc", "projection", "predictor", "joint"]


@dataclass(frozen=True)
class ExportFolder:
    path: Path
    spec: ModelSpec
    precision: str
    graphs: list[str]
    description: dict[str, Any]

    @classmethod
    def open(cls, path: Path) -> Self:
        found = read_document(path / DESCRIPTION, EXPORT_VERSION)
        try:
            if (kind := found["encoder"]) != ENCODER_KIND:
                raise InputError(f"{path}: this kikitori cannot run a '{kind}' encoder")
            # Weights are mapped, not read, so a file that was cut short could crash the process.
            for name, size in found["files"].items():
                if not (path / name).is_file() or (path / name).stat().st_size != size:
                    raise InputError(f"{path / name} is missing or incomplete; export it again")
            with naming(path / DESCRIPTION):
                spec = ModelSpec.from_fields(found["spec"])
            graphs = _NEEDED_GRAPHS + ["accent"] * bool(spec.accent)
            graphs += [SHORT_STEP_ENCODER] * (SHORT_STEP_ENCODER in found["graphs"])
            needed = {TOKENIZER, *(f"{name}.onnx" for name in graphs)}
            if (
                not spec.contexts
                or set(graphs) != set(found["graphs"])
                or needed - {*found["files"]}
            ):
                raise KeyError
            return cls(path, spec, found["precision"], graphs, found)
        except AttributeError, KeyError, TypeError, ValueError:
            raise InputError(f"{path / DESCRIPTION}: damaged; export it again") from None

    @property
    def has_gpu_weights(self) -> bool:
        return GPU_WEIGHTS in self.description["files"]

    def tokenizer(self) -> bytes:
        if not is_tokenizer_of(self.spec, model := (self.path / TOKENIZER).read_bytes()):
            raise InputError(f"{self.path / TOKENIZER}: damaged; export it again")
        return model

    def graph(self, name: str) -> Path:
        return self.path / f"{name}.onnx"


def is_tokenizer_of(spec: ModelSpec, model: bytes) -> bool:
    try:
        return len(Vocabulary(model)) == spec.blank
    except RuntimeError, ValueError:
        return False


def is_export(path: Path) -> bool:
    return (path / DESCRIPTION).is_file()


def exported_names(path: Path) -> set[str]:
    """The files that an export of any version wrote in `path`, by its own account."""
    with suppress(OSError, RecursionError, ValueError, TypeError, AttributeError):
        found = json.loads((path / DESCRIPTION).read_bytes())
        if {"format_version", "graphs", "files"} <= found.keys():
            return {DESCRIPTION, *found["files"]}
    return set()
