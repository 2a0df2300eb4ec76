"""All runs side by side, in the paper's tables: <runs>/report/report.json and report.html."""

from pathlib import Path
from typing import Any

from nemo_ext.console import log
from nemo_ext.errors import InputError
from nemo_ext.files import write_document
from nemo_ext.scoring import plots
from nemo_ext.scoring.factorial import factorial_tables
from nemo_ext.scoring.page import percent, points, print_table, write_page
from nemo_ext.scoring.paper_tables import (
    featured_runs,
    lookahead_tables,
    mixture_table,
    speed_table,
    system_tables,
)
from nemo_ext.scoring.quoted import MEAN, paper
from nemo_ext.scoring.resampling import CONFIDENCE, N_DRAWS
from nemo_ext.scoring.runs import Run, read_runs
from nemo_ext.scoring.system import Condition

COMPARISON_VERSION = 1


def write_comparison(runs: Path) -> None:
    found, left_out = read_runs(runs)
    path = runs / "report" / "report.json"
    if (path.parent / "hypotheses").exists():
        raise InputError(f"{path.parent} is a run, and the comparison would replace its report")
    featured = featured_runs(found)
    report: dict[str, Any] = {
        "kind": "comparison",
        "quoted_from": paper().source,
        "statistics": {"confidence": CONFIDENCE, "draws": N_DRAWS},
        "synthetic_sets": sorted(
            {name for run in found.values() for name, s in run.sets.items() if s["synthetic"]}
        ),
        "systems": system_tables(featured),
        "lookaheads": lookahead_tables(featured),
        "mixtures": mixture_table(found),
        "factorial": factorial_tables(found),
        "speed": speed_table(featured),
        "runs": {name: _describe(run) for name, run in found.items()},
        "left_out": left_out,
    }
    write_document(path, COMPARISON_VERSION, report)
    write_page(path.with_suffix(".html"), "comparison.html", report=report, plots=plots)
    _print_summary(report)
    log.info(f"Wrote {path} and {path.with_suffix('.html')}")


def _describe(run: Run) -> dict[str, Any]:
    return {
        "model": run.model,
        "normalizer": run.normalizer,
        "sets": {name: s | {"basis": run.scores[name].basis} for name, s in run.sets.items()},
        "results": [
            {"set": name, **condition._asdict(), "rate": rate.value, **rate.interval()}
            for (name, condition), rate in run.rates.items()
        ],
    }


def _print_summary(report: dict[str, Any]) -> None:
    marks: set[str] = set()

    def figure(cell: dict[str, Any]) -> str:
        if not (found := cell["measured"]):
            return "- "
        mark = "*" * (not found["held_out"]) + "!" * (not found["comparable"])
        marks.update(mark)
        return percent(found["value"]) + (mark or " ")

    for table in report["systems"]:
        if rows := [row for row in table["rows"] if row["run"]]:
            lines = [
                [f"{row['label']}, {Condition.of(row)}", *map(figure, row["cells"].values())]
                for row in rows
            ]
            print_table([["CER %", *(f"{name} " for name in table["columns"])], *lines])
            print()
    factorial = report["factorial"]
    effects = [
        [
            row["label"],
            points(e["value"]),
            f"{points(e['low'])} to {points(e['high'])}",
            f"{e['p']:.4f}",
        ]
        for row in factorial["effects"]["rows"]
        if (e := row["cells"][MEAN]["measured"])
    ]
    if effects:
        print_table([["Effect on mean CER", "points", f"{CONFIDENCE:.0%} interval", "p"], *effects])
        print("The intervals cover the sampling of test clips, and not training seeds.")
    elif factorial["missing"]:
        print(f"The 2x2 study lacks {', '.join(factorial['missing'])}.")
    else:
        print("The 2x2 study has no mean effects: its runs differ in test sets or normaliser.")
    if "*" in marks:
        print("* Seen in training, and left out of the mean.")
    if "!" in marks:
        print("! Other references or another normaliser than the rest of its column.")
    if report["synthetic_sets"]:
        names = ", ".join(report["synthetic_sets"])
        print(f"Synthetic speech, which cannot be compared with the paper's figures: {names}")
