"""ReazonSpeech v2, read in place from its TSV and tars."""

import re
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from tarfile import AREGTYPE, BLOCKSIZE, REGTYPE
from typing import Literal, get_args

from nemo_ext.audio import AudioFile
from nemo_ext.corpora.utterance import Rejection, Utterance
from nemo_ext.errors import InputError
from nemo_ext.tables import read_lines

Size = Literal["tiny", "small", "medium", "large", "all"]

# No CSV reader: transcripts hold unbalanced quotes.
_ROW = re.compile(r"([0-9a-f]{3})/([\w-]+)\.flac\t([^\t\n]*)\n?")
_OCTAL = re.compile(rb" *([0-7]+)[ \0]*")


def read(
    source: Path, size: Size | None = None, dev_fraction: float = 0.001
) -> Iterator[Utterance | Rejection]:
    """`source`, or `reazonspeech-v2` in it, holds `tsv/<size>.tsv` and `data/<xxx>.tar`.

    The corpus has no splits. Ours follow from the id alone: the sizes are nested, and a clip
    that is held out from one must be held out from all.
    """
    if not 0 <= dev_fraction < 1:
        raise InputError(f"dev_fraction must be at least 0 and below 1, not {dev_fraction}")
    table = _find_table(source, size)
    # Sorted on disk, so that each tar is listed once whatever the order of the rows.
    with closing(sqlite3.connect("")) as rows:
        rows.execute("CREATE TABLE rows (shard, stem, text)")
        rows.executemany("INSERT INTO rows VALUES (?, ?, ?)", _parse(table))
        for shard, group in groupby(rows.execute("SELECT * FROM rows ORDER BY 1"), itemgetter(0)):
            if shard:
                archive = table.parent.parent / "data" / f"{shard}.tar"
                yield from _read_shard(archive, group, dev_fraction)
            else:
                for _, place, line in group:
                    yield Rejection(place, "train", "malformed row", line)


def _find_table(source: Path, size: Size | None) -> Path:
    root = source / "reazonspeech-v2" if (source / "reazonspeech-v2").is_dir() else source
    present = [name for name in get_args(Size) if (root / "tsv" / f"{name}.tsv").is_file()]
    if size is None and len(present) > 1:
        raise InputError(
            f"{root} holds the sizes {', '.join(present)}; "
            f"choose one, as in --option size={present[0]}"
        )
    if not present or (size and size not in present):
        raise InputError(
            f"{root}: expected tsv/{size or '<size>'}.tsv and data/<xxx>.tar; "
            f"sizes found: {', '.join(present) or 'none'}"
        )
    return root / "tsv" / f"{size or present[0]}.tsv"


def _parse(table: Path) -> Iterator[tuple[str, ...]]:
    """(shard, stem, text), or ("", place, line) for a malformed row."""
    for number, line in enumerate(read_lines(table), 1):
        if row := _ROW.fullmatch(line):
            yield row.groups()
        elif line.strip():
            yield "", f"{table.name}, line {number}", f"expected xxx/name.flac<TAB>text: {line:.80}"


def _read_shard(
    archive: Path, rows: Iterable[tuple[str, str, str]], dev_fraction: float
) -> Iterator[Utterance | Rejection]:
    spans: dict[str, tuple[int, int]] = {}
    reason = "missing archive"
    if archive.is_file():
        spans, is_whole = _list_members(archive)
        reason = "not in its archive" if is_whole else "truncated or damaged archive"
    shard = archive.stem
    if spans and not any(name.startswith(f"{shard}/") for name in spans):
        raise InputError(f"{archive}: expected members like {shard}/name.flac; found {min(spans)}")
    located = [(spans.get(f"{shard}/{stem}.flac", (0, 0)), stem, text) for _, stem, text in rows]
    for span, stem, text in sorted(located):  # in the tar's order, so that reads are sequential
        id_ = f"{shard}-{stem}"
        split = "dev" if zlib.crc32(id_.encode()) < dev_fraction * 2**32 else "train"
        if span[0]:
            yield Utterance(id_, split, AudioFile(archive, span), text)
        else:
            yield Rejection(id_, split, reason, archive.name)


def _list_members(archive: Path) -> tuple[dict[str, tuple[int, int]], bool]:
    """The (offset, size) of each complete file, and whether the archive reaches its end mark.

    `tarfile` parses every field of every header, too slowly to feed many decoding processes.
    Names this short are always in the plain header, so extended headers are only stepped over.
    """
    spans: dict[str, tuple[int, int]] = {}
    length, offset = archive.stat().st_size, 0
    with archive.open("rb", buffering=0) as file:
        while True:
            file.seek(offset)
            header = file.read(BLOCKSIZE)
            offset += BLOCKSIZE
            field = _OCTAL.fullmatch(header[124:136])
            if not field or offset + (size := int(field[1], 8)) > length:
                return spans, header == bytes(BLOCKSIZE)
            if header[156:157] in (REGTYPE, AREGTYPE):
                name = header[:100].partition(b"\0")[0].decode(errors="replace")
                spans[name.removeprefix("./")] = (offset, size)
            offset += size + -size % BLOCKSIZE
