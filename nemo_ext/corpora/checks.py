"""Which utterances are usable. This runs in worker processes, so it imports little."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from nemo_ext.audio import AudioError, AudioFile, AudioInfo, measure_audio
from nemo_ext.corpora.cuts import Clip, to_cut
from nemo_ext.corpora.scan import scan_audio
from nemo_ext.corpora.utterance import Rejection, Utterance
from nemo_ext.files import json_line
from nemo_ext.parallel import ordered_map
from nemo_ext.text.normalize import normalize_for_scoring

MIN_SECONDS = 0.1
# Fast speech reaches about 12 morae a second, and a character is rarely less than half a mora.
MAX_CHARACTERS_PER_SECOND = 25
_END_TOLERANCE_SECONDS = 0.5  # subtitle times often overhang the end of the audio a little
# Ids name the members of our tars, and start the lines of `id<TAB>text` files.
_UNUSABLE_ID = re.compile(r"[\x00-\x1f]|(?:^|[/\\])\.{0,2}(?:[/\\]|$)")
_NOT_UNICODE = re.compile("[\ud800-\udfff]")  # as Python reads a Shift-JIS file name
_ROWS_PER_JOB = 200
_MAX_ROWS_PER_JOB = 5000


class Kept(NamedTuple):
    id: str
    split: str
    seconds: float
    line: str  # of the manifest


def check_rows(rows: Iterable[Utterance | Rejection]) -> Iterator[Kept | Rejection]:
    """One result for each row, in order, using every core."""
    for results in ordered_map(_check_job, _jobs(rows)):
        yield from results


def _jobs(rows: Iterable[Utterance | Rejection]) -> Iterator[list[Utterance | Rejection]]:
    """A job runs on to the end of a recording, which each job that shares it would decode."""
    job: list[Utterance | Rejection] = []
    audio = None
    for row in rows:
        if len(job) >= _ROWS_PER_JOB and (
            len(job) >= _MAX_ROWS_PER_JOB or (isinstance(row, Utterance) and row.audio != audio)
        ):
            yield job
            job = []
        job.append(row)
        audio = row.audio if isinstance(row, Utterance) else audio
    if job:
        yield job


def _check_job(rows: list[Utterance | Rejection]) -> list[Kept | Rejection]:
    measure = lru_cache(maxsize=1)(_measure)
    return [row if isinstance(row, Rejection) else _check(row, measure(row.audio)) for row in rows]


def _measure(audio: AudioFile) -> AudioInfo | tuple[str, str]:
    """Or the reason and detail of its rejection."""
    # Asked first, since opening a pipe or a device could wait for ever.
    if not os.path.isfile(audio.path):  # noqa: PTH113 (Path.is_file raises on a long name)
        return "missing audio", f"{audio.path}: no such file"
    try:
        return scan_audio(audio) or measure_audio(audio)
    except AudioError as error:
        return "corrupt audio", str(error)


def _check(utterance: Utterance, info: AudioInfo | tuple[str, str]) -> Kept | Rejection:
    def reject(reason: str, detail: str = "") -> Rejection:
        return Rejection(utterance.id, utterance.split, reason, detail)

    if isinstance(info, tuple):
        return reject(*info)
    if _UNUSABLE_ID.search(utterance.id):
        return reject("unusable id")
    end = info.seconds if utterance.end is None else utterance.end
    if not 0 <= utterance.start <= end <= info.seconds + _END_TOLERANCE_SECONDS:
        return reject("outside its recording", f"{utterance.start}-{end} s of {info.seconds:.2f} s")
    if not 0 <= (utterance.channel or 0) < info.n_channels:
        return reject("missing channel", f"the recording has {info.n_channels}")
    seconds = min(end, info.seconds) - utterance.start
    if utterance.start:
        seconds = round(seconds, 6)
    if seconds < MIN_SECONDS:
        return reject("too short", f"{seconds:.3f} s")
    n_characters = len(normalize_for_scoring(utterance.text))
    if n_characters == 0:
        return reject("no text")
    if n_characters > MAX_CHARACTERS_PER_SECOND * seconds:
        return reject(
            "text too long for its audio", f"{n_characters} characters in {seconds:.2f} s"
        )
    line = json_line(to_cut(Clip(utterance, seconds), info))
    if _NOT_UNICODE.search(line):
        return reject("not Unicode", f"the text or the name of {utterance.audio.path}")
    return Kept(utterance.id, utterance.split, seconds, line)
