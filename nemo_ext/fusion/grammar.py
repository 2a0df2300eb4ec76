"""Which words may follow which, and how rare each is, in UniDic's units of cost.

UniDic's own costs assume a matrix of costs between words that lex.csv lacks. This small grammar
stands in for it. Its numbers were chosen on sentences that no test set holds.
"""

import re
from collections.abc import Iterable
from enum import IntEnum, auto
from functools import cache
from typing import NamedTuple


class Ending(IntEnum):
    """What a word is to the next one."""

    ANY = 0  # the start of the text, or a word whose grammar is unknown
    NOUN = auto()
    PREFIX = auto()
    ADVERB = auto()  # and all else that does not inflect
    IRREALIS = auto()  # 書か
    CONTINUATIVE = auto()  # 書き
    EUPHONIC = auto()  # 書い, 高かっ
    ADVERBIAL = auto()  # 高く, 静かに, 静かで
    PLAIN = auto()  # 書く, 書こう, 書け
    ATTRIBUTIVE = auto()  # 静かな, その
    CONDITIONAL = auto()  # 書け, before ば
    STEM = auto()  # 高
    PARTICLE = auto()
    TE = auto()
    FINAL = auto()  # よ, ね


class Opening(IntEnum):
    """What a word is to the one before."""

    ANY = 0
    NOUN = auto()
    SUFFIX = auto()
    VERB = auto()  # or adjective
    ADVERB = auto()
    INTERJECTION = auto()  # or conjunction
    AFTER_IRREALIS = auto()  # ない, れる
    AFTER_CONTINUATIVE = auto()  # ます, ながら
    TE = auto()  # and た, たり, てる
    BA = auto()
    AFTER_PLAIN = auto()  # けど, べき, the の of 書くのが
    COPULA = auto()
    CASE = auto()  # が, を
    PARTICLE = auto()  # は, だけ
    FINAL = auto()


class Link(NamedTuple):
    opening: Opening = Opening.ANY
    ending: Ending = Ending.ANY


_RARE, _WRONG = 3000, 12000
_FREE = "NOUN ADVERB ADVERBIAL PARTICLE TE"
# For each opening, the endings that it usually follows, and those that it rarely does.
_FOLLOWS = {
    Opening.NOUN: (f"{_FREE} PLAIN PREFIX ATTRIBUTIVE", "CONTINUATIVE FINAL"),
    Opening.SUFFIX: ("NOUN STEM CONTINUATIVE", "ADVERB"),
    Opening.VERB: (f"{_FREE} CONTINUATIVE", "PLAIN PREFIX ATTRIBUTIVE FINAL STEM"),
    Opening.ADVERB: (f"{_FREE} PLAIN", "CONTINUATIVE ATTRIBUTIVE FINAL"),
    Opening.INTERJECTION: ("FINAL", f"{_FREE} PLAIN CONTINUATIVE"),
    Opening.AFTER_IRREALIS: ("IRREALIS", ""),
    Opening.AFTER_CONTINUATIVE: ("CONTINUATIVE", "STEM"),
    Opening.TE: ("CONTINUATIVE EUPHONIC", "ADVERBIAL"),
    Opening.BA: ("CONDITIONAL", ""),
    Opening.AFTER_PLAIN: ("PLAIN ATTRIBUTIVE", "NOUN"),
    Opening.COPULA: ("NOUN", "ADVERB PLAIN PARTICLE TE"),
    Opening.CASE: ("NOUN", "ADVERB PLAIN PARTICLE TE CONTINUATIVE FINAL"),
    Opening.PARTICLE: (f"{_FREE} PLAIN", "CONTINUATIVE FINAL"),
    Opening.FINAL: ("PLAIN FINAL", "NOUN ADVERB PARTICLE TE"),
}
_UNFINISHED = (Ending.PREFIX, Ending.IRREALIS, Ending.EUPHONIC, Ending.CONDITIONAL)

# Each kind's usual share of the missing matrix.
_SURCHARGES = {
    "感動詞": 3000,
    "記号": 4000,
    "接続詞": 4000,
    "固有名詞": 2000,
    "動詞": -1500,
    "形容詞": -1500,
    "接尾辞": -2000,
    "助詞": -1000,
    "助動詞": -3000,
    "文語": 3000,
    "省略": 3000,
    "命令形": 3000,
}
# Such words are mostly met as chance pieces of longer ones.
_SHORT_HIRAGANA, _KATAKANA = re.compile("[ぁ-ゖ]{1,2}"), re.compile("[ァ-ー]+")

