"""The string with the highest score, summed over all its alignments and readings.

This is determinisation done lazily: prefixes grow a mora at a time, each with its weights over
frames and over the states of the readings. They are ranked by the exact mass of all the strings
that they begin, so a narrow beam finds what a full determinisation would.
"""

from dataclasses import dataclass

import numpy as np

from nemo_ext.fusion.fst import Floats, Indices, sums
from nemo_ext.fusion.trellis import Acceptor, Frames, futures

WIDTH = 32
_MAX_ALIKE = 3  # in a full beam, prefixes that end with the same morae in the same frame
_BEAM = 1e-4  # of the best prefix's mass
_NEGLIGIBLE = 1e-6  # of a prefix's mass, in one frame or one arc
_SMALLEST_MASS = 1e-200  # below it, products of such numbers would underflow


@dataclass(frozen=True)
class _Prefixes:
    """Rows are prefixes. Column t of the first two is the weight just before frame first + t."""

    ending_in_mora: Floats
    ending_in_blank: Floats
    first: int
    last_columns: Indices
    weights: Floats  # (prefixes, states)
    states: Indices
    strings: list[tuple[int, ...]]


def best_string(
    frames: Frames, acceptor: Acceptor, with_union: bool, width: int
) -> list[str] | None:
    """The y that maximises p(y) q(y) / Z, plus p(y) if `with_union`. None if Z is zero."""
    entering, totals = futures(frames, acceptor)
    if not _SMALLEST_MASS < (z := totals[acceptor.start]) < np.inf:
        return None
    search = _Search(frames, acceptor, entering, width)
    in_blank = np.concatenate([[1.0], frames.blank.cumprod()])[None]
    prefixes: _Prefixes | None = _Prefixes(
        np.zeros_like(in_blank),
        in_blank,
        first=0,
        last_columns=np.array([-1]),
        weights=np.array([[1 / z, with_union]]),
        states=np.array([acceptor.start, len(totals) - 1]),
        strings=[()],
    )
    best_score, best = 0.0, None
    while prefixes:
        whole = prefixes.ending_in_mora[:, -1] + prefixes.ending_in_blank[:, -1]
        scores = whole * (prefixes.weights @ acceptor.finals[prefixes.states])
        if scores[row := scores.argmax()] > best_score:
            best_score, best = scores[row], prefixes.strings[row]
        prefixes = search.extend(prefixes, best_score)
    return None if best is None else [frames.names[column] for column in best]


def _distinct(values: Indices, limit: int) -> tuple[Indices, Indices]:
    """np.unique with its inverse, without sorting."""
    slots = np.zeros(limit, np.intp)
    slots[values] = 1
    found = slots.nonzero()[0]
    slots[found] = np.arange(len(found))
    return found, slots[values]


