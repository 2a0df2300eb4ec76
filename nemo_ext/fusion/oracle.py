"""The paper's oracle adapters, which score other recognisers in morae, as kindly as possible."""

from dataclasses import replace

import numpy as np

from nemo_ext.fusion.closest import closest_path
from nemo_ext.fusion.fst import EPSILON, Graph, openfst
from nemo_ext.fusion.lattices import plain_text
from nemo_ext.fusion.lexicon import Lexicon
from nemo_ext.fusion.phonetic import mora_edges
from nemo_ext.fusion.symbols import ANY_MORA, UNKNOWN_CHARACTER, mora_name

# Far above the cost of any word, so that rounding tells skipped characters from the rest.
_SKIP_COST = 1000.0


def closest_reading(
    text: str, reference: list[str], lexicon: Lexicon, ignore_accent: bool
) -> list[str]:
    """Of the readings of `text`, the one with the least edit distance to `reference`.

    As few characters as make the rest readable are left silent. They are not guessed as unknown
    words, since that would copy the reference.
    """
    library, known = openfst(), replace(lexicon, unknown_words=False)
    characters = plain_text(text)
    # The unknown path's guesses serve as the skips: they are silenced below.
    steps, skip = characters.sources, UNKNOWN_CHARACTER
    skips = Graph.of_columns((steps, skip, skip, _SKIP_COST, steps + 1), characters.finals)
    weighted = Graph.of_fst(known.read(characters.plus(skips)))
    arcs = weighted.arcs.copy()
    arcs["weight"] = np.round(arcs["weight"] / _SKIP_COST)
    arcs["input"] = arcs["output"] = np.where(arcs["output"] == ANY_MORA, EPSILON, arcs["output"])
    readings = library.arcmap(replace(weighted, arcs=arcs).to_fst(), map_type="to_std")
    readings = library.arcmap(readings.prune(weight=0.5), map_type="rmweight").rmepsilon()
    readings = library.determinize(readings).minimize().topsort()
    graph = Graph.of_fst(library.arcmap(readings, map_type="to_log"))
    morae = map(mora_name, graph.arcs["output"].tolist())
    edges = zip(graph.sources.tolist(), morae, graph.arcs["target"].tolist(), strict=True)
    finals = np.flatnonzero(np.isfinite(graph.finals)).tolist()
    return closest_path(edges, finals, reference, ignore_accent)


def closest_phonetic(hypothesis: str, reference: list[str]) -> list[str]:
    """Of the mora strings that IPA or kana could stand for, the nearest, accent ignored."""
    edges, final = mora_edges(hypothesis)
    return closest_path(edges, [final], reference, ignore_accent=True)
