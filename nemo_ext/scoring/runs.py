"""The evaluated runs under one folder, scored again from their hypotheses."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nemo_ext.console import log, track
from nemo_ext.errors import InputError
from nemo_ext.run_folder import RunFolder
from nemo_ext.scoring.accent_runs import AccentRun, estimate_accent_runs, read_accent_run
from nemo_ext.scoring.hypotheses import HypothesisStore
from nemo_ext.scoring.quoted import QuotedSystem, paper
from nemo_ext.scoring.report_format import REPORT_KIND, read_report
from nemo_ext.scoring.scores import Rates, SetScores, check_normalizer, estimate_together, score_set
from nemo_ext.scoring.staleness import refuse_stale
from nemo_ext.scoring.system import Condition


@dataclass(frozen=True)
class Run:
    name: str  # of its folder
    model: dict[str, Any]
    normalizer: dict[str, Any]
    sets: dict[str, dict[str, Any]]
    conditions: list[Condition]
    speed: dict[str, Any] | None
    scores: dict[str, SetScores]
    rates: Rates = field(default_factory=dict)

    @property
    def quoted(self) -> QuotedSystem | None:
        """Its counterpart in the paper."""
        return paper().match(self.name, self.model["hub_name"])


def read_runs(folder: Path) -> tuple[dict[str, Run], dict[str, AccentRun], dict[str, str]]:
    """The runs with a CER and those with an accent report, and why others were left out."""
    runs, left_out = _read_each(folder, "report.json", read_run)
    accent_runs, reasons = _read_each(folder, "accent.json", read_accent_run)
    left_out |= {f"{name} (accent)": reason for name, reason in reasons.items()}
    for name, reason in left_out.items():
        log.warning(f"{name} is left out: {reason}. Evaluate it again.")
    if not (runs or accent_runs):
        raise InputError(
            f"{folder} holds no evaluated run that can be read; `make evaluate` writes "
            f"{folder / '<name>' / 'report.json'} or accent.json"
        )
    estimate_together(
        (name, scores, run.rates) for run in runs.values() for name, scores in run.scores.items()
    )
    estimate_accent_runs(accent_runs.values())
    return runs, accent_runs, left_out


def _read_each[AnyRun](
    folder: Path, report: str, read: Callable[[RunFolder], AnyRun | None]
) -> tuple[dict[str, AnyRun], dict[str, str]]:
    """One broken run does not stop the report."""
    runs, left_out = {}, {}
    paths = sorted(folder.glob(f"*/{report}"))
    for path in track(paths, "Scoring runs", len(paths)) if paths else ():
        name = path.parent.name
        try:
            if run := read(RunFolder(path.parent)):
                runs[name] = run
        except InputError as error:
            left_out[name] = str(error)
        except OSError as error:
            left_out[name] = f"{error.filename}: {error.strerror}"
        except (LookupError, TypeError, ValueError, RecursionError) as error:
            left_out[name] = f"its files are damaged ({type(error).__name__}: {error})"
        if name in left_out:
            # The page may be published, so it names no folder above the run.
            left_out[name] = left_out[name].replace(f"{path.parent}/", "")
    return runs, left_out


def read_run(folder: RunFolder) -> Run | None:
    found = json.loads(folder.report.read_bytes())
    if not isinstance(found, dict) or found.get("kind") != REPORT_KIND:
        return None
    report = read_report(folder.report)
    refuse_stale(folder, folder.report, report)
    return rescore(folder, report)


def rescore(folder: RunFolder, report: dict[str, Any]) -> Run:
    """Fails unless the hypotheses give the report's figures."""
    normalizer, sets = report["normalizer"], report["sets"]
    check_normalizer(normalizer)
    store, conditions = (
        HypothesisStore(folder.hypotheses),
        [*map(Condition.of, report["conditions"])],
    )
    scores = {
        name: score_set(store, name, conditions, normalizer["fold_case"], summary["synthetic"])
        for name, summary in sets.items()
    }
    for row in report["results"]:
        scores[row["set"]].check(Condition.of(row), row, folder.report.name)
    name = folder.path.name
    return Run(name, report["model"], normalizer, sets, conditions, report["speed"], scores)
