"""Text to its expected reading and accents, by Open JTalk."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from nemo_ext.text.morae import mark_nucleus, split_morae

if TYPE_CHECKING:
    from pyopenjtalk.types import NJDFeature

_DEVOICING_MARK = "’"


def read_aloud(text: str) -> list[str]:
    """The standard morae of `text`. Raises ValueError if Open JTalk's reading is impossible."""
    import pyopenjtalk

    try:
        return accented_morae(pyopenjtalk.run_frontend(text))
    except RuntimeError as error:  # beyond about 5,000 characters
        raise ValueError(error) from None


def accented_morae(words: Sequence[NJDFeature]) -> list[str]:
    """The morae that Open JTalk speaks for the words from `pyopenjtalk.run_frontend`."""
    phrases: list[tuple[str, int]] = []  # pronunciation, and the accent held by its first word
    after_pause = True
    for word in words:
        if word["mora_size"] == 0:
            after_pause = True
            continue
        pronunciation = word["pron"].replace(_DEVOICING_MARK, "")
        if word["chain_flag"] == 1 and not after_pause:
            phrases[-1] = (phrases[-1][0] + pronunciation, phrases[-1][1])
        else:
            phrases.append((pronunciation, word["acc"]))
        after_pause = False
    return [mora for kana, accent in phrases for mora in mark_nucleus(split_morae(kana), accent)]
