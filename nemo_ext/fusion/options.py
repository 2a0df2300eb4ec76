"""How morae are decoded. Needs no pynini."""

from dataclasses import dataclass
from numbers import Real
from typing import Literal

Strategy = Literal["greedy", "fusion", "cond"]


@dataclass(frozen=True)
class Pruning:
    """A frame keeps the labels within this many nats of its best."""

    pa_beam: float = 12.0
    tt_beam: float = 4.0

    def __post_init__(self) -> None:
        for name, beam in vars(self).items():
            if not (isinstance(beam, Real) and float(beam) > 0):
                raise ValueError(f"{name} must be a number above 0")
