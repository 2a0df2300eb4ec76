"""SPREDS-D1: NICT's simulated business meetings, in their segmented form."""

import re
from collections.abc import Iterator
from pathlib import Path

from nemo_ext.audio import AudioFile
from nemo_ext.corpora.utterance import Rejection, Utterance
from nemo_ext.errors import InputError
from nemo_ext.tables import read_lines

SPLIT = "test"

_MAX_DEPTH = 8  # of nested tags
_MEETING = re.compile(r"[AB]-\d{4}")
_REPAIRS = {">fil>": "<fil>", "<ack/": "<ack>/", "<nam/": "<nam>/"}  # typos in version 1.3
_TAG = re.compile(
    r"\[<(?:nos|lgh|unk)>\]"
    r"|\[<(?P<kind>fil|ack|nam|unk)>/(?P<words>[^\[\]]*)\]"
    r"|\[(?P<spelling>[^\[\]<>/]+)/[^\[\]]+\]"
)
_MARKUP = re.compile(r"[\[\]<>]")
_ENCODING_ADVICE = "Name its encoding, as in --encoding cp932."


def read(
    source: Path, keep_fillers: bool = True, encoding: str = "utf-8-sig"
) -> Iterator[Utterance | Rejection]:
    """`source` is the `segmented` folder, or any folder above it.

    By default the references are those of ouktlab's asr-ja_evalkit, fillers included.
    """
    labels, clips = _segmented(source, ".label"), _clips_by_name(source)
    labelled = set()
    for label in labels:
        for number, name, tagged in _rows(label, encoding):
            labelled.add(name)
            clip, where = Path(name).stem, f"{label.name}, line {number}"
            if tagged is None:
                yield Rejection(clip, SPLIT, "malformed row", where)
            elif name not in clips:
                yield Rejection(clip, SPLIT, "missing audio", where)
            elif _MARKUP.search(text := strip_tags(tagged, keep_fillers)):
                yield Rejection(clip, SPLIT, "leftover markup", where)
            else:
                meeting = _meeting(clips[name].relative_to(source))
                yield Utterance(clip, SPLIT, AudioFile(clips[name]), text, talk=meeting)
    for name in sorted(clips.keys() - labelled):
        yield Rejection(Path(name).stem, SPLIT, "missing transcript", str(clips[name]))


def strip_tags(text: str, keep_fillers: bool = True) -> str:
    """[<fil>/えー][三/さん]時[<lgh>] gives えー三時. Unknown markup is left in place."""

    def spoken(tag: re.Match[str]) -> str:
        if tag["kind"] == "fil" and not keep_fillers:
            return ""
        return tag["words"] or tag["spelling"] or ""

    for typo, repaired in _REPAIRS.items():
        text = text.replace(typo, repaired)
    for _ in range(_MAX_DEPTH):  # innermost first
        text = _TAG.sub(spoken, text)
    return text.strip()


def _rows(label: Path, encoding: str) -> list[tuple[int, str, str | None]]:
    """Line number, WAV name and tagged text, which is None in a malformed row."""
    rows = []
    for number, line in enumerate(read_lines(label, encoding, _ENCODING_ADVICE), 1):
        if not line.isspace():
            name, *cells = (cell.strip() for cell in line.split("\t"))
            is_valid = name.endswith(".wav") and cells and not any(cells[1:])
            rows.append((number, name, cells[0] if is_valid else None))
    if rows and all(text is None for *_, text in rows):
        first = next(line for line in read_lines(label, encoding) if not line.isspace())
        raise InputError(
            f"{label}: expected a WAV name, a tab and text on each line; "
            f"it starts with {first.strip()[:80]!r}"
        )
    return rows


def _segmented(source: Path, suffix: str) -> list[Path]:
    """The archive also holds whole meetings, in other folders."""
    if not source.is_dir():
        raise InputError(f"{source}: no such folder")
    files = sorted(source.rglob(f"[!.]*{suffix}"))
    found = [path for path in files if "segmented" in path.relative_to(source.parent).parts]
    if not found:
        raise InputError(
            f"{source}: expected {suffix} files under a folder named 'segmented'; "
            f"found {len(files)} elsewhere and none there"
        )
    return found


def _clips_by_name(source: Path) -> dict[str, Path]:
    clips: dict[str, Path] = {}
    for path in _segmented(source, ".wav"):
        if clips.setdefault(path.name, path) != path:
            raise InputError(f"expected each clip once; found {clips[path.name]} and {path}")
    return clips


def _meeting(clip: Path) -> str:
    if not (meeting := _MEETING.search(clip.as_posix())):
        raise InputError(f"{clip}: expected a meeting such as A-0001 in the path; found none")
    return meeting[0]
