"""What the readers of the user's own data share. `place` is a file and line, for messages."""

import math
import os
import pickle
import re
import sqlite3
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import cache
from pathlib import Path, PureWindowsPath

from nemo_ext.corpora.utterance import SPLIT, Rejection, Utterance
from nemo_ext.corpora.videos import MEDIA
from nemo_ext.errors import InputError
from nemo_ext.files import fingerprint

ENCODING_ADVICE = (
    "Name its encoding: pass --encoding shift_jis for a file from Japanese Excel or Windows, "
    "or --encoding utf-16 for Excel's Unicode text."
)

_SPLIT_NAMES = {
    name: split
    for split, names in {
        "train": "train training 学習 訓練",
        "dev": "dev val valid validation development 検証 開発",
        "test": "test testing eval evaluation テスト 評価",
    }.items()
    for name in names.split()
}
_MAX_SECONDS = 1e9
_SECONDS = re.compile(r"((?:\d+(?:[.,]\d*)?|\.\d+)(?:e[-+]?\d+)?) ?(?:s|sec|秒)?", re.IGNORECASE)
_CLOCK = re.compile(r"(?:(\d+):(?=[0-5]?\d:))?(\d+):([0-5]\d(?:[.,]\d+)?)")
_NOT_A_PATH = re.compile("[\0\ud800-\udfff]|://")
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")


def usual_split(value: str) -> str | None:
    """`train`, `dev` or `test`, if the word means one of them."""
    return _SPLIT_NAMES.get(_plain(value))


def split_name(value: str, place: str) -> str:
    """`Train` is `train`, and `valid` is `dev`. Other words stay."""
    name = usual_split(value) or _plain(value)
    if not SPLIT.fullmatch(name):
        raise InputError(
            f"{place}: {value!r:.80} cannot name a split; "
            "use one word of letters, digits, - and _, such as train, dev or test"
        )
    return name


def _plain(word: str) -> str:
    return unicodedata.normalize("NFKC", word).strip().lower()


def parse_seconds(value: str, place: str) -> float:
    """From seconds, `m:ss` or `h:mm:ss`, with a decimal point or comma."""
    text = unicodedata.normalize("NFKC", value).strip()
    seconds = math.inf
    if number := _SECONDS.fullmatch(text):
        if _THOUSANDS.fullmatch(number[1]):
            raise InputError(
                f"{place}: the time {value!r} is ambiguous; "
                f"write {number[1].replace(',', '.')} or {number[1].replace(',', '')}"
            )
        seconds = float(number[1].replace(",", "."))
    elif clock := _CLOCK.fullmatch(text):
        hours, minutes, rest = (float(part.replace(",", ".")) for part in clock.groups("0"))
        seconds = 3600 * hours + 60 * minutes + rest
    if seconds > _MAX_SECONDS:
        raise InputError(f"{place}: {value!r:.80} is not a time; write seconds (75.5) or 0:01:15.5")
    return round(seconds, 6)


def audio_path(value: str, folder: Path, place: str) -> Path:
    """A path written on any system, from `folder` if it is relative."""
    if _NOT_A_PATH.search(value) or (os.name != "nt" and PureWindowsPath(value).drive):
        raise InputError(
            f"{place}: {value!r:.200} is not a path on this computer; write it relative to {folder}"
        )
    value = value.replace("\\", "/")
    # A Mac writes が in a file's name as two characters, and a spreadsheet as one.
    others = {unicodedata.normalize(form, value) for form in ("NFC", "NFD")} - {value}
    spellings = (folder / name for name in (value, *sorted(others)) if others)
    return next(filter(os.path.exists, spellings), folder / value)


class TypedNames:
    """Phones and Windows hide a file's extension, and neither minds its letter case."""

    def __init__(self) -> None:
        self._listing = cache(_recordings_by_name)

    def find(self, path: Path) -> Path:
        """The recording that someone meant by `path`, or else `path` itself."""
        if os.access(path, os.F_OK):  # Path.exists raises on too long a name
            return path
        found, *rivals = self._listing(path.parent).get(_loose(path.name), [path.name])
        if rivals:
            raise InputError(f"{path.name} could be {found} or {rivals[0]}")
        return path.parent / found


def _recordings_by_name(folder: Path) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for path in sorted(folder.glob("*")) if os.access(folder, os.R_OK) else ():
        for name in (path.name, path.stem) if path.suffix.lower() in MEDIA else ():
            found.setdefault(_loose(name), []).append(path.name)
    return found


def _loose(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def default_id(path: Path, folder: Path, start: float, end: float | None) -> str:
    """For a row that names none. The digest tells apart `a/001.wav` and `b/001.wav`."""
    relative = path.relative_to(folder) if path.is_relative_to(folder) else path
    stem, name = (unicodedata.normalize("NFC", s) for s in (path.stem, relative.as_posix()))
    id_ = f"{stem}-{fingerprint(name)}"
    if start or end is not None:
        id_ += f"-{round(start * 1000):08d}-{'end' if end is None else f'{round(end * 1000):08d}'}"
    return id_


def by_recording(rows: Iterable[Utterance | Rejection]) -> Iterator[Utterance | Rejection]:
    """The same rows, each segment moved up to the first of its recording. Sorted on disk."""
    with closing(sqlite3.connect("")) as database:
        database.execute("CREATE TABLE rows (recording, row)")
        database.executemany(
            "INSERT INTO rows VALUES (?, ?)",
            (
                (
                    os.fsencode(row.audio.path) if isinstance(row, Utterance) else n,
                    pickle.dumps(row),
                )
                for n, row in enumerate(rows)
            ),
        )
        query = "SELECT row FROM rows ORDER BY min(rowid) OVER (PARTITION BY recording), rowid"
        for (row,) in database.execute(query):
            yield pickle.loads(row)
