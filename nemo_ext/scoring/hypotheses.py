"""Saved hypotheses, from which every reported figure is computed.

<folder>/<set>/reference.tsv        id<TAB>text, as the corpus has it
<folder>/<set>/<decoder>-<ms>.tsv   id<TAB>text, as the model wrote it; <ms> is `full` if offline
<folder>/<set>/set.json             written last; what was decoded, and from which inputs
<folder>/speed.json                 RTFx, and what it was measured on
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from nemo_ext.corpora.cuts import Clip
from nemo_ext.errors import InputError
from nemo_ext.files import read_document, write_document
from nemo_ext.scoring.system import Condition
from nemo_ext.scoring.transcripts import write_transcripts

SET_VERSION = 1
SPEED_VERSION = 1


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
            for stale in (record, *folder.glob("*-*.tsv")):
                stale.unlink(missing_ok=True)
        references = {clip.utterance.id: clip.utterance.text for clip in clips}
        write_transcripts(folder / "reference.tsv", references)
        for condition, found in texts.items():
            write_transcripts(folder / condition.file, {id_: found[id_] for id_ in references})
        write_document(record, SET_VERSION, {"inputs": inputs, **test_set.summary()})

    def references(self, name: str) -> dict[str, str]:
        return _read_saved(self.folder / name / "reference.tsv")

    def hypotheses(self, name: str, condition: Condition) -> dict[str, str]:
        return _read_saved(self.folder / name / condition.file)

    def speed(self, inputs: str | None = None) -> dict[str, Any] | None:
        """None if it has not been measured, or not from `inputs`."""
        path = self.folder / "speed.json"
        record = read_document(path, SPEED_VERSION) if path.exists() else None
        return record["speed"] if record and inputs in (None, record["inputs"]) else None

    def save_speed(self, inputs: str, speed: dict[str, Any]) -> None:
        path = self.folder / "speed.json"
        write_document(path, SPEED_VERSION, {"inputs": inputs, "speed": speed})


def _read_saved(path: Path) -> dict[str, str]:
    """Text by id. We wrote the file, and `read_transcripts` is too slow for millions of lines."""
    try:
        return dict(line.split("\t") for line in path.read_text("utf-8").split("\n") if line)
    except ValueError:
        raise InputError(f"{path}: not UTF-8 lines of id<TAB>text") from None
