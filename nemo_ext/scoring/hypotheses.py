"""Saved hypotheses, from which every reported figure is computed.

<folder>/<set>/reference.tsv        id<TAB>text, as the corpus has it
<folder>/<set>/<decoder>-<ms>.tsv   id<TAB>text, as the model wrote it
<folder>/<set>/set.json             written last; what was decoded, and from which inputs
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

from nemo_ext.corpora.cuts import Clip
from nemo_ext.errors import InputError
from nemo_ext.files import read_document, write_document
from nemo_ext.scoring.transcripts import read_pairs, write_transcripts

SET_VERSION = 1


class Condition(NamedTuple):
    decoder: str
    lookahead_ms: int

    @property
    def file(self) -> str:
        return f"{self.decoder}-{self.lookahead_ms}.tsv"


@dataclass(frozen=True)
class TestSet:
    name: str
    split: str
    clips: int
    hours: float
    synthetic: bool
    conditions: Sequence[Condition]

    @classmethod
    def of(cls, name: str, clips: Sequence[Clip], conditions: Sequence[Condition]) -> Self:
        if not clips or len({clip.utterance.id for clip in clips}) < len(clips):
            raise InputError(f"test set {name} {'repeats an id' if clips else 'has no clips'}")
        hours = round(sum(clip.seconds for clip in clips) / 3600, 4)
        synthetic = any(clip.utterance.custom.get("synthetic") for clip in clips)
        return cls(name, clips[0].utterance.split, len(clips), hours, synthetic, conditions)

    def summary(self) -> dict[str, Any]:
        return {
            "split": self.split,
            "clips": self.clips,
            "hours": self.hours,
            "synthetic": self.synthetic,
        }


@dataclass(frozen=True)
class HypothesisStore:
    folder: Path

    def holds(self, test_set: TestSet, inputs: str) -> bool:
        folder = self.folder / test_set.name
        files = [
            "set.json",
            "reference.tsv",
            *(condition.file for condition in test_set.conditions),
        ]
        if not all((folder / file).exists() for file in files):
            return False
        return read_document(folder / "set.json", SET_VERSION)["inputs"] == inputs

    def save(
        self,
        test_set: TestSet,
        inputs: str,
        clips: Sequence[Clip],
        texts: Mapping[Condition, Mapping[str, str]],
    ) -> None:
        folder = self.folder / test_set.name
        record = folder / "set.json"
        if not record.exists() or read_document(record, SET_VERSION)["inputs"] != inputs:
            for stale in (record, *folder.glob("*-[0-9]*.tsv")):
                stale.unlink(missing_ok=True)
        references = {clip.utterance.id: clip.utterance.text for clip in clips}
        write_transcripts(folder / "reference.tsv", references)
        for condition, found in texts.items():
            write_transcripts(folder / condition.file, {id_: found[id_] for id_ in references})
        write_document(record, SET_VERSION, {"inputs": inputs, **test_set.summary()})

    def pairs(self, name: str, condition: Condition) -> dict[str, tuple[str, str]]:
        """(reference, hypothesis) by id."""
        return read_pairs(self.folder / name / "reference.tsv", self.folder / name / condition.file)
