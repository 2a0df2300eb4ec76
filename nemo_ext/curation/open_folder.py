"""Folders that carry their own checksums, in the form that `sha256sum --check` reads."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from nemo_ext.errors import InputError
from nemo_ext.files import atomic_folder, sha256, write_text
from nemo_ext.strangers import is_inside
from nemo_ext.tables import read_lines

CHECKSUMS = "SHA256SUMS"

_LINE = re.compile(r"([0-9a-f]{64})  (.+)")


def files_in(folder: Path) -> list[str]:
    paths = (path for path in folder.rglob("*") if not path.is_dir() or path.is_symlink())
    return sorted(path.relative_to(folder).as_posix() for path in paths)


def read_checksums(folder: Path) -> dict[str, str]:
    """By path under `folder`."""
    path, checksums = folder / CHECKSUMS, {}
    for number, line in enumerate(read_lines(path), 1):
        entry = _LINE.fullmatch(line.removesuffix("\n"))
        if not entry or not is_inside(entry[2]):
            raise InputError(f"{path}, line {number}: expected a SHA-256 and a path in its folder")
        checksums[entry[2]] = entry[1]
    return checksums


def checksum_faults(folder: Path) -> Iterator[str]:
    checksums = read_checksums(folder)
    for name, expected in checksums.items():
        if not (folder / name).is_file():
            yield f"{name} is missing"
        elif sha256(folder / name) != expected:
            yield f"{name} has changed"
    for name in files_in(folder):
        is_hidden = any(part.startswith(".") for part in Path(name).parts)  # git's, or the hub's
        if name not in checksums and name != CHECKSUMS and not is_hidden:
            yield f"{name} is not listed in {CHECKSUMS}"


def refuse_foreign(folder: Path, index: str, kept: Collection[str] = ()) -> None:
    """Only a folder that is as we wrote it, around a file named `index`, may be replaced.

    The files named in `kept` may have been edited: the caller carries them over.
    """
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, where a folder is to be written")
    listed = read_checksums(folder) if (folder / CHECKSUMS).is_file() else {}
    ours = {CHECKSUMS, *listed} if index in listed else set()
    if others := [n for n in files_in(folder) if n not in ours and Path(n).name != ".DS_Store"]:
        raise InputError(
            f"{folder} would be replaced, but holds {others[0]}, which kikitori did not write "
            "there. Move that away, or choose another folder."
        )
    for name, written in listed.items():
        if name not in kept and (folder / name).is_file() and sha256(folder / name) != written:
            raise InputError(
                f"{folder} would be replaced, but its {name} has changed since kikitori wrote it. "
                "Move that away, or delete it."
            )


@contextmanager
def checksummed_folder(folder: Path, index: str, kept: Collection[str] = ()) -> Iterator[Path]:
    """Yield an empty folder, which gets checksums and replaces `folder` if the block finishes."""
    refuse_foreign(folder, index, kept)
    with atomic_folder(folder) as partial:
        yield partial
        lines = [f"{sha256(partial / name)}  {name}\n" for name in files_in(partial)]
        write_text(partial / CHECKSUMS, "".join(lines))
        refuse_foreign(folder, index, kept)  # the block may have taken hours
