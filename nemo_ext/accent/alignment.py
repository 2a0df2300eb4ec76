"""Where the PA head hears given morae. Accent plays no part in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from nemo_ext.accent.spec import FRAME_SAMPLES
from nemo_ext.audio import SAMPLE_RATE
from nemo_ext.fusion.posterior import Posterior

FRAME_SECONDS = FRAME_SAMPLES / SAMPLE_RATE
CONSONANT_SECONDS = 0.06  # the head is surest of a mora as its vowel begins, about this far in
_UNKNOWN = -12.0  # the log-probability of a mora that the model has no label for


@dataclass(frozen=True)
class Placed:
    mora: str
    frames: range
    seconds: float  # where it is surest
    confidence: float
    nucleus: float  # the probability that it is one


@dataclass(frozen=True)
class Alignment:
    morae: list[Placed]
    regret: NDArray[np.float64]  # by frame: nats below the likeliest label


class MoraScores:
    """A PA posterior whose labels are every mora, then every mora as a nucleus."""

    def __init__(self, pa: Posterior) -> None:
        self.pa, n_morae = pa, len(pa.labels) // 2
        self.morae, self._nuclei = pa.labels[:n_morae], pa.log_probs[:, n_morae:-1]
        either = np.logaddexp(pa.log_probs[:, :n_morae], self._nuclei)
        self._log_probs = np.column_stack([either, pa.log_probs[:, -1]])

    def greedy(self) -> list[str]:
        return Posterior(self._log_probs, self.morae).greedy()

    def align(self, morae: Sequence[str], also: Sequence[str | None] = ()) -> Alignment | None:
        """The best path through `morae`, each of which may be its `also`. None if there is none."""
        emitted = np.repeat(self._log_probs[:, -1:], 2 * len(morae) + 1, 1).astype(np.float64)
        for n, mora in enumerate(morae):
            other = also[n] if also else None
            emitted[:, 2 * n + 1] = np.maximum(self._of(mora), self._of(other or mora))
        states = _best_states(emitted, [a != b for a, b in pairwise(morae)])
        if states is None:
            return None
        chosen = emitted[np.arange(len(states)), states]
        bounds = np.searchsorted(states, np.arange(1, 2 * len(morae) + 1)).reshape(-1, 2).tolist()
        placed = [self._place(m, range(*span)) for m, span in zip(morae, bounds, strict=True)]
        return Alignment(placed, self._log_probs.max(1) - chosen)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {mora: number for number, mora in enumerate(self.morae)}

    def _of(self, mora: str) -> NDArray[np.float32]:
        if mora not in self._numbers:
            return np.full(len(self._log_probs), _UNKNOWN, np.float32)
        return self._log_probs[:, self._numbers[mora]]

    def _place(self, mora: str, frames: range) -> Placed:
        rows = slice(frames.start, frames.stop)
        # By every mora's mass, so that a doubtful mora leaves its accent in no more doubt.
        spoken = np.exp(self._log_probs[rows, :-1].astype(np.float64)).sum(1) + 1e-30
        nucleus = np.exp(self._nuclei[rows].astype(np.float64)).sum() / spoken.sum()
        centre = (np.average(frames, weights=spoken) + 0.5) * FRAME_SECONDS
        confidence = np.exp(self._of(mora)[rows].max())
        return Placed(mora, frames, float(centre), float(confidence), float(nucleus))


def _best_states(emitted: NDArray[np.float64], can_skip: list[bool]) -> NDArray[np.int64] | None:
    """CTC's Viterbi path. Even states are blanks, which equal neighbours need between them."""
    n_frames, n_states = emitted.shape
    skip = np.full(n_states, -np.inf)
    skip[3::2][can_skip] = 0
    totals = np.full((n_frames + 1, n_states + 2), -np.inf)
    totals[0, 2] = 0
    for before, now, scores in zip(totals, totals[1:], emitted, strict=False):
        now[2:] = scores + np.maximum(np.maximum(before[2:], before[1:-1]), before[:-2] + skip)
    state = n_states - 1 - int(totals[-1, -2] > totals[-1, -1])
    if totals[-1, state + 2] == -np.inf:
        return None
    states = np.empty(n_frames, np.int64)
    for frame in range(n_frames - 1, -1, -1):
        states[frame] = state
        far, near, same = totals[frame, state : state + 3].tolist()
        options = [same, near, far + skip[state]]
        state -= options.index(max(options))
    return states
