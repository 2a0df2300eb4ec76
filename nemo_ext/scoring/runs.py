"""The evaluated runs under one folder, scored again from their hypotheses."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nemo_ext.console import log, track
from nemo_ext.errors import InputError
from nemo_ext.files import check_version
from nemo_ext.run_folder import RunFolder
from nemo_ext.scoring.hypotheses import HypothesisStore
from nemo_ext.scoring.quoted import QuotedSystem, paper
from nemo_ext.scoring.resampling import Estimate, estimate_rates
from nemo_ext.scoring.scores import SetScores, score_set
from nemo_ext.scoring.system import Condition
from nemo_ext.text.normalize import NORMALIZER_VERSION

REPORT_VERSION = 1
REPORT_KIND = "evaluation"  # other stages also write files called report.json


@dataclass(frozen=True)
class Run:
    name: str  # of its folder
    model: dict[str, Any]
    normalizer: dict[str, Any]
    sets: dict[str, dict[str, Any]]
    conditions: list[Condition]
    speed: dict[str, Any] | None
    scores: dict[str, SetScores]
    rates: dict[tuple[str, Condition], Estimate] = field(default_factory=dict)

    @property
    def quoted(self) -> QuotedSystem | None:
        """Its counterpart in the paper."""
        return paper().match(self.name, self.model["hub_name"])


def read_runs(folder: Path) -> tuple[dict[str, Run], dict[str, str]]:
    """The runs by name, and why others were left out. One broken run does not stop the report."""
    runs, left_out = {}, {}
    paths = sorted(folder.glob("*/report.json"))
    for path in track(paths, "Scoring runs", len(paths)):
        name = path.parent.name
        try:
            if run := read_run(RunFolder(path.parent)):
                runs[name] = run
        except InputError as error:
            left_out[name] = str(error)
        except OSError as error:
            left_out[name] = f"{error.filename}: {error.strerror}"
        except (KeyError, TypeError, ValueError) as error:
            left_out[name] = f"its files are damaged ({type(error).__name__}: {error})"
        if name in left_out:
            # The page may be published, so it names no folder above the run.
            left_out[name] = left_out[name].replace(f"{path.parent}/", "")
            log.warning(f"{name} is left out: {left_out[name]}. Evaluate it again.")
    if not runs:
        raise InputError(
            f"{folder} holds no evaluated run that can be read; `make evaluate` writes "
            f"{folder / '<name>' / 'report.json'}"
        )
    _estimate(list(runs.values()))
    return runs, left_out


def read_run(folder: RunFolder) -> Run | None:
    report = json.loads(folder.report.read_bytes())
    if not isinstance(report, dict) or report.get("kind") != REPORT_KIND:
        return None
    check_version(folder.report, report, REPORT_VERSION)
    normalizer, sets = report["normalizer"], report["sets"]
    if normalizer["version"] != NORMALIZER_VERSION:
        raise InputError(
            f"it was scored with normaliser {normalizer['version']}, not {NORMALIZER_VERSION}"
        )
    store, conditions = (
        HypothesisStore(folder.hypotheses),
        [*map(Condition.of, report["conditions"])],
    )
    scores = {
        name: score_set(store, name, conditions, normalizer["fold_case"], summary["synthetic"])
        for name, summary in sets.items()
    }
    for row in report["results"]:
        found = scores[row["set"]].total(Condition.of(row))
        # As when an evaluation of another model was stopped before it wrote its report.
        if (found.errors, found.total) != (row["errors"], row["total"]):
            raise InputError(f"{row['hypotheses']} no longer gives the figure in report.json")
    name = folder.path.name
    return Run(name, report["model"], normalizer, sets, conditions, report["speed"], scores)


def _estimate(runs: list[Run]) -> None:
    """Resample each test set once, for all the runs that share it."""
    sharing = defaultdict(list)
    for run in runs:
        for name, scores in run.scores.items():
            sharing[name, scores.basis].append(run)
    for (name, basis), group in sharing.items():
        places = [(run, condition) for run in group for condition in run.conditions]
        errors = [run.scores[name].errors[condition] for run, condition in places]
        rates = estimate_rates(errors, group[0].scores[name].lengths, basis)
        for (run, condition), rate in zip(places, rates, strict=True):
            run.rates[name, condition] = rate
