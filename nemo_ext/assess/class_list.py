"""The clips to assess, from a teacher's list."""

import os
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from nemo_ext.assess.expectation import Expectation
from nemo_ext.assess.expected import expect
from nemo_ext.console import log
from nemo_ext.corpora.user_data import ENCODING_ADVICE, TypedNames, audio_path
from nemo_ext.corpora.user_list import COLUMNS
from nemo_ext.errors import InputError, naming
from nemo_ext.tables import Row, read_table

_NAMES = {
    "path": f"{COLUMNS['path']} recording 録音 録音ファイル 音声ファイル名",
    "text": f"{COLUMNS['text']} word phrase 単語 語句 例文 課題文",
    # Not フリガナ: in a class register, that is how the student's name is read.
    "reading": "yomi 読み よみ 読み方 よみかた",
}
_ALIASES = {alias: name for name, aliases in _NAMES.items() for alias in aliases.split()}


_expect_once = lru_cache(maxsize=1024)(expect)  # a whole class reads the same texts


@dataclass(frozen=True)
class Clip:
    name: str  # as the user wrote it
    path: Path
    text: str = ""
    reading: str = ""
    columns: dict[str, str] = field(default_factory=dict)  # the list's others, such as a name
    expectation: Expectation | None = None
    error: str | None = None  # why it cannot be assessed


def checked(clip: Clip) -> Clip:
    """With its expectation. An InputError says why it cannot be assessed."""
    expectation = _expect_once(clip.text, clip.reading)
    if not os.access(clip.path, os.F_OK):  # Path.exists raises on too long a name
        raise InputError(f"{clip.path}: no such file")
    if clip.path.is_dir():
        raise InputError(f"{clip.path}: a folder, not a recording")
    return replace(clip, expectation=expectation)


def read_class_list(
    source: Path, encoding: str | None = None, text: str = "", reading: str = ""
) -> list[Clip]:
    """A clip for every row, bad ones too. `text` and `reading` are for rows that have neither."""
    table = read_table(
        source,
        ("path",),
        aliases=_ALIASES,
        encoding=encoding or "utf-8",
        advice=ENCODING_ADVICE,
        multiline=True,
    )
    names = TypedNames()
    clips = [_clip(source, row, text, reading, names) for row in table]
    if not clips:
        raise InputError(f"{source}: the list has no rows under its header")
    # Said aloud, or a misspelt `reading` would go unnoticed.
    if clips[0].columns:
        log.info(f"{source}: copying the columns {', '.join(clips[0].columns)} to the results")
    if n_bare := sum(not (clip.text or clip.reading) for clip in clips):
        which = "no row has a" if n_bare == len(clips) else f"{n_bare} of the rows have no"
        log.warning(f"{source}: {which} text or reading, so no fault can be found in them")
    return clips


def _clip(source: Path, row: Row, text: str, reading: str, names: TypedNames) -> Clip:
    cells, place = row.cells, f"{source}, line {row.line}"
    if cells.get("text") or cells.get("reading"):
        text, reading = cells.get("text", ""), cells.get("reading", "")
    others = {name: cell for name, cell in cells.items() if name not in _NAMES}
    clip = Clip(cells["path"], Path(), text, reading, others)
    try:
        path = audio_path(clip.name, source.parent, place)
        with naming(place):
            if row.surplus:
                raise InputError("more cells than columns; quote the text")
            if not clip.name:
                raise InputError("no path")
            return checked(replace(clip, path=names.find(path)))
    except InputError as error:
        return replace(clip, error=str(error))
