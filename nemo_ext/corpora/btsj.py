"""BTSJ-1000: natural conversations, whose untimed transcripts are cut by forced alignment."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from nemo_ext.audio import AudioError, AudioFile
from nemo_ext.console import log
from nemo_ext.corpora.btsj_markup import OVERLAP, clean
from nemo_ext.corpora.btsj_sheet import check_header, read_rows
from nemo_ext.corpora.utterance import Rejection, Utterance
from nemo_ext.errors import InputError
from nemo_ext.text.normalize import normalize_for_scoring

if TYPE_CHECKING:
    from nemo_ext.curation.align import Aligner

SPLIT = "train"
AUDIO_SUFFIXES = (".wav", ".flac", ".m4a", ".mp3", ".wma")  # best first
MIN_CONFIDENCE = 0.6

_SERIAL_NUMBER = re.compile(r"\d{3}(?!\d)")


@dataclass(frozen=True, slots=True)
class Line:
    id: str
    speaker: str | None
    text: str  # empty if it has no words
    problem: str | None  # a reason to reject it


@dataclass(frozen=True, slots=True)
class Conversation:
    id: str
    transcript: Path
    audio: AudioFile | None

    def lines(self) -> Iterator[Line]:
        for row in read_rows(self.transcript):
            cleaned = clean(row.text)
            text = cleaned.text if normalize_for_scoring(cleaned.text) else ""
            problem = cleaned.problem or (None if text else "no text")
            yield Line(f"{self.id}-{row.number:05}", row.speaker or None, text, problem)


def read(
    source: Path,
    aligner: str = "nvidia/parakeet-tdt_ctc-0.6b-ja",
    device: Literal["auto", "cpu", "cuda"] = "auto",
    min_confidence: float = MIN_CONFIDENCE,
    keep_overlap: bool = False,
) -> Iterator[Utterance | Rejection]:
    """`source` holds the downloaded conversation folders, at any depth."""
    if not 0 <= min_confidence <= 1:
        raise InputError(f"btsj: min_confidence must lie between 0 and 1, not {min_confidence}")
    model = None
    for conversation in conversations(source):
        if conversation.audio is None:
            for line in conversation.lines():
                yield Rejection(line.id, SPLIT, "no recording", conversation.transcript.name)
            continue
        if model is None:
            from nemo_ext.curation.align import Aligner  # imports NeMo

            model = Aligner(aligner, device)
        yield from _cut(conversation, conversation.audio, model, min_confidence, keep_overlap)


def conversations(source: Path) -> list[Conversation]:
    """Pair transcripts with recordings by serial number, and check every transcript's header."""
    if not source.is_dir():
        raise InputError(f"{source}: no such folder")
    # Names that start with ~ are the lock files of workbooks open in Excel.
    files = sorted(path for path in source.rglob("[!.~]*") if path.is_file())
    transcripts, recordings = _by_number(files, (".xlsx",)), _by_number(files, AUDIO_SUFFIXES)
    if not transcripts:
        found = ", ".join(path.name for path in files[:5]) or "no files"
        raise InputError(
            f"{source}: expected .xlsx transcripts whose names start with a three-digit "
            f"conversation number; found {found}"
        )
    for number in sorted(recordings.keys() - transcripts.keys()):
        log.warning(f"{recordings[number]}: no transcript has the number {number:03}")
    for transcript in transcripts.values():
        check_header(transcript)
    return [
        Conversation(
            f"btsj-{number:03}",
            transcript,
            AudioFile(recordings[number]) if number in recordings else None,
        )
        for number, transcript in sorted(transcripts.items())
    ]


def _by_number(files: list[Path], suffixes: Sequence[str]) -> dict[int, Path]:
    """One file for each conversation. Of copies in several formats, the earliest suffix wins."""
    groups: dict[int, list[Path]] = defaultdict(list)
    for suffix in suffixes:
        for path in (path for path in files if path.suffix.lower() == suffix):
            if number := _SERIAL_NUMBER.match(path.name):
                groups[int(number[0])].append(path)
            else:
                log.warning(f"{path}: ignored, as its name starts with no conversation number")
    for best, *others in groups.values():
        for other in others:
            if other.stem != best.stem or other.suffix == best.suffix:
                raise InputError(f"expected one file for a conversation; found {best} and {other}")
    return {number: paths[0] for number, paths in groups.items()}


def _cut(
    conversation: Conversation,
    audio: AudioFile,
    aligner: Aligner,
    min_confidence: float,
    keep_overlap: bool,
) -> Iterator[Utterance | Rejection]:
    lines = list(conversation.lines())
    # Lines with a problem are aligned too, or their audio would go to a neighbour.
    spoken = [line for line in lines if line.text]
    try:
        aligned = aligner.align(audio, [line.text for line in spoken]) if spoken else []
    except AudioError as error:
        yield from (Rejection(line.id, SPLIT, "corrupt audio", str(error)) for line in lines)
        return
    segments = dict(zip(spoken, aligned, strict=True))
    for line in lines:
        segment = segments.get(line)
        if line.problem and not (keep_overlap and line.problem == OVERLAP and line.text):
            yield Rejection(line.id, SPLIT, line.problem)
        elif segment is None:
            yield Rejection(line.id, SPLIT, "not aligned")
        elif segment.confidence < min_confidence:
            yield Rejection(line.id, SPLIT, "doubtful alignment", f"{segment.confidence:.2f}")
        else:
            yield Utterance(
                id=line.id,
                split=SPLIT,
                audio=audio,
                text=line.text,
                speaker=line.speaker,
                talk=conversation.id,
                start=segment.start,
                end=segment.end,
                custom={"overlap": True} if line.problem else {},
            )
