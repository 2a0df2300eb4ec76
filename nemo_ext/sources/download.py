"""Download a source of the catalogue into a folder."""

from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from pathlib import Path
from threading import Event, Lock

import httpx

from nemo_ext.console import Progress, log
from nemo_ext.errors import InputError
from nemo_ext.files import locked, require_space, sha256
from nemo_ext.sources.catalogue import Download, File, source_of
from nemo_ext.sources.receipts import (
    RECEIPTS,
    Receipt,
    folder_sha256,
    read_receipts,
    write_receipts,
)
from nemo_ext.sources.transfer import Transfer, bytes_received, open_client
from nemo_ext.sources.unpack import unpacked

CONNECTIONS = 4


def download(
    name: str,
    out: Path,
    *,
    size: str | None = None,
    base_url: str | None = None,
    accept_terms: bool = False,
) -> Path:
    """Fetch what `out` lacks, and return the folder to hand to `prepare`.

    `base_url` names a mirror, which holds each file at the path that it gets under `out`.
    """
    source = source_of(name)
    plan = source.download
    if plan is None:
        raise InputError(f"{name} cannot be downloaded for you.\n{source.instructions.rstrip()}")
    files = _files_of(name, plan, size)
    if plan.needs_consent and not accept_terms:
        raise InputError(
            f'{source.title} has terms of use: "{source.terms}" '
            f"Read them at {source.homepage} and, if you agree, add --accept-terms."
        )
    with locked(out / RECEIPTS):
        _Job(plan, out, base_url).run(files, f"Downloading {name}")
    log.info(f"{source.title} is in {out / plan.folder}. {source.licence}; {source.credit}")
    return out / plan.folder


def _files_of(name: str, plan: Download, size: str | None) -> list[File]:
    shards = plan.shards
    if shards is None:
        if size is not None:
            raise InputError(f"{name} comes in one size; leave out --size")
        return plan.files
    if size not in shards.sizes:
        choices = (f"{s} ({n * shards.n_bytes / 1e9:,.1f} GB)" for s, n in shards.sizes.items())
        raise InputError(f"{name} needs --size, one of: {', '.join(choices)}")
    paths = (shards.path.format(number=number) for number in range(shards.sizes[size]))
    index = File(path=shards.index.format(size=size))
    return [*plan.files, index, *(File(path=path, n_bytes=shards.n_bytes) for path in paths)]


class _Job:
    """One run over a folder whose lock is held."""

    def __init__(self, plan: Download, out: Path, mirror: str | None) -> None:
        self._plan, self._out, self._mirror = plan, out, mirror
        self._receipts = read_receipts(out)
        self._stop, self._lock = Event(), Lock()
        self._n_bytes = 0

    def run(self, files: list[File], title: str) -> None:
        pending = [file for file in files if not self._is_done(file)]
        require_space(self._out, sum(map(self._bytes_to_come, pending)), "the download")
        with (
            Progress(title, len(files), len(files) - len(pending)) as progress,
            open_client() as client,
            ThreadPoolExecutor(CONNECTIONS) as pool,
        ):
            try:
                futures = [pool.submit(self._obtain, file, client, progress) for file in pending]
                for future in as_completed(futures):
                    future.result()
            finally:
                # After a failure or Ctrl-C, do not wait for the other transfers to finish.
                self._stop.set()
                pool.shutdown(cancel_futures=True)

    def _receipt_of(self, file: File) -> Receipt | None:
        """None as well if the catalogue has since moved to another version of the file."""
        receipt = self._receipts.get(file.path)
        if receipt and receipt.url == self._plan.url_of(file):
            return receipt if file.sha256 in (None, receipt.sha256) else None
        return None

    def _is_done(self, file: File) -> bool:
        path, receipt = self._out / (file.unpack_to or file.path), self._receipt_of(file)
        if not path.exists():
            return False
        if not file.unpack_to:
            return receipt is not None and path.stat().st_size == receipt.n_bytes
        if receipt is None:
            raise InputError(f"{path} did not come from this download; move it away, or use it")
        return True

    def _bytes_to_come(self, file: File) -> int:
        path = self._out / file.path
        on_disk = path.stat().st_size if path.exists() else bytes_received(path)
        # Audio hardly compresses, so it takes about as much again when unpacked.
        return max(0, file.n_bytes * (2 if file.unpack_to else 1) - on_disk)

    def _obtain(self, file: File, client: httpx.Client, progress: Progress) -> None:
        def report(n_bytes: int, n_files: int = 0) -> None:
            with self._lock:
                self._n_bytes += n_bytes
                progress.advance(n_files, f"{self._n_bytes / 1e6:,.0f} MB")

        path, origin = self._out / file.path, self._plan.url_of(file)
        url = f"{self._mirror.rstrip('/')}/{file.path}" if self._mirror else origin
        digest = self._fetch(file, Transfer(client, url, path, self._stop, report))
        receipt = Receipt(origin, path.stat().st_size, digest)
        if file.unpack_to:
            with unpacked(path, self._out / file.unpack_to, file.keep) as folder:
                # Before the folder gets its name, so that a kill cannot leave it unaccounted for.
                content = folder_sha256(folder)
                self._record(
                    file, replace(receipt, unpacked_to=file.unpack_to, unpacked_sha256=content)
                )
        else:
            self._record(file, receipt)
        report(0, n_files=1)

    def _fetch(self, file: File, transfer: Transfer) -> str:
        expected, advice = file.sha256, "It is not the file that this recipe was written for."
        if not expected and (receipt := self._receipt_of(file)):
            expected = receipt.sha256
            advice = (
                "It differs from the first download. To accept it, delete its entry from "
                f"{self._out / RECEIPTS}."
            )
        if expected and transfer.path.exists() and sha256(transfer.path) == expected:
            return expected
        return transfer.run(expected, advice)

    def _record(self, file: File, receipt: Receipt) -> None:
        with self._lock:
            self._receipts[file.path] = receipt
            write_receipts(self._out, self._receipts)
