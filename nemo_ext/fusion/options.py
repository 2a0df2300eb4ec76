"""How morae are decoded. Needs no pynini."""

from dataclasses import dataclass
from typing import Literal

Strategy = Literal["greedy", "fusion", "cond"]


@dataclass(frozen=True)
class Pruning:
    """A frame keeps the labels within this many nats of its best."""

    pa_beam: float = 12.0
    tt_beam: float = 4.0
