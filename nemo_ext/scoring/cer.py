"""Character error rate under the streaming paper's normalisation."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rapidfuzz.distance import Levenshtein

from nemo_ext.errors import InputError
from nemo_ext.text.normalize import normalize_for_scoring

edit_distance = Levenshtein.distance  # of normalised text


@dataclass(frozen=True, slots=True)
class ErrorRate:
    """Edits and reference length. Add these up over a set; never average the clips' rates."""

    errors: int = 0
    total: int = 0

    def __add__(self, other: ErrorRate) -> ErrorRate:
        return ErrorRate(self.errors + other.errors, self.total + other.total)

    @property
    def rate(self) -> float:
        return self.errors / self.total

    def as_dict(self) -> dict[str, float]:
        return {"errors": self.errors, "total": self.total, "rate": self.rate}


@dataclass(frozen=True, slots=True)
class Edit:
    kind: str  # equal, substitute, delete or insert
    reference: str
    hypothesis: str


def character_errors(reference: str, hypothesis: str, fold_case: bool = False) -> ErrorRate:
    reference, hypothesis = (normalize_for_scoring(t, fold_case) for t in (reference, hypothesis))
    return ErrorRate(edit_distance(reference, hypothesis), len(reference))


def character_edits(reference: str, hypothesis: str, fold_case: bool = False) -> list[Edit]:
    """The alignment behind `character_errors`, as runs of normalised text."""
    return edits(*(normalize_for_scoring(text, fold_case) for text in (reference, hypothesis)))


def edits(said: Sequence[str], heard: Sequence[str]) -> list[Edit]:
    """Of characters or of morae."""
    return [
        Edit(
            "substitute" if run.tag == "replace" else run.tag,
            "".join(said[run.src_start : run.src_end]),
            "".join(heard[run.dest_start : run.dest_end]),
        )
        for run in Levenshtein.opcodes(said, heard)
    ]


def total_errors(pairs: Iterable[tuple[str, str]], fold_case: bool = False) -> ErrorRate:
    """Over a set of (reference, hypothesis)."""
    total = sum((character_errors(*pair, fold_case) for pair in pairs), ErrorRate())
    if total.total == 0:
        raise InputError("the references have no characters to score")
    return total
