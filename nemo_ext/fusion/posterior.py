"""What the CTC heads make of one utterance. Needs no pynini."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Posterior:
    log_probs: NDArray[np.float32]  # (frames, labels + 1); the blank is last
    labels: Sequence[str]

    def greedy(self) -> list[str]:
        path = self.log_probs.argmax(1)
        is_new = np.diff(path, prepend=-1) != 0
        return [self.labels[n] for n in path[is_new & (path < len(self.labels))].tolist()]


@dataclass(frozen=True)
class Hearing:
    """None for a head that the model lacks."""

    pa: Posterior | None  # accent-marked morae
    tt: Posterior | None  # characters
