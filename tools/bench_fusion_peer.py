"""Fusion as the paper writes it, step by step in pynini.

It shares the lexicon and the pruning with ours, and builds its machines from arrays as we do.
"""

import numpy as np
import pywrapfst as fst

from nemo_ext.fusion.fst import EPSILON, Fst, Graph, only_final
from nemo_ext.fusion.lattices import plain_text, survivors
from nemo_ext.fusion.lexicon import Lexicon
from nemo_ext.fusion.options import Pruning
from nemo_ext.fusion.posterior import Posterior
from nemo_ext.fusion.symbols import ANY_MORA, character_label, mora_label, mora_name

# OpenFst's own tolerance for equal weights. pynini's finer default makes determinising slower.
DELTA = 1 / 1024


def fuse(
    pa: Posterior, text: Posterior | str, lexicon: Lexicon, pruning: Pruning, with_union: bool
) -> list[str]:
    """The greedy result if no reading survives."""
    greedy = pa.greedy()
    l_p = _lattice(pa, [mora_label(mora) or EPSILON for mora in pa.labels], pruning.pa_beam)
    if isinstance(text, str):
        l_t = plain_text(text)
    else:
        characters = list(map(character_label, text.labels))
        l_t = Graph.of_fst(_lattice(text, characters, pruning.tt_beam))
    readings = lexicon.read(l_t)
    if lexicon.unknown_words:
        readings = fst.compose(readings, _guesses(pa, greedy)).project("output")
    l_t2p = fst.compose(l_p.arcsort("olabel"), _optimize(readings).arcsort("ilabel"))
    if not l_t2p.num_states():
        return greedy
    l_t2p.push(remove_total_weight=True)
    fused = _optimize(l_p.union(l_t2p)) if with_union else l_t2p
    path = fst.shortestpath(fst.arcmap(fused, map_type="to_std")).rmepsilon().topsort()
    return [mora_name(arc.olabel) for state in path.states() for arc in path.arcs(state)]


def _optimize(lattice: Fst) -> Fst:
    return fst.determinize(lattice.rmepsilon(), delta=DELTA).minimize(delta=DELTA)


def _lattice(posterior: Posterior, labels: list[int], beam: float) -> Fst:
    """Opt(output side of S ∘ B). B is built over the labels that survive, which is quicker."""
    frames, columns = survivors(posterior, beam).nonzero()
    costs, finals = -posterior.log_probs[frames, columns], only_final(-1, frames[-1] + 2)
    s = Graph.of_columns((frames, columns + 1, columns + 1, costs, frames + 1), finals)

    used = np.union1d(columns, [len(labels)])[::-1]  # the blank, and so the start, comes first
    last, now = (grid.ravel() for grid in np.meshgrid(*[np.arange(len(used))] * 2))
    written = np.where(last == now, EPSILON, np.append(labels, EPSILON)[used[now]])
    b = Graph.of_columns((last, used[now] + 1, written, 0, now), np.zeros(len(used)))
    return _optimize(fst.compose(s.to_fst(), b.to_fst()).project("output"))


def _guesses(pa: Posterior, heard: list[str]) -> Fst:
    """Passes the model's morae, and turns a mora of an unknown word into any that was heard."""
    pairs = [(mora_label(mora) or EPSILON,) * 2 for mora in pa.labels]
    pairs += [(ANY_MORA, mora_label(mora) or EPSILON) for mora in set(heard)]
    return Graph.of_rows([(0, read, written, 0, 0) for read, written in pairs], [0]).to_fst()
