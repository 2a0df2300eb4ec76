"""Compare open manifests with a local copy of their corpora. Each function yields what differs."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, TypeAdapter

from nemo_ext.audio import CHECKSUM_DIGITS, AudioFile, open_bytes
from nemo_ext.console import describe, track
from nemo_ext.corpora.cuts import read_clips
from nemo_ext.corpora.prepare import manifest_path, read_report
from nemo_ext.curation.open_manifests import INDEX, OPEN_VERSION
from nemo_ext.curation.open_rows import Disclosure, WithheldDigest, audio_root, composed
from nemo_ext.errors import InputError
from nemo_ext.files import files_under, read_document
from nemo_ext.strangers import InnerPath, validated
from nemo_ext.tables import read_objects

_FROM_CURATION = {"band", "teacher_cer"}  # a prepared corpus has neither
_MAX_CLIP_BYTES = 10**8  # a tar's member is read whole


class _Set(BaseModel):
    corpus: InnerPath
    kind: str
    split: InnerPath
    clips: int
    is_whole_split: bool
    withheld_sha256: str | None


class _Corpus(BaseModel):
    published: Disclosure


class _Index(BaseModel):
    corpora: dict[str, _Corpus]
    sets: dict[InnerPath, _Set]


class _Row(BaseModel, extra="allow"):
    """The fields that are looked up. The others are only compared."""

    id: str = Field("", min_length=1)
    audio: str = Field("", min_length=1)
    audio_checksum: str = Field("", min_length=1)
    tar_span: (
        tuple[
            Annotated[int, Field(ge=0, lt=2**63)], Annotated[int, Field(ge=0, le=_MAX_CLIP_BYTES)]
        ]
        | None
    ) = None


def read_index(folder: Path) -> dict[str, Any]:
    """The part of `manifests.json` that the checks need, whoever wrote it."""
    path = folder / INDEX
    complaint = f"{path}: not an index of open manifests"
    index = validated(TypeAdapter(_Index), read_document(path, OPEN_VERSION), complaint)
    for name, entry in index.sets.items():
        if entry.kind not in index.corpora or not (folder / f"{name}.jsonl").is_file():
            raise InputError(f"{complaint} (the set {name!r:.200} lacks its rows or its corpus)")
    return index.model_dump()


def _rows(path: Path, title: str) -> Iterator[tuple[int, dict[str, Any]]]:
    shape = TypeAdapter(_Row)
    for number, row in track(read_objects(path), f"{title} {path.stem}"):
        checked = validated(shape, row, f"{path}, line {number}: not a clip")
        yield number, row | ({"tar_span": list(checked.tar_span)} if checked.tar_span else {})


def manifest_faults(
    rows: Path, entry: Mapping[str, Any], disclosure: Disclosure, prepared: Path
) -> Iterator[str]:
    """`prepared` is the folder of the corpus's prepared manifests, or the one above it."""
    manifest = _find_manifest(prepared, entry)
    if not manifest:
        yield f"{prepared} holds no prepared {entry['corpus']} with a split '{entry['split']}'"
        return
    digest, has_every_clip = WithheldDigest(), True
    local = _load(manifest, disclosure)
    try:
        for number, row in _rows(rows, "Comparing"):
            query = "SELECT rowid, clip FROM clips WHERE key = ? ORDER BY rowid LIMIT 1"
            if not (found := local.execute(query, (_key(row),)).fetchone()):
                has_every_clip = False
                yield f"{_name(row, number)} is not in your copy"
                continue
            local.execute("DELETE FROM clips WHERE rowid = ?", found[:1])
            own, withheld, path, span = json.loads(found[1])
            digest.add(withheld, AudioFile(Path(path), span))
            keys = sorted((row.keys() | own.keys()) - _FROM_CURATION)
            if changed := [key for key in keys if row.get(key) != own.get(key)]:
                yield f"{_name(row, number)} differs in {', '.join(changed)}"
        if entry["is_whole_split"]:
            for number, clip in local.execute("SELECT rowid, clip FROM clips"):
                yield f"only your copy has {_name(json.loads(clip)[0], number)}"
    finally:
        local.close()
    try:
        if has_every_clip and digest.finish() != entry["withheld_sha256"]:
            yield "the withheld text or speakers differ from yours"
    except OSError as error:
        yield f"so small a set's withheld text is checked with its audio, but {describe(error)}"


