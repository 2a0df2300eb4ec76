"""What a prepared folder's report.json must hold before it is read: it may be a stranger's."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

from nemo_ext.corpora import CORPORA
from nemo_ext.corpora.utterance import SPLIT


def _split(name: str) -> str:
    if not SPLIT.fullmatch(name):
        raise ValueError("this cannot name a split")
    return name


def _corpus(name: str) -> str:
    if name not in CORPORA:
        raise ValueError("there is no such corpus")
    return name


class _Summary(BaseModel):
    kept: int
    hours: float
    rejected: dict[str, int]


class Report(_Summary):
    corpus: Annotated[str, AfterValidator(_corpus)]
    source: str
    options: dict[Annotated[str, Field(pattern=r"^\w+$")], str | bool | float | list[str] | None]
    by_hand: bool
    inputs: str
    splits: dict[Annotated[str, AfterValidator(_split)], _Summary]
