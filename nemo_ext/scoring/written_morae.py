"""Morae as people write them, and the MLER of two files of them."""

import re
import unicodedata
from pathlib import Path

from nemo_ext.errors import InputError
from nemo_ext.scoring.cer import ErrorRate
from nemo_ext.scoring.mler import mora_errors
from nemo_ext.scoring.transcripts import read_pairs
from nemo_ext.text.morae import NUCLEUS, parse_morae, to_katakana

# Applied before NFKC, which turns some of these into a space and a combining mark.
_TYPED = str.maketrans(
    {
        **dict.fromkeys("’‘＇´`｀′ʼ", NUCLEUS),  # keyboards and word processors
        **dict.fromkeys("＼\\]］ꜜ↓┐⌝", NUCLEUS),  # dictionaries, IPA and speech synthesis
        **dict.fromkeys("￣‾¯ꜛ↑┌⌜^＾$＄|｜", None),  # flat, a rise, and the edges of phrases
        **dict.fromkeys("〜～~", "ー"),
        "゛": "\u3099",
        "゜": "\u309a",
    }
)
_NASAL_G = re.compile("(?<=[カキクケコ])\u309a")  # as accent dictionaries write it: カ゚
_DASH = re.compile("[-‐-―−─]")
_FOREIGN = re.compile(f"[^ァ-ヴー{NUCLEUS}]")


def read_morae(written: str) -> list[str]:
    """Either kana, with any spacing and punctuation. A ValueError says what is wrong."""
    text = to_katakana(unicodedata.normalize("NFKC", written.translate(_TYPED)))
    text = unicodedata.normalize("NFC", _NASAL_G.sub("\u3099", text))
    if dash := _DASH.search(text):
        raise ValueError(f"'{dash[0]}' could be a long vowel or a separator; write ー or a space")
    text = "".join(c for c in text if c == NUCLEUS or not _is_silent(c))
    if foreign := _FOREIGN.search(text):
        raise ValueError(
            f"'{foreign[0]}' is not a mora; write the pronunciation in kana, "
            f"with {NUCLEUS} after each accent nucleus"
        )
    if text.startswith("ー"):
        raise ValueError("it begins with ー, which has no mora to prolong")
    return parse_morae(text)


def score_files(references: Path, hypotheses: Path, ignore_accent: bool) -> ErrorRate:
    def read(path: Path, id_: str, written: str) -> list[str]:
        try:
            return read_morae(written)
        except ValueError as error:
            raise InputError(f"{path}, id '{id_}': {error}") from None

    total = ErrorRate()
    for id_, (said, heard) in read_pairs(references, hypotheses).items():
        pair = read(references, id_, said), read(hypotheses, id_, heard)
        total += mora_errors(*pair, ignore_accent)
    if total.total == 0:
        raise InputError(f"{references}: the references have no morae to score")
    return total


def _is_silent(character: str) -> bool:
    """Punctuation, a space, or an invisible character."""
    return unicodedata.category(character).startswith(("P", "Z", "Cc", "Cf"))
