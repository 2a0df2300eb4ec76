"""What a report.json or accent.json must hold before it is read: it may be a stranger's."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, model_validator

from nemo_ext.files import read_document
from nemo_ext.scoring.measure import OWN_TEXT, Kind
from nemo_ext.settings import Name
from nemo_ext.strangers import check_shape

REPORT_VERSION = 1
REPORT_KIND = "evaluation"  # other stages also write files called report.json
ACCENT_VERSION = 1
ACCENT_KIND = "accent"


class _Model(BaseModel):
    file: str | None
    sha256: str | None
    hub_name: str | None


class _Set(BaseModel):
    corpus: str
    split: str
    clips: int
    held_out: bool
    synthetic: bool


class _Condition(BaseModel):
    decoder: Literal["rnnt", "tdt", "ctc", "attention"]
    lookahead_ms: int | None


class _Timing(_Condition):
    mode: str
    audio_seconds: float
    rtfx: float


class _Speed(BaseModel):
    device: str
    threads: int
    precision: str
    runtime: str
    batch_seconds: float
    timings: list[_Timing]


class _Result(BaseModel):
    set: Name
    hypotheses: Annotated[str, Field(pattern=r"^(hypotheses|accent)/(\w[\w.+-]*/)+[\w-]+\.tsv$")]
    errors: int
    total: int
    rate: float


class _Report(BaseModel):
    model: _Model
    unfinished_at: str | None = None
    sets: dict[Name, _Set]
    conditions: Annotated[list[_Condition], Field(min_length=1)]
    results: list[_Result]
    speed: _Speed | None


class _AccentResult(_Result):
    kind: Kind
    name: str


class _Row(BaseModel):
    text: str | None


class _AccentReport(BaseModel):
    model: _Model | None
    unfinished_at: str | None = None
    sets: dict[Name, _Set]
    lexicon: dict[str, Any] | None
    fusion: dict[str, Any] | None
    rows: dict[Name, _Row]
    texts: dict[str, _Model]
    results: list[_AccentResult]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if any(row.text not in (None, OWN_TEXT, *self.texts) for row in self.rows.values()) or any(
            r.name not in (self.texts if r.kind == "text" else self.rows) for r in self.results
        ):
            raise ValueError("a row or text that it names is missing")
        return self


def read_report(path: Path) -> dict[str, Any]:
    return check_shape(path, read_document(path, REPORT_VERSION), _Report)


def read_accent_report(path: Path) -> dict[str, Any]:
    return check_shape(path, read_document(path, ACCENT_VERSION), _AccentReport)
