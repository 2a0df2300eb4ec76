"""The user's own clips, from Lhotse cuts.

Lhotse is not asked to read them: it would run the commands and fetch the URLs that they name.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, TypeAdapter

from nemo_ext.audio import AudioFile
from nemo_ext.corpora.user_data import audio_path, by_recording, split_name
from nemo_ext.corpora.utterance import Rejection, Utterance
from nemo_ext.errors import InputError
from nemo_ext.strangers import validated
from nemo_ext.tables import read_objects

_ROUNDING_SECONDS = 0.001


class _Model(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)


class _Source(_Model):
    type: Literal["file"]
    channels: list[int]
    source: str


class _Resample(_Model):
    name: Literal["Resample"]  # the one transform that moves no time and changes no speech


class _Recording(_Model):
    sources: list[_Source]
    duration: float
    transforms: list[_Resample] | None = None


class _Supervision(_Model):
    id: str
    start: float
    duration: float
    channel: int | list[int] = 0
    text: str | None = None
    speaker: str | None = None


class _Cut(_Model):
    id: str
    start: float
    recording: _Recording
    supervisions: list[_Supervision] = []


_CUT = TypeAdapter(_Cut)


def read(
    source: Path, split: str = "train", audio_root: Path | None = None
) -> Iterator[Utterance | Rejection]:
    """`source` is a `.jsonl` or `.jsonl.gz` file of cuts. Each supervision becomes a clip."""
    if source.is_dir():
        raise InputError(f"{source}: expected a file of Lhotse cuts; found a folder")
    split = split_name(split, "option split")
    yield from by_recording(_rows(source, audio_root or source.parent, split))


def _rows(source: Path, root: Path, split: str) -> Iterator[Utterance | Rejection]:
    for number, row in read_objects(source):
        place = f"{source}, line {number}"
        cut = _parse(row, place)
        if not cut.supervisions:
            yield Rejection(cut.id, split, "no text", "the cut has no supervision")
        for supervision in cut.supervisions:
            yield _utterance(cut, supervision, root, split, place)


def _parse(row: dict[str, Any], place: str) -> _Cut:
    if "sources" in row or "recording_id" in row:
        raise InputError(
            f"{place}: expected cuts. To make them from recordings and supervisions, run: "
            "lhotse cut simple -r RECORDINGS -s SUPERVISIONS cuts.jsonl.gz"
        )
    expected = "expected a cut of audio files, with no command, URL, mix or perturbation"
    return validated(_CUT, row, f"{place}: {expected}")


def _utterance(
    cut: _Cut, said: _Supervision, root: Path, split: str, place: str
) -> Utterance | Rejection:
    channels = [said.channel] if isinstance(said.channel, int) else said.channel
    file = next((s for s in cut.recording.sources if set(channels) <= set(s.channels)), None)
    if not file or not channels:
        return Rejection(said.id, split, "missing channel", f"no one file holds {channels}")
    start = round(cut.start + said.start, 6)
    end = round(start + said.duration, 6)
    is_whole = start == 0 and abs(end - cut.recording.duration) < _ROUNDING_SECONDS
    is_one_of_many = len(channels) == 1 < len(file.channels)
    return Utterance(
        id=said.id,
        split=split,
        audio=AudioFile(audio_path(file.source, root, place)),
        text=said.text or "",
        speaker=said.speaker,
        start=start,
        end=None if is_whole else end,
        channel=file.channels.index(channels[0]) if is_one_of_many else None,
    )
