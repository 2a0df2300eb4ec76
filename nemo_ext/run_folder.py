"""What a run keeps in its folder."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from nemo_ext.errors import InputError
from nemo_ext.files import json_line, read_document, write_document, write_text
from nemo_ext.strangers import check_shape

RECORD_VERSION = 1


class _Record(BaseModel):
    identity: dict[str, Any]
    config: dict[str, Any]
    step: int
    best: dict[str, float] | None
    launches: list[dict[str, Any]]
    lineage: list[dict[str, Any]]
    manifests: dict[str, str]


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def model(self) -> Path:
        """The averaged weights that validated best."""
        return self.path / "model.nemo"

    @property
    def checkpoint(self) -> Path:
        """Everything needed to go on training."""
        return self.path / "last.ckpt"

    @property
    def exported(self) -> Path:
        return self.path / "exported"

    @property
    def tokenizer(self) -> Path:
        return self.path / "tokenizer"

    @property
    def manifests(self) -> Path:
        """Its sets, in the form that may be published."""
        return self.path / "manifests"

    @property
    def hypotheses(self) -> Path:
        return self.path / "hypotheses"

    @property
    def report(self) -> Path:
        """The page is beside it, as report.html."""
        return self.path / "report.json"

    @property
    def accent_hypotheses(self) -> Path:
        return self.path / "accent"

    @property
    def accent_report(self) -> Path:
        """The page is beside it, as accent.html."""
        return self.path / "accent.json"

    @property
    def _record(self) -> Path:
        return self.path / "run.json"

    @property
    def _metrics(self) -> Path:
        return self.path / "metrics.jsonl"

    def read_record(self) -> dict[str, Any] | None:
        if not self._record.exists():
            return None
        return check_shape(self._record, read_document(self._record, RECORD_VERSION), _Record)

    def refuse_links(self) -> None:
        """Publishing a stranger's run must neither copy nor replace a file outside it."""
        files = (self.report, self.accent_report, self._metrics)
        folders = (self.manifests, self.hypotheses, self.accent_hypotheses)
        pages = (report.with_suffix(".html") for report in files[:2])
        for path in (*files, *pages, *folders, *(p for f in folders for p in f.rglob("*"))):
            if path.is_symlink():
                raise InputError(f"{path} is a link; put what it stands for in its place")

    def is_named_by(self, model: str) -> bool:
        """Whether a model's name leads to this run's, as its file or as its folder."""
        return Path(model).expanduser().resolve() in (self.model.resolve(), self.path.resolve())

    def unfinished_at(self) -> str | None:
        """Such as `step 116 of 5000`. None if training has ended, or was not done here."""
        if not (record := self.read_record()):
            return None
        step, max_steps = record["step"], record["config"]["trainer"]["max_steps"]
        return f"step {step} of {max_steps}" if step < max_steps else None

    def refuse_unfinished(self, advice: str) -> None:
        """A run writes its best model so far as it goes, which must not pass for the final one."""
        if step := self.unfinished_at():
            raise InputError(f"{self.path} has reached only {step}. {advice}")

    def update_record(self, **fields: Any) -> None:
        write_document(self._record, RECORD_VERSION, {**(self.read_record() or {}), **fields})

    def read_metrics(self) -> list[dict[str, float]]:
        """One row per logged step. A line that a kill cut short is ignored."""
        if not self._metrics.exists():
            return []
        try:
            return [{**json.loads(line)} for line in self._metrics.read_bytes().split(b"\n")[:-1]]
        except TypeError, ValueError:
            raise InputError(f"{self._metrics}: not a JSON object on each line") from None

    def append_metrics(self, row: dict[str, float]) -> None:
        with self._metrics.open("a", encoding="utf-8") as file:
            file.write(json_line(row))

    def rewind_metrics(self, step: int) -> None:
        """Forget the steps after `step`, which a resumed run is about to take again."""
        rows = [row for row in self.read_metrics() if row["step"] <= step]
        write_text(self._metrics, "".join(map(json_line, rows)))


def run_that_trained(model: str) -> RunFolder | None:
    """By where the model lies, so a copy has none."""
    path = Path(model).expanduser().resolve()
    run = RunFolder(path if path.is_dir() else path.parent)
    return run if run.model.exists() and run.is_named_by(model) else None
