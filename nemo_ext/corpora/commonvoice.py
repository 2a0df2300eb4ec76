"""Mozilla Common Voice, Japanese, any release."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from nemo_ext.audio import AudioFile
from nemo_ext.corpora.utterance import Rejection, Utterance
from nemo_ext.errors import InputError
from nemo_ext.tables import read_table

# Not validated.tsv: it is the pool that dev and test are drawn from, so training on it leaks.
SPLITS = ("train", "dev", "test")


def read(source: Path, others: int = 0) -> Iterator[Utterance | Rejection]:
    """`source` is the `ja` folder of a release, or a folder up to two levels above it.

    `others` gives another corpus instead: so many clips of each speaker who is in no split.
    """
    folder = _language_folder(source)
    official = (row for split in _splits_in(folder) for row in _rows(folder, split, split))
    if others <= 0:
        yield from official
        return
    n_taken = Counter({row.speaker: others for row in official if isinstance(row, Utterance)})
    for row in _rows(folder, "validated", "train"):
        if isinstance(row, Utterance) and n_taken[row.speaker] < others:
            n_taken[row.speaker] += 1
            yield row


def _rows(folder: Path, table: str, split: str) -> Iterator[Utterance | Rejection]:
    aliases = {"client_id": "speaker"}
    for row in read_table(folder / f"{table}.tsv", ("path", "sentence"), aliases=aliases):
        name = row.cells["path"]
        if row.surplus or not name or Path(name).name != name:
            yield Rejection(name, split, "malformed row", f"{table}.tsv, line {row.line}")
            continue
        yield Utterance(
            id=Path(name).stem,
            split=split,
            audio=AudioFile(folder / "clips" / name),
            text=row.cells["sentence"],
            speaker=row.cells.get("speaker"),
        )


def _splits_in(folder: Path) -> list[str]:
    return [split for split in SPLITS if (folder / f"{split}.tsv").is_file()]


def _language_folder(source: Path) -> Path:
    if not source.is_dir():
        raise InputError(f"{source}: no such folder")
    if _splits_in(source):
        return source
    found = [path for path in (source / "ja", *sorted(source.glob("*/ja"))) if _splits_in(path)]
    if len(found) > 1:
        raise InputError(f"{source} holds several releases; name one: {', '.join(map(str, found))}")
    if not found:
        raise InputError(f"{source}: found no train.tsv, dev.tsv or test.tsv here or under ja/")
    return found[0]
