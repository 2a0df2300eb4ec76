"""A run whose model, report and data are known to belong together."""

from dataclasses import dataclass
from typing import Any, Self

from nemo_ext.config import flatten
from nemo_ext.curation.datasets import Datasets
from nemo_ext.engine.checkpoint import read_config
from nemo_ext.errors import InputError
from nemo_ext.files import check_version, read_document, sha256
from nemo_ext.run_folder import RunFolder
from nemo_ext.scoring.hypotheses import HypothesisStore
from nemo_ext.scoring.runs import REPORT_VERSION, read_run
from nemo_ext.scoring.system import Condition
from nemo_ext.settings import Experiment
from nemo_ext.training.provenance import LINEAGE_KEY, LINEAGE_VERSION, manifest_checksums

_EVALUATE = "Run `make evaluate` with the same settings first."
_SAME_DATA = "Give publish the overrides and the corpora that training had."


@dataclass(frozen=True)
class FinishedRun:
    folder: RunFolder
    record: dict[str, Any]  # run.json
    report: dict[str, Any]  # report.json
    model_config: dict[str, Any]  # from inside the .nemo file

    @classmethod
    def open(cls, experiment: Experiment, datasets: Datasets) -> Self:
        folder = RunFolder(experiment.paths.run)
        record = _finished_record(folder)
        run = cls(folder, record, _own_report(folder), read_config(folder.model))
        if run.model_config.get(LINEAGE_KEY, {}).get("runs") != record["lineage"]:
            raise InputError(f"{folder.model} is not the model that this run trained")
        check_version(folder.model, run.model_config[LINEAGE_KEY], LINEAGE_VERSION)
        run._check_training_data(experiment, datasets)
        run._check_test_sets(experiment, datasets)
        return run

    @property
    def conditions(self) -> list[Condition]:
        return list(map(Condition.of, self.report["conditions"]))

    def _check_training_data(self, experiment: Experiment, datasets: Datasets) -> None:
        def chosen(data: dict[str, Any]) -> dict[str, Any]:
            return dict(flatten({k: data[k] for k in ("train", "validation", "size_exponent")}))

        # The settings first: curating for other ones could take a teacher days.
        before, now = chosen(self.record["config"]["data"]), experiment.data.model_dump(mode="json")
        if key := _first_difference(before, chosen(now)):
            raise InputError(
                f"{self.folder.path} was trained with data.{key}={before.get(key)}, "
                f"not {chosen(now).get(key)}. {_SAME_DATA}"
            )
        if key := _first_difference(self.record["manifests"], manifest_checksums(datasets)):
            raise InputError(
                f"the manifest {key} differs from the one that {self.folder.path} was trained on. "
                + _SAME_DATA
            )

    def _check_test_sets(self, experiment: Experiment, datasets: Datasets) -> None:
        sets, store = self.report["sets"], HypothesisStore(self.folder.hypotheses)
        reported = {name: (s["corpus"], s["held_out"]) for name, s in sets.items()}
        wanted = {
            name: (datasets.corpora.kind(test.corpus or name), test.held_out)
            for name, test in experiment.data.test.items()
        }
        if name := _first_difference(reported, wanted):
            raise InputError(f"{self.folder.report} and data.test differ in {name}. {_EVALUATE}")
        for name, clips in datasets.test().items():
            said = {clip.utterance.id: clip.utterance.text.split() for clip in clips}
            if said != {id_: text.split() for id_, text in store.references(name).items()}:
                raise InputError(f"test set {name} has changed since it was scored. {_EVALUATE}")
        try:
            read_run(self.folder)
        except InputError as error:
            raise InputError(f"{error}. Delete {store.folder}, and evaluate again.") from None


def _finished_record(folder: RunFolder) -> dict[str, Any]:
    record = folder.read_record()
    if not record:
        raise InputError(f"{folder.path} holds no training run. Train it first.")
    folder.refuse_unfinished("Finish training first.")
    return record


def _own_report(folder: RunFolder) -> dict[str, Any]:
    if not folder.report.exists():
        raise InputError(f"{folder.report} does not exist. {_EVALUATE}")
    report = read_document(folder.report, REPORT_VERSION)
    if report["model"]["sha256"] != sha256(folder.model):
        raise InputError(f"{folder.report} is of another model than {folder.model}. {_EVALUATE}")
    return report


def _first_difference(before: dict[str, Any], now: dict[str, Any]) -> str | None:
    return next((key for key in before | now if before.get(key) != now.get(key)), None)
