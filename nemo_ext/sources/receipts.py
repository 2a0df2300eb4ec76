"""`download.json`: what a folder received, so that it can be checked later."""

import hashlib
from dataclasses import asdict, dataclass
from pathlib import Path

from pydantic import TypeAdapter

from nemo_ext.console import track
from nemo_ext.errors import InputError
from nemo_ext.files import read_document, sha256, write_document
from nemo_ext.strangers import InnerPath, validated

RECEIPTS = "download.json"
RECEIPTS_VERSION = 1
_MAX_NAMED = 10


@dataclass(frozen=True, slots=True)
class Receipt:
    url: str  # the catalogue's, even if a mirror served the file
    n_bytes: int
    sha256: str
    unpacked_to: InnerPath | None = None
    unpacked_sha256: str | None = None


def read_receipts(out: Path) -> dict[str, Receipt]:
    """By path under `out`."""
    path = out / RECEIPTS
    if not path.exists():
        return {}
    files = read_document(path, RECEIPTS_VERSION).get("files")
    shape = TypeAdapter(dict[InnerPath, Receipt])
    return validated(shape, files, f"{path}: not a record of downloads")


def write_receipts(out: Path, receipts: dict[str, Receipt]) -> None:
    files = {name: asdict(receipts[name]) for name in sorted(receipts)}
    write_document(out / RECEIPTS, RECEIPTS_VERSION, {"files": files})


def folder_sha256(folder: Path) -> str:
    """Of the names and contents of its files, less hidden ones, which file browsers add."""
    digest = hashlib.sha256()
    for path in sorted(folder.rglob("[!.]*")):
        if path.is_file():
            digest.update(f"{sha256(path)}  {path.relative_to(folder).as_posix()}\n".encode())
    return digest.hexdigest()


def verify_download(out: Path) -> int:
    """Read all that was downloaded into `out` again, and return how many downloads it holds."""
    receipts = read_receipts(out)
    if not receipts:
        raise InputError(f"{out}: nothing was downloaded here (found no {RECEIPTS})")
    checked = track(receipts.items(), "Verifying", len(receipts))
    faults = [fault for name, receipt in checked if (fault := _fault(out, name, receipt))]
    if faults:
        more = f" and {len(faults) - _MAX_NAMED} more" if len(faults) > _MAX_NAMED else ""
        raise InputError(
            f"{out}: {', '.join(faults[:_MAX_NAMED])}{more}. "
            "Delete what has changed, and download again."
        )
    return len(receipts)


def _fault(out: Path, name: str, receipt: Receipt) -> str | None:
    # Once an archive is unpacked only its folder matters: the archive may be deleted.
    name = receipt.unpacked_to or name
    if not (Path.is_dir if receipt.unpacked_to else Path.is_file)(out / name):
        return f"{name} is missing"
    digest = folder_sha256 if receipt.unpacked_to else sha256
    expected = receipt.unpacked_sha256 or receipt.sha256
    return None if digest(out / name) == expected else f"{name} has changed"
