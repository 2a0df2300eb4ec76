"""Saved hypotheses, from which every reported figure is computed.

<folder>/<set>/reference.tsv        id<TAB>text, as the corpus has it
<folder>/<set>/<decoder>-<ms>.tsv   id<TAB>text, as the model wrote it; <ms> is `full` if offline
<folder>/<set>/set.json             written last; what was decoded, and from which inputs
<folder>/speed.json                 RTFx, and what it was measured on

An accent evaluation has such a folder for each row and each source of text, whose files are
ignored.tsv and counted.tsv (morae, with spaces between them), or text.tsv.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from nemo_ext.corpora.cuts import Clip
from nemo_ext.errors import InputError
from nemo_ext.files import read_document, write_document
from nemo_ext.scoring.measure import Output
from nemo_ext.scoring.system import Condition
from nemo_ext.scoring.transcripts import write_transcripts

SET_VERSION = 1
SPEED_VERSION = 1


def texts_of(clips: Sequence[Clip]) -> dict[str, str]:
    return {clip.utterance.id: clip.utterance.text for clip in clips}


def labelled(clips: Sequence[Clip]) -> list[Clip]:
    """Those that have morae."""
    return [clip for clip in clips if clip.utterance.custom.get("morae")]


def morae_of(clips: Sequence[Clip]) -> dict[str, str]:
    return {clip.utterance.id: " ".join(clip.utterance.custom["morae"]) for clip in clips}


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

    def holds(self, name: str, inputs: str, outputs: Sequence[Output]) -> bool:
        files = ["reference.tsv", *(output.file for output in outputs)]
        is_whole = all((self.folder / name / file).exists() for file in files)
        return is_whole and self.record(name).get("inputs") == inputs

    def save[AnyOutput: Output](
        self,
        name: str,
        inputs: str,
        references: Mapping[str, str],
        texts: Mapping[AnyOutput, Mapping[str, str]],
        facts: Mapping[str, Any] = {},
    ) -> None:
        folder = self.folder / name
        if self.record(name).get("inputs") != inputs:
            for stale in (folder / "set.json", *folder.glob("*.tsv")):
                stale.unlink(missing_ok=True)
        write_transcripts(folder / "reference.tsv", references)
        for output, found in texts.items():
            write_transcripts(folder / output.file, {id_: found[id_] for id_ in references})
        write_document(folder / "set.json", SET_VERSION, {"inputs": inputs, **facts})

    def record(self, name: str) -> dict[str, Any]:
        """The inputs and facts that it was saved with; empty if it was not."""
        path = self.folder / name / "set.json"
        return read_document(path, SET_VERSION) if path.exists() else {}

    def references(self, name: str) -> dict[str, str]:
        return _read_saved(self.folder / name / "reference.tsv")

    def hypotheses(self, name: str, output: Output) -> dict[str, str]:
        return _read_saved(self.folder / name / output.file)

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
