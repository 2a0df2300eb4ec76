"""The path for unknown words: costly, and only as free as the script is.

Kana are read as they are written, with any accent. One to three Latin letters are a mora, and any
other character is one to three, from among the morae that the PA head heard.
"""

import re
from functools import cache
from itertools import product

import numpy as np

from nemo_ext.fusion.fst import Graph
from nemo_ext.fusion.grammar import Link
from nemo_ext.fusion.junctions import unknown_steps
from nemo_ext.fusion.segmentation import UNKNOWN_WORD
from nemo_ext.fusion.symbols import ANY_MORA, SPELT_OUT, UNKNOWN_CHARACTER, UNKNOWN_LETTER
from nemo_ext.fusion.transducers import WordCompiler, sounds_of
from nemo_ext.text.morae import split_morae, to_katakana

# In nats, for each kana and for each other character.
KANA_COST = 8.0
CHARACTER_COST = 12.0
MAX_MORAE_PER_CHARACTER = 3

_KANA = re.compile("[ぁ-ゔァ-ヴー]")
_LONG_VOWEL = re.compile(
    "(?<=[オコゴソゾトドノホボポモヨョロォ])ウ|(?<=[エケゲセゼテデネヘベペメレェ])イ"
)
_MAX_DOUBTFUL_VOWELS = 6


def pronunciations(katakana: str) -> list[str]:
    """Spelling does not tell トウ from トー or エイ from エー, so each is offered both ways."""
    places = [found.start() for found in _LONG_VOWEL.finditer(katakana)]
    if len(places) > _MAX_DOUBTFUL_VOWELS:
        return [katakana, _LONG_VOWEL.sub("ー", katakana)]
    options = ((kana, "ー") if n in places else (kana,) for n, kana in enumerate(katakana))
    return list(map("".join, product(*options)))


def add_unknown_words(compiler: WordCompiler, combine_accents: bool) -> None:
    cost = UNKNOWN_WORD * combine_accents
    guess = Link(), unknown_steps(range(1), combine_accents)
    for n in range(1, MAX_MORAE_PER_CHARACTER + 1):
        compiler.add([UNKNOWN_CHARACTER], chr(ANY_MORA) * n, guess, cost)
        compiler.add([UNKNOWN_LETTER] * n, chr(ANY_MORA), guess, cost)
    copy = Link(), unknown_steps(range(2), combine_accents)
    kana = [chr(code) for code in range(ord("ァ"), ord("ヴ") + 1)]
    for first, small, long in product(kana, ("", *"ァィゥェォャュョヮ"), ("", *"ーウイ")):
        written = first + small + long
        spoken = pronunciations(written)[-1]
        if not long or spoken.endswith("ー"):
            morae = split_morae(spoken)
            inputs = [SPELT_OUT + ord(character) for character in written]
            compiler.add(inputs, sounds_of(morae), copy, cost)


def with_unknown_words(text: Graph) -> Graph:
    """Beside each state's likeliest arc in a text acceptor, one into the path for unknown words."""
    order = np.lexsort((text.arcs["weight"], text.sources))
    likeliest = order[np.unique(text.sources[order], return_index=True)[1]]
    arcs = text.arcs[likeliest]
    arcs["input"] = arcs["output"] = np.fromiter(map(_label, arcs["input"].tolist()), np.int32)
    arcs["weight"] += np.where(arcs["input"] >= UNKNOWN_CHARACTER, CHARACTER_COST, KANA_COST)
    return text.plus(Graph(text.sources[likeliest], arcs, text.finals))


@cache
def _label(code: int) -> int:
    character = chr(code)
    if _KANA.match(character):
        return SPELT_OUT + ord(to_katakana(character))
    return UNKNOWN_LETTER if "a" <= character <= "z" else UNKNOWN_CHARACTER
