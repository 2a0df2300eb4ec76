"""`kikitori verify`: of a download, of open manifests, or of a published folder."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import islice
from pathlib import Path

from nemo_ext.curation.open_folder import CHECKSUMS, checksum_faults, read_checksums
from nemo_ext.curation.open_manifests import INDEX
from nemo_ext.curation.open_rows import Disclosure
from nemo_ext.curation.open_verify import LocalAudio, manifest_faults, read_index
from nemo_ext.errors import InputError
from nemo_ext.files import read_document
from nemo_ext.publishing.layout import MANIFESTS, RECORD, RECORD_VERSION
from nemo_ext.sources.receipts import RECEIPTS, verify_download

_MAX_NAMED = 10


def verify(folder: Path, prepared: Path | None = None, audio: Sequence[Path] = ()) -> None:
    """Print the outcome of each check, and raise if anything differs."""
    for path in filter(None, (folder, prepared, *audio)):
        if not path.is_dir():
            raise InputError(f"{path}: no such folder")
    if (folder / RECEIPTS).exists():
        if prepared or audio:
            raise InputError(f"{folder} is a download; --manifests and --audio do not apply to it")
        print(f"ok      {verify_download(folder)} downloads against {RECEIPTS}")
        return
    listed = read_checksums(folder) if (folder / CHECKSUMS).exists() else {}
    if not listed.keys() & {INDEX, RECORD}:
        raise InputError(
            f"{folder}: expected a download ({RECEIPTS}), or open manifests or a published "
            f"folder ({CHECKSUMS} that lists {INDEX} or {RECORD})"
        )
    if _report(f"{len(listed)} files against {CHECKSUMS}", checksum_faults(folder)):
        raise InputError(f"{folder} is not as it was written")
    if RECORD in listed:
        read_document(folder / RECORD, RECORD_VERSION)
        folder /= MANIFESTS
    if n_faults := _compare(folder, prepared, audio):
        raise InputError(f"differences between your copy and {folder}: {n_faults}")


def _compare(folder: Path, prepared: Path | None, audio: Sequence[Path]) -> int:
    index, n_faults = read_index(folder), 0
    with ExitStack() as stack:
        files = stack.enter_context(closing(LocalAudio(audio))) if audio else None
        for name, entry in index["sets"].items():
            rows, subject = folder / f"{name}.jsonl", f"{name}: {entry['clips']} clips"
            if prepared:
                disclosure = Disclosure(**index["corpora"][entry["kind"]]["published"])
                faults = manifest_faults(rows, entry, disclosure, prepared)
                n_faults += _report(f"{subject} and their text against your manifests", faults)
            if files:
                n_faults += _report(f"{subject} against your audio", files.faults(rows))
    return n_faults


def _report(check: str, faults: Iterator[str]) -> int:
    """Print the first faults, and return how many there are."""
    named = list(islice(faults, _MAX_NAMED))
    n_more = sum(1 for _ in faults)
    print(f"{'FAILED' if named else 'ok':8}{check}", flush=True)
    for line in (*named, *([f"and {n_more} more"] if n_more else [])):
        print(f"{'':10}{line}", flush=True)
    return len(named) + n_more
