"""The two transducers whose composition is the lexicon, D in the paper.

The first reads a word's characters, then writes a tag and the word's plain morae. The second
consumes the tag and marks a nucleus as the tag allows. Keeping them apart stores each word once,
however many accents it can take.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, reduce

import numpy as np
from numpy.typing import NDArray

from nemo_ext.fusion.bounds import MAX_WORD_MORAE
from nemo_ext.fusion.entries import Entry
from nemo_ext.fusion.fst import EPSILON, Graph, only_final
from nemo_ext.fusion.grammar import Ending, Link, Opening, closing_cost, joining_cost
from nemo_ext.fusion.junctions import JUNCTIONS, Step, steps_of
from nemo_ext.fusion.symbols import ACCENTED, FIRST_TAG, mora_label, spelling
from nemo_ext.text.morae import split_morae

# Added to each word's cost, in UniDic's units, so that fewer and longer words are preferred.
WORD_COST = 4000
RARE_STEP_COST = 3.0  # in nats

_ROOT = 0

Tag = tuple[Link, frozenset[Step]]
Costs = dict[Tag, int]
StepTable = NDArray[np.int32]  # rows of a tag, the fields of a Step, and those of a Link


class WordCompiler:
    """Builds the first transducer: a trie of spellings, then pronunciations that share their ends.

    It can add to one that has `n_states` already, and whose tags are below `first_tag`.
    """

    def __init__(self, n_states: int = 1, first_tag: int = FIRST_TAG) -> None:
        self._n_states, self._first_tag = n_states, first_tag
        self._children: dict[int, int] = {}
        self._tails = {"": _ROOT}
        self._tags: dict[Tag, int] = {}
        self._labels = array("i")  # source, input, output and target of each arc
        self._weights = array("f")
        self.morae: set[int] = set()

    def add_entries(self, entries: Iterable[Entry], combine_accents: bool) -> int:
        """Returns how many words they gave. Each needs a word-sized katakana pronunciation."""
        spellings: dict[str, dict[str, Costs]] = defaultdict(dict)
        for entry in _with_variants(entries) if combine_accents else entries:
            morae, sounds = _pronounce(entry.pronunciation)
            if 0 < len(morae) <= MAX_WORD_MORAE and (characters := spelling(entry.surface)):
                costs = spellings[characters].setdefault(sounds, {})
                tag = entry.link, steps_of(entry, morae, combine_accents)
                costs[tag] = min(entry.cost, costs.get(tag, entry.cost))
        for characters, readings in spellings.items():
            least = min(min(costs.values()) for costs in readings.values())
            for sounds, costs in readings.items():
                if combine_accents:
                    # Halfway to the commonest reading: choosing one is mostly left to the speech.
                    discount = (min(costs.values()) - least) // 2
                    paths = {tag: WORD_COST + cost - discount for tag, cost in costs.items()}
                else:
                    # One path, since the weights of equal paths would add up.
                    paths = {(Link(), reduce(frozenset.union, (steps for _, steps in costs))): 0}
                for tag, cost in paths.items():
                    self.add(map(ord, characters), sounds, tag, cost)
        return len(spellings)

    def add(self, inputs: Iterable[int], sounds: str, tag: Tag, cost: float) -> None:
        """`sounds` has mora labels as its code points, which makes a compact key."""
        state = _ROOT
        for label in inputs:
            key = state << 32 | label
            if (child := self._children.get(key)) is None:
                child = self._children[key] = self._new_state()
                self._add_arc(state, label, EPSILON, child)
            state = child
        number = self._tags.setdefault(tag, self._first_tag + len(self._tags))
        self._add_arc(state, EPSILON, number, self._tail(sounds), cost)

    def graph(self) -> Graph:
        sources, inputs, outputs, targets = np.asarray(self._labels).reshape(-1, 4).T
        finals = only_final(_ROOT, self._n_states)
        return Graph.of_columns((sources, inputs, outputs, self._weights, targets), finals)

    def step_table(self) -> StepTable:
        rows = [
            (n, *step, *link) for (link, steps), n in self._tags.items() for step in sorted(steps)
        ]
        return np.array(rows, np.int32).reshape(-1, 7)

    def _tail(self, sounds: str) -> int:
        if (state := self._tails.get(sounds)) is None:
            state = self._tails[sounds] = self._new_state()
            self._add_arc(state, EPSILON, ord(sounds[0]), self._tail(sounds[1:]))
            self.morae.add(ord(sounds[0]))
        return state

    def _new_state(self) -> int:
        self._n_states += 1
        return self._n_states - 1

    def _add_arc(self, source: int, read: int, written: int, target: int, cost: float = 0) -> None:
        self._labels.extend((source, read, written, target))
        self._weights.append(cost)


def accent_graph(steps: StepTable, morae: Sequence[int]) -> Graph:
    """The second transducer. A state is a junction to come, and the morae left until the mark."""
    tags, before, nuclei, after, is_rare, _, _ = steps.T
    n_junctions = len(JUNCTIONS)
    n_states = (int(nuclei.max()) + 1) * n_junctions
    finals = np.full(n_states, np.inf)
    finals[[n for n, junction in enumerate(JUNCTIONS) if junction.may_end]] = 0
    costs, entered = is_rare * RARE_STEP_COST, nuclei * n_junctions + after
    choices = Graph.of_columns((before, tags, EPSILON, costs, entered), finals)

    states, labels = (grid.ravel() for grid in np.meshgrid(np.arange(n_states), morae))
    left = states // n_junctions
    written, targets = labels + ACCENTED * (left == 1), states - n_junctions * (left > 0)
    return choices.plus(Graph.of_columns((states, labels, written, 0, targets), finals))


def grammar_graph(steps: StepTable, morae: Sequence[int]) -> Graph:
    """An acceptor of the first transducer's output. A state is the last word's ending."""
    tags, *_, openings, endings = steps[np.unique(steps[:, 0], return_index=True)[1]].T
    costs = np.array([[joining_cost(ending, opening) for opening in Opening] for ending in Ending])
    finals = [closing_cost(ending) for ending in Ending]
    states, n = (grid.ravel() for grid in np.meshgrid(np.arange(len(Ending)), np.arange(len(tags))))
    joins = Graph.of_columns(
        (states, tags[n], tags[n], costs[states, openings[n]], endings[n]), finals
    )
    states, labels = (grid.ravel() for grid in np.meshgrid(np.arange(len(Ending)), morae))
    return joins.plus(Graph.of_columns((states, labels, labels, 0, states), finals))


def sounds_of(morae: Iterable[str]) -> str:
    return "".join(chr(mora_label(mora) or EPSILON) for mora in morae)


def _with_variants(entries: Iterable[Entry]) -> Iterator[Entry]:
    for entry in entries:
        yield entry
        if entry.variant:
            yield entry._replace(pronunciation=entry.variant)


@lru_cache(maxsize=1 << 16)
def _pronounce(pronunciation: str) -> tuple[list[str], str]:
    try:
        morae = split_morae(pronunciation)
    except ValueError:
        morae = []
    return morae, sounds_of(morae)
