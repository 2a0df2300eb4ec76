"""The Lightning module: one optimiser step of any of our NeMo models."""

import random
import signal
from dataclasses import replace
from typing import Any

import torch
from lightning.pytorch import LightningModule
from torch import Tensor
from torch.utils.data import DataLoader
from transformers.optimization import get_cosine_with_min_lr_schedule_with_warmup

from nemo_ext.console import log
from nemo_ext.errors import InputError
from nemo_ext.models import hybrid
from nemo_ext.models.dropout import use_thrifty_dropout
from nemo_ext.parallel import available_cores
from nemo_ext.scoring.cer import ErrorRate
from nemo_ext.settings import Optim
from nemo_ext.training.data import Batch, Collator, TrainingBatches
from nemo_ext.training.ema import MovingAverage
from nemo_ext.training.order import DataOrder, Position

_MAX_LOST_STEPS_IN_A_ROW = 50


class Task(LightningModule):
    chosen_by: tuple[str, ...]  # those of `measures` that choose the best step

    def __init__(self, model: Any, collate: Collator, order: DataOrder, optim: Optim) -> None:
        super().__init__()
        if isinstance(model, hybrid.HybridModel):
            use_thrifty_dropout(model.encoder)
        if hasattr(model, "accent"):
            use_thrifty_dropout(model.accent)
        self.model = model
        self.average = MovingAverage(model, optim.ema_decay)
        self.collate, self.order, self.optim = collate, order, optim
        self.position = Position()
        self.step_metrics: dict[str, Tensor | float] = {}
        self._ids: list[str] = []
        self._n_lost_in_a_row = 0

    @property
    def measures(self) -> tuple[str, ...]:
        """The error rates that validation gives."""
        raise NotImplementedError

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        """`loss`, and its parts. Names that do not end in `loss` count clips."""
        raise NotImplementedError

    def errors(self, batch: Batch, fold_case: bool) -> dict[str, ErrorRate]:
        raise NotImplementedError

    def noise(self, n_clips: int, seconds: float) -> Batch:
        """As costly as a batch of speech can be."""
        raise NotImplementedError

    def rank(self, metrics: dict[str, float]) -> tuple[float, ...]:
        """Of a validation; lower is better."""
        return tuple(metrics.get(f"val_{measure}", 0.0) for measure in self.chosen_by)

    def on_device(self, batch: Batch) -> Batch:
        return self.transfer_batch_to_device(batch, self.model.device, 0)

    def configure_optimizers(self) -> Any:
        optim = self.optim
        optimizer = torch.optim.AdamW(
            self.model.parameters(),
            optim.lr,
            optim.betas,
            weight_decay=optim.weight_decay,
            fused=True,
        )
        if optim.decay == "noam":
            width = self.model.encoder.d_model
            scheduler = hybrid.NoamAnnealing(
                optimizer, d_model=width, warmup_steps=optim.warmup_steps, min_lr=optim.min_lr
            )
        else:  # not NeMo's, whose saved state would keep a run that is made longer at min_lr
            scheduler = get_cosine_with_min_lr_schedule_with_warmup(
                optimizer, optim.warmup_steps, self.trainer.max_steps, min_lr=optim.min_lr
            )
        return {
            "optimizer": optimizer,
            "lr_scheduler": {"scheduler": scheduler, "interval": "step"},
        }

    def train_dataloader(self) -> DataLoader[Batch]:
        rank, world_size = self.trainer.global_rank, self.trainer.world_size
        # Each rank has fitted batches to its own device, but all must cut the data alike.
        self.order = replace(self.order, limit=self.trainer.strategy.broadcast(self.order.limit))
        n_workers = min(self.order.config.n_workers, available_cores())
        return DataLoader(
            TrainingBatches(self.order, self.collate, self.position, rank, world_size),
            batch_size=None,
            num_workers=n_workers,
            # A fork server would die of a scheduler's SIGTERM, and its workers import NeMo anew.
            multiprocessing_context="fork" if n_workers else None,
            worker_init_fn=_outlive_termination,
            pin_memory=self.device.type == "cuda",
        )

    def training_step(self, batch: Batch, _: int) -> Tensor:
        # Dropout, SpecAugment and the look-ahead depend only on the step, so a resumed run repeats
        # an unbroken one with no generator state saved.
        random.seed(f"{self.order.seed} {self.global_step} {self.global_rank}")
        torch.manual_seed(random.getrandbits(63))
        for message in batch.unreadable:
            log.warning(message)
        self._ids, self.position = batch.ids, Position(*batch.resume_at)
        losses = self.losses(batch)
        self.step_metrics = {name: value.detach() for name, value in losses.items()}
        self.step_metrics["lr"] = self.trainer.optimizers[0].param_groups[0]["lr"]
        return losses["loss"] if batch.ids else losses["loss"] * 0

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        # The gradients are averaged over ranks by now, so every rank takes the same branch.
        norm = torch.nn.utils.clip_grad_norm_(
            self.model.parameters(), self.optim.clip_norm, foreach=True
        )
        self.step_metrics["grad_norm"] = norm
        if 0 < norm.item() < torch.inf:
            self._n_lost_in_a_row = 0
            return
        optimizer.zero_grad(set_to_none=True)  # AdamW leaves a weight with no gradient alone
        self._n_lost_in_a_row += 1
        if self._ids and not self.step_metrics["loss"] < torch.inf:
            cause = "the loss is not finite"
        else:
            cause = "there is no usable gradient"
        log.warning(f"Skipped step {self.global_step + 1}: {cause}. Clips: {' '.join(self._ids)}")
        if self._n_lost_in_a_row == _MAX_LOST_STEPS_IN_A_ROW:
            raise InputError(
                f"stopped after {self._n_lost_in_a_row} skipped steps in a row: "
                "the shards are unreadable, or optim.lr is too high"
            )

    def optimizer_step(self, *args: Any, **kwargs: Any) -> None:
        super().optimizer_step(*args, **kwargs)
        if self._n_lost_in_a_row == 0:
            self.average.update()

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["data_position"] = tuple(self.position)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        def shapes(state: dict[str, Any]) -> dict[str, Any]:
            return {name: getattr(value, "shape", None) for name, value in state.items()}

        if shapes(checkpoint["state_dict"]) != shapes(self.state_dict()):
            raise InputError(f"{self.trainer.ckpt_path} is the checkpoint of another model")
        self.position = Position(*checkpoint["data_position"])


def _outlive_termination(_: int) -> None:
    """A scheduler signals every process. The trainer still needs this one to end its step."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
