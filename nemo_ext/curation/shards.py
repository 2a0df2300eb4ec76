"""Training shards: Lhotse Shar, with an index that lets any clip be read directly.

<folder>/index.json                  written last; sizes and character counts
<folder>/shar/cuts.000000.jsonl.gz   each cut holds the byte span of its audio
<folder>/shar/recording.000000.tar   16 kHz mono FLAC
"""

import io
import json
import tarfile
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from nemo_ext import settings
from nemo_ext.audio import SAMPLE_RATE, AudioError, Samples
from nemo_ext.console import Progress, log
from nemo_ext.corpora.cuts import Clip, custom_fields, load_checked_clips
from nemo_ext.files import (
    atomic_path,
    json_line,
    read_document,
    require_space,
    text_writer,
    write_document,
)
from nemo_ext.parallel import ordered_map
from nemo_ext.tables import read_objects
from nemo_ext.text.normalize import normalize_for_training

INDEX_VERSION = 1
INDEX = "index.json"
_BYTES_PER_HOUR = 75e6  # 16 kHz FLAC of noisy speech, with the tar's overhead


@dataclass(frozen=True, slots=True)
class ShardClip:
    id: str
    text: str  # normalised for training
    raw_text: str
    duration: float  # seconds, under the name that Lhotse's samplers look for
    tar: Path
    span: tuple[int, int]
    morae: list[str] | None = None  # with their accents
    has_accents: bool = True  # false if those are not to be trusted

    def load(self) -> Samples:
        try:
            with self.tar.open("rb") as tar:
                tar.seek(self.span[0])
                return soundfile.read(io.BytesIO(tar.read(self.span[1])), dtype="float32")[0]
        except (OSError, soundfile.SoundFileError) as error:
            raise AudioError(f"{self.tar}: cannot read {self.id} ({error})") from None


@dataclass(frozen=True)
class ShardSet:
    folder: Path
    sizes: list[int]  # clips in each shard
    hours: float
    characters: dict[str, int]

    @classmethod
    def open(cls, folder: Path) -> ShardSet:
        index = read_document(folder / INDEX, INDEX_VERSION)
        return cls(folder, index["sizes"], index["hours"], index["characters"])

    @property
    def n_clips(self) -> int:
        return sum(self.sizes)

    def shard(self, number: int) -> list[ShardClip]:
        return _read_shard(self.folder, number)

    def tar(self, number: int) -> Path:
        return _paths(self.folder, number)[1]

    def __iter__(self) -> Iterator[ShardClip]:
        for number in range(len(self.sizes)):
            yield from self.shard(number)


def write_shards(
    clips: Iterable[Clip], hours: float, folder: Path, config: settings.Shards
) -> ShardSet:
    """Write what `folder` still lacks. Its name must stand for the clips and the settings."""
    if (folder / INDEX).exists():
        return ShardSet.open(folder)
    written = sum(path.stat().st_size for path in folder.glob("shar/*"))
    require_space(folder, hours * _BYTES_PER_HOUR - written, f"{hours:.1f} h of shards")
    sizes: list[int] = []
    seconds, characters = 0.0, Counter[str]()
    write = partial(_write_shard, folder=folder, keep_punctuation=config.keep_punctuation)
    with Progress(f"Sharding {folder.name}") as progress:
        for shard in ordered_map(write, enumerate(batched(clips, config.clips_per_shard))):
            sizes.append(len(shard))
            seconds += sum(clip.duration for clip in shard)
            characters.update("".join(clip.text for clip in shard))
            progress.advance(len(shard))
    hours = round(seconds / 3600, 4)
    index = {"sizes": sizes, "hours": hours, "characters": dict(characters.most_common())}
    write_document(folder / INDEX, INDEX_VERSION, index)
    log.info(f"Wrote {sum(sizes)} clips ({hours:.2f} h) to {folder}")
    return ShardSet.open(folder)


def _paths(folder: Path, number: int) -> tuple[Path, Path]:
    shar = folder / "shar"
    return shar / f"cuts.{number:06}.jsonl.gz", shar / f"recording.{number:06}.tar"


def _read_shard(folder: Path, number: int) -> list[ShardClip]:
    cuts, tar = _paths(folder, number)
    return [
        ShardClip(
            id=cut["id"],
            text=cut["supervisions"][0]["text"],
            raw_text=cut["supervisions"][0]["custom"]["raw_text"],
            duration=cut["duration"],
            tar=tar,
            span=tuple(cut["custom"]["tar_span"]),
            morae=cut["supervisions"][0]["custom"].get("morae"),
        )
        for _, cut in read_objects(cuts)
    ]


def _write_shard(
    job: tuple[int, list[Clip]], folder: Path, keep_punctuation: bool
) -> list[ShardClip]:
    number, clips = job
    cuts_path, tar_path = _paths(folder, number)
    if not cuts_path.exists():  # it is renamed into place after the tar
        with (
            text_writer(cuts_path) as cuts,
            atomic_path(tar_path) as unfinished,
            tarfile.open(unfinished, "w") as tar,
        ):
            for clip, samples in load_checked_clips(clips):
                text = normalize_for_training(clip.utterance.text, keep_punctuation)
                cuts.write(json_line(_add_clip(tar, clip, samples, text)))
    return _read_shard(folder, number)


def _add_clip(tar: tarfile.TarFile, clip: Clip, samples: Samples, text: str) -> dict[str, Any]:
    utterance, seconds = clip.utterance, len(samples) / SAMPLE_RATE
    flac = io.BytesIO()
    soundfile.write(
        flac, np.clip(samples, -1, 1), SAMPLE_RATE, format="FLAC", compression_level=0.2
    )
    span = _add_member(tar, f"{utterance.id}.flac", flac.getvalue())
    recording = {
        "id": utterance.id,
        "sources": [{"type": "shar", "channels": [0], "source": ""}],
        "sampling_rate": SAMPLE_RATE,
        "num_samples": len(samples),
        "duration": seconds,
        "channel_ids": [0],
    }
    _add_member(tar, f"{utterance.id}.json", json.dumps(recording).encode())
    extent = {"id": utterance.id, "start": 0.0, "duration": seconds, "channel": 0}
    supervision = {
        **extent,
        "recording_id": utterance.id,
        "text": text,
        "speaker": utterance.speaker,
        "custom": {**custom_fields(utterance), "raw_text": utterance.text},
    }
    return {
        **extent,
        "supervisions": [supervision],
        "recording": recording,
        "custom": {"tar_span": span},
        "type": "MonoCut",
    }


def _add_member(tar: tarfile.TarFile, name: str, content: bytes) -> tuple[int, int]:
    member = tarfile.TarInfo(name)
    member.size = len(content)
    tar.addfile(member, io.BytesIO(content))
    padded_size = -(-member.size // tarfile.BLOCKSIZE) * tarfile.BLOCKSIZE
    return tar.offset - padded_size, member.size
