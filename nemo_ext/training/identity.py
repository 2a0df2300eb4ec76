"""Decide whether a run folder may be trained into: afresh, further, or not at all."""

from typing import Any

from nemo_ext.config import flatten
from nemo_ext.errors import InputError
from nemo_ext.files import locked
from nemo_ext.parallel import is_first_process
from nemo_ext.training.plan import Plan
from nemo_ext.training.provenance import describe_launch


def identity_of(plan: Plan) -> dict[str, Any]:
    """The settings that make a run what it is. Hardware and step counts may change."""
    experiment = plan.experiment
    identity = experiment.model_dump(
        mode="json",
        include={"seed", "model", "optim", "tokenizer", "shards"},
        exclude={"tokenizer": {"max_uncovered_share"}},
    )
    if experiment.accent:
        identity["accent"] = experiment.accent.model_dump(mode="json", exclude={"decoding"})
        identity["data.train"] = {
            name: {"accents": False} for name, s in experiment.data.train.items() if not s.accents
        }
    identity["data"] = {
        "train": {
            name: {"clips": shards.folder.name, "share": round(plan.weights[name], 6)}
            for name, shards in plan.training.items()
        },
        "validation": {name: shards.folder.name for name, shards in plan.validation.items()},
    }
    if plan.parent:
        identity["parent"] = {"model": plan.parent.sha256, "tokenizer": experiment.parent.tokenizer}
    identity["trainer.loader"] = experiment.trainer.loader.model_dump(
        include={"window_clips", "join_share"}
    )
    identity["evaluate.fold_case"] = experiment.evaluate.fold_case  # it chooses the best step
    return dict(flatten(identity))


def refuse_changes(plan: Plan) -> None:
    """Never overwrite a trained model, nor go on training it as another."""
    run, identity = plan.run, identity_of(plan)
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


def begin_or_resume(plan: Plan, facts: dict[str, Any]) -> bool:
    """Record the run's settings and `facts`, and return whether it has steps left to take."""
    run, experiment = plan.run, plan.experiment
    with locked(run.path / "record"):
        refuse_changes(plan)
        has_weights = run.checkpoint.exists() or run.model.exists()
        record = (run.read_record() if has_weights else None) or {}
        step = record.get("step", 0)
        if step and record["best"] and not run.model.exists():
            raise InputError(f"{run.model} is missing. To train it again, delete {run.path}.")
        has_steps_left = step < experiment.trainer.max_steps
        if not has_steps_left and not run.model.exists():
            raise InputError(
                f"{run.path} was never validated; raise trainer.max_steps above {step}"
            )
        if has_steps_left and step and not run.checkpoint.exists():
            raise InputError(
                f"{run.checkpoint} is missing, so training cannot go on from step {step}"
            )
        if has_steps_left and is_first_process():
            run.update_record(
                identity=identity_of(plan),
                config=experiment.model_dump(mode="json"),
                step=step,
                best=record.get("best"),
                launches=[*record.get("launches", []), describe_launch(experiment, step)],
                **facts,
            )
        elif is_first_process() and step < record["config"]["trainer"]["max_steps"]:
            record["config"]["trainer"]["max_steps"] = step  # it has been told to end here
            run.update_record(config=record["config"])
        return has_steps_left