class _Search:
    def __init__(self, frames: Frames, acceptor: Acceptor, entering: Floats, width: int) -> None:
        self._acceptor, self._entering, self._width = acceptor, entering, width
        self._morae = np.ascontiguousarray(frames.morae.T)
        self._first_arcs = np.searchsorted(acceptor.sources, np.arange(len(acceptor.finals) + 1))
        # [i, j]: the weight of blanks in all of frames i to j, inclusive.
        n_frames = len(frames.blank)
        later = np.arange(n_frames) >= np.arange(n_frames)[:, None]
        self._blanks = np.where(later, frames.blank, 1).cumprod(1) * later

    def extend(self, prefixes: _Prefixes, floor: float) -> _Prefixes | None:
        """The best prefixes one mora longer, of those whose mass is above `floor`."""
        a, first = self._acceptor, prefixes.first
        starts = self._first_arcs[prefixes.states]
        counts = self._first_arcs[prefixes.states + 1] - starts
        owners = np.repeat(np.arange(len(counts)), counts)
        arcs = np.arange(len(owners)) + (starts - counts.cumsum() + counts)[owners]
        if first == len(self._entering) or not len(arcs):
            return None
        # Sum the arcs by the node that they enter: (prefixes, nodes).
        nodes, slots = _distinct(a.nodes[arcs], len(a.node_states))
        cells = sums(owners * len(nodes) + slots, a.weights[arcs], len(counts) * len(nodes))
        weights = prefixes.weights @ cells.reshape(len(counts), -1)
        columns = a.node_columns[nodes]

        in_blank = prefixes.ending_in_blank[:, :-1]
        in_either = in_blank + prefixes.ending_in_mora[:, :-1]
        future = self._entering[first:].take(nodes, axis=1)
        is_repeat = columns == prefixes.last_columns[:, None]
        masses = weights * np.where(is_repeat, in_blank @ future, in_either @ future)
        n_columns = len(self._morae)
        candidates = np.arange(len(masses))[:, None] * n_columns + columns
        totals = sums(candidates.ravel(), masses.ravel())
        chosen = np.flatnonzero(totals > max(floor, totals.max() * _BEAM))
        if not len(chosen):
            return None
        if len(chosen) > self._width:
            peaks = (in_either * ((weights * masses.any(0)) @ future.T)).argmax(1)
            chosen = self._narrow(chosen, totals, peaks * n_columns + prefixes.last_columns)
        rows, added = np.divmod(chosen, n_columns)

        is_live = (columns == added[:, None]) & (masses[rows] > _NEGLIGIBLE * totals[chosen, None])
        live = np.flatnonzero(is_live.any(0))
        by_node = weights[rows][:, live] * is_live[:, live]
        states, slots = _distinct(a.node_states[nodes[live]], len(a.finals))
        is_repeated = (added == prefixes.last_columns[rows])[:, None]
        ready = np.where(is_repeated, in_blank[rows], in_either[rows])
        by_frame = ready * (by_node @ future[:, live].T)
        onsets = np.flatnonzero((by_frame > _NEGLIGIBLE * totals[chosen, None]).any(0))
        skipped, stop = int(onsets[0]), int(onsets[-1]) + 1
        return _Prefixes(
            *self._align(ready[:, skipped:stop], added, first + skipped),
            first + skipped + 1,
            added,
            by_node @ (slots[:, None] == np.arange(len(states))),
            states,
            [(*prefixes.strings[r], c) for r, c in zip(rows.tolist(), added.tolist(), strict=True)],
        )

    def _narrow(self, chosen: Indices, totals: Floats, endings: Indices) -> Indices:
        """Prefixes that differ only long ago share their future, so few of them are needed."""
        chosen = chosen[np.argsort(-totals[chosen], kind="stable")]
        rows, added = np.divmod(chosen, len(self._morae))
        kinds = endings[rows] * len(self._morae) + added
        order = kinds.argsort(kind="stable")
        is_spare = np.zeros(len(chosen), bool)
        is_spare[order[_MAX_ALIKE:]] = kinds[order[_MAX_ALIKE:]] == kinds[order[:-_MAX_ALIKE]]
        return chosen[is_spare.argsort(kind="stable")[: self._width]]

    def _align(self, ready: Floats, columns: Indices, first: int) -> tuple[Floats, Floats]:
        """CTC's forward weights after each frame from `first`, for morae begun when `ready`."""
        staying = self._morae[columns, first:]
        in_mora = np.zeros_like(staying)
        in_mora[:, : ready.shape[1]] = ready
        in_mora *= staying
        # x[t] += p[t] x[t - 1], by doubling: runs of one mora are short, so it ends early.
        runs, span = staying[:, 1:], 1
        while runs.size and (carried := runs * in_mora[:, :-span]).any():
            in_mora[:, span:] += carried
            runs, span = runs[:, span:] * runs[:, :-span], 2 * span
        in_blank = np.zeros_like(in_mora)
        n_used = min(ready.shape[1] + span, in_mora.shape[1] - 1)
        in_blank[:, 1:] = in_mora[:, :n_used] @ self._blanks[first + 1 :][:n_used, first + 1 :]
        return in_mora, in_blank
