"""Assemble the model, the data and Lightning's trainer, and train."""

import logging
import warnings
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import torch
from lightning.fabric.plugins.environments.lightning import LightningEnvironment
from lightning.fabric.plugins.environments.torchelastic import TorchElasticEnvironment
from lightning.pytorch import Callback, Trainer
from lightning.pytorch.plugins.io import TorchCheckpointIO
from lightning.pytorch.strategies import DDPStrategy

from nemo_ext import settings
from nemo_ext.console import log
from nemo_ext.curation.tokenizer import write_stand_in
from nemo_ext.engine.device import choose_device, device_name, has_fast_bf16
from nemo_ext.errors import InputError
from nemo_ext.files import atomic_path, check_version, require_space
from nemo_ext.parallel import is_first_process
from nemo_ext.run_folder import RunFolder
from nemo_ext.settings import Experiment
from nemo_ext.training import memory
from nemo_ext.training.assembly import build_task, untrained_task
from nemo_ext.training.loggers import open_logger
from nemo_ext.training.order import BatchLimit
from nemo_ext.training.plan import Plan
from nemo_ext.training.supervisor import Supervisor
from nemo_ext.training.task import Task

CHECKPOINT_VERSION = 1
# A checkpoint (weights, average, two moments) and a model, each beside the one that it replaces.
_DISK_BYTES_PER_PARAMETER = 2 * (16 + 4)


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
        if not checkpoint.keys() >= {"state_dict", "optimizer_states", "data_position"}:
            raise InputError(f"{path}: not a training checkpoint")
        return checkpoint


def fit(plan: Plan) -> None:
    """Train, from the run's checkpoint if it has one."""
    run, supervisor = plan.run, Supervisor(plan)
    trainer, task = (
        _build_trainer(plan.experiment.trainer, run.path, [supervisor]),
        build_task(plan),
    )
    limit = _checked_limit(plan.experiment, task, trainer)
    task.order = replace(task.order, limit=limit)
    if is_first_process():
        run.update_record(batch_limit=asdict(limit))
        log.info(plan.describe_steps(limit, sum(p.numel() for p in task.model.parameters())))
    with open_logger(plan) as supervisor.log_metrics, warnings.catch_warnings():
        # Advice for epochs and samplers, which this data order does not have.
        warnings.filterwarnings("ignore", module="lightning")
        warnings.filterwarnings("ignore", "Grad strides do not match")  # of an axis of length 1
        trainer.fit(task, ckpt_path=run.checkpoint if run.checkpoint.exists() else None)
    supervisor.record(trainer)  # a kill may have come between the last checkpoint and its record
    trainer.strategy.barrier()


def rehearse(experiment: Experiment, model_config: dict[str, Any], n_pieces: int) -> None:
    """The checks that `fit` begins with, on a stand-in tokenizer: they need no data."""
    one_node = experiment.trainer.model_copy(update={"num_nodes": 1})
    trainer = _build_trainer(one_node, experiment.paths.run, [])
    with TemporaryDirectory() as folder:
        task = untrained_task(experiment, model_config, write_stand_in(Path(folder), n_pieces), [])
    _checked_limit(experiment, task, trainer)


def _checked_limit(experiment: Experiment, task: Task, trainer: Trainer) -> BatchLimit:
    """Batches that are known to fit this process's device, if there is room to save the model."""
    run, config, model = RunFolder(experiment.paths.run), experiment.trainer, task.model
    n_parameters = sum(parameter.numel() for parameter in model.parameters())
    used = sum(path.stat().st_size for path in (run.checkpoint, run.model) if path.exists())
    require_space(run.path, n_parameters * _DISK_BYTES_PER_PARAMETER - used, "checkpoints")

    device = trainer.strategy.root_device
    model.to(device).train()
    probe = memory.Probe(task, trainer.precision_plugin.forward_context)
    room = memory.usable_bytes(device, config.devices)
    statistics = [buffer.clone() for buffer in model.buffers()]
    if config.loader.batch_seconds != "auto":
        limit = BatchLimit(config.loader.batch_seconds)
    elif run.checkpoint.exists() and (before := (run.read_record() or {}).get("batch_limit")):
        limit = BatchLimit(**before)  # so that a resumed run deals the same batches
    else:
        limit = memory.fit_batches(probe, config.loader, room)
    if n_clips := config.loader.max_batch_clips:
        limit = replace(limit, max_clips=max(1, n_clips // (config.devices * config.num_nodes)))
    memory.check_batches(probe, limit, config.loader, room)
    for buffer, before in zip(model.buffers(), statistics, strict=True):
        buffer.copy_(before)  # a stock model's batch norm has just seen the probe's noise
    return limit


def _build_trainer(config: settings.Trainer, folder: Path, callbacks: list[Callback]) -> Trainer:
    device = choose_device(config.accelerator)
    if device.type == "cuda" and config.devices > torch.cuda.device_count():
        raise InputError(
            f"trainer.devices={config.devices}, but {torch.cuda.device_count()} GPUs are visible"
        )
    if config.precision == "bf16-mixed" and not has_fast_bf16(device):
        raise InputError(f"{device_name(device)} has no bf16; set trainer.precision=auto")
    has_bf16 = device.type == "cuda" and has_fast_bf16(device)
    automatic: Literal["bf16-mixed", "32-true"] = "bf16-mixed" if has_bf16 else "32-true"
    # Never Lightning's Slurm mode, which would take over requeueing and write its own checkpoints.
    has_torchrun = TorchElasticEnvironment.detect()
    if config.num_nodes > 1 and not has_torchrun:
        raise InputError(
            "several nodes need torchrun; start each with make NODES=... NODE_RANK=..."
        )
    for name in ("lightning.pytorch", "lightning.fabric", "pytorch_lightning", "lightning_fabric"):
        for part in ("", ".utilities.rank_zero"):
            logging.getLogger(name + part).setLevel(logging.WARNING)
    # The buffers are the moving average, which every rank computes alike.
    ddp = DDPStrategy(broadcast_buffers=False, gradient_as_bucket_view=True)
    return Trainer(
        accelerator=device.type,
        devices=config.devices,
        num_nodes=config.num_nodes,
        strategy=ddp if config.devices * config.num_nodes > 1 else "auto",
        precision=automatic if config.precision == "auto" else config.precision,
        max_steps=config.max_steps,
        max_epochs=-1,
        callbacks=callbacks,
        logger=False,
        plugins=[
            _CheckpointIO(),
            TorchElasticEnvironment() if has_torchrun else LightningEnvironment(),
        ],
        default_root_dir=folder,
        use_distributed_sampler=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
