"""The user's own clips, from a NeMo manifest: one JSON object per line."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nemo_ext.audio import AudioFile
from nemo_ext.corpora.user_data import (
    ENCODING_ADVICE,
    audio_path,
    by_recording,
    default_id,
    parse_seconds,
    split_name,
)
from nemo_ext.corpora.utterance import Rejection, Utterance
from nemo_ext.errors import InputError
from nemo_ext.tables import read_objects


def read(
    source: Path, split: str = "train", encoding: str = "utf-8", audio_root: Path | None = None
) -> Iterator[Utterance | Rejection]:
    """Each line has `audio_filepath` and `text`.

    `offset`, `duration`, `id`, `speaker` and `split` are optional. A row with no `offset` is its
    whole file, whatever its `duration`: declared lengths are often rounded or wrong.
    """
    if source.is_dir():
        raise InputError(f"{source}: expected a NeMo manifest, which is one file; found a folder")
    split = split_name(split, "option split")
    yield from by_recording(_rows(source, audio_root or source.parent, split, encoding))


def _rows(source: Path, root: Path, split: str, encoding: str) -> Iterator[Utterance | Rejection]:
    for number, row in read_objects(source, encoding, ENCODING_ADVICE):
        if _field(row, "audio_filepath") and all(
            isinstance(row.get(key), str) for key in ("audio_filepath", "text")
        ):
            yield _utterance(row, root, split, f"{source}, line {number}")
        else:
            detail = f"expected the strings audio_filepath and text; found {row!r:.80}"
            yield Rejection(f"{source.name}, line {number}", split, "malformed row", detail)


def _utterance(row: dict[str, Any], folder: Path, split: str, place: str) -> Utterance:
    path = audio_path(_field(row, "audio_filepath"), folder, place)
    start, end = 0.0, None
    if offset := _field(row, "offset"):
        start = parse_seconds(offset, place)
        # To NeMo, a duration of 0 means the rest of the file.
        if duration := parse_seconds(_field(row, "duration") or "0", place):
            end = round(start + duration, 6)
    return Utterance(
        id=_field(row, "id") or default_id(path, folder, start, end),
        split=split_name(_field(row, "split") or split, place),
        audio=AudioFile(path),
        text=row["text"],
        speaker=_field(row, "speaker") or _field(row, "speaker_id") or None,
        start=start,
        end=end,
    )


def _field(row: dict[str, Any], key: str) -> str:
    """As text, because ids and speakers are often numbers, 0 among them."""
    return "" if row.get(key) is None else str(row[key]).strip()
