"""Decide whether a run folder may be trained into: afresh, further, or not at all."""

from typing import Any

from nemo_ext.config import flatten
from nemo_ext.curation.datasets import Datasets
from nemo_ext.errors import InputError
from nemo_ext.files import locked
from nemo_ext.run_folder import RunFolder
from nemo_ext.settings import Experiment


def identity_of(experiment: Experiment, datasets: Datasets) -> dict[str, Any]:
    """The settings that make a run what it is. Hardware and step counts may change."""
    chosen = {"seed", "model", "optim", "tokenizer", "shards"}
    identity = experiment.model_dump(mode="json", include=chosen)
    identity["data"] = {
        "train": {
            name: {"clips": shards.folder.name, "weight": experiment.data.train[name].weight}
            for name, shards in datasets.training().items()
        },
        "validation": {name: shards.folder.name for name, shards in datasets.validation().items()},
    }
    identity["trainer.loader.window_clips"] = experiment.trainer.loader.window_clips
    return dict(flatten(identity))


def refuse_changes(run: RunFolder, identity: dict[str, Any]) -> None:
    """Never overwrite a trained model, nor go on training it as another."""
    if not (run.checkpoint.exists() or run.model.exists()):
        return
    before = (run.read_record() or {}).get("identity")
    if before == identity:
        return
    cause = "a model that it has no record of"
    if before:
        keys = [key for key in {**before, **identity} if before.get(key) != identity.get(key)]
        changes = [f"{key} was {before.get(key)}, now {identity.get(key)}" for key in keys[:3]]
        cause = f"a run with other settings ({'; '.join(changes)})"
    raise InputError(f"{run.path} holds {cause}. Choose another name=..., or delete the folder.")


def begin_or_resume(run: RunFolder, experiment: Experiment, identity: dict[str, Any]) -> bool:
    """Record the run's settings, and return whether it has steps left to take."""
    with locked(run.path / "record"):
        refuse_changes(run, identity)
        record = run.read_record() or {}
        has_weights = run.checkpoint.exists() or run.model.exists()
        step = record.get("step", 0) if has_weights else 0
        if step and record["best"] and not run.model.exists():
            raise InputError(f"{run.model} is missing. To train it again, delete {run.path}.")
        if step >= experiment.trainer.max_steps:
            return False
        if step and not run.checkpoint.exists():
            raise InputError(
                f"{run.checkpoint} is missing, so training cannot go on from step {step}"
            )
        best = record["best"] if step else None
        run.update_record(
            identity=identity, config=experiment.model_dump(mode="json"), step=step, best=best
        )
        return True
