"""Training of the accent heads, and of the FastConformer's own heads if they sit on one."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor

from nemo_ext import settings
from nemo_ext.accent.losses import NO_LABEL, Targets, accent_losses
from nemo_ext.audio import SAMPLE_RATE
from nemo_ext.curation.shards import ShardClip
from nemo_ext.models import hybrid
from nemo_ext.scoring.cer import ErrorRate, character_errors
from nemo_ext.scoring.mler import mora_errors
from nemo_ext.text.vocabulary import Vocabulary
from nemo_ext.training import hybrid_task
from nemo_ext.training.accent_data import AccentBatch, AccentCollator
from nemo_ext.training.joining import Example
from nemo_ext.training.order import DataOrder
from nemo_ext.training.task import Task


class AccentTask(Task):
    collate: AccentCollator

    def __init__(
        self,
        model: Any,
        vocabulary: Vocabulary | None,
        order: DataOrder,
        optim: settings.Optim,
        config: settings.Accent,
    ) -> None:
        super().__init__(model, AccentCollator(model.spec, config, vocabulary), order, optim)
        self.vocabulary, self.config = vocabulary, config
        if not (config.is_frozen or config.train_encoder):
            model.freeze_text()
        first = "mler" if "pa" in config.heads else "cer_tt"
        self.chosen_by = (first, "cer_rnnt") if vocabulary else (first,)

    def rank(self, metrics: dict[str, float]) -> tuple[float, ...]:
        """By the sum, so that better morae cannot be bought with worse text."""
        return (sum(super().rank(metrics)),)

    def losses(self, batch: AccentBatch) -> dict[str, Tensor]:  # type: ignore[override]
        if not self.config.is_frozen:
            hybrid.draw_contexts(self.model, self.global_step >= self.optim.context_warmup_steps)
        encoded, n_encoded = self.encode(batch)
        weights = {str(head): weight for head, weight in self.config.weights.items()}
        scores, n_frames = self.model.hear(encoded, n_encoded)
        found = accent_losses(scores, n_frames, batch.targets, weights)
        if not self.vocabulary:
            return found
        # The tokenizer is the parent's, and cannot write every clip. With none to learn from,
        # one still goes through, with no weight, so that every parameter has a gradient.
        has_text = batch.n_labels != NO_LABEL
        rows = has_text.nonzero()[:, 0] if has_text.any() else has_text.long().argmax()[None]
        n_labels, longest = batch.n_labels[rows].clamp_min(0), int(n_encoded[rows].max())
        own = hybrid.losses_of_frames(
            self.model,
            encoded[rows, :longest, : self.model.spec.encoder_width].mT,
            n_encoded[rows],
            batch.labels[rows, : max(1, int(n_labels.max()))],
            n_labels,
            self.optim.min_occupancy,
        )
        total = found["loss"] + own.total * has_text.float().mean()
        extra = {"without_pieces": (~has_text).sum()}
        return found | (own.as_metrics() if has_text.any() else {}) | extra | {"loss": total}

    def encode(self, batch: AccentBatch) -> tuple[Tensor, Tensor]:
        if self.config.stored_views:
            return batch.audio, batch.n_samples
        return self.model.encode(batch.audio, batch.n_samples)

    @torch.no_grad()
    def standardise(self, batches: Iterable[Sequence[Example]]) -> None:
        self.model.eval()
        frames = []
        for clips in batches:
            encoded, n_frames = self.encode(self.collate(clips, None))
            frames += [row[:n] for row, n in zip(encoded, n_frames, strict=True)]
        self.model.train().accent.standardise(torch.cat(frames))

    def noise(self, n_clips: int, seconds: float) -> AccentBatch:
        # Slowed down, a clip is longer. In eighths, which keeps the probe's frames whole.
        seconds *= math.ceil(8 / min(1, *self.config.augment.speeds)) / 8
        text = hybrid_task.noise(n_clips, seconds)
        signal = self.collate.blank_input(round(seconds * SAMPLE_RATE))
        targets = Targets(torch.zeros_like(text.labels), text.n_labels)
        text.audio = torch.randn(n_clips, *signal.shape)
        text.n_samples = torch.full((n_clips,), len(signal))
        return AccentBatch(
            **vars(text), targets=dict.fromkeys(self.config.heads, targets), morae=[]
        )

    def errors(self, batch: AccentBatch, fold_case: bool) -> dict[str, ErrorRate]:  # type: ignore[override]
        encoded, n_encoded = self.encode(batch)
        totals: dict[str, ErrorRate] = defaultdict(ErrorRate)
        hearings = self.model.hearings(encoded, n_encoded)
        for text, morae, hearing in zip(batch.texts, batch.morae, hearings, strict=True):
            if hearing.pa and morae:
                heard = hearing.pa.greedy()
                totals["mler"] += mora_errors(morae, heard)
                totals["mler_ignoring_accent"] += mora_errors(morae, heard, ignore_accent=True)
            if hearing.tt:
                totals["cer_tt"] += character_errors(text, "".join(hearing.tt.greedy()), fold_case)
        if self.vocabulary:
            decoded = hybrid.decode(self.model, batch.audio, batch.n_samples)
            totals |= hybrid_task.text_errors(batch.texts, decoded, self.vocabulary, fold_case)
        return totals

    @property
    def measures(self) -> tuple[str, ...]:
        by_head = {"pa": ("mler", "mler_ignoring_accent"), "tt": ("cer_tt",), "fo": ()}
        own = hybrid_task.MEASURES if self.vocabulary else ()
        return (*(name for head in self.config.heads for name in by_head[head]), *own)


def labels_of(clip: ShardClip, vocabulary: Vocabulary | None) -> tuple[bool, ...]:
    """Clips are joined only with their like, or the join would lose the labels that one lacks."""
    return (
        clip.morae is not None,
        clip.has_accents,
        bool(vocabulary and vocabulary.covers(clip.text)),
    )
