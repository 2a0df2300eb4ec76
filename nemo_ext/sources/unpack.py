"""Zip and tar archives, unpacked all or nothing, and only into their own folder."""

import gzip
import lzma
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from typing import IO

from nemo_ext.errors import InputError

_DAMAGE = (
    EOFError,
    gzip.BadGzipFile,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
)


@contextmanager
def unpacked(archive: Path, target: Path, keep: Sequence[str] = ("*",)) -> Iterator[Path]:
    """Yield a folder of the members that match `keep`. It becomes `target` if the block finishes.

    If they all lie in one top folder, it is that folder, whatever its name in the archive.
    """
    staging = target.with_name(f".{target.name}.partial")
    shutil.rmtree(staging, ignore_errors=True)  # what a killed run left
    staging.mkdir(parents=True)
    try:
        _extract(archive, staging, keep)
        top = list(staging.iterdir())
        if not top:
            raise InputError(f"{archive}: expected files like {' or '.join(keep)}; found none")
        folder = top[0] if len(top) == 1 and top[0].is_dir() else staging
        yield folder
        folder.rename(target)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _extract(archive: Path, folder: Path, keep: Sequence[str]) -> None:
    members = _zip_members if archive.suffix == ".zip" else _tar_members
    try:
        for name, content in members(archive):
            path = (folder / name).resolve()
            if not path.is_relative_to(folder.resolve()):
                raise InputError(f"{archive}: {name!r} would be written outside its folder")
            if not name.startswith("__MACOSX/") and any(fnmatchcase(name, like) for like in keep):
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("wb") as file:
                    shutil.copyfileobj(content, file)
    except _DAMAGE as error:
        raise InputError(f"{archive}: damaged archive ({error})") from None


def _zip_members(archive: Path) -> Iterator[tuple[str, IO[bytes]]]:
    with zipfile.ZipFile(archive) as members:
        for member in members.infolist():
            if not member.is_dir():
                with members.open(member) as content:
                    yield member.filename, content


def _tar_members(archive: Path) -> Iterator[tuple[str, IO[bytes]]]:
    with tarfile.open(archive, encoding="utf-8") as members:
        for member in members:
            if member.isfile() and (content := members.extractfile(member)):
                yield member.name, content
            elif not member.isdir():
                raise InputError(f"{archive}: {member.name!r} is a link or a device, not a file")
