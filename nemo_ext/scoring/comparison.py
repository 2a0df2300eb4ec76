"""All runs side by side, in the papers' tables: <runs>/report/report.json and report.html."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from nemo_ext.console import log
from nemo_ext.errors import InputError
from nemo_ext.scoring import plots
from nemo_ext.scoring.accent_runs import AccentRun
from nemo_ext.scoring.accent_tables import accent_tables
from nemo_ext.scoring.factorial import factorial_tables
from nemo_ext.scoring.page import (
    MACHINE_MADE,
    percent,
    points,
    print_table,
    sets_with,
    write_report_and_page,
)
from nemo_ext.scoring.paper_tables import (
    featured_runs,
    lookahead_tables,
    mixture_table,
    speed_table,
    system_tables,
)
from nemo_ext.scoring.quoted import MEAN, accent_paper, paper
from nemo_ext.scoring.resampling import CONFIDENCE, N_DRAWS
from nemo_ext.scoring.runs import Run, read_runs
from nemo_ext.scoring.system import Condition

COMPARISON_VERSION = 1


def write_comparison(runs: Path) -> None:
    found, accent_runs, left_out = read_runs(runs)
    path = runs / "report" / "report.json"
    if (path.parent / "hypotheses").exists():
        raise InputError(f"{path.parent} is a run, and the comparison would replace its report")
    featured = featured_runs(found)
    all_sets = [run.sets for run in found.values()] + [run.sets for run in accent_runs.values()]

    def flagged(flag: str) -> list[str]:
        return sorted({name for sets in all_sets for name in sets_with(flag, sets)})

    report: dict[str, Any] = {
        "kind": "comparison",
        "quoted_from": paper().source,
        "statistics": {"confidence": CONFIDENCE, "draws": N_DRAWS},
        "synthetic_sets": flagged("synthetic"),
        "machine_made_sets": flagged("machine_made"),
        "systems": system_tables(featured),
        "lookaheads": lookahead_tables(featured),
        "mixtures": mixture_table(found),
        "factorial": factorial_tables(found),
        "speed": speed_table(featured),
        "runs": {name: _describe(run) for name, run in found.items()},
        "accent": _accent_section(accent_runs) if accent_runs else None,
        "left_out": left_out,
    }
    write_report_and_page(path, COMPARISON_VERSION, report, "comparison.html", plots=plots)
    _print_summary(report)
    log.info(f"Wrote {path} and {path.with_suffix('.html')}")


def _describe(run: Run) -> dict[str, Any]:
    return {
        "model": run.model,
        "normalizer": run.normalizer,
        "sets": {name: s | {"basis": run.scores[name].basis} for name, s in run.sets.items()},
        "results": [
            {"set": name, **output._asdict(), "rate": rate.value, **rate.interval()}
            for (name, output), rate in run.rates.items()
        ],
    }


def _accent_section(runs: Mapping[str, AccentRun]) -> dict[str, Any]:
    keys = ("model", "normalizer", "lexicon", "fusion", "sets", "rows", "texts")
    return {
        "quoted_from": accent_paper().source,
        **accent_tables(runs),
        "runs": {name: {key: run.report[key] for key in keys} for name, run in runs.items()},
    }


def _print_summary(report: dict[str, Any]) -> None:
    marks: set[str] = set()

    def figure(cell: dict[str, Any]) -> str:
        if not (found := cell["measured"]):
            return "- "
        mark = "*" * (not found["held_out"]) + "!" * (not found["comparable"])
        marks.update(mark)
        return percent(found["value"]) + (mark or " ")

    def show(title: str, tables: list[dict[str, Any]], detail: Callable[[Any], object]) -> None:
        for table in tables:
            if rows := [row for row in table["rows"] if row["run"]]:
                lines = [
                    [
                        f"{row['label']}, {detail(row)}".removesuffix(", "),
                        *map(figure, row["cells"].values()),
                    ]
                    for row in rows
                ]
                print_table([[title, *(f"{name} " for name in table["columns"])], *lines])
                print()

    show("CER %", report["systems"], Condition.of)
    if accent := report["accent"]:
        for title, tables in {
            "MLER %, accent counted": accent["counted"],
            "MLER %, accent ignored": accent["ignored"],
            "Text CER %": accent["text"],
            "Tasks: MLER %, accent counted": [accent["tasks"]],
        }.items():
            show(title, tables, lambda row: row["note"].partition(";")[0])
    if report["runs"]:
        _print_effects(report["factorial"])
    if "*" in marks:
        print("* Seen in training, and left out of the mean.")
    if "!" in marks:
        print("! Other references or another normaliser than the rest of its column.")
    if report["synthetic_sets"]:
        names = ", ".join(report["synthetic_sets"])
        print(f"Synthetic speech, which cannot be compared with the paper's figures: {names}")
    if report["machine_made_sets"]:
        print(f"{MACHINE_MADE}: {', '.join(report['machine_made_sets'])}")


def _print_effects(factorial: dict[str, Any]) -> None:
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
