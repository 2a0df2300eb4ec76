"""Optional copies of metrics.jsonl, in TensorBoard or Weights & Biases. They get no transcripts."""

import os

from lightning.pytorch.loggers import Logger, TensorBoardLogger, WandbLogger

from nemo_ext.console import log
from nemo_ext.files import fingerprint
from nemo_ext.training.plan import Plan


def open_loggers(plan: Plan) -> list[Logger]:
    kind = plan.experiment.logger.kind
    if kind == "tensorboard":
        return [TensorBoardLogger(plan.run.path, name="tensorboard", version="")]
    return [_open_wandb(plan)] if kind == "wandb" else []


def close_loggers(loggers: list[Logger], has_succeeded: bool) -> None:
    """A series of experiments runs in one process, and wandb would go on logging to the first."""
    for logger in loggers:
        if isinstance(logger, WandbLogger):
            logger.experiment.finish(exit_code=int(not has_succeeded))


def _open_wandb(plan: Plan) -> WandbLogger:
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    os.environ.setdefault("WANDB_SILENT", "true")
    import wandb

    record = plan.run.read_record()
    assert record is not None
    try:
        is_online = wandb.login(prompt=False, verify=True)
    except wandb.Error as error:  # a logger must not stop a requeued job
        log.warning(f"wandb: {error}")
        is_online = False
    logger = WandbLogger(
        name=plan.experiment.name,
        project=plan.experiment.logger.project,
        save_dir=plan.run.path,
        id=fingerprint(record["launches"][0]["started"], plan.experiment.name, record["identity"]),
        offline=not is_online,
        config={**record["identity"], "commit": record["launches"][-1]["commit"]},
        # By default wandb also sends the console, the command line, paths and the git remote.
        settings=wandb.Settings(
            console="off",
            disable_git=True,
            save_code=False,
            host="",
            x_disable_meta=True,
            x_disable_machine_info=True,
            x_save_requirements=False,
        ),
    )
    run = logger.experiment
    log.info(f"wandb logs to {run.url}" if is_online else f"wandb logs offline, in {plan.run.path}")
    return logger
