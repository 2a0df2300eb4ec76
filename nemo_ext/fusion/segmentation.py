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
from nemo_ext.fusion.fst import EPSILON, Fst, Graph, only_final, openfst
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
    return Graph(found.sources[kept], arcs[kept], finals, found.start).to_fst()


def _excess(words: Graph, n_inputs: int) -> NDArray[np.float64]:
    """For the arc of each word's tag, how much using the word adds to the least cost."""
    characters, tags = words.arcs["input"], words.arcs["output"]
    sources, targets, costs = words.sources, words.arcs["target"], words.arcs["weight"]
    rows = list(zip(sources.tolist(), targets.tolist(), costs.tolist(), strict=True))
    before, after = [inf] * len(words.finals), words.finals.tolist()
    before[words.start] = 0.0
    for source, target, cost in rows:
        if (total := before[source] + cost) < before[target]:
            before[target] = total
    for source, target, cost in reversed(rows):
        if (total := after[target] + cost) < after[source]:
            after[source] = total
    through = np.array(before)[sources] + costs + np.array(after)[targets]

    # A word is compared with the best segmentation of its least favoured character.
    reading = np.flatnonzero(characters)
    best = np.full(n_inputs, inf)
    np.minimum.at(best, characters[reading], through[reading])
    rivals = [-inf] * len(words.finals)
    for source, target, rival in zip(
        sources[reading].tolist(),
        targets[reading].tolist(),
        best[characters[reading]].tolist(),
        strict=True,
    ):
        rivals[target] = max(rivals[target], rivals[source], rival)
    excess = np.where(tags >= FIRST_TAG, through - np.array(rivals)[sources], 0).clip(min=0)
    excess[costs >= UNKNOWN_WORD] = 0
    return excess
