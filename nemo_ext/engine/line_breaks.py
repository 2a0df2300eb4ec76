"""How much a break at each place in Japanese text would hinder its reader.

Japanese has no spaces to break at. BudouX finds its phrases, and rules rank the gaps between them.
"""

import re
from functools import cache
from itertools import accumulate
from typing import Any

from nemo_ext.engine.endpoints import CLOSERS, SENTENCE_ENDS

SENTENCE, CLAUSE, PHRASE, MODIFIER, BOUND, WORD, NEVER = -100, 0, 20, 45, 90, 300, 10_000

_NEVER_FIRST = (*CLOSERS, *"ーぁぃぅぇぉっゃゅょゎァィゥェォッャュョヮ々ゝゞ・…〜")
_NEVER_LAST = tuple("「『(（【〈《“")
_PARTICLES = tuple("はがをにでともへらてばしどり")  # or the endings of a clause
_DETERMINERS = ("この", "その", "あの", "どの", "こんな", "そんな", "あんな", "どんな")
# Formal nouns and auxiliary verbs, which mean little without the words before them.
_BOUND = re.compile(
    "こと|もの|ため|よう|はず|わけ|ところ|とき|くらい|ほど|など|よっ|よる|よれ|つい|とっ|おい[てた]"
    "|いう|いっ|い[るたてまな]|あ[るっり]|な[るっりらい]|し[てたまな]|す[るれ]|でき|くれ|くださ|き[たて]"
)


def break_costs(text: str) -> list[int]:
    """For the place before each character, and for the end."""
    phrase_ends = set(accumulate(map(len, _phrase_parser().parse(text))))
    return [0, *(_cost(text, place, place in phrase_ends) for place in range(1, len(text))), 0]


def _cost(text: str, place: int, ends_phrase: bool) -> int:
    before, after = text[place - 1], text[place]
    if after in _NEVER_FIRST or before in _NEVER_LAST:
        return NEVER
    if before in SENTENCE_ENDS:
        return SENTENCE
    if before in "、，":
        return CLAUSE
    if before == " " or after in _NEVER_LAST:
        return PHRASE
    if before == "・":
        return MODIFIER
    if before.isascii() and after.isascii():
        return 2 * WORD
    if not ends_phrase:
        return WORD
    if _BOUND.match(text, place) or text.endswith(_DETERMINERS, 0, place):
        return BOUND
    return PHRASE if before in _PARTICLES else MODIFIER


@cache
def _phrase_parser() -> Any:
    import budoux

    return budoux.load_default_japanese_parser()
