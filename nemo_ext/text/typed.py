"""Morae as people write them."""

import re
import unicodedata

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


def _is_silent(character: str) -> bool:
    """Punctuation, a space, or an invisible character."""
    return unicodedata.category(character).startswith(("P", "Z", "Cc", "Cf"))
