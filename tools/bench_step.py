"""Whole optimiser steps under Lightning: ours, stock NeMo's, and the encoder's alone.

The weights are random, which is our loss's worst case: it cannot yet rule out any alignment.
"""

import logging
import resource
import time
import warnings
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import torch
from lightning.pytorch import LightningModule, Trainer
from lightning.pytorch.callbacks import LambdaCallback
from torch.nn.utils import clip_grad_norm_

from nemo_ext.audio import SAMPLE_RATE
from nemo_ext.config import load_experiment
from nemo_ext.models.dropout import use_thrifty_dropout
from nemo_ext.settings import Experiment

CLIP_SECONDS = 10
N_TOKENS = 35
N_PIECES = 4096
_N_STEPS = 6  # the first warms up; of the others, the fastest was disturbed least
_PATIENCE_SECONDS = 8  # a slow setting stops early, after at least one counted step


class Setting(NamedTuple):
    kind: str  # ours, encoder, stock, or stock-fused: NeMo's joint and loss in sub-batches
    precision: Any

    def __str__(self) -> str:
        return f"{self.kind} {self.precision}"


class Timing(NamedTuple):
    seconds: float
    gigabytes: float


def time_steps(setting: Setting, n_clips: int, tokenizer: Path) -> Timing:
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    torch.manual_seed(0)
    tensors = (
        0.1 * torch.randn(n_clips, CLIP_SECONDS * SAMPLE_RATE),
        torch.full((n_clips,), CLIP_SECONDS * SAMPLE_RATE),
        torch.randint(N_PIECES, (n_clips, N_TOKENS)),
        torch.full((n_clips,), N_TOKENS),
    )
    build = {"ours": _ours, "encoder": _encoder}.get(setting.kind, _stock)
    module, batch, callbacks = build(load_experiment("pretrain"), tokenizer, setting, tensors)
    ends: list[float] = []

    def note_end(trainer: Trainer, *_: Any) -> None:
        if module.device.type == "cuda":
            torch.cuda.synchronize()
        ends.append(time.perf_counter())
        trainer.should_stop = ends[-1] - ends[0] > _PATIENCE_SECONDS

    callbacks.append(LambdaCallback(on_train_batch_end=note_end))
    module.train_dataloader = lambda: torch.utils.data.DataLoader([batch] * _N_STEPS, None)  # type: ignore[arg-type]
    Trainer(
        devices=1,
        precision=setting.precision,
        max_steps=_N_STEPS,
        limit_val_batches=0,
        callbacks=callbacks,
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    ).fit(module)
    n_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    if torch.cuda.is_available():
        n_bytes = torch.cuda.max_memory_allocated()
    return Timing(min(b - a for a, b in pairwise(ends)), n_bytes / 1e9)


_Built = tuple[Any, Any, list[Any]]  # a Lightning module, its batch, and its callbacks


def _ours(experiment: Experiment, tokenizer: Path, _: Setting, tensors: Any) -> _Built:
    from nemo_ext.models import hybrid
    from nemo_ext.text.vocabulary import Vocabulary
    from nemo_ext.training.data import Batch
    from nemo_ext.training.hybrid_task import HybridTask
    from nemo_ext.training.order import BatchLimit, DataOrder

    model = hybrid.build_model(experiment.model, tokenizer)
    vocabulary = Vocabulary((tokenizer / "tokenizer.model").read_bytes())
    order = DataOrder([], experiment.trainer.loader, BatchLimit(1), 0, bool)
    audio, n_samples, labels, n_labels = tensors
    batch = Batch(["noise"], [], audio, n_samples, labels, n_labels, [])
    return HybridTask(model, vocabulary, order, experiment.optim), batch, []


def _stock(experiment: Experiment, tokenizer: Path, setting: Setting, tensors: Any) -> _Built:
    """NeMo's own training step and moving average, with the same fused AdamW as ours."""
    from nemo_ext.models import hybrid

    # isort: split
    from nemo.collections.common.callbacks import EMA

    config, optim = experiment.model, experiment.optim
    if setting.kind == "stock-fused":
        config["joint"] |= {"fuse_loss_wer": True, "fused_batch_size": max(1, len(tensors[0]) // 4)}
    model = hybrid.build_model(config, tokenizer)

    def configure_optimizers() -> torch.optim.Optimizer:
        model._optimizer = _adamw(model)
        return model._optimizer

    model.configure_optimizers = configure_optimizers
    # Lightning will not clip for a fused optimiser.
    clip = LambdaCallback(
        on_before_optimizer_step=lambda *_: clip_grad_norm_(
            model.parameters(), optim.clip_norm, foreach=True
        )
    )
    return model, tensors, [EMA(optim.ema_decay), clip]


def _encoder(experiment: Experiment, tokenizer: Path, _: Setting, tensors: Any) -> _Built:
    """Features, the encoder forward and backward, and AdamW. No clipping and no moving average."""
    from nemo_ext.models import hybrid

    class EncoderOnly(LightningModule):
        def __init__(self) -> None:
            super().__init__()
            self.model = hybrid.build_model(experiment.model, tokenizer)
            use_thrifty_dropout(self.model.encoder)  # the very encoder that our step has

        def training_step(self, batch: Any, _: int) -> torch.Tensor:
            encoded, _ = self.model(input_signal=batch[0], input_signal_length=batch[1])
            return (encoded * torch.randn_like(encoded)).mean()

        def configure_optimizers(self) -> torch.optim.Optimizer:
            return _adamw(self.model.encoder)

    return EncoderOnly(), tensors, []


def _adamw(module: torch.nn.Module) -> torch.optim.Optimizer:
    return torch.optim.AdamW(module.parameters(), 1e-7, fused=True)
