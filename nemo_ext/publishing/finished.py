"""A run whose model, reports and data are known to belong together."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from nemo_ext.accent.spec import AccentSpec
from nemo_ext.curation.datasets import Datasets
from nemo_ext.engine.checkpoint import read_config
from nemo_ext.errors import InputError
from nemo_ext.files import check_version
from nemo_ext.publishing.training_data import advising, check_training_data, first_difference
from nemo_ext.run_folder import RunFolder
from nemo_ext.scoring.accent_runs import rescore_accent, store_of
from nemo_ext.scoring.hypotheses import labelled, morae_of, texts_of
from nemo_ext.scoring.report_format import read_accent_report, read_report
from nemo_ext.scoring.runs import rescore
from nemo_ext.scoring.staleness import refuse_stale
from nemo_ext.settings import Experiment
from nemo_ext.training.parent import LINEAGE_KEY
from nemo_ext.training.provenance import LINEAGE_VERSION

_EVALUATE = "Run `make evaluate` with the same settings first."
_SAME_DATA = "Give publish the overrides and the corpora that training had."


@dataclass(frozen=True)
class FinishedRun:
    folder: RunFolder
    record: dict[str, Any]  # run.json
    model_config: dict[str, Any]  # from inside the .nemo file
    accent: AccentSpec | None
    report: dict[str, Any] | None  # report.json, of a FastConformer whose text was scored
    accent_report: dict[str, Any] | None  # accent.json, of a model with accent heads

    @classmethod
    def open(cls, experiment: Experiment, datasets: Datasets) -> Self:
        folder = RunFolder(experiment.paths.run)
        record, config = _finished_record(folder), read_config(folder.model)
        accent = AccentSpec.of(config)
        scores_text = any(test.scores_text for test in experiment.data.test.values())
        has_text = not accent or (accent.encoder == "fastconformer" and scores_text)
        report = _own_report(folder, folder.report, read_report) if has_text else None
        morae = _own_report(folder, folder.accent_report, read_accent_report) if accent else None
        run = cls(folder, record, config, accent, report, morae)
        if run.model_config.get(LINEAGE_KEY, {}).get("runs") != record["lineage"]:
            raise InputError(f"{folder.model} is not the model that this run trained")
        check_version(folder.model, run.model_config[LINEAGE_KEY], LINEAGE_VERSION)
        with advising(_SAME_DATA):
            check_training_data(experiment, datasets, record)
        for path, found in run.reports.items():
            run._check_test_sets(path, found, experiment, datasets)
        run._check_figures()
        return run

    @property
    def reports(self) -> dict[Path, dict[str, Any]]:
        found = {self.folder.report: self.report, self.folder.accent_report: self.accent_report}
        return {path: report for path, report in found.items() if report}

    @property
    def sha256(self) -> str:
        """Of the model, when it was evaluated."""
        return next(iter(self.reports.values()))["model"]["sha256"]

    def _check_test_sets(
        self, path: Path, report: dict[str, Any], experiment: Experiment, datasets: Datasets
    ) -> None:
        reported = {name: (s["corpus"], s["held_out"]) for name, s in report["sets"].items()}
        wanted = {
            name: (datasets.corpora.kind(test.corpus or name), test.held_out)
            for name, test in experiment.data.test.items()
            if test.scores_text or report is self.accent_report
        }
        if name := first_difference(reported, wanted):
            raise InputError(f"{path} and data.test differ in {name}. {_EVALUATE}")
        test_sets = datasets.test()
        # The results that share a folder share its references.
        for result in {Path(r["hypotheses"]).parent: r for r in report["results"]}.values():
            name, clips = result["set"], test_sets[result["set"]]
            if report is self.accent_report:
                clips = labelled(clips)
            said = texts_of(clips) if result.get("kind", "text") == "text" else morae_of(clips)
            if _words(said) != _words(store_of(self.folder, result).references(name)):
                raise InputError(f"test set {name} has changed since it was scored. {_EVALUATE}")

    def _check_figures(self) -> None:
        for report, score, hypotheses in (
            (self.report, rescore, self.folder.hypotheses),
            (self.accent_report, rescore_accent, self.folder.accent_hypotheses),
        ):
            with advising(f"Delete {hypotheses}, and evaluate again."):
                if report:
                    score(self.folder, report)


def _finished_record(folder: RunFolder) -> dict[str, Any]:
    record = folder.read_record()
    if not record:
        raise InputError(f"{folder.path} holds no training run. Train it first.")
    folder.refuse_unfinished("Finish training first.")
    folder.refuse_links()
    return record


def _own_report(folder: RunFolder, path: Path, read: Callable[[Path], Any]) -> dict[str, Any]:
    if not path.exists():
        raise InputError(f"{path} does not exist. {_EVALUATE}")
    report = read(path)
    with advising(_EVALUATE):
        if not report["model"]:
            raise InputError(f"{path} is of no model")
        refuse_stale(folder, path, report)
    return report


def _words(texts: dict[str, str]) -> dict[str, list[str]]:
    return {id_: text.split() for id_, text in texts.items()}