def _find_manifest(prepared: Path, entry: Mapping[str, Any]) -> Path | None:
    for folder in (prepared / entry["corpus"], prepared):
        manifest = manifest_path(folder, entry["split"])
        if manifest.exists() and (read_report(folder) or {}).get("corpus") == entry["kind"]:
            return manifest
    return None


def _load(manifest: Path, disclosure: Disclosure) -> sqlite3.Connection:
    """A table on disk, since a curated set lists its clips by band, not in the corpus's order."""
    root = audio_root(manifest) if disclosure.names else ""

    def records() -> Iterator[tuple[str, str]]:
        for clip in track(read_clips(manifest), f"Reading {manifest.name}"):
            (row, withheld), audio = disclosure.split(clip, root), clip.utterance.audio
            yield _key(row), json.dumps([row, withheld, str(audio.path), audio.span])

    database = sqlite3.connect("")
    database.execute("CREATE TABLE clips (key, clip)")
    database.executemany("INSERT INTO clips VALUES (?, ?)", records())
    database.execute("CREATE INDEX by_key ON clips (key)")
    return database


def _key(row: Mapping[str, Any]) -> str:
    """Where ids are withheld, a clip is known by its place in its audio."""
    return row.get("id") or str([row.get(k) for k in ("audio_checksum", "start", "channel")])


def _name(row: Mapping[str, Any], number: int) -> str:
    return row.get("id") or f"row {number}"


class LocalAudio:
    """The files under some folders, however deep, listed in a table on disk."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE files (name, path)")
        paths = (path for folder in folders for path in files_under(folder.absolute()))
        files = ((os.fsencode(composed(path.name)), os.fsencode(path)) for path in paths)
        self._database.executemany("INSERT INTO files VALUES (?, ?)", files)
        self._database.execute("CREATE INDEX by_name ON files (name)")
        self._checksum = lru_cache(maxsize=64)(_checksum)  # segments share their recording

    def close(self) -> None:
        self._database.close()

    def faults(self, rows: Path) -> Iterator[str]:
        for number, row in _rows(rows, "Hashing"):
            expected = row.get("audio_checksum")
            if "audio" not in row:
                query = "SELECT 1 FROM checksums WHERE checksum = ?"
                if not self._hashed.execute(query, (expected,)).fetchone():
                    yield f"no file has the audio of row {number}"
            elif not (paths := self._ending_in(row["audio"])):
                yield f"{row['audio']} is missing"
            else:
                span = row.get("tar_span") and tuple(row["tar_span"])
                if all(self._checksum(AudioFile(path, span)) != expected for path in paths):
                    yield f"the audio of {_name(row, number)} differs, in {paths[0]}"

    def _ending_in(self, relative: str) -> list[Path]:
        name = os.fsencode(relative.rpartition("/")[2])
        found = self._database.execute("SELECT path FROM files WHERE name = ?", (name,))
        paths = (Path(os.fsdecode(path)) for (path,) in found)
        return [path for path in paths if composed(path.as_posix()).endswith(f"/{relative}")]

    @cached_property
    def _hashed(self) -> sqlite3.Connection:
        """Where file names are withheld, any file may be the one, so all of them are read."""
        database = self._database
        database.execute("CREATE TABLE checksums (checksum PRIMARY KEY) WITHOUT ROWID")
        for (path,) in track(database.execute("SELECT path FROM files"), "Hashing every file"):
            checksum = _checksum(AudioFile(Path(os.fsdecode(path))))
            database.execute("INSERT OR IGNORE INTO checksums VALUES (?)", (checksum,))
        return database


def _checksum(audio: AudioFile) -> str:
    with open_bytes(audio) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:CHECKSUM_DIGITS]
