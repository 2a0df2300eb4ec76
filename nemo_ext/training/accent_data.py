"""Batches for the accent heads: augmented audio or stored features, and each head's targets."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from nemo_ext import settings
from nemo_ext.accent import pitch
from nemo_ext.accent.losses import NO_LABEL, Targets
from nemo_ext.accent.spec import FRAME_SAMPLES, AccentSpec
from nemo_ext.audio import SAMPLE_RATE, AudioError
from nemo_ext.curation.pitch_tracks import pitch_tracks
from nemo_ext.curation.stored_features import stored_features, view_seed
from nemo_ext.text.vocabulary import Vocabulary
from nemo_ext.training.accent_labels import text_tokens
from nemo_ext.training.data import Batch
from nemo_ext.training.joining import Example, JoinedClips


@dataclass(kw_only=True)
class AccentBatch(Batch):
    """With stored features, `audio` is (B, frames, width), and `n_samples` counts frames."""

    targets: dict[str, Targets]
    morae: list[list[str] | None]


@dataclass(frozen=True)
class AccentCollator:
    spec: AccentSpec
    config: settings.Accent
    vocabulary: Vocabulary | None  # of the RNNT, if there is one

    def __call__(self, clips: Sequence[Example], seed: str | None) -> AccentBatch:
        """With no `seed`, as for validation: no augmentation, and no fo labels."""
        readable, inputs, classes, unreadable = [], [], [], []
        for clip in clips:
            try:
                signal, speed = self._input(clip, seed and f"{seed} {clip.id}")
                has_pitch = seed and "fo" in self.spec.heads
                classes.append(self._pitch_classes(clip, speed) if has_pitch else None)
            except AudioError as error:
                unreadable.append(str(error))
            else:
                readable.append(clip)
                inputs.append(signal)
        inputs = inputs or [self.blank_input(SAMPLE_RATE // 10)]  # so that ranks stay in step
        pieces = _targets([self._pieces(clip.text) for clip in readable])
        unaccented = [not clip.has_accents for clip in readable]
        targets = {
            "pa": _targets([_numbered(clip.morae, self._token_numbers) for clip in readable]),
            "tt": _targets([_numbered(text_tokens(c.text), self._characters) for c in readable]),
            "fo": _targets(classes),
        }
        targets["pa"].ignores_accent = torch.tensor(unaccented) if any(unaccented) else None
        return AccentBatch(
            ids=[clip.id for clip in readable],
            texts=[clip.raw_text for clip in readable],
            audio=pad_sequence(inputs, batch_first=True),
            n_samples=torch.tensor(list(map(len, inputs))),
            labels=pieces.labels,
            n_labels=pieces.lengths,
            unreadable=unreadable,
            targets=targets,
            morae=[clip.morae for clip in readable],
        )

    def blank_input(self, n_samples: int) -> Tensor:
        if self.config.stored_views:
            return torch.zeros(n_samples // FRAME_SAMPLES, self.spec.input_width)
        return torch.zeros(n_samples)

    def _input(self, clip: Example, seed: str | None) -> tuple[Tensor, float]:
        """And how fast it is played."""
        augment, n_views = self.config.augment, self.config.stored_views
        if n_views:
            assert not isinstance(clip, JoinedClips)
            view = random.Random(seed).randrange(n_views) if seed else 0
            signal, seed = stored_features(self.config, view).read(clip), view_seed(clip.id, view)
        else:
            signal = augment.apply(clip.load(), seed) if seed else clip.load()
        return torch.from_numpy(signal).float(), augment.speed(seed) if seed else 1.0

    def _pitch_classes(self, clip: Example, speed: float) -> list[int]:
        read = pitch_tracks(self.config.pitch_tracker).read
        track = np.zeros(int(clip.duration * SAMPLE_RATE / pitch.HOP) + 2, np.float32)
        for seconds, part in clip.timed_parts() if isinstance(clip, JoinedClips) else [(0, clip)]:
            place, points = track[round(seconds * SAMPLE_RATE / pitch.HOP) :], read(part)
            place[: len(points)] = points[: len(place)]
        n_frames = int(clip.duration / speed * SAMPLE_RATE / FRAME_SAMPLES) + 1
        classes = pitch.pitch_classes(pitch.at_speed(track, speed), n_frames)
        return [0] * self.spec.delay_frames + classes.tolist()

    def _pieces(self, text: str) -> list[int] | None:
        is_covered = self.vocabulary and self.vocabulary.covers(text)
        return self.vocabulary.encode(text) if self.vocabulary and is_covered else None

    @cached_property
    def _token_numbers(self) -> dict[str, int]:
        return {token: n for n, token in enumerate(self.spec.tokens)}

    @cached_property
    def _characters(self) -> dict[str, int]:
        return {character: n for n, character in enumerate(self.spec.characters)}


def _numbered(labels: Sequence[str] | None, numbers: dict[str, int]) -> list[int] | None:
    """Only a validation clip can have a label that training never saw."""
    if labels is None or not numbers.keys() >= set(labels):
        return None
    return [numbers[label] for label in labels]


def _targets(rows: Sequence[list[int] | None]) -> Targets:
    rows = rows or [None]
    labels = [torch.tensor(row or [0]) for row in rows]
    lengths = [NO_LABEL if row is None else len(row) for row in rows]
    return Targets(pad_sequence(labels, batch_first=True), torch.tensor(lengths))
