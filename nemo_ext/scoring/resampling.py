"""Bootstrap intervals and paired significance for error rates, and for any weighted sum of them.

All rates of one test set are resampled with the same draws, so their differences are paired.
Different sets get independent draws.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

N_DRAWS = 5000
CONFIDENCE = 0.95
_DRAWS_AT_ONCE = 250  # bounds the (draws, clips) matrices

Counts = NDArray[np.int32]


@dataclass(frozen=True)
class Estimate:
    value: float
    resampled: NDArray[np.float64]  # (N_DRAWS,) the value on clips drawn with replacement
    flipped: NDArray[np.float64]  # (N_DRAWS,) the value with each clip's sign drawn at random
    basis: frozenset[str]  # fingerprints of the test sets behind it

    def interval(self) -> dict[str, float]:
        """The percentile bootstrap."""
        low, high = np.quantile(self.resampled, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
        return {"low": float(low), "high": float(high)}

    def p_value(self) -> float:
        """Of a contrast, against no difference: the two-sided paired permutation test.

        Swapping two systems' outputs for a clip flips the sign of its difference. Unlike a
        p-value read off the bootstrap, this one stays valid on a handful of clips.
        """
        as_large = np.abs(self.flipped) >= abs(self.value) - 1e-12  # ties, less rounding
        return float((as_large.sum() + 1) / (len(as_large) + 1))


def estimate_rates(errors: Sequence[Counts], lengths: Counts, basis: str) -> list[Estimate]:
    """The rate of each row of `errors`, which has a count for each clip, as `lengths` does.

    The draws depend only on `basis`, so a rate has the same interval in every report.
    """
    random, n_clips = np.random.default_rng(list(basis.encode())), len(lengths)
    table = np.stack([*errors, lengths]).astype(np.float64)  # (systems + 1, clips)
    resampled, flipped = [], []
    for _ in range(N_DRAWS // _DRAWS_AT_ONCE):
        shape = _DRAWS_AT_ONCE, n_clips
        drawn = random.integers(n_clips, size=shape)
        times_drawn = np.array([np.bincount(row, minlength=n_clips) for row in drawn], np.float64)
        sums = table @ times_drawn.T
        resampled.append(sums[:-1] / np.maximum(sums[-1], 1))  # a draw may hold no character
        signs = random.integers(2, size=shape, dtype=np.int8) * 2.0 - 1
        flipped.append(table[:-1] @ signs.T / lengths.sum())
    rates = table[:-1].sum(1) / lengths.sum()
    rows = zip(rates.tolist(), np.hstack(resampled), np.hstack(flipped), strict=True)
    return [Estimate(*row, frozenset([basis])) for row in rows]


def mean_of_sets(estimates: Sequence[Estimate]) -> Estimate:
    """The plain mean of one system's rates, as in the paper."""
    return _weighted_sum(estimates, [1 / len(estimates)] * len(estimates))


def contrast(estimates: Sequence[Estimate], weights: Sequence[float]) -> Estimate | None:
    """A weighted sum over systems; None unless they share their references and normaliser."""
    if len({estimate.basis for estimate in estimates}) > 1:
        return None
    return _weighted_sum(estimates, weights)


def _weighted_sum(estimates: Sequence[Estimate], weights: Sequence[float]) -> Estimate:
    return Estimate(
        float(np.dot(weights, [estimate.value for estimate in estimates])),
        np.dot(weights, [estimate.resampled for estimate in estimates]),
        np.dot(weights, [estimate.flipped for estimate in estimates]),
        frozenset().union(*(estimate.basis for estimate in estimates)),
    )
