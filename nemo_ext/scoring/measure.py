"""What an accent report measures."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from nemo_ext.scoring.system import Condition

Kind = Literal["ignored", "counted", "text"]  # MLER by its treatment of accent, or CER
OWN_TEXT = "(own)"  # the model's own TT head; no row can have this name


class Measure(NamedTuple):
    kind: Kind
    name: str  # of a row of `evaluate.morae`; a text goes by the first row that uses it

    @classmethod
    def of(cls, record: Mapping[str, Any]) -> Measure:
        """Of a row in a report."""
        return cls(record["kind"], record["name"])

    @property
    def file(self) -> str:
        return f"{self.kind}.tsv"


Output = Condition | Measure  # one file of hypotheses for each test set
