"""What happens between steps: logging, validation, and saving, always in that order."""

import math
import signal
from collections import defaultdict
from contextlib import ExitStack
from typing import Any

from lightning.pytorch import Callback, Trainer
from torch import Tensor

from nemo_ext.console import Progress, log
from nemo_ext.models import hybrid
from nemo_ext.training.loggers import LogMetrics
from nemo_ext.training.plan import Plan
from nemo_ext.training.task import Task
from nemo_ext.training.validation import validate

_COUNTS = ("too_long_for_", "without_")  # of clips; summed over the steps, and not averaged
_NAMES = {
    "cer_rnnt": "RNNT CER",
    "cer_ctc": "CTC CER",
    "cer_tt": "TT CER",
    "mler": "MLER",
    "mler_ignoring_accent": "ignoring accent",
}


class Supervisor(Callback):
    """Validates in place of Lightning's loop, whose schedule a mid-epoch resume would shift."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._config, self._run = plan, plan.experiment.trainer, plan.run
        self.log_metrics: LogMetrics | None = None
        self._must_stop = False
        self._best: dict[str, float] | None = None
        self._recent: dict[str, list[Tensor | float]] = defaultdict(list)
        self._note, self._said = "", set[str]()
        self._stack = ExitStack()

    def state_dict(self) -> dict[str, Any]:
        return {"best": self._best}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._best = state_dict["best"]

    def on_train_start(self, trainer: Trainer, task: Task) -> None:  # type: ignore[override]
        # In place of Lightning's handler, which exits as if all were well and saves nothing.
        signal.signal(signal.SIGTERM, self._ask_to_stop)
        step, experiment = trainer.global_step, self._plan.experiment
        # What fine-tuning has to beat. New heads or pieces would say nothing of the parent.
        is_parent = self._plan.parent and experiment.parent.tokenizer == "keep" and not step
        before = validate(task, self._plan) if is_parent and not experiment.accent else None
        if not trainer.is_global_zero:
            return
        if before:
            log.info(f"The parent: validation {_summary(task, before)}")
        self._run.rewind_metrics(step)
        log.info(
            f"{f'Resuming at step {step}' if step else 'Training'} "
            f"on {trainer.world_size} x {task.device.type} in {trainer.precision}"
        )
        self._progress = self._stack.enter_context(
            Progress("Training", self._config.max_steps, step)
        )

    def on_train_batch_end(self, trainer: Trainer, task: Task, *_: Any) -> None:  # type: ignore[override]
        step, config = trainer.global_step, self._config

        def is_due(interval: int) -> bool:
            return step % interval == 0 or step == config.max_steps

        for name, value in task.step_metrics.items():
            self._recent[name].append(value)
        metrics = self._summarise_recent() if is_due(config.log_every_steps) else {}
        if is_due(config.validate_every_steps):
            metrics |= self._validate(trainer, task)
        if trainer.is_global_zero:
            if metrics:
                self._run.append_metrics({"step": step, **metrics})
                if self.log_metrics:
                    self.log_metrics(metrics, step)
            if "loss" in metrics:
                self._note = f"loss {metrics['loss']:.2f}"
            self._progress.advance(note=self._note)
        must_stop = trainer.strategy.reduce_boolean_decision(self._must_stop, all=False)
        if must_stop or is_due(config.checkpoint_every_steps):
            trainer.save_checkpoint(self._run.checkpoint)
            self.record(trainer)
        if must_stop:
            if trainer.is_global_zero:
                log.info(f"Told to stop; saved step {step}. The same command resumes.")
            raise SystemExit(128 + signal.SIGTERM)

    def record(self, trainer: Trainer) -> None:
        if trainer.is_global_zero:
            self._run.update_record(step=trainer.global_step, best=self._best)

    def _ask_to_stop(self, *_: Any) -> None:
        self._must_stop = True

    def on_train_end(self, *_: Any) -> None:
        self._stack.close()

    def on_exception(self, *_: Any) -> None:
        self._stack.close()

    def _summarise_recent(self) -> dict[str, float]:
        """Means since the last row, over the steps that were not skipped."""
        recent, self._recent = self._recent, defaultdict(list)
        finite = {
            name: list(filter(math.isfinite, map(float, row))) for name, row in recent.items()
        }
        means = {name: sum(values) / len(values) for name, values in finite.items() if values}
        counts = {name: sum(finite[name]) for name in means if name.startswith(_COUNTS)}
        for name in sorted(counts.keys() - self._said):
            if counts[name] and name.startswith("too_long_for_"):
                self._said.add(name)
                log.warning(
                    f"some clips have more labels than frames, and teach that head nothing; "
                    f"metrics.jsonl counts them as {name}"
                )
        return means | {"lr": finite["lr"][-1]} | counts

    def _validate(self, trainer: Trainer, task: Task) -> dict[str, float]:
        step = trainer.global_step
        with task.average.applied():
            metrics = validate(task, self._plan)
            is_best = self._best is None or task.rank(metrics) <= task.rank(self._best)
            if is_best:
                self._best = {"step": step, **metrics}
            if trainer.is_global_zero:
                if is_best:  # saved here, so that the file holds the very weights that were scored
                    hybrid.save_model(task.model, self._run.model)
                saved = f"; saved {self._run.model}" if is_best else ""
                log.info(f"Step {step}: validation {_summary(task, metrics)}{saved}")
        return metrics


def _summary(task: Task, metrics: dict[str, float]) -> str:
    rates = [(m, metrics[f"val_{m}"]) for m in task.measures if f"val_{m}" in metrics]
    return ", ".join(f"{_NAMES[measure]} {rate:.1%}" for measure, rate in rates)
