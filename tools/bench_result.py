"""The record that every benchmark returns."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Result:
    """One case, measured for us and for a peer in the same run."""

    case: str
    unit: str
    ours: float
    peer: float
    peer_name: str
    ratio: float  # above 1 when we lead, whichever way the unit points
