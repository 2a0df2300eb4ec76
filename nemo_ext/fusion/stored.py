"""A lexicon's folder."""

import io
import struct
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from nemo_ext.errors import InputError
from nemo_ext.files import atomic_folder, read_document, write_document
from nemo_ext.fusion.bounds import MAX_WORD_MORAE
from nemo_ext.fusion.fst import is_sound
from nemo_ext.fusion.grammar import Ending, Opening
from nemo_ext.fusion.junctions import JUNCTIONS
from nemo_ext.fusion.symbols import ACCENTED, FIRST_TAG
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
            if not (folder / name).is_file():  # a link to a device would never end
                raise ValueError(f"{name} is missing")
            content = (folder / name).read_bytes()
            if zlib.crc32(content) != description["crc32"][name]:
                raise ValueError(f"{name} has changed")
            return content

        try:
            steps = np.lib.format.read_array(io.BytesIO(checked(_STEPS)))
            morae = [int(label) for label in description["morae"]]
            stored = cls(checked(_WORDS), steps, morae, bool(description["combine_accents"]))
            if not stored._is_sound():
                raise ValueError("its tables do not fit together")
            return stored
        except (
            ArithmeticError,
            EOFError,
            KeyError,
            MemoryError,
            TypeError,
            ValueError,
            struct.error,
        ) as error:
            raise InputError(
                f"{folder}: the lexicon is damaged ({error}). Delete it and build it again."
            ) from None

    def _is_sound(self) -> bool:
        """Checksums prove nothing of a stranger's folder, and a wrong index crashes OpenFst."""
        n_junctions = len(JUNCTIONS)
        limits = 2**30, n_junctions, MAX_WORD_MORAE + 1, n_junctions, 2, len(Opening), len(Ending)
        return bool(
            self.steps.dtype == np.int32
            and self.steps.shape[1:] == (len(limits),)
            and self.steps.min() >= 0
            and self.steps[:, 0].min() >= FIRST_TAG  # a lower label is a mora, or reads nothing
            and (self.steps < limits).all()
            and self.morae == sorted({*self.morae} & {*range(1, ACCENTED)})
            and is_sound(self.words, max_epsilons=1 + MAX_WORD_MORAE)  # a tag, then the morae
        )


def stored_names(folder: Path) -> set[str]:
    """The files in `folder` that are a lexicon's. Others may have a lexicon.json of their own."""
    return {DESCRIPTION, _WORDS, _STEPS} if (folder / _STEPS).is_file() else set()