# By lemma. The others follow a continuative form.
_AUXILIARIES = {
    lemma: opening
    for opening, lemmas in {
        Opening.COPULA: "だ です なり じゃ や",
        Opening.AFTER_IRREALIS: "ない ず れる られる せる させる しめる む へん",
        Opening.TE: "た てる ちゃう とく てく とる ちまう てらっしゃる",
        Opening.AFTER_PLAIN: "べし らしい まい まじ ごとし",
    }.items()
    for lemma in lemmas.split()
}
_PARTICLES = {
    "て": Link(Opening.TE, Ending.TE),
    "たり": Link(Opening.TE, Ending.TE),
    "ば": Link(Opening.BA, Ending.PARTICLE),
    "ながら": Link(Opening.AFTER_CONTINUATIVE, Ending.PARTICLE),
    "つつ": Link(Opening.AFTER_CONTINUATIVE, Ending.PARTICLE),
}
_PARTICLE_CLASSES = {
    "格助詞": Link(Opening.CASE, Ending.PARTICLE),
    "接続助詞": Link(Opening.AFTER_PLAIN, Ending.PARTICLE),
    "準体助詞": Link(Opening.AFTER_PLAIN, Ending.NOUN),
    "終助詞": Link(Opening.FINAL, Ending.FINAL),
}


def joining_cost(ending: Ending, opening: Opening) -> int:
    if Opening.ANY is opening or Ending.ANY is ending:
        return 0
    usual, rare = (names.split() for names in _FOLLOWS[opening])
    return 0 if ending.name in usual else _RARE if ending.name in rare else _WRONG


def closing_cost(ending: Ending) -> int:
    return _WRONG * (ending in _UNFINISHED)


def surcharge(surface: str, kinds: Iterable[str], is_noun: bool) -> int:
    """`kinds` are the names of a word's part of speech, conjugation and form."""
    is_piece = (is_noun and _SHORT_HIRAGANA.fullmatch(surface)) or _KATAKANA.fullmatch(surface)
    return sum(_SURCHARGES.get(kind, 0) for kind in kinds) + _RARE * bool(is_piece)


def link_of(part_of_speech: str, subclass: str, conjugation: str, form: str, lemma: str) -> Link:
    match part_of_speech:
        case "名詞" | "代名詞" | "形状詞" | "記号":
            is_bound = lemma == "そう-様態"
            return Link(Opening.SUFFIX if is_bound else Opening.NOUN, Ending.NOUN)
        case "接頭辞":
            return Link(Opening.NOUN, Ending.PREFIX)
        case "連体詞":
            return Link(Opening.ADVERB, Ending.ATTRIBUTIVE)
        case "接尾辞":
            return Link(Opening.SUFFIX, _inflected(conjugation, form))
        case "動詞" | "形容詞":
            return Link(Opening.VERB, _inflected(conjugation, form))
        case "助動詞":
            opening = _AUXILIARIES.get(lemma.partition("-")[0], Opening.AFTER_CONTINUATIVE)
            return Link(opening, _inflected(conjugation, form))
        case "助詞":
            plain = Link(Opening.PARTICLE, Ending.PARTICLE)
            return _PARTICLES.get(lemma) or _PARTICLE_CLASSES.get(subclass, plain)
        case "感動詞" | "接続詞":
            return Link(Opening.INTERJECTION, Ending.ADVERB)
    return Link(Opening.ADVERB, Ending.ADVERB)


@cache
def _inflected(conjugation: str, form: str) -> Ending:
    name, _, variant = form.partition("-")
    is_copula = conjugation in ("助動詞-ダ", "文語助動詞-ナリ-断定")
    is_adjectival = conjugation.endswith(("形容詞", "ナイ", "タイ", "シイ", "ヌ", "ク"))
    match name:
        case "未然形":
            return Ending.IRREALIS
        case "連用形" if variant in ("促音便", "撥音便", "イ音便"):
            return Ending.EUPHONIC
        case "連用形" if is_copula or is_adjectival:
            return Ending.ADVERBIAL
        case "連用形":
            return Ending.CONTINUATIVE
        case "連体形" if is_copula:
            return Ending.ATTRIBUTIVE
        case "仮定形" if is_copula or variant == "融合" or conjugation == "助動詞-タ":
            return Ending.ANY  # なら and たら, with or without ば
        case "仮定形" | "已然形":
            return Ending.CONDITIONAL
        case "語幹":
            return Ending.STEM
        case "*":
            return Ending.NOUN
    return Ending.PLAIN
