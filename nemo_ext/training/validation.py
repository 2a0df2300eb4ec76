"""Validation CER, by the project's own scorer, equal on any number of ranks."""

from collections.abc import Mapping
from statistics import fmean

import torch

from nemo_ext.console import log
from nemo_ext.curation.shards import ShardSet
from nemo_ext.errors import InputError
from nemo_ext.models import hybrid
from nemo_ext.parallel import batched_by_length
from nemo_ext.scoring.cer import ErrorRate, character_errors
from nemo_ext.training.data import collate
from nemo_ext.training.task import HybridTask

DECODERS = ("rnnt", "ctc")


def validate(task: HybridTask, sets: Mapping[str, ShardSet], fold_case: bool) -> dict[str, float]:
    """`val_cer_<decoder>`, the plain mean over the sets, and `val_cer_<decoder>/<set>`."""
    task.model.eval()
    rates = {name: _error_rates(task, shards, fold_case) for name, shards in sets.items()}
    task.model.train()
    metrics = {f"val_cer_{d}": fmean(rate[d] for rate in rates.values()) for d in DECODERS}
    return metrics | {f"val_cer_{d}/{name}": rates[name][d] for name in sets for d in DECODERS}


def _error_rates(task: HybridTask, shards: ShardSet, fold_case: bool) -> dict[str, float]:
    batches = list(batched_by_length(shards, lambda clip: clip.duration, task.order.limit.seconds))
    totals = dict.fromkeys(DECODERS, ErrorRate())
    # Shares may be uneven or empty: ranks meet only in the sum below, so no clip is counted twice.
    for clips in batches[task.global_rank :: task.trainer.world_size]:
        batch = collate(clips, task.vocabulary)
        for message in batch.unreadable:
            log.warning(message)
        decoded = hybrid.decode(
            task.model, batch.audio.to(task.device), batch.n_samples.to(task.device)
        )
        for decoder in DECODERS:
            for reference, tokens in zip(batch.texts, decoded[decoder], strict=bool(batch.ids)):
                hypothesis = task.vocabulary.decode(tokens)
                totals[decoder] += character_errors(reference, hypothesis, fold_case)
    counts = torch.tensor(
        [(total.errors, total.total) for total in totals.values()], device=task.device
    )
    summed = task.trainer.strategy.reduce(counts, reduce_op="sum").tolist()
    if summed[0][1] == 0:
        raise InputError(f"{shards.folder}: no validation clip could be read")
    return {decoder: ErrorRate(*pair).rate for decoder, pair in zip(DECODERS, summed, strict=True)}
