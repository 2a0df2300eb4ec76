"""The user's own clips, from a Kaldi data folder."""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from nemo_ext.audio import AudioFile
from nemo_ext.corpora.user_data import ENCODING_ADVICE, audio_path, parse_seconds, split_name
from nemo_ext.corpora.utterance import Rejection, Utterance
from nemo_ext.errors import InputError
from nemo_ext.tables import read_lines

_SCHEMA = """
CREATE TABLE recordings (id PRIMARY KEY, path);
CREATE TABLE speakers (id PRIMARY KEY, speaker);
CREATE TABLE segments (id PRIMARY KEY, recording, start, stop, channel);
CREATE TABLE texts (id, text);
"""
_JOINED = """
SELECT texts.id, text, speaker, recording, path, start, stop, channel FROM texts
LEFT JOIN speakers ON speakers.id = texts.id
LEFT JOIN segments ON segments.id = texts.id
LEFT JOIN recordings ON recordings.id = recording
ORDER BY path, start, texts.id, texts.rowid
"""
_WITHOUT_TEXT = "SELECT id FROM segments EXCEPT SELECT id FROM texts ORDER BY id"


def read(
    source: Path, split: str = "train", encoding: str = "utf-8", audio_root: Path | None = None
) -> Iterator[Utterance | Rejection]:
    """`source` holds `wav.scp` and `text`, and may hold `segments` and `utt2spk`.

    Relative paths start at `audio_root`, by default `source`. Kaldi's start at the recipe's folder.
    """
    folder = source.parent if source.name == "wav.scp" else source
    split = split_name(split, "option split")
    yield from read_folder(folder / "wav.scp", (audio_root or folder).resolve(), split, encoding)


def read_folder(
    recordings: Path, audio_root: Path, split: str, encoding: str = "utf-8"
) -> Iterator[Utterance | Rejection]:
    """Join a list of recordings with the Kaldi files beside it, on disk. They need no order."""
    folder = recordings.parent
    if missing := [path.name for path in (recordings, folder / "text") if not path.is_file()]:
        raise InputError(
            f"{folder}: expected a folder with {recordings.name} and text; "
            f"found no {' or '.join(missing)}"
        )
    with closing(sqlite3.connect("")) as database:
        _load(database, recordings, audio_root, encoding)
        for id_, text, speaker, recording, path, start, end, channel in database.execute(_JOINED):
            if path is None:
                detail = f"not in {recordings.name}: {recording}" if recording else "only in text"
                yield Rejection(id_, split, "no recording", detail)
            else:
                audio = AudioFile(Path(os.fsdecode(path)))
                yield Utterance(id_, split, audio, text, speaker, None, start, end, channel)
        for (id_,) in database.execute(_WITHOUT_TEXT):
            yield Rejection(id_, split, "no text", "not in the file text")


def _load(database: sqlite3.Connection, recordings: Path, audio_root: Path, encoding: str) -> None:
    def insert(table: str, place: str, *row: object) -> None:
        try:
            database.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)
        except sqlite3.IntegrityError:
            if database.execute(f"SELECT * FROM {table} WHERE id = ?", row[:1]).fetchone() != row:
                raise InputError(
                    f"{place}: an earlier line gives '{row[0]}' another value"
                ) from None

    folder = recordings.parent
    database.executescript(_SCHEMA)
    for place, id_, value in _entries(recordings, encoding):
        insert("recordings", place, id_, os.fsencode(_recording(value, audio_root, place)))
    for place, id_, value in _entries(folder / "text", encoding):
        insert("texts", place, id_, value)
    if (folder / "utt2spk").exists():
        for place, id_, value in _entries(folder / "utt2spk", encoding):
            insert("speakers", place, id_, value or None)
    if (folder / "segments").exists():
        for place, id_, value in _entries(folder / "segments", encoding):
            insert("segments", place, id_, *_segment(value, place))
    else:
        database.execute("INSERT INTO segments SELECT id, id, 0.0, NULL, NULL FROM recordings")


def _entries(path: Path, encoding: str) -> Iterator[tuple[str, str, str]]:
    """The place of each line, its first word, and the rest."""
    for number, line in enumerate(read_lines(path, encoding, ENCODING_ADVICE), 1):
        if words := line.strip().split(None, 1):
            yield f"{path}, line {number}", words[0], "".join(words[1:])


def _recording(value: str, audio_root: Path, place: str) -> Path:
    if value.endswith("|"):
        raise InputError(
            f"{place}: {value!r} is a command, and commands are never run. "
            "Give the audio file's path instead; most formats and any rate are read as they are."
        )
    if value in ("", "-") or re.search(r":\d+$", value):
        raise InputError(f"{place}: expected an id and the path of an audio file; found {value!r}")
    return audio_path(value, audio_root, place)


def _segment(value: str, place: str) -> tuple[str, float, float | None, int | None]:
    fields = re.fullmatch(r"(\S+)\s+(\S+)\s+(\S+)(?:\s+(\d{1,3}))?", value)
    if not fields:
        raise InputError(f"{place}: expected a recording, start and end after the id: {value!r}")
    recording, start, end, channel = fields.groups()
    is_open = re.fullmatch(r"-1(\.0*)?", end)  # Kaldi's "to the end of the recording"
    return (
        recording,
        parse_seconds(start, place),
        None if is_open else parse_seconds(end, place),
        int(channel) if channel else None,
    )
