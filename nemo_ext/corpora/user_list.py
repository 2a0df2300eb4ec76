"""The user's own clips, from a CSV or TSV list with a header."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from nemo_ext.audio import AudioFile
from nemo_ext.console import log
from nemo_ext.corpora.user_data import (
    ENCODING_ADVICE,
    TypedNames,
    audio_path,
    by_recording,
    default_id,
    parse_seconds,
    split_name,
)
from nemo_ext.corpora.utterance import Rejection, Utterance
from nemo_ext.errors import InputError, naming
from nemo_ext.tables import Row, read_table
from nemo_ext.text.morae import to_katakana
from nemo_ext.text.typed import read_morae

COLUMNS = {
    "path": "audio audio_file audio_path audio_filepath file file_name filename file_path filepath "
    "wav wav_path wav_filename パス ファイル ファイル名 ファイルパス 音声 音声ファイル",
    "text": "sentence transcript transcription テキスト 文 文章 書き起こし 文字起こし 発話内容",
    "morae": "モーラ",
    "reading": "kana yomi 読み よみ ふりがな フリガナ",
    "accent": "dict_accent accent_type アクセント アクセント型",
    "id": "utt utt_id utterance_id 発話id",
    "speaker": "speaker_id speaker_name spk client_id 話者 話者id 話者名 発話者",
    "talk": "talk_id session session_id",
    "split": "subset 分割",
    "start": "start_time start_(s) begin begin_time offset 開始 開始時間 開始時刻 開始(秒)",
    "end": "end_time end_(s) 終了 終了時間 終了時刻 終了(秒)",
    "duration": "duration_(s) 長さ 長さ(秒)",
}
_ACCENT = re.compile(r"(\d+)(?:\.0+)?")  # pandas saves 1 as 1.0 in a column with gaps
_ALIASES = {alias: name for name, aliases in COLUMNS.items() for alias in aliases.split()}


def read(
    source: Path, split: str = "train", encoding: str = "utf-8", audio_root: Path | None = None
) -> Iterator[Utterance | Rejection]:
    """`source` has the columns `path` and `text`, and any other of `COLUMNS`.

    `split` is for rows that name none. `duration` counts only beside a `start` with no `end`.
    """
    if source.is_dir():
        raise InputError(
            f"{source} is a folder. Name a CSV or TSV list, or for recordings with their "
            "transcripts beside them use the kind 'folder' in place of 'list'."
        )
    split = split_name(split, "option split")
    yield from by_recording(_rows(source, audio_root or source.parent, split, encoding))


def _rows(source: Path, root: Path, split: str, encoding: str) -> Iterator[Utterance | Rejection]:
    table = read_table(
        source,
        ("path", "text"),
        aliases=_ALIASES,
        encoding=encoding,
        advice=ENCODING_ADVICE,
        multiline=True,
    )
    names = TypedNames()
    for index, row in enumerate(table):
        # Said aloud, or a misspelt `start` would silently turn segments into whole files.
        if index == 0 and (unused := [name for name in row.cells if name not in COLUMNS]):
            log.warning(
                f"{source}: ignoring the columns {', '.join(unused)}; "
                f"the known ones are {', '.join(COLUMNS)}"
            )
        yield _utterance(source, root, row, split, names)


def _utterance(
    source: Path, root: Path, row: Row, split: str, names: TypedNames
) -> Utterance | Rejection:
    cells, place = row.cells, f"{source}, line {row.line}"
    if row.surplus or not cells["path"]:
        detail = "more cells than columns; quote the text" if row.surplus else "no path"
        return Rejection(f"{source.name}, line {row.line}", split, "malformed row", detail)
    path = audio_path(cells["path"], root, place)
    with naming(place):
        path = names.find(path)
    start = parse_seconds(cells["start"], place) if cells.get("start") else 0.0
    end = parse_seconds(cells["end"], place) if cells.get("end") else None
    if end is None and cells.get("start") and cells.get("duration"):
        end = round(start + parse_seconds(cells["duration"], place), 6)
    try:
        custom = _pronunciation(cells)
    except ValueError as error:
        return Rejection(f"{source.name}, line {row.line}", split, "malformed reading", str(error))
    return Utterance(
        id=cells.get("id") or default_id(path, root, start, end),
        split=split_name(cells.get("split") or split, place),
        audio=AudioFile(path),
        text=cells["text"].replace("\n", " "),
        speaker=cells.get("speaker") or None,
        talk=cells.get("talk") or None,
        start=start,
        end=end,
        custom=custom,
    )


def _pronunciation(cells: Mapping[str, str]) -> dict[str, Any]:
    """`morae` is what was said, with its accents; `reading` and `accent` are a dictionary's."""
    custom: dict[str, Any] = {}
    if cells.get("morae"):
        custom["morae"] = read_morae(cells["morae"])
    if cells.get("reading"):
        custom["reading"] = to_katakana(unicodedata.normalize("NFKC", cells["reading"]))
    if cells.get("accent"):
        custom["accents"] = list(map(int, _ACCENT.findall(cells["accent"])))
        if not custom["accents"]:
            raise ValueError(f"the accent {cells['accent']!r} is not the number of a mora")
    return custom
