"""What every speech recogniser offers, whichever library runs it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from nemo_ext.audio import Samples
from nemo_ext.errors import InputError

if TYPE_CHECKING:
    import torch


class Condition(NamedTuple):
    """One way to decode with a model."""

    decoder: str  # rnnt, tdt, ctc or attention
    lookahead_ms: int | None  # None if the model hears the whole clip first

    @classmethod
    def of(cls, record: Mapping[str, Any]) -> Condition:
        """Of a row in a report."""
        return cls(record["decoder"], record["lookahead_ms"])

    @classmethod
    def parse(cls, name: str) -> Condition:
        """Of the name of its file, less the suffix."""
        decoder, lookahead = name.split("-")
        return cls(decoder, None if lookahead == "full" else int(lookahead))

    @property
    def file(self) -> str:
        return f"{self.decoder}-{'full' if self.lookahead_ms is None else self.lookahead_ms}.tsv"

    def __str__(self) -> str:
        decoder = self.decoder if self.decoder == "attention" else self.decoder.upper()
        return decoder if self.lookahead_ms is None else f"{decoder} {self.lookahead_ms} ms"


class System(ABC):
    conditions: list[Condition]  # the default first
    device: torch.device
    runtime: str  # the library that runs it
    precision = "float32"

    def transcribe(
        self, clips: Sequence[Samples], conditions: Sequence[Condition]
    ) -> dict[Condition, list[str]]:
        """Greedy transcripts of 16 kHz mono clips, in their order. The clips are one batch."""
        for condition in conditions:
            if condition not in self.conditions:
                offered = ", ".join(map(str, self.conditions))
                raise InputError(f"the model cannot decode as {condition}; it offers {offered}")
        if not clips or not conditions:
            return {condition: [] for condition in conditions}
        return self._transcribe(clips, conditions)

    @abstractmethod
    def _transcribe(
        self, clips: Sequence[Samples], conditions: Sequence[Condition]
    ) -> dict[Condition, list[str]]: ...
