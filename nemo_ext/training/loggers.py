"""Optional copies of metrics.jsonl, in TensorBoard or Weights & Biases. They get no transcripts."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from lightning.pytorch.loggers import TensorBoardLogger

from nemo_ext.console import log
from nemo_ext.files import fingerprint
from nemo_ext.parallel import is_first_process
from nemo_ext.training.plan import Plan

LogMetrics = Callable[[dict[str, float], int], None]


@contextmanager
def open_logger(plan: Plan) -> Iterator[LogMetrics | None]:
    kind = plan.experiment.logger.kind
    if kind == "local" or not is_first_process():
        yield None
    elif kind == "tensorboard":
        board = TensorBoardLogger(plan.run.path, name="tensorboard", version="")
        try:
            yield board.log_metrics
        finally:
            board.finalize("finished")
    else:
        yield from _wandb(plan)


def _wandb(plan: Plan) -> Iterator[LogMetrics]:
    """Not Lightning's logger, whose way of going offline a running wandb service ignores."""
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    os.environ.setdefault("WANDB_SILENT", "true")
    import wandb

    record, name = plan.run.read_record(), plan.experiment.name
    assert record is not None
    try:
        is_online = wandb.login(prompt=False, verify=True)
    except wandb.Error as error:  # a logger must not stop a requeued job
        log.warning(f"wandb: {error}")
        is_online = False
    with wandb.init(
        name=name,
        project=plan.experiment.logger.project,
        dir=plan.run.path,
        id=fingerprint(record["launches"][0]["started"], name, record["identity"]),
        resume="allow" if is_online else None,
        mode="online" if is_online else "offline",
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
    ) as run:
        log.info(f"wandb logs to {run.url if is_online else f'{plan.run.path}/wandb, offline'}")
        # Its own step counter may not go back, as ours does after a kill.
        run.define_metric("*", step_metric="step")
        yield lambda metrics, step: run.log({"step": step, **metrics})
