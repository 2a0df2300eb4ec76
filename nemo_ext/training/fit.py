"""Assemble the model, the data and Lightning's trainer, and train."""

import logging
import warnings
from pathlib import Path
from typing import Any, Literal

import torch
from lightning.pytorch import Trainer
from lightning.pytorch.loggers import Logger, TensorBoardLogger
from lightning.pytorch.plugins.io import TorchCheckpointIO

from nemo_ext.curation.shards import ShardSet
from nemo_ext.curation.tokenizer import MODEL
from nemo_ext.engine.device import choose_device
from nemo_ext.errors import InputError
from nemo_ext.files import atomic_path, check_version
from nemo_ext.models import hybrid
from nemo_ext.models.initialize import calibrate
from nemo_ext.training.data import collate
from nemo_ext.run_folder import RunFolder
from nemo_ext.settings import Experiment
from nemo_ext.text.vocabulary import Vocabulary
from nemo_ext.training.order import DataOrder, Position, Source
from nemo_ext.training.supervisor import Supervisor
from nemo_ext.training.task import HybridTask

CHECKPOINT_VERSION = 1
_N_CALIBRATION_CLIPS = 16


class _CheckpointIO(TorchCheckpointIO):
    """Checkpoints that a kill cannot leave half-written, and that cannot run code when loaded."""

    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None
    ) -> None:
        with atomic_path(Path(path)) as partial:
            torch.save({**checkpoint, "format_version": CHECKPOINT_VERSION}, partial)

    def load_checkpoint(self, path: Any, map_location: Any = None) -> dict[str, Any]:
        try:
            checkpoint = torch.load(path, map_location="cpu", weights_only=True)
        except Exception:  # torch.load has no error type of its own
            raise InputError(f"{path}: corrupt, or not a training checkpoint") from None
        check_version(path, checkpoint, CHECKPOINT_VERSION)
        return checkpoint


def fit(
    experiment: Experiment, training: dict[str, ShardSet], validation: dict[str, ShardSet]
) -> bool:
    """Train, from the run's checkpoint if it has one. Returns whether this process is rank 0."""
    run = RunFolder(experiment.paths.run)
    task = build_task(experiment, training)
    for name in ("lightning.pytorch", "lightning.fabric"):
        for part in ("", ".utilities.rank_zero"):
            logging.getLogger(name + part).setLevel(logging.WARNING)
    with warnings.catch_warnings():
        # Advice for epochs and samplers, which this data order does not have.
        warnings.filterwarnings("ignore", module="lightning")
        trainer = _build_trainer(experiment, Supervisor(experiment, validation))
        trainer.fit(task, ckpt_path=run.checkpoint if run.checkpoint.exists() else None)
    return trainer.is_global_zero


def build_task(experiment: Experiment, training: dict[str, ShardSet]) -> HybridTask:
    tokenizer = RunFolder(experiment.paths.run).tokenizer
    vocabulary = Vocabulary((tokenizer / MODEL).read_bytes())
    sources = [
        Source(name, shards, experiment.data.train[name].weight or shards.n_clips)
        for name, shards in training.items()
    ]
    order = DataOrder(sources, experiment.trainer.loader, experiment.seed, vocabulary.covers)
    clips, _ = next(order.batches(Position()))  # fails here, clearly, rather than in a worker
    torch.manual_seed(experiment.seed)
    model = hybrid.build_model(experiment.model, tokenizer)
    if experiment.optim.init == "calibrated":
        batch = collate(clips[:_N_CALIBRATION_CLIPS], vocabulary)
        calibrate(model, batch.audio, batch.n_samples)
    return HybridTask(model, vocabulary, order, experiment.optim)


def _build_trainer(experiment: Experiment, supervisor: Supervisor) -> Trainer:
    config = experiment.trainer
    accelerator = choose_device(config.accelerator).type
    if accelerator == "cuda" and config.devices > torch.cuda.device_count():
        raise InputError(
            f"trainer.devices={config.devices}, but {torch.cuda.device_count()} GPUs are visible"
        )
    has_bf16 = accelerator == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    automatic: Literal["bf16-mixed", "32-true"] = "bf16-mixed" if has_bf16 else "32-true"
    return Trainer(
        accelerator=accelerator,
        devices=config.devices,
        num_nodes=config.num_nodes,
        strategy="ddp" if config.devices * config.num_nodes > 1 else "auto",
        precision=automatic if config.precision == "auto" else config.precision,
        max_steps=config.max_steps,
        max_epochs=-1,
        callbacks=[supervisor],
        logger=_loggers(experiment),
        plugins=[_CheckpointIO()],
        default_root_dir=experiment.paths.run,
        use_distributed_sampler=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )


def _loggers(experiment: Experiment) -> list[Logger]:
    if experiment.logger.kind == "tensorboard":
        return [TensorBoardLogger(experiment.paths.run, name="tensorboard", version="")]
    return []
