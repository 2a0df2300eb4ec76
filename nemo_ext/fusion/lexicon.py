"""A built lexicon: texts in, their accented readings out."""

from dataclasses import dataclass, replace
from math import inf
from pathlib import Path
from typing import Self

import numpy as np

from nemo_ext.fusion.bounds import require_within
from nemo_ext.fusion.fst import Fst, Graph, openfst
from nemo_ext.fusion.segmentation import plausible_words
from nemo_ext.fusion.stored import StoredLexicon
from nemo_ext.fusion.transducers import WordCompiler, accent_graph, grammar_graph
from nemo_ext.fusion.unknown import with_unknown_words
from nemo_ext.fusion.user_dictionary import read_user_dictionary


@dataclass(frozen=True)
class Lexicon:
    words: Fst
    accents: Fst
    grammar: Fst | None  # with accent combination
    unknown_words: bool

    @classmethod
    def load(
        cls, folder: Path, user_dictionary: Path | None = None, unknown_words: bool = True
    ) -> Self:
        library = openfst()
        stored = StoredLexicon.read(folder)
        if user_dictionary is not None:
            stored = _with_user_words(stored, user_dictionary)
        accents = accent_graph(stored.steps, stored.morae).to_fst()
        words = library.Fst.read_from_string(stored.words)
        grammar = (
            grammar_graph(stored.steps, stored.morae).to_fst() if stored.combine_accents else None
        )
        return cls(words, accents, grammar, unknown_words)

    def read(self, text: Graph, max_states: float = inf) -> Fst:
        """From an acceptor of characters, one of morae, with epsilons and perhaps ANY_MORA."""
        library = openfst()
        text = with_unknown_words(text) if self.unknown_words else text
        if self.grammar is not None:
            tagged = plausible_words(text, self.words, self.grammar, max_states)
        else:
            tagged = library.compose(text.to_fst(), self.words).project("output").arcsort("olabel")
            require_within(tagged.num_states(), max_states)
        return library.compose(tagged, self.accents).project("output")


def _with_user_words(stored: StoredLexicon, path: Path) -> StoredLexicon:
    words = Graph.of_bytes(stored.words)
    compiler = WordCompiler(len(words.finals), first_tag=int(stored.steps[:, 0].max()) + 1)
    compiler.add_entries(read_user_dictionary(path), stored.combine_accents)
    return replace(
        stored,
        words=words.plus(compiler.graph()).to_bytes(),
        steps=np.concatenate([stored.steps, compiler.step_table()]),
        morae=sorted({*stored.morae, *compiler.morae}),
    )
