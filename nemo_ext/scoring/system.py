"""What every speech recogniser offers, whichever library runs it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from nemo_ext.audio import Samples
from nemo_ext.errors import InputError

if TYPE_CHECKING:
    import torch


class Condition(NamedTuple):
    """One way to decode with a model."""

    decoder: str  # rnnt, tdt, ctc or attention
    lookahead_ms: int | None  # None if the model hears the whole clip first

    @property
    def file(self) -> str:
        return f"{self.decoder}-{'full' if self.lookahead_ms is None else self.lookahead_ms}.tsv"

    def __str__(self) -> str:
        decoder = self.decoder if self.decoder == "attention" else self.decoder.upper()
        return decoder if self.lookahead_ms is None else f"{decoder} {self.lookahead_ms} ms"


class System(ABC):
    conditions: list[Condition]  # the default first
    device: "torch.device"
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
