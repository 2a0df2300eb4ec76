"""The intersection of the PA lattice with the readings, held as tables over frames.

Composing the two as FSTs would visit the same cells one by one, and determinising the result
takes time exponential in the doubt. The tables give Z, and the mass that can still follow any
prefix, which is all that the search needs.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nemo_ext.fusion.bounds import MAX_ARC_VISITS, MAX_CELLS, require_within
from nemo_ext.fusion.fst import Floats, Graph, Indices, sums
from nemo_ext.fusion.lattices import survivors
from nemo_ext.fusion.posterior import Posterior
from nemo_ext.fusion.symbols import ANY_MORA, FIRST_TAG, mora_label


@dataclass(frozen=True)
class Frames:
    """The pruned PA posterior as probabilities. A run of certain blanks is one frame."""

    morae: Floats  # (frames, columns)
    blank: Floats  # (frames,)
    names: list[str]  # of the columns: the morae that survive somewhere

    @classmethod
    def of(cls, posterior: Posterior, beam: float) -> Self:
        kept = survivors(posterior, beam)
        probs = np.exp(posterior.log_probs, where=kept, out=np.zeros(kept.shape), dtype=np.float64)
        is_silent = np.count_nonzero(kept[:, :-1], axis=1) == 0
        starts = np.flatnonzero(~(is_silent & np.concatenate([[False], is_silent[:-1]])))
        columns = np.flatnonzero(kept[:, :-1].any(0)).tolist()
        blank = np.multiply.reduceat(probs[:, -1], starts)
        return cls(probs[starts][:, columns], blank, [posterior.labels[n] for n in columns])


@dataclass(frozen=True)
class Acceptor:
    """The readings over the columns of `Frames`, plus a last state that accepts any string.

    The first gives q(y), and the second the 1 in p(y) (1 + q(y) / Z).
    A node is a state with the mora that entered it, which CTC must remember.
    """

    sources: Indices  # by arc, ascending
    nodes: Indices
    weights: Floats
    node_states: Indices
    node_columns: Indices
    finals: Floats
    start: int

    @classmethod
    def of(cls, readings: Graph, names: list[str], heard: list[str]) -> Self:
        """ANY_MORA becomes each of the `heard` morae."""
        n_columns, free = len(names), len(readings.finals)
        column_of = np.full(FIRST_TAG, -1)
        column_of[[mora_label(name) or 0 for name in names]] = np.arange(n_columns)
        labels = readings.arcs["output"]
        guesses = np.array([n for n, name in enumerate(names) if name in heard], np.intp)
        counts = np.where(labels == ANY_MORA, len(guesses), column_of[labels] >= 0)
        arcs = np.repeat(np.arange(len(labels)), counts)
        columns = column_of[labels[arcs]]
        columns[columns < 0] = np.tile(guesses, np.count_nonzero(labels == ANY_MORA))

        loops = np.full(n_columns, free)
        targets = np.concatenate([readings.arcs["target"][arcs], loops])
        columns = np.concatenate([columns, np.arange(n_columns)])
        keys, nodes = np.unique(targets * n_columns + columns, return_inverse=True)
        costs = np.concatenate([readings.arcs["weight"][arcs], np.zeros(n_columns)])
        return cls(
            np.concatenate([readings.sources[arcs], loops]),
            nodes,
            np.exp(-costs),
            *np.divmod(keys, max(n_columns, 1)),
            np.exp(-np.append(readings.finals, 0.0)),
            readings.start,
        )


def futures(frames: Frames, acceptor: Acceptor) -> tuple[Floats, Floats]:
    """The backward pass.

    Returns, by frame and node, the mass of all ways to finish by entering the node in that
    frame; and by state, the mass of the whole utterance from there.
    """
    a, n_frames, n_states = acceptor, len(frames.blank), len(acceptor.finals)
    n_nodes, n_columns = len(a.node_states), len(frames.names)
    require_within(n_frames * len(a.sources), MAX_ARC_VISITS)
    require_within(n_frames * n_nodes, MAX_CELLS)
    # An arc that repeats the mora of a node at its source needs a blank after that node.
    columns, node_keys = a.node_columns[a.nodes], a.node_states * n_columns + a.node_columns
    arc_keys = a.sources * n_columns + columns
    repeated = np.searchsorted(node_keys, arc_keys).clip(max=n_nodes - 1)
    repeated[node_keys[repeated] != arc_keys] = n_nodes
    # Few morae survive in any one frame, so the arcs are grouped by mora and only those are read.
    order = columns.astype(np.int16).argsort(kind="stable")
    # One array, with the weights' bits as integers, takes one call a frame to gather.
    table = np.stack([a.sources, a.nodes, repeated, a.weights.view(np.intp)]).take(order, axis=1)
    by_column = np.split(table, np.bincount(columns).cumsum()[:-1], axis=1)

    entering = frames.morae.take(a.node_columns, axis=1)
    after_blank, after_mora = a.finals, a.finals[a.node_states]
    for frame in reversed(range(n_frames)):
        alive = [by_column[column] for column in frames.morae[frame].nonzero()[0].tolist()]
        sources, nodes, repeated, weights = np.concatenate(alive or [table[:, :0]], axis=1)
        row = entering[frame]
        row *= after_mora
        by_arc = row.take(nodes) * weights.view(np.float64)
        onward = sums(sources, by_arc, n_states)
        waiting = frames.blank[frame] * after_blank
        after_blank = waiting + onward
        # Subtracted first, so that a dead end is exactly zero.
        after_mora = onward.take(a.node_states) - sums(repeated, by_arc, n_nodes + 1)[:-1]
        after_mora += waiting.take(a.node_states)
        after_mora += row
    return entering, after_blank
