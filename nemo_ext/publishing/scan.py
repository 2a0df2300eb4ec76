"""The last check before publishing: no byte of a folder may hold a secret or a local path."""

import gzip
import os
import re
import tarfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO

from nemo_ext.curation.open_folder import files_in
from nemo_ext.errors import InputError

_BLOCK_BYTES = 2**22
_OVERLAP_BYTES = 2**13  # longer than any secret, so that none hides between two blocks
_MAX_NAMED = 5
_MIN_SECRET_BYTES = 8  # shorter values, such as `true`, occur by chance
_SECRET_NAME = re.compile(r"(TOKEN|SECRET|PASSWORD|PASSWD|KEY|CREDENTIALS?)(_|$)", re.IGNORECASE)

# Each pattern begins with a literal, which lets `re` skip through gigabytes quickly.
_TOKENS = {
    "a Hugging Face token": rb"hf_[A-Za-z0-9]{30}",
    "a wandb key": rb"wandb_v1_\w{30}",
    "a GitHub token": rb"_(?:(?<=gh[opsur]_)|(?<=github_pat_))\w{30}",
    "an AWS key": rb"AKIA[0-9A-Z]{16}",
    "an API key": rb"sk-(?<!\wsk-)[\w-]{32}",
    "a private key": rb"PRIVATE KEY-----",
    "a URL with a password": rb"://[\w.%-]+:[!-.0-?A-~]+@[\w-]{2}",
}
_REST = rb"[^\x00-\x20\"'<>|]{0,200}"
_HOME = rb"/(?<![\w.]/)(?:home|Users|root)/" + _REST
# Looser patterns would match by chance in weights, so they are tried on text alone.
_TEXT_TOKENS = {
    "a key or password": rb"[:=](?i:(?<=key.)|(?<=token.)|(?<=password.)|(?<=secret.))"
    rb" ?['\"]?[\w+/-]{20}"
}
_TEXT_PATHS = (
    rb"/(?<=[\s\"'`=:,(\[~]/)[A-Za-z_.\x80-\xff][\w.\x80-\xff-]*/" + _REST,
    rb":\\(?<=\W[A-Za-z]:\\)\\?[\w .-]+\\" + _REST,
)


class Scanner:
    def __init__(self, local_folders: Iterable[Path], harmless_paths: Sequence[str] = ()) -> None:
        secrets = {
            f"the value of ${name}": re.escape(os.fsencode(value.strip()))
            for name, value in os.environ.items()
            if _SECRET_NAME.search(name) and len(value.strip()) >= _MIN_SECRET_BYTES
        }
        folders = {folder.resolve() for folder in (Path.home(), *local_folders)}
        # A lone `/data` would be found in `archive/data/0`, which every checkpoint has.
        own = [re.escape(bytes(f)) + _REST for f in sorted(folders) if len(f.parts) > 2]
        self._secrets, self._paths = secrets | _TOKENS, [*own, _HOME]
        self._harmless = tuple(map(os.fsencode, harmless_paths))

    def refuse_leaks(self, folder: Path) -> None:
        findings: dict[str, None] = {}
        for name in files_in(folder):
            with (folder / name).open("rb") as file:
                findings |= dict.fromkeys(self._in_file(name, file))
            # A name that is itself the secret must not be shown.
            findings = {self._masked(finding): None for finding in findings}
        if findings:
            lines = list(findings)[:_MAX_NAMED]
            if len(findings) > len(lines):
                lines.append(f"and {len(findings) - len(lines)} more")
            if any(" holds the path " in finding for finding in findings):
                lines.append("List a path that is safe to publish in publish.harmless_paths.")
            raise InputError("\n  ".join(["nothing was published, because", *lines]))

    def _in_file(self, name: str, file: IO[bytes] | gzip.GzipFile) -> Iterator[str]:
        yield from (f"the name {name} holds {what}" for what in self._in(os.fsencode(name), False))
        if name.endswith(".gz"):
            yield from self._in_file(name.removesuffix(".gz"), gzip.GzipFile(fileobj=file))
        elif name.endswith((".nemo", ".tar")):
            with tarfile.open(fileobj=file, mode="r|*") as archive:
                for member in archive:
                    header = f" {member.name} {member.linkname} {member.pax_headers}"
                    yield from (f"{name} holds {what}" for what in self._in(os.fsencode(header)))
                    if member.isfile() and (content := archive.extractfile(member)):
                        yield from self._in_file(f"{name}:{Path(member.name).name}", content)
        else:
            before = b"\n"
            while block := file.read(_BLOCK_BYTES):
                block = before + block
                yield from (f"{name} holds {what}" for what in self._in(block, b"\0" not in block))
                before = block[-_OVERLAP_BYTES:]

    def _in(self, content: bytes, is_text: bool = True) -> Iterator[str]:
        """What it holds, in words."""
        secrets = self._secrets | (_TEXT_TOKENS if is_text else {})
        yield from (what for what, pattern in secrets.items() if re.search(pattern, content))
        patterns = [*self._paths, *(_TEXT_PATHS if is_text else ())]
        for found in (found for pattern in patterns for found in re.finditer(pattern, content)):
            start = found.start() - found[0].startswith(b":")  # with its drive letter
            if not (path := content[start : found.end()]).startswith(self._harmless):
                yield f"the path {path.decode(errors='replace')}"
                return

    def _masked(self, finding: str) -> str:
        text = os.fsencode(finding)
        for pattern in self._secrets.values():
            text = re.sub(pattern + rb"\w*", b"***", text)
        return os.fsdecode(text)
