"""FLEURS, ja_jp."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from nemo_ext.audio import AudioFile
from nemo_ext.corpora.utterance import Rejection, Utterance
from nemo_ext.errors import InputError
from nemo_ext.tables import read_lines

SPLITS = ("train", "dev", "test")

_N_FIELDS = 7
_TEXT_FIELDS = {"raw": 2, "normalized": 3}
# A CSV writer quotes a field of a TSV only if it holds a quote, which it then doubles.
_ESCAPED = re.compile(r'"([^"]*(?:""[^"]*)+)"')


def read(
    source: Path, text: Literal["raw", "normalized"] = "raw"
) -> Iterator[Utterance | Rejection]:
    """`source`, or `ja_jp` or `data/ja_jp` in it, holds `<split>.tsv` and `audio/<split>/`."""
    for folder in (source / "data" / "ja_jp", source / "ja_jp", source):
        if splits := [split for split in SPLITS if (folder / f"{split}.tsv").is_file()]:
            break
    else:
        raise InputError(f"{source}: found no train.tsv, dev.tsv or test.tsv here or under ja_jp/")
    clips = {split: _clip_folder(folder, split) for split in splits}
    for split in splits:
        yield from _read_split(folder / f"{split}.tsv", clips[split], _TEXT_FIELDS[text])


def _clip_folder(folder: Path, split: str) -> Path:
    usual, archive = folder / "audio" / split, folder / "audio" / f"{split}.tar.gz"
    for clips in (usual, folder / split):
        if clips.is_dir():
            return clips
    if archive.is_file():
        raise InputError(f"{archive}: unpack it in its folder, with: tar -xf {archive.name}")
    return usual


def _read_split(table: Path, clips: Path, text_field: int) -> Iterator[Utterance | Rejection]:
    for number, line in enumerate(read_lines(table), 1):
        fields = line.rstrip("\n").split("\t")
        if len(fields) == _N_FIELDS and re.fullmatch(r"[\w-]+\.wav", fields[1]):
            text = fields[text_field]
            if escaped := _ESCAPED.fullmatch(text):
                text = escaped[1].replace('""', '"')
            # Not the sentence id in field 0, which every recording of the sentence shares.
            yield Utterance(Path(fields[1]).stem, table.stem, AudioFile(clips / fields[1]), text)
        elif line.strip():
            problem = (
                f"expected {_N_FIELDS} tab-separated fields, the second a WAV name; "
                f"found {len(fields)} in {line[:80]!r}"
            )
            if number == 1:
                raise InputError(f"{table}, line 1: {problem}")
            yield Rejection(f"{table.name}, line {number}", table.stem, "malformed row", problem)
