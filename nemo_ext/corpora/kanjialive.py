"""Kanji alive's example words: up to twelve for each kanji, by native speakers."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from string import ascii_lowercase

from nemo_ext.audio import AudioFile
from nemo_ext.corpora.utterance import Rejection, Utterance
from nemo_ext.errors import InputError
from nemo_ext.tables import read_table
from nemo_ext.text.morae import to_katakana

SPLIT = "test"
TABLE = "language-data/ka_data.csv"
AUDIO = "audio-opus"

_EXAMPLE = re.compile(r"\W*(?P<word>[^（）]+?)\s*（(?P<reading>[ぁ-ゖァ-ヴー/\s]+)）\s*")


def read(source: Path) -> Iterator[Utterance | Rejection]:
    """`source` holds the repository's `language-data` and the unpacked `audio-opus.zip`."""
    if missing := [name for name in (TABLE, AUDIO) if not (source / name).exists()]:
        raise InputError(f"{source}: expected {TABLE} and {AUDIO}/; found no {missing[0]}")
    for row in read_table(source / TABLE, ("kname", "examples")):
        prefix = row.cells["kname"]
        try:
            examples = [str(example) for example, _ in json.loads(row.cells["examples"])]
        except TypeError, ValueError:
            yield Rejection(prefix, SPLIT, "malformed row", f"{TABLE}, line {row.line}")
            continue
        # Only its place in the row ties a word to its recording.
        for letter, example in zip(ascii_lowercase, examples, strict=False):
            yield _word(source / AUDIO / f"{prefix}_06_{letter}.opus", example)


def _word(path: Path, example: str) -> Utterance | Rejection:
    match = _EXAMPLE.fullmatch(example)
    if not match:
        return Rejection(path.stem, SPLIT, "malformed example", example)
    if "/" in match["reading"]:
        # The table does not say which was spoken, or whether both were.
        return Rejection(path.stem, SPLIT, "several readings", example)
    custom = {"reading": to_katakana("".join(match["reading"].split()))}
    return Utterance(path.stem, SPLIT, AudioFile(path), match["word"], custom=custom)
