"""Words as Open JTalk's dictionary holds them."""

import re
from typing import NamedTuple

from nemo_ext.text.morae import WRITTEN_MORA

INFLECTED = ("動詞", "形容詞")

_NOT_KATAKANA = re.compile("[^ァ-ヴー]")


class Row(NamedTuple):
    """A line of Open JTalk's dictionary."""

    surface: str
    part: str = "名詞"  # of speech
    kind: str = "一般"
    subkind: str = "*"
    detail: str = "*"
    conjugation: str = "*"
    form: str = "*"
    base: str = "*"
    kana: str = "*"
    pronunciation: str = "*"
    accent: str = "*"  # nucleus/morae
    rule: str = "*"
    joins: str = "-1"  # whether it joins the phrase before it; -1 leaves that to the rules

    @property
    def nucleus(self) -> int:
        return int(found[0]) if (found := re.match(r"\d+", self.accent)) else 0

    @property
    def n_morae(self) -> int:
        return _count_morae(self.pronunciation)

    def said(self, pronunciation: str, accent: int, kana: str = "") -> Row:
        return self._replace(
            base=self.surface if self.base == "*" else self.base,
            kana=kana or only_katakana(pronunciation),
            pronunciation=pronunciation,
            accent=f"{accent}/{_count_morae(pronunciation)}",
        )


def only_katakana(kana: str) -> str:
    return _NOT_KATAKANA.sub("", kana)


def _count_morae(pronunciation: str) -> int:
    return len(WRITTEN_MORA.findall(pronunciation))
