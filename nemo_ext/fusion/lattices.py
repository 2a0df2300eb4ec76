"""From the heads' outputs to lattices of bounded size."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from nemo_ext.fusion.bounds import MAX_TEXT_ARCS, MAX_TEXT_TRIGRAMS, MAX_WORD_STATES, require_within
from nemo_ext.fusion.fst import (
    EPSILON,
    Floats,
    Graph,
    Row,
    chain,
    only_final,
    sums,
    without_epsilons,
)
from nemo_ext.fusion.lexicon import Lexicon
from nemo_ext.fusion.posterior import Posterior
from nemo_ext.fusion.symbols import character_label, spoken_characters


def survivors(posterior: Posterior, beam: float) -> NDArray[np.bool_]:
    log_probs = posterior.log_probs
    return log_probs >= log_probs.max(1, keepdims=True) - beam


def plain_text(text: str) -> Graph:
    return chain([ord(character) for character in spoken_characters(text)])


def text_lattice(text: Posterior | str, beam: float) -> Graph:
    """L_T without epsilons. It is not determinised, which could take exponential time."""
    if isinstance(text, str):
        lattice = plain_text(text)
    else:
        lattice = Graph.of_fst(without_epsilons(_collapsed(text, beam).to_fst()))
    require_within(len(lattice.arcs), MAX_TEXT_ARCS)
    n_paths: Floats = np.ones(len(lattice.finals))
    for _ in range(3):
        n_paths = sums(lattice.sources, n_paths[lattice.arcs["target"]], len(n_paths))
    require_within(n_paths.sum(), MAX_TEXT_TRIGRAMS)
    return lattice


def reading_lattice(text: Graph, lexicon: Lexicon) -> Graph:
    """L' without epsilons, and likewise not determinised."""
    return Graph.of_fst(lexicon.read(text, MAX_WORD_STATES).rmepsilon())


def _collapsed(posterior: Posterior, beam: float) -> Graph:
    """The pruned confusion network, composed with the CTC collapse.

    A state remembers the last label only if the next frame could repeat it.
    """
    blank = len(posterior.labels)
    frames, columns = survivors(posterior, beam).nonzero()
    require_within(int((columns != blank).sum()), MAX_TEXT_ARCS)
    costs: list[dict[int, float]] = [{} for _ in range(len(posterior.log_probs) + 1)]
    cells = frames.tolist(), columns.tolist(), posterior.log_probs[frames, columns].tolist()
    for frame, column, log_prob in zip(*cells, strict=True):
        costs[frame][column] = -log_prob
    rows: list[Row] = []
    states, n_states = {blank: 0}, 1
    for now, following in pairwise(costs):
        require_within(len(rows) + len(states) * len(now), 4 * MAX_TEXT_ARCS)
        targets: dict[int, int] = {}
        for column, cost in now.items():
            remembered = column if column in following else blank
            target = targets.setdefault(remembered, n_states + len(targets))
            written = _label(posterior.labels, column)
            for last, source in states.items():
                label = EPSILON if column == last else written
                rows.append((source, label, label, cost, target))
        states, n_states = targets, n_states + len(targets)
    return Graph.of_rows(rows, only_final(-1, n_states))


def _label(characters: Sequence[str], column: int) -> int:
    return character_label(characters[column]) if column < len(characters) else EPSILON
