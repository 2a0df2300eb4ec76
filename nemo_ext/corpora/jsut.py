"""JSUT basic5000, with the accent labels of jsut-label."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from nemo_ext.audio import AudioFile
from nemo_ext.console import log
from nemo_ext.corpora import jsut_label
from nemo_ext.corpora.utterance import Rejection, Utterance
from nemo_ext.errors import InputError
from nemo_ext.tables import read_lines

SPLIT = "test"
SPEAKER = "jsut"
TRANSCRIPT = "transcript_utf8.txt"

_TEXT_LEVELS = {"corrected": 0, "original": 1, "spoken": 2}


def read(
    source: Path,
    labels: Path | None = None,
    text: Literal["corpus", "corrected", "original", "spoken"] = "corpus",
) -> Iterator[Utterance | Rejection]:
    """`source` is the `basic5000` folder, or a folder up to two levels above it.

    `labels` is the jsut-label folder; by default, one inside or beside the source. `text` picks
    the corpus's own transcript, or level 0, 1 or 2 of jsut-label.
    """
    folder = _basic5000(source)
    labels = labels or _find_labels(source, folder)
    if text != "corpus" and not labels:
        raise InputError(f"jsut: text={text} comes from jsut-label; name its folder with 'labels'")
    if not labels:
        log.info(f"jsut: no jsut-label folder in or beside {source}, so no accent labels")
    morae = jsut_label.read_morae(labels) if labels else {}
    texts = None
    if labels and text != "corpus":
        texts = jsut_label.read_texts(labels, _TEXT_LEVELS[text])

    for number, line in enumerate(read_lines(folder / TRANSCRIPT), 1):
        if line.isspace():
            continue
        name, colon, sentence = (part.strip() for part in line.partition(":"))
        if not colon or not name.isidentifier():
            yield Rejection(name, SPLIT, "malformed row", f"{TRANSCRIPT}, line {number}")
        elif texts is not None and name not in texts:
            yield Rejection(name, SPLIT, "missing transcript", f"not in {jsut_label.TEXTS}")
        else:
            yield Utterance(
                id=name,
                split=SPLIT,
                audio=AudioFile(folder / "wav" / f"{name}.wav"),
                text=sentence if texts is None else texts[name],
                speaker=SPEAKER,
                custom={"morae": morae[name]} if name in morae else {},
            )


def _basic5000(source: Path) -> Path:
    if not source.is_dir():
        raise InputError(f"{source}: no such folder")
    # By name, because the eight other subsets have the same layout.
    folders = (source, source / "basic5000", *sorted(source.glob("*/basic5000")))
    found = [path for path in folders if path.name == "basic5000" and (path / TRANSCRIPT).is_file()]
    if len(found) > 1:
        raise InputError(f"{source} holds several copies; name one: {', '.join(map(str, found))}")
    if not found:
        raise InputError(f"{source}: found no basic5000/{TRANSCRIPT} here or one folder down")
    return found[0]


def _find_labels(source: Path, basic5000: Path) -> Path | None:
    for folder in (source, basic5000.parent, basic5000.parent.parent, source.parent):
        # GitHub's archives add the branch or version to the name.
        for path in sorted(folder.glob("jsut-label*")):
            if (path / jsut_label.ACCENTS).is_file():
                return path.resolve()
    return None
