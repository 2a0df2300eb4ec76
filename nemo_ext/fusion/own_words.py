"""A small lexicon's entries, from an experiment's own sentences."""

import re
from collections.abc import Iterable, Iterator

from nemo_ext.fusion.entries import Entry, role_of
from nemo_ext.fusion.rules import Role

_DEVOICING_MARK = "’"
_DIGITS = dict(zip("〇一二三四五六七八九", "0123456789", strict=True))
# Open JTalk's dictionary rows end with the reading, the pronunciation, accent/morae and a rule.
_LISTED = re.compile(r"([^,]+),.*,([^,]+),[^,]+,(\d+)/\d+,[^,]*")


def entries_of_texts(texts: Iterable[str]) -> list[Entry]:
    """Every word as Open JTalk reads it in these texts, and every accent phrase as a whole.

    The phrases are there because Open JTalk makes exceptions to its own chain rules.
    """
    entries = set()
    for text in dict.fromkeys(texts):
        for words, accent in _phrases(text):
            # Open JTalk has spelt digits in kanji, but a TT head writes them as the text did.
            in_digits = [w._replace(surface=_DIGITS.get(w.surface, w.surface)) for w in words]
            for spelt in (words, in_digits):
                entries.update(spelt)
                if len(spelt) > 1:
                    surface = "".join(word.surface for word in spelt)
                    pronunciation = "".join(word.pronunciation for word in spelt)
                    entries.add(Entry(surface, pronunciation, (accent,), Role.OTHER))
    return sorted(entries)


def _phrases(text: str) -> Iterator[tuple[list[Entry], int]]:
    import pyopenjtalk

    rows = filter(None, map(_LISTED.fullmatch, pyopenjtalk.run_mecab(text)))
    listed = {(row[1], row[2]): int(row[3]) for row in rows}
    words: list[Entry] = []
    phrase_accent = 0
    for word in pyopenjtalk.run_frontend(text):
        if words and not (word["mora_size"] and word["chain_flag"] == 1):
            yield words, phrase_accent
            words = []
        if not word["mora_size"]:
            continue
        surface, accent = word["string"], word["acc"]
        pronunciation = word["pron"].replace(_DEVOICING_MARK, "")
        if not words:  # the first word holds the phrase's accent in place of its own
            phrase_accent = accent
            accent = listed.get((surface, word["read"]), accent * (accent <= word["mora_size"]))
        elif pronunciation.startswith("ー"):  # the う of でしょう
            last = words.pop()
            surface, pronunciation = last.surface + surface, last.pronunciation + pronunciation
            words.append(last._replace(surface=surface, pronunciation=pronunciation))
            continue
        role = role_of(surface, word["pos"], word["pos_group1"], word["ctype"])
        words.append(Entry(surface, pronunciation, (accent,), role, word["chain_rule"]))
    if words:
        yield words, phrase_accent
