"""The user's own recordings, each with its text or subtitles beside it."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from nemo_ext.audio import AudioFile
from nemo_ext.corpora.subtitles import Cue, read_cues
from nemo_ext.corpora.user_data import (
    ENCODING_ADVICE,
    default_id,
    parse_seconds,
    split_name,
    usual_split,
)
from nemo_ext.corpora.utterance import Rejection, Utterance
from nemo_ext.corpora.videos import MEDIA
from nemo_ext.errors import InputError
from nemo_ext.files import files_under
from nemo_ext.tables import read_lines

_TRANSCRIPTS = (".ja.vtt", ".ja.srt", ".vtt", ".srt", ".txt")  # best first
_AUDACITY_LABEL = re.compile(r"(\d+(?:[.,]\d+)?)(\s+)(\d+(?:[.,]\d+)?)(?:\s+(.*))?")


def read(
    source: Path, split: str = "train", encoding: str = "utf-8"
) -> Iterator[Utterance | Rejection]:
    """`a.wav` goes with `a.txt`, `a.srt` or `a.vtt`, at any depth.

    `split` is for what lies in no top folder named after a split.
    """
    if not source.is_dir():
        raise InputError(f"{source}: expected a folder of recordings; found a file")
    default = split_name(split, "option split")
    recordings, transcripts = _by_name(source, MEDIA), _by_name(source, _TRANSCRIPTS)
    if not recordings.keys() & transcripts.keys():
        raise InputError(
            f"{source}: expected recordings beside .txt, .srt or .vtt files of the same name; "
            f"found {len(recordings)} recordings and {len(transcripts)} transcripts, but no pair"
        )
    tops = {name.partition("/")[0] for name in recordings if "/" in name}
    splits = {top: usual for top in tops if (usual := usual_split(top))}
    if default in splits.values() and (unclear := sorted(tops - splits.keys())):
        raise InputError(
            f"{source}: the folder {unclear[0]} lies beside those of the splits, but names none; "
            "move it into train, dev or test"
        )
    for name in sorted(recordings.keys() | transcripts.keys()):
        split = splits.get(name.partition("/")[0], default) if "/" in name else default
        if name not in recordings:
            yield Rejection(name, split, "missing audio", f"nothing beside {transcripts[name]}")
        elif name not in transcripts:
            yield Rejection(name, split, "missing transcript", f"nothing beside {recordings[name]}")
        else:
            yield from _rows(source, recordings[name], transcripts[name], split, encoding)


def _by_name(source: Path, endings: tuple[str, ...]) -> dict[str, Path]:
    """By their path from `source` without the ending. Of namesakes, the earliest ending wins."""
    found = defaultdict(list)
    for path in files_under(source):
        name = unicodedata.normalize("NFC", path.relative_to(source).as_posix())
        if name.lower().endswith(endings):
            rank = next(n for n, ending in enumerate(endings) if name.lower().endswith(ending))
            found[name[: -len(endings[rank])]].append((rank, path))
    return {name: min(paths)[1] for name, paths in found.items()}


def _rows(
    source: Path, recording: Path, transcript: Path, split: str, encoding: str
) -> Iterator[Utterance | Rejection]:
    audio = AudioFile(recording)
    if transcript.suffix.lower() == ".txt":
        text = "".join(read_lines(transcript, encoding, ENCODING_ADVICE))
        if not (cues := _audacity_labels(text, str(transcript))):
            id_ = default_id(recording, source, 0.0, None)
            yield Utterance(id_, split, audio, " ".join(text.split()))
    elif not (cues := read_cues(transcript, encoding, ENCODING_ADVICE)):
        yield Rejection(transcript.name, split, "no subtitles", str(transcript))
    for cue in cues:
        id_ = default_id(recording, source, cue.start, cue.end)
        if cue.problem:
            yield Rejection(id_, split, cue.problem, cue.text)
        else:
            yield Utterance(id_, split, audio, cue.text, start=cue.start, end=cue.end)


def _audacity_labels(text: str, place: str) -> list[Cue]:
    """They are saved as .txt too, and their times must not be taken for words."""
    # A line that starts with a backslash is the frequency range of the label above it.
    lines = [line for line in map(str.strip, text.splitlines()) if line and line[0] != "\\"]
    labels = list(map(_AUDACITY_LABEL.fullmatch, lines))
    # "1 2 3" alone is someone counting.
    if not any(x and ("\t" in x[2] or not (x[1] + x[3]).isdigit()) for x in labels):
        return []
    return [
        Cue(_seconds(label[1], place), _seconds(label[3], place), label[4] or "")
        if label
        else Cue(0.0, 0.0, f"{place}: {line}", "malformed row")
        for line, label in zip(lines, labels, strict=True)
    ]


def _seconds(time: str, place: str) -> float:
    return parse_seconds(time.replace(",", "."), place)
