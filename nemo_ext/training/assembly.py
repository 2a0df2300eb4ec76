"""From a plan to the task that trains it: the model, its starting weights, and its data."""

from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import torch

from nemo_ext.curation.tokenizer import MODEL
from nemo_ext.engine.checkpoint import read_weights
from nemo_ext.errors import InputError
from nemo_ext.models import hybrid
from nemo_ext.models.initialize import calibrate, inherit
from nemo_ext.settings import Experiment
from nemo_ext.text.vocabulary import Vocabulary
from nemo_ext.training.hybrid_task import HybridTask
from nemo_ext.training.order import BatchLimit, DataOrder, Position, Source
from nemo_ext.training.plan import Plan
from nemo_ext.training.task import Task

_CALIBRATION_BATCH = BatchLimit(30)
_N_STANDARDISING_BATCHES = 8


def build_task(plan: Plan) -> Any:
    experiment, sets = plan.experiment, plan.experiment.data.train
    sources = [
        Source(name, shards, plan.weights[name], sets[name.partition("/")[0]].accents)
        for name, shards in plan.training.items()
    ]
    torch.manual_seed(experiment.seed)
    task: Any = untrained_task(experiment, plan.model, plan.run.tokenizer, sources)
    batches = task.order.batches(Position())
    clips, _ = next(batches)  # fails here, clearly, rather than in a worker
    is_calibrated = experiment.optim.init == "calibrated"
    if plan.parent:
        weights, own = read_weights(plan.parent.path), _vocabulary(plan.run.tokenizer)
        try:
            inherit(task.model, weights, own.tokens_in(plan.parent.vocabulary))
        except (LookupError, RuntimeError) as error:
            cause = " ".join(str(error).split())[:200]
            raise InputError(f"{plan.parent.path}: weights of another model ({cause})") from None
    elif is_calibrated and experiment.has_fastconformer:
        batch = task.collate(clips, None)
        calibrate(task.model, batch.audio, batch.n_samples)
    if is_calibrated and experiment.accent:
        task.standardise(clips for clips, _ in islice(batches, _N_STANDARDISING_BATCHES))
    task.average.restart()
    return task


def untrained_task(
    experiment: Experiment, model: dict[str, Any], tokenizer: Path, sources: list[Source]
) -> Task:
    order = partial(
        DataOrder, sources, experiment.trainer.loader, _CALIBRATION_BATCH, experiment.seed
    )
    vocabulary = _vocabulary(tokenizer) if experiment.trains_text else None
    if not experiment.accent:
        assert vocabulary is not None
        built = hybrid.build_model(model, tokenizer)
        return HybridTask(built, vocabulary, order(vocabulary.covers), experiment.optim)

    from nemo_ext.models import accent
    from nemo_ext.training.accent_task import AccentTask, labels_of

    return AccentTask(
        accent.build_model(model, tokenizer),
        vocabulary,
        order(bool, partial(labels_of, vocabulary=vocabulary)),
        experiment.optim,
        experiment.accent,
    )


def _vocabulary(tokenizer: Path) -> Vocabulary:
    return Vocabulary((tokenizer / MODEL).read_bytes())
