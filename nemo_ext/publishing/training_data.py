"""Whether today's settings and corpora give the clips that a run was trained on.

Curation drops what a test set shares, so the same clips also show that every test set is held out.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from nemo_ext.config import flatten
from nemo_ext.curation.datasets import Datasets
from nemo_ext.errors import InputError
from nemo_ext.run_folder import RunFolder
from nemo_ext.settings import EvaluationSet, Experiment
from nemo_ext.training.provenance import manifest_checksums

_TO_AUDIT = (
    "So the test sets cannot be shown to be held out. Give evaluate the overrides and the corpora "
    "that training had, or set held_out=false for every test set."
)


def check_training_data(experiment: Experiment, datasets: Datasets, record: dict[str, Any]) -> None:
    """`record` is the run's run.json."""

    def chosen(data: dict[str, Any]) -> dict[str, Any]:
        return dict(flatten({k: data[k] for k in ("train", "validation", "size_exponent")}))

    # The settings first: curating for other ones could take a teacher days.
    run, config = experiment.paths.run, record["config"]
    before, now = chosen(config["data"]), chosen(experiment.data.model_dump(mode="json"))
    if key := first_difference(before, now):
        raise InputError(f"{run} was trained with data.{key}={before.get(key)}, not {now.get(key)}")
    if lifted := {*config["curation"]["exclude_shared"]} - {*experiment.curation.exclude_shared}:
        raise InputError(f"{run} was trained with {min(lifted)} in curation.exclude_shared")
    if key := first_difference(record["manifests"], manifest_checksums(datasets)):
        raise InputError(
            f"the manifest {key} differs from the one that {run} was trained on: its corpus has "
            "changed, or what a test set shares with it"
        )


def check_held_out(experiment: Experiment, datasets: Datasets) -> None:
    """Before a run's own model is scored: its test sets may have changed since it was trained."""
    record, data = RunFolder(experiment.paths.run).read_record(), experiment.data
    if not (record and any(test.held_out for test in data.test.values())):
        return
    # A set that is now left out, or cut short, still kept its clips out of training.
    former = {
        f"{name}.former": test.model_copy(update={"corpus": corpus})
        for name, fields in record["config"]["data"]["test"].items()
        if (test := EvaluationSet(**fields)).held_out
        and test != data.test.get(name)
        and (corpus := test.corpus or name) in data.corpora
        and datasets.corpora.is_present(corpus)
    }
    if former:
        data = data.model_copy(update={"test": data.test | former})
        datasets = Datasets(experiment.model_copy(update={"data": data}))
    with advising(_TO_AUDIT):
        check_training_data(experiment, datasets, record)


@contextmanager
def advising(advice: str) -> Iterator[None]:
    """For code that knows the cause, but not what the user was trying to do."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{str(error).removesuffix('.')}. {advice}") from None


def first_difference(before: dict[str, Any], now: dict[str, Any]) -> str | None:
    return next((key for key in before | now if before.get(key) != now.get(key)), None)
