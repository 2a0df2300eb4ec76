"""Training of the RNNT/CTC model."""

from collections.abc import Mapping, Sequence
from functools import partial

import torch
from torch import Tensor

from nemo_ext.audio import SAMPLE_RATE
from nemo_ext.models import hybrid
from nemo_ext.scoring.cer import ErrorRate, character_errors
from nemo_ext.settings import Optim
from nemo_ext.text.vocabulary import Vocabulary
from nemo_ext.training.data import Batch, TextCollator
from nemo_ext.training.order import DataOrder
from nemo_ext.training.task import Task

MEASURES = ("cer_rnnt", "cer_ctc")
_TOKENS_PER_SECOND = 7.8125  # brisk speech, one token a character; whole at each probe length


class HybridTask(Task):
    chosen_by = MEASURES

    def __init__(
        self, model: hybrid.HybridModel, vocabulary: Vocabulary, order: DataOrder, optim: Optim
    ) -> None:
        super().__init__(model, TextCollator(vocabulary), order, optim)
        self.vocabulary = vocabulary

    @property
    def measures(self) -> tuple[str, ...]:
        return MEASURES

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        hybrid.draw_contexts(self.model, self.global_step >= self.optim.context_warmup_steps)
        tensors = batch.audio, batch.n_samples, batch.labels, batch.n_labels
        return hybrid.losses(self.model, *tensors, self.optim.min_occupancy).as_metrics()

    def noise(self, n_clips: int, seconds: float) -> Batch:
        return noise(n_clips, seconds)

    def errors(self, batch: Batch, fold_case: bool) -> dict[str, ErrorRate]:
        decoded = hybrid.decode(self.model, batch.audio, batch.n_samples)
        return text_errors(batch.texts, decoded, self.vocabulary, fold_case)


def noise(n_clips: int, seconds: float) -> Batch:
    n_samples, n_labels = round(seconds * SAMPLE_RATE), round(seconds * _TOKENS_PER_SECOND)
    audio, labels = torch.randn(n_clips, n_samples), torch.ones(n_clips, n_labels).long()
    lengths = partial(torch.full, (n_clips,))
    return Batch([], [], audio, lengths(n_samples), labels, lengths(n_labels), [])


def text_errors(
    references: Sequence[str],
    decoded: Mapping[str, list[list[int]]],
    vocabulary: Vocabulary,
    fold_case: bool,
) -> dict[str, ErrorRate]:
    totals = {}
    for decoder, rows in decoded.items():
        pairs = zip(references, map(vocabulary.decode, rows), strict=True)
        errors = (character_errors(*pair, fold_case) for pair in pairs)
        totals[f"cer_{decoder}"] = sum(errors, ErrorRate())
    return totals
