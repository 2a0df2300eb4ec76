"""Zip and tar archives, unpacked all or nothing, and only into their own folder."""

import gzip
import lzma
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from compression import zstd
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from typing import IO, Self
from uuid import uuid4

from nemo_ext.errors import InputError
from nemo_ext.files import atomic_folder
from nemo_ext.workbooks import is_plain

# Audio hardly compresses, and a lexicon about ten times.
_MAX_EXPANSION, _SPARE_BYTES = 100, 10**7
_BYTES_PER_MEMBER = 4096  # what even an empty file takes on disk
_MAX_HEADER_BYTES = 2**16
_DAMAGE = (
    RecursionError,  # `tarfile` follows a chain of extended headers by recursion
    ValueError,
    EOFError,
    gzip.BadGzipFile,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    zstd.ZstdError,
)

_Member = tuple[str, int, IO[bytes] | None]  # name, size, and content unless it is a folder


@contextmanager
def unpacked(archive: Path, target: Path, keep: Sequence[str] = ("*",)) -> Iterator[Path]:
    """Yield a folder of the members that match `keep`. It becomes `target` if the block finishes.

    If they all lie in one top folder, it is that folder, whatever its name in the archive.
    """
    with atomic_folder(target) as folder:
        _extract(archive, folder, keep)
        top = list(folder.iterdir())
        if not top:
            raise InputError(f"{archive}: expected files like {' or '.join(keep)}; found none")
        if len(top) == 1 and top[0].is_dir():
            inner = top[0].rename(folder / uuid4().hex)  # it may hold a namesake
            for path in list(inner.iterdir()):
                path.rename(folder / path.name)
            inner.rmdir()
        yield folder


def _extract(archive: Path, folder: Path, keep: Sequence[str]) -> None:
    members = _zip_members if archive.suffix == ".zip" else _tar_members
    folder, room = folder.resolve(), _SPARE_BYTES + _MAX_EXPANSION * archive.stat().st_size
    try:
        for name, n_bytes, content in members(archive):
            # Neither library reads past the size that a member declares.
            if (room := room - n_bytes - _BYTES_PER_MEMBER) < 0:
                raise InputError(f"{archive}: would unpack to over {_MAX_EXPANSION} times its size")
            path = (folder / name).resolve()
            if not path.is_relative_to(folder):
                raise InputError(f"{archive}: {name!r} would be written outside its folder")
            is_wanted = any(fnmatchcase(name, like) for like in keep)
            if content and is_wanted and not name.startswith("__MACOSX/"):
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("wb") as file:
                    shutil.copyfileobj(content, file)
    except _DAMAGE as error:
        raise InputError(f"{archive}: damaged archive ({error})") from None


def _zip_members(archive: Path) -> Iterator[_Member]:
    with zipfile.ZipFile(archive) as members:
        for member in members.infolist():
            if not is_plain(member):
                raise InputError(f"{archive}: {member.filename!r} is encrypted, or not deflated")
            with members.open(member) as content:
                yield member.filename, member.file_size, None if member.is_dir() else content


class _Header(tarfile.TarInfo):
    """`tarfile` reads a long name or an extended header whole, before it yields the member."""

    def _proc_member(self, archive: tarfile.TarFile) -> Self:  # its hook for subclasses
        if self.size > _MAX_HEADER_BYTES and not self.isfile():
            raise ValueError(f"a header of {self.size:,} bytes")
        return super()._proc_member(archive)  # type: ignore[misc]


def _tar_members(archive: Path) -> Iterator[_Member]:
    with tarfile.open(archive, encoding="utf-8", tarinfo=_Header) as members:
        for member in members:
            if not (member.isfile() or member.isdir()):
                raise InputError(f"{archive}: {member.name!r} is a link or a device, not a file")
            if member.size < 0:
                raise ValueError(f"{member.name!r} has a negative size")
            yield member.name, member.size, members.extractfile(member)
