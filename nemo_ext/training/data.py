"""Batches of tensors for training and validation."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import IterableDataset, get_worker_info

from nemo_ext.audio import SAMPLE_RATE, AudioError
from nemo_ext.text.vocabulary import Vocabulary
from nemo_ext.training.joining import Example
from nemo_ext.training.order import DataOrder, Position


@dataclass
class Batch:
    ids: list[str]
    texts: list[str]  # as the corpus has them
    audio: Tensor  # (B, samples)
    n_samples: Tensor  # (B,)
    labels: Tensor  # (B, U)
    n_labels: Tensor  # (B,)
    unreadable: list[str]  # one message for each clip that was left out
    resume_at: tuple[int, int] = (0, 0)  # the data position after this step, on all ranks

    def pin_memory(self) -> Batch:
        self.audio = self.audio.pin_memory()
        return self


def collate(clips: Sequence[Example], vocabulary: Vocabulary) -> Batch:
    """With no readable clip, the batch has no ids and a moment of silence: ranks stay in step."""
    readable, audio, unreadable = [], [], []
    for clip in clips:
        try:
            audio.append(torch.from_numpy(clip.load()))
            readable.append(clip)
        except AudioError as error:
            unreadable.append(str(error))
    labels = [torch.tensor(vocabulary.encode(clip.text), dtype=torch.long) for clip in readable]
    audio = audio or [torch.zeros(SAMPLE_RATE // 10)]
    labels = labels or [torch.zeros(1, dtype=torch.long)]
    return Batch(
        ids=[clip.id for clip in readable],
        texts=[clip.raw_text for clip in readable],
        audio=pad_sequence(audio, batch_first=True),
        n_samples=torch.tensor([len(samples) for samples in audio]),
        labels=pad_sequence(labels, batch_first=True),
        n_labels=torch.tensor([len(tokens) for tokens in labels]),
        unreadable=unreadable,
    )


# From clips and the seed of their augmentation, or None for none.
Collator = Callable[[Sequence[Example], str | None], Batch]


@dataclass(frozen=True)
class TextCollator:
    vocabulary: Vocabulary

    def __call__(self, clips: Sequence[Example], seed: str | None) -> Batch:
        return collate(clips, self.vocabulary)  # the model augments its own spectrograms


@dataclass
class TrainingBatches(IterableDataset[Batch]):
    """One rank's endless batches. They do not depend on the number of loader workers."""

    order: DataOrder
    collate: Collator
    start: Position
    rank: int
    world_size: int

    def __iter__(self) -> Iterator[Batch]:
        # A step deals one batch to each rank, and DataLoader asks its workers in turn.
        steps = zip(*[self.order.batches(self.start)] * self.world_size, strict=True)
        worker = get_worker_info()
        for step in islice(steps, worker.id, None, worker.num_workers) if worker else steps:
            clips, position = step[self.rank]
            batch = self.collate(clips, f"{self.order.seed} {position}")
            batch.resume_at = step[-1][1]
            yield batch
