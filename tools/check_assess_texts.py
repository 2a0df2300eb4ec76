"""How often `assess --text` accepts a labelled accent, and rejects another. No audio is involved.

python -m tools.check_assess_texts SENTENCES

SENTENCES is a copy of jsut-label, or rohan.tsv, which is the set to develop rules on.
"""

import random
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import typer

from nemo_ext.assess.expectation import Phrase
from nemo_ext.assess.expected import expect
from nemo_ext.console import command, track
from nemo_ext.text.morae import NUCLEUS, can_bear_nucleus, lengthen_vowels, nuclei
from tools.check_assess_words import Tally, print_tally
from tools.check_lexicon import Sentence, read_sentences


def labelled_phrases(sentence: Sentence) -> Iterator[tuple[Phrase, tuple[int, ...]]]:
    """Each with its true nuclei. None if no accepted reading has the sentence's morae."""
    plain = lengthen_vowels([mora.removesuffix(NUCLEUS) for mora in sentence.morae])
    for reading in expect(sentence.text, None) or ():
        if lengthen_vowels([mora for phrase in reading for mora in phrase.morae]) == plain:
            morae = iter(sentence.morae)
            for phrase in reading:
                yield phrase, tuple(nuclei(list(islice(morae, len(phrase.morae)))[:-1]))
            return


def main(sentences: Path) -> None:
    tally: Tally = defaultdict(list)
    rng = random.Random(0)
    with command():
        for sentence in track(read_sentences(sentences), "Reading"):
            phrases = list(labelled_phrases(sentence))
            tally["sentences whose morae are accepted"].append(bool(phrases))
            for phrase, true in (pair for pair in phrases if pair[0].accents):
                tally["their phrases whose accent is accepted"].append(true in phrase.accents)
                morae = list(phrase.morae)
                falls = [(n,) for n in range(1, len(morae)) if can_bear_nucleus(morae, n - 1)]
                if others := [accent for accent in ((), *falls) if accent != true]:
                    is_rejected = rng.choice(others) not in phrase.accents
                    tally["another accent, drawn at random, is rejected"].append(is_rejected)
        print_tally(tally)


if __name__ == "__main__":
    typer.run(main)
