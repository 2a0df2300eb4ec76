"""Optional copies of metrics.jsonl, in TensorBoard or Weights & Biases. They get no transcripts."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from lightning.pytorch.loggers import TensorBoardLogger

from nemo_ext.console import log
from nemo_ext.files import fingerprint
from nemo_ext.parallel import is_first_process
from nemo_ext.tracking import start_wandb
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
    record, name = plan.run.read_record(), plan.experiment.name
    assert record is not None
    with start_wandb(
        plan.run.path,
        name=name,
        project=plan.experiment.logger.project,
        id=fingerprint(record["launches"][0]["started"], name, record["identity"]),
        config={**record["identity"], "commit": record["launches"][-1]["commit"]},
    ) as run:
        log.info(f"wandb logs to {f'{plan.run.path}/wandb, offline' if run.offline else run.url}")
        # Its own step counter may not go back, as ours does after a kill.
        run.define_metric("*", step_metric="step")
        yield lambda metrics, step: run.log({"step": step, **metrics})
