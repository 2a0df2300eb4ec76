"""Stored files: atomic writes, versioned JSON, and fingerprints of inputs."""

import functools
import gzip
import hashlib
import io
import json
import os
import shutil
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TextIO

from nemo_ext.errors import InputError

if TYPE_CHECKING:
    from filelock import BaseFileLock

_MAX_NAME_BYTES = 240  # of 255, which 85 kana fill


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # The name is fixed, so the next run clears what a killed one left. That may be a link.
    name = path.name if len(os.fsencode(path.name)) <= _MAX_NAME_BYTES else fingerprint(path.name)
    partial = path.with_name(f".{name}.partial")
    partial.unlink(missing_ok=True)
    try:
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def atomic_folder(folder: Path) -> Iterator[Path]:
    """Yield an empty folder that replaces `folder` only if the block finishes."""
    folder = folder.resolve()
    # The names are fixed, so the next run clears what a killed one left.
    partial, old = (folder.with_name(f".{folder.name}.{state}") for state in ("partial", "old"))

    def tidy() -> None:
        if old.is_dir() and not old.is_symlink() and not folder.exists():  # between the renames
            old.rename(folder)
        for leftover in (partial, old):
            shutil.rmtree(leftover, ignore_errors=True)

    tidy()
    partial.mkdir(parents=True)
    try:
        yield partial
        if folder.exists():
            folder.rename(old)
        partial.rename(folder)
    finally:
        tidy()


def require_new(path: Path) -> None:
    if os.path.lexists(path):  # it may be an input, or have been edited by hand
        raise InputError(f"{path} exists; remove it, or write to another place")


@contextmanager
def result_writer(path: Path | None) -> Iterator[Callable[[str], None]]:
    """Writes UTF-8 to a file that must be new, or with no path to standard output, as it comes."""

    def write(file: BinaryIO, text: str) -> None:
        # A file's name may not be UTF-8, and its stray bytes are escaped.
        file.write(text.encode(errors="backslashreplace"))
        file.flush()

    if path is None:
        yield functools.partial(write, sys.stdout.buffer)
        return
    with atomic_path(path) as partial, partial.open("wb") as file:
        yield functools.partial(write, file)
        require_new(path)  # a long job leaves time for it to appear


def refuse_other_files(out: Path, ours: set[str]) -> None:
    """Before `atomic_folder` replaces `out`, of which only the files named `ours` may be lost."""
    if out.is_file():
        raise InputError(f"{out} is a file, where a folder is to be written")
    if out.resolve() == Path.cwd():  # replacing it would leave the user's shell in a deleted folder
        raise InputError(f"{out} is the current folder; name a new one inside it")
    for path in sorted(out.iterdir()) if out.exists() else []:
        if path.name not in ours or path.is_dir():
            raise InputError(f"{out} holds other files, such as {path.name}; choose another folder")


@contextmanager
def text_writer(path: Path) -> Iterator[TextIO]:
    """Write UTF-8 atomically, gzipped if the name says so. Equal text gives equal bytes."""
    with atomic_path(path) as partial, partial.open("wb") as raw:
        # No name and no time in the gzip header.
        sink = gzip.GzipFile("", "wb", 4, raw, mtime=0) if path.suffix == ".gz" else raw
        with io.TextIOWrapper(sink, encoding="utf-8", newline="\n") as text:
            yield text


def write_text(path: Path, text: str) -> None:
    with text_writer(path) as file:
        file.write(text)


def locked(path: Path) -> BaseFileLock:
    """One process at a time builds `path`. Other ranks and runs wait, and then find it built."""
    from filelock import FileLock

    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(path.with_name(f".{path.name}.lock"))


def try_lock(path: Path) -> BaseFileLock | None:
    """The lock on `path`, now held, unless another process has it. A kill releases it."""
    from filelock import Timeout

    try:
        return locked(path).acquire(blocking=False).lock
    except Timeout:
        return None


def cache_folder() -> Path:
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("KIKITORI_CACHE") or home / "kikitori").expanduser()


def require_space(folder: Path, n_bytes: float, purpose: str) -> None:
    existing = next(path for path in (folder, *folder.resolve().parents) if path.exists())
    if (free := shutil.disk_usage(existing).free) < n_bytes:
        raise InputError(
            f"{folder}: about {n_bytes / 1e9:.2f} GB are needed for {purpose}, "
            f"but {free / 1e9:.2f} GB are free"
        )


def json_line(record: dict[str, Any]) -> str:
    return json.dumps(record, ensure_ascii=False) + "\n"


def write_document(path: Path, version: int, content: dict[str, Any]) -> None:
    """Write one of our JSON formats, with its version."""
    document = {"format_version": version, **content}
    write_text(path, json.dumps(document, ensure_ascii=False, indent=1) + "\n")


def read_document(path: Path, version: int) -> dict[str, Any]:
    try:
        document = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON ({error})") from None
    check_version(path, document, version)
    return document


def check_version(path: Path, document: Any, version: int) -> None:
    found = document.get("format_version") if isinstance(document, dict) else None
    if found is None:
        raise InputError(f"{path}: not written by kikitori (it has no format version)")
    if found != version:
        raise InputError(f"{path}: format version {found}, but this kikitori reads {version}")


def fingerprint(*settings: Any) -> str:
    """A short digest of JSON-like values. A stage is redone when that of its inputs changes."""
    text = json.dumps(settings, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_under(root: Path) -> Iterator[Path]:
    """All but hidden ones, in no order."""
    return map(Path, _walk(root))


def tree_state(root: Path, skip: Path) -> int:
    """A number that changes when any file under `root`, outside `skip`, does. Reads no content."""
    if not root.is_dir():
        return root.stat().st_size + root.stat().st_mtime_ns
    stats = ((entry.path, entry.stat()) for entry in _walk(root.resolve(), skip))
    # A sum, so that the order of the listing does not matter.
    return sum(zlib.crc32(f"{path!a} {s.st_size} {s.st_mtime_ns}".encode()) for path, s in stats)


def _walk(root: Path, *skipped: Path) -> Iterator[os.DirEntry[str]]:
    """Through links too, since corpora are often linked into place, but no folder twice."""
    pending, seen = [str(root)], set(map(os.path.realpath, skipped)) - {os.path.realpath(root)}
    while pending:
        if (real := os.path.realpath(folder := pending.pop())) in seen:
            continue
        seen.add(real)
        with os.scandir(folder) as listing:
            for entry in (entry for entry in listing if not entry.name.startswith(".")):
                if entry.is_dir():
                    pending.append(entry.path)
                elif entry.is_file():
                    yield entry
