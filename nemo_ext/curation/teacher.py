"""A teacher's transcripts of training clips. They are stored, so thresholds are free to change.

<folder>/<teacher>/teacher.json         the format's version and the model's name
<folder>/<teacher>/<chunk>.jsonl.gz     {id, text} for a run of clips, named after their audio

Any number of processes, on any nodes that share the folder, may work at once: each locks a chunk
that nobody has. A kill frees its locks and loses only the chunks in hand.
"""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from zlib import crc32

from nemo_ext import settings
from nemo_ext.audio import Samples
from nemo_ext.console import Progress
from nemo_ext.corpora.cuts import Clip, load_checked_clips, read_clips
from nemo_ext.engine.checkpoint import public_name
from nemo_ext.files import (
    fingerprint,
    json_line,
    locked,
    read_document,
    try_lock,
    write_document,
    write_text,
)
from nemo_ext.parallel import available_cores, batched_by_length, one_ahead, ordered_map
from nemo_ext.scoring.system import System
from nemo_ext.scoring.systems import identify, load_system
from nemo_ext.tables import read_objects

if TYPE_CHECKING:
    from filelock import BaseFileLock

STORE_VERSION = 1
_MAX_SIZE = 4  # of a chunk, as a multiple of the mean


class _Claim(NamedTuple):
    path: Path
    clips: list[Clip]
    audio: Future[list[Samples]]
    lock: BaseFileLock


@dataclass(frozen=True)
class Teacher:
    config: settings.Curation
    hardware: settings.Trainer
    stores: Path

    @cached_property
    def identity(self) -> str:
        return identify(self.config.teacher)

    @cached_property
    def _folder(self) -> Path:
        return self.stores / f"{Path(self.config.teacher).stem}-{fingerprint(self.identity)}"

    def transcribe(self, manifest: Path, limit: int | None) -> None:
        """Store what is still missing, on each of this node's devices."""
        with locked(record := self._folder / "teacher.json"):
            if not record.exists():
                write_document(record, STORE_VERSION, {"model": public_name(self.config.teacher)})
        read_document(record, STORE_VERSION)
        if all(path.exists() for path, _ in self._chunks(islice(read_clips(manifest), limit))):
            return
        # A launcher that sets LOCAL_RANK has started one process for each device already.
        rank = os.environ.get("LOCAL_RANK")
        devices = [int(rank)] if rank else range(self.hardware.devices)
        list(ordered_map(partial(self._work, manifest, limit), devices, len(devices)))

    def hypotheses(self, clips: Iterable[Clip]) -> Iterator[str]:
        """One for each of the clips that `transcribe` was run on, in order."""
        for path, _ in self._chunks(clips):
            yield from (row["text"] for _, row in read_objects(path))

    def _chunks(self, all_clips: Iterable[Clip]) -> Iterator[tuple[Path, list[Clip]]]:
        """Cut where a clip's own hash says, so that one added or lost clip changes one chunk."""
        mean_size, clips, keys = self.config.clips_per_chunk, [], []
        for clip in all_clips:
            # Neither text nor, given a checksum, path: corpora may be corrected and moved.
            said = clip.utterance
            keys.append(f"{clip.checksum or said.audio} {said.start} {clip.seconds} {said.channel}")
            clips.append(clip)
            if crc32(keys[-1].encode()) % mean_size == 0 or len(clips) == _MAX_SIZE * mean_size:
                yield self._folder / f"{fingerprint(keys)}.jsonl.gz", clips
                clips, keys = [], []
        if clips:
            yield self._folder / f"{fingerprint(keys)}.jsonl.gz", clips

    def _work(self, manifest: Path, limit: int | None, device_index: int) -> None:
        system = self._load(device_index)
        elsewhere: dict[Path, list[Clip]] = {}  # chunks that other processes have in hand

        def claim() -> Iterator[_Claim]:
            for path, clips in self._chunks(islice(read_clips(manifest), limit)):
                if path.exists():
                    continue
                if lock := try_lock(path):
                    yield _Claim(path, clips, loader.submit(_load_audio, clips), lock)
                    continue
                for finished in list(filter(Path.exists, elsewhere)):
                    del elsewhere[finished]
                elsewhere[path] = clips

        with (
            Progress(f"Teacher on {manifest.parent.name}") as progress,
            ThreadPoolExecutor(1) as loader,
        ):
            # One chunk ahead, so that the device never waits for audio to be decoded.
            for path, clips, audio, lock in one_ahead(claim()):
                if not path.exists():
                    self._store(path, clips, audio.result(), system, progress)
                lock.release()
            for path, clips in elsewhere.items():
                with locked(path):  # until its holder has finished it, or died
                    if not path.exists():
                        self._store(path, clips, _load_audio(clips), system, progress)

    def _load(self, device_index: int) -> System:
        import torch

        from nemo_ext.engine.device import choose_device

        device = choose_device(self.hardware.accelerator).type
        if self.hardware.devices > 1:
            torch.set_num_threads(max(1, available_cores() // self.hardware.devices))
        return load_system(
            self.config.teacher, f"cuda:{device_index}" if device == "cuda" else device
        )

    def _store(
        self,
        path: Path,
        clips: list[Clip],
        audio: list[Samples],
        system: System,
        progress: Progress,
    ) -> None:
        texts: dict[int, str] = {}
        default, seconds = system.conditions[0], self.config.batch_seconds
        for batch in batched_by_length(range(len(clips)), lambda n: clips[n].seconds, seconds):
            heard = system.transcribe([audio[n] for n in batch], [default])[default]
            texts.update(zip(batch, heard, strict=True))
            progress.advance(len(batch))
        rows = ({"id": clip.utterance.id, "text": texts[n]} for n, clip in enumerate(clips))
        write_text(path, "".join(map(json_line, rows)))


def _load_audio(clips: list[Clip]) -> list[Samples]:
    return [samples for _, samples in load_checked_clips(clips)]
