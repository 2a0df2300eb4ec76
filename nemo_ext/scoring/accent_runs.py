"""Runs with an accent.json, scored again from their hypotheses."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from nemo_ext.run_folder import RunFolder
from nemo_ext.scoring.hypotheses import HypothesisStore
from nemo_ext.scoring.measure import Measure
from nemo_ext.scoring.report_format import read_accent_report
from nemo_ext.scoring.scores import (
    Rates,
    SetScores,
    check_normalizer,
    estimate_together,
    score_morae,
    score_set,
)
from nemo_ext.scoring.staleness import refuse_stale


@dataclass(frozen=True)
class AccentRun:
    name: str  # of its folder
    report: dict[str, Any]
    scores: dict[tuple[str, Measure], SetScores]
    rates: Rates = field(default_factory=dict)

    @classmethod
    def scored(cls, folder: RunFolder, report: dict[str, Any]) -> Self:
        """From the files that the report's results name."""
        scores, fold_case = {}, report["normalizer"]["fold_case"]
        for row in report["results"]:
            name, measure, store = row["set"], Measure.of(row), store_of(folder, row)
            synthetic = report["sets"][name]["synthetic"]
            scores[name, measure] = (
                score_set(store, name, [measure], fold_case, synthetic)
                if measure.kind == "text"
                else score_morae(store, name, measure, synthetic)
            )
        return cls(folder.path.name, report, scores)

    @property
    def sets(self) -> dict[str, dict[str, Any]]:
        return self.report["sets"]

    @property
    def measures(self) -> list[Measure]:
        return list(dict.fromkeys(measure for _, measure in self.scores))


def store_of(folder: RunFolder, result: Mapping[str, Any]) -> HypothesisStore:
    return HypothesisStore(folder.path / Path(result["hypotheses"]).parents[1])


def read_accent_run(folder: RunFolder) -> AccentRun:
    report = read_accent_report(folder.accent_report)
    refuse_stale(folder, folder.accent_report, report)
    return rescore_accent(folder, report)


def rescore_accent(folder: RunFolder, report: dict[str, Any]) -> AccentRun:
    """Fails unless the hypotheses give the report's figures."""
    check_normalizer(report["normalizer"])
    run = AccentRun.scored(folder, report)
    for row in report["results"]:
        measure = Measure.of(row)
        run.scores[row["set"], measure].check(measure, row, folder.accent_report.name)
    return run


def estimate_accent_runs(runs: Iterable[AccentRun]) -> None:
    estimate_together(
        (name, scores, run.rates) for run in runs for (name, _), scores in run.scores.items()
    )
