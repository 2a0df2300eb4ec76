"""Look-ups in UniDic, which lists several readings and accents where Open JTalk has one."""

import mmap
import re
import shlex
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from threading import Lock
from typing import Any

import fugashi
import unidic_lite

from nemo_ext.text.morae import split_morae

# Surface, cost from the start of the text, pos1, pos2, cType, cForm, pron, pronBase, iForm, kana,
# aType and aConType.
_FORMAT = r"\t".join(["%m", "%pc", *(f"%f[{n}]" for n in (0, 1, 4, 5, 9, 11, 14, 17, 23, 24))])
_SPELLING_FIELD = 8
_VERB_HANDICAP = 3000  # what a verb costs merely for standing first
_LOCK = Lock()  # a tagger holds one lattice


@dataclass(frozen=True)
class Entry:
    cost: int  # lower is commoner
    part: str  # of speech
    is_name: bool
    is_voiced: bool  # as only a compound voices it: 人 as ビト
    conjugation: str
    form: str
    pronunciation: str
    kana: str
    n_base_morae: int  # of the uninflected form, which `accents` are for
    accents: tuple[int, ...]
    compound_rule: str


@lru_cache(maxsize=4096)
def look_up(surface: str) -> tuple[Entry, ...]:
    """The modern words that are written so, the commonest first."""
    with _LOCK:
        lattice = _tagger().parse(surface)
    rows = (line.split("\t") for line in lattice.split("\n") if line.startswith(surface + "\t"))
    entries = [
        Entry(
            int(cost) - _VERB_HANDICAP * (part == "動詞"),
            part,
            kind == "固有名詞",
            "濁音" in onset,
            conjugation,
            form,
            said,
            kana,
            len(split_morae(base)),
            tuple(map(int, re.findall(r"\d+", accents))),
            rule,
        )
        for _, cost, part, kind, conjugation, form, said, base, onset, kana, accents, rule in rows
        if "記号" not in part and "文語" not in conjugation and _are_morae(said, base, kana)
    ]
    return tuple(sorted(entries, key=lambda entry: entry.cost))


@lru_cache(maxsize=4096)
def sounding(kana: str) -> tuple[Entry, ...]:
    """The uninflected words with this katakana spelling, however they are written.

    MeCab finds words only by their writing, so this searches its file, which takes 0.1 s.
    """
    spellings = set()
    path = Path(unidic_lite.DICDIR, "sys.dic")
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        # Records are comma-separated fields between NULs; four in a row give the kana.
        for start in [found.start() for found in re.finditer(f",{kana},{kana},".encode(), data)]:
            fields = data[data.rfind(b"\0", 0, start) + 1 : start].decode().split(",")
            spellings.update(fields[_SPELLING_FIELD : _SPELLING_FIELD + 1])
    entries = (e for spelling in sorted(spellings) for e in look_up(spelling) if e.kana == kana)
    # Old spellings write ッ as ツ.
    modern = (entry for entry in entries if ("ッ" in entry.pronunciation) == ("ッ" in kana))
    return tuple(sorted(modern, key=lambda entry: entry.cost))


def _are_morae(*spellings: str) -> bool:
    try:
        return all(map(split_morae, spellings))
    except ValueError:
        return False


@cache
def _tagger() -> Any:
    # -a writes every word of the lattice, and not the best path alone.
    folder = unidic_lite.DICDIR
    options = ["-r", f"{folder}/mecabrc", "-d", folder, "-a", "-O", "", "-F", _FORMAT + r"\n"]
    return fugashi.GenericTagger(shlex.join([*options, "-U", r"\n"]))
