"""Validation error rates, by the project's own scorers, equal on any number of ranks."""

from statistics import fmean

import torch

from nemo_ext.console import log
from nemo_ext.errors import InputError
from nemo_ext.parallel import batched_by_length
from nemo_ext.scoring.cer import ErrorRate
from nemo_ext.training.plan import Plan
from nemo_ext.training.task import Task


def validate(task: Task, plan: Plan) -> dict[str, float]:
    """`val_<measure>/<set>`, and `val_<measure>`: the plain mean over the sets that have it."""
    sets = plan.validation
    task.model.eval()
    rates = {name: _error_rates(task, plan, name) for name in sets}
    task.model.train()
    for name, chosen in plan.experiment.data.validation.items():
        if not chosen.scores_text:
            rates[name] = {m: rate for m, rate in rates[name].items() if not m.startswith("cer")}
    found = {m: [rate[m] for rate in rates.values() if m in rate] for m in task.measures}
    metrics = {f"val_{measure}": fmean(values) for measure, values in found.items() if values}
    return metrics | {f"val_{m}/{name}": rate for name in sets for m, rate in rates[name].items()}


@torch.no_grad()
def _error_rates(task: Task, plan: Plan, name: str) -> dict[str, float]:
    shards, config = plan.validation[name], plan.experiment.evaluate
    # Training's limit alone would not do: it was fitted in bf16, and this runs in float32.
    seconds = min(task.order.limit.seconds, config.batch_seconds)
    batches = list(
        batched_by_length(plan.validation_clips(name), lambda clip: clip.duration, seconds)
    )
    totals = dict.fromkeys(task.measures, ErrorRate())
    # Shares may be uneven or empty: ranks meet only in the sum below, so no clip is counted twice.
    for clips in batches[task.global_rank :: task.trainer.world_size]:
        batch = task.collate(clips, None)
        for message in batch.unreadable:
            log.warning(message)
        if batch.ids:
            for measure, errors in task.errors(task.on_device(batch), config.fold_case).items():
                totals[measure] += errors
    counts = torch.tensor(
        [(total.errors, total.total) for total in totals.values()], device=task.device
    )
    summed = task.trainer.strategy.reduce(counts, reduce_op="sum").tolist()
    rates = {m: ErrorRate(*pair).rate for m, pair in zip(totals, summed, strict=True) if pair[1]}
    if not rates:
        raise InputError(f"{shards.folder}: no validation clip could be read and scored")
    return rates
