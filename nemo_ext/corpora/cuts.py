"""Utterances to and from Lhotse's cut manifests.

The JSON is written and read here because importing Lhotse imports torch, and because a Lhotse
manifest can name a shell command as its audio source, which we never run.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from nemo_ext.audio import SAMPLE_RATE, AudioError, AudioFile, AudioInfo, Samples, load_audio
from nemo_ext.corpora.utterance import Utterance
from nemo_ext.errors import InputError
from nemo_ext.tables import read_objects


@dataclass(frozen=True, slots=True)
class Clip:
    """An utterance whose audio has been checked."""

    utterance: Utterance
    seconds: float
    checksum: str | None = None  # of its audio file, when it was checked


def to_cut(clip: Clip, info: AudioInfo) -> dict[str, Any]:
    utterance, span = clip.utterance, clip.utterance.audio.span
    channels = list(range(info.n_channels))
    channel = (
        channels if len(channels) > 1 and utterance.channel is None else utterance.channel or 0
    )
    is_segment = utterance.start > 0 or utterance.end is not None
    recording_id = utterance.audio.path.stem if is_segment else utterance.id
    supervision = {
        "id": utterance.id,
        "recording_id": recording_id,
        "start": 0.0,
        "duration": clip.seconds,
        "channel": channel,
        "text": utterance.text,
        "language": "ja",
    }
    if utterance.speaker:
        supervision["speaker"] = utterance.speaker
    if custom := custom_fields(utterance):
        supervision["custom"] = custom
    return {
        "id": utterance.id,
        "start": utterance.start,
        "duration": clip.seconds,
        "channel": channel,
        "supervisions": [supervision],
        "recording": {
            "id": recording_id,
            "sources": [
                {"type": "file", "channels": channels, "source": str(utterance.audio.path)}
            ],
            "sampling_rate": info.sample_rate,
            "num_samples": info.n_samples,
            "duration": info.seconds,
            "channel_ids": channels,
        },
        "custom": {"audio_checksum": info.checksum, **({"tar_span": span} if span else {})},
        "type": "MultiCut" if isinstance(channel, list) else "MonoCut",
    }


def custom_fields(utterance: Utterance) -> dict[str, Any]:
    """What Lhotse's supervisions have no field for."""
    return {**utterance.custom, **({"talk": utterance.talk} if utterance.talk else {})}


def read_clips(manifest: Path) -> Iterator[Clip]:
    """The clips of a cut manifest, lazily."""
    return (clip for clip, _ in read_cuts(manifest))


def read_cuts(manifest: Path) -> Iterator[tuple[Clip, dict[str, Any]]]:
    """Each clip with the JSON that it came from."""
    split = manifest.name.partition(".")[0]
    for number, cut in read_objects(manifest):
        try:
            yield _from_cut(cut, split), cut
        except AttributeError, KeyError, TypeError, ValueError:
            raise InputError(
                f"{manifest}, cut {number}: expected a Lhotse cut with one audio file "
                "and one supervision that has text"
            ) from None


def _from_cut(cut: dict[str, Any], split: str) -> Clip:
    [supervision], [source] = cut["supervisions"], cut["recording"]["sources"]
    if source["type"] != "file" or cut["recording"].get("transforms"):
        raise ValueError
    span = cut.get("custom", {}).get("tar_span")
    start, seconds = cut["start"] + supervision["start"], supervision["duration"]
    is_whole = start == 0 and seconds == cut["recording"]["duration"]
    is_one_of_many = len(source["channels"]) > 1 and isinstance(cut["channel"], int)
    custom = dict(supervision.get("custom") or {})
    utterance = Utterance(
        id=cut["id"],
        split=split,
        audio=AudioFile(Path(source["source"]), span and tuple(span)),
        text=supervision["text"],
        speaker=supervision.get("speaker"),
        talk=custom.pop("talk", None),
        start=start,
        end=None if is_whole else start + seconds,
        channel=cut["channel"] if is_one_of_many else None,
        custom=custom,
    )
    return Clip(utterance, seconds, cut.get("custom", {}).get("audio_checksum"))


def load_clips(
    clips: Iterable[Clip], sample_rate: int = SAMPLE_RATE
) -> Iterator[tuple[Clip, Samples | AudioError]]:
    """Each clip with its samples or its error. A run of segments decodes each channel once."""
    for audio, run in groupby(clips, lambda clip: clip.utterance.audio):
        channels: dict[int | None, Samples | AudioError] = {}  # speakers take turns
        for clip in run:
            if (channel := clip.utterance.channel) not in channels:
                try:
                    channels[channel] = load_audio(audio, sample_rate, channel)
                except AudioError as error:
                    channels[channel] = error
            if isinstance(recording := channels[channel], AudioError):
                yield clip, recording
                continue
            start, end = clip.utterance.start, clip.utterance.end
            segment = recording[round(start * sample_rate) : end and round(end * sample_rate)]
            if len(segment) == 0:
                yield clip, AudioError(f"{audio.path}: ends before {start} s")
            else:
                yield clip, segment.copy()  # a view would keep the whole recording alive


def load_checked_clips(clips: Iterable[Clip]) -> Iterator[tuple[Clip, Samples]]:
    """Preparation has dropped the bad clips, so an error here is the disk's and must stop us."""
    for clip, samples in load_clips(clips):
        if isinstance(samples, AudioError):
            raise AudioError(f"{samples}. It was readable when its corpus was prepared.")
        yield clip, samples
