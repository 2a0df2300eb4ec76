"""A lexicon's folder."""

import io
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from nemo_ext.errors import InputError
from nemo_ext.files import atomic_folder, read_document, write_document
from nemo_ext.fusion.transducers import StepTable

# Raise it whenever the same entries would give other files: labels, junctions, rules or costs.
FORMAT_VERSION = 4
DESCRIPTION = "lexicon.json"
_WORDS, _STEPS = "words.fst", "steps.npy"


@dataclass(frozen=True)
class StoredLexicon:
    words: bytes  # an OpenFst file
    steps: StepTable
    morae: list[int]
    combine_accents: bool

    def write(self, folder: Path) -> None:
        steps = io.BytesIO()
        np.save(steps, self.steps)
        files = {_WORDS: self.words, _STEPS: steps.getvalue()}
        description = {
            "combine_accents": self.combine_accents,
            "morae": self.morae,
            "crc32": {name: zlib.crc32(content) for name, content in files.items()},
        }
        with atomic_folder(folder) as partial:
            for name, content in files.items():
                (partial / name).write_bytes(content)
            write_document(partial / DESCRIPTION, FORMAT_VERSION, description)

    @classmethod
    def read(cls, folder: Path) -> Self:
        if not (folder / DESCRIPTION).is_file():
            raise InputError(f"{folder}: not a built lexicon (it has no {DESCRIPTION})")
        description = read_document(folder / DESCRIPTION, FORMAT_VERSION)

        def checked(name: str) -> bytes:
            # OpenFst trusts its input, and a damaged file would take the process down.
            content = (folder / name).read_bytes()
            if zlib.crc32(content) != description["crc32"][name]:
                raise ValueError(f"{name} has changed")
            return content

        try:
            steps = np.load(io.BytesIO(checked(_STEPS)))
            morae = [int(label) for label in description["morae"]]
            return cls(checked(_WORDS), steps, morae, bool(description["combine_accents"]))
        except (FileNotFoundError, KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"{folder}: the lexicon is damaged ({error}). Delete it and build it again."
            ) from None


def stored_names(folder: Path) -> set[str]:
    """The files in `folder` that are a lexicon's. Others may have a lexicon.json of their own."""
    return {DESCRIPTION, _WORDS, _STEPS} if (folder / _STEPS).is_file() else set()
