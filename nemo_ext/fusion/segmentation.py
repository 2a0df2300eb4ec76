"""Drop the words that only a far costlier segmentation of the same text would use.

UniDic can cut almost any word into rare shorter ones, and under accent combination those would
allow a nucleus almost anywhere. Their costs never choose between texts: every character of a
lattice keeps its own best segmentation.
"""

from dataclasses import replace
from math import inf

import numpy as np
from numpy.typing import NDArray

from nemo_ext.fusion.bounds import require_within
from nemo_ext.fusion.fst import EPSILON, Fst, Graph, only_final, openfst, without_epsilons
from nemo_ext.fusion.symbols import FIRST_TAG

# In UniDic's units of cost.
BEAM = 6500.0
COST_PER_NAT = 2000.0
UNKNOWN_WORD = 50_000.0  # a last resort in any segmentation, and so never dropped


def plausible_words(text: Graph, words: Fst, grammar: Fst, max_states: float) -> Fst:
    """The output of `text` composed with `words`, weighed by the text and by each word's excess."""
    # Number the text's arcs and final states, to take their weights out and later put them back.
    ends, end = np.flatnonzero(np.isfinite(text.finals)), len(text.finals)
    weights = np.concatenate([[0], text.arcs["weight"], text.finals[ends]])
    numbered = Graph.of_columns(
        (
            np.append(text.sources, ends),
            np.arange(1, len(weights)),
            np.append(text.arcs["output"], np.full(len(ends), EPSILON)),
            0,
            np.append(text.arcs["target"], np.full(len(ends), end)),
        ),
        only_final(end, end + 1),
    )
    composed = openfst().compose(replace(numbered, start=text.start).to_fst("output"), words)
    require_within(composed.num_states(), max_states / 4)
    composed = openfst().compose(composed.arcsort("olabel"), grammar)
    require_within(composed.num_states(), max_states)
    if not composed.num_states():
        return composed
    found = Graph.of_fst(composed.topsort())
    excess = _excess(found, len(weights))
    arcs, kept = found.arcs.copy(), excess <= BEAM
    arcs["weight"] = weights[arcs["input"]] + excess / COST_PER_NAT
    arcs["input"] = arcs["output"]
    finals = np.where(np.isfinite(found.finals), 0, np.inf).astype(np.float32)
    # Without the spellings' states, which every accent junction would otherwise copy.
    pruned = Graph(found.sources[kept], arcs[kept], finals, found.start).to_fst()
    return without_epsilons(pruned).arcsort("olabel")


def _excess(words: Graph, n_inputs: int) -> NDArray[np.float64]:
    """For the arc of each word's tag, how much using the word adds to the least cost."""
    characters, tags = words.arcs["input"], words.arcs["output"]
    sources, targets, costs = words.sources, words.arcs["target"], words.arcs["weight"]
    rows = sources.tolist(), targets.tolist(), costs.tolist()
    after = _least_costs(words.finals, rows[1][::-1], rows[0][::-1], rows[2][::-1])
    initial = only_final(words.start, len(after)).astype(np.float64)
    before = _least_costs(initial, *rows)

    # A word is compared with the best segmentation of its least favoured character.
    reading = np.flatnonzero(characters)
    best = np.full(n_inputs, inf)
    np.minimum.at(best, characters[reading], before[sources[reading]] + after[targets[reading]])
    rivals = [-inf] * len(after)
    letters = (
        sources[reading].tolist(),
        targets[reading].tolist(),
        best[characters[reading]].tolist(),
    )
    for source, target, rival in zip(*letters, strict=True):
        rivals[target] = max(rivals[target], rivals[source], rival)

    # What follows an unknown word is judged afresh, or the path could never be left.
    if (is_unknown := costs >= UNKNOWN_WORD).any():
        initial[targets[is_unknown]] = after[words.start] - after[targets[is_unknown]]
        before = _least_costs(initial, *rows)
    excess = before[sources] + costs + after[targets] - np.array(rivals)[sources]
    return np.where((tags >= FIRST_TAG) & ~is_unknown, excess.clip(min=0), 0)


def _least_costs(
    initial: NDArray[np.floating], sources: list[int], targets: list[int], costs: list[float]
) -> NDArray[np.float64]:
    """By state, over arcs in topological order."""
    least = initial.tolist()
    for source, target, cost in zip(sources, targets, costs, strict=True):
        if (total := least[source] + cost) < least[target]:
            least[target] = total
    return np.array(least)
