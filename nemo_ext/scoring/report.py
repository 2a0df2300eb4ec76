"""One run's results: report.json, report.html, and a summary on standard output."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from nemo_ext.console import log
from nemo_ext.engine.checkpoint import locate
from nemo_ext.files import sha256, write_document
from nemo_ext.run_folder import RunFolder
from nemo_ext.scoring.cer import character_edits, character_errors, total_errors
from nemo_ext.scoring.chart import line_chart
from nemo_ext.scoring.hypotheses import HypothesisStore, TestSet
from nemo_ext.scoring.page import write_page
from nemo_ext.settings import Experiment
from nemo_ext.text.normalize import NORMALIZER_VERSION

REPORT_VERSION = 1
_N_WORST = 25
_N_SAMPLES = 10


def write_report(
    experiment: Experiment, test_sets: Sequence[TestSet], store: HypothesisStore
) -> None:
    run, fold_case = RunFolder(experiment.paths.run), experiment.evaluate.fold_case
    model, conditions = locate(experiment.evaluate.model), test_sets[0].conditions
    results: list[dict[str, Any]] = [
        {
            "set": test_set.name,
            **condition._asdict(),
            **total_errors(store.pairs(test_set.name, condition).values(), fold_case).as_dict(),
            "hypotheses": f"{store.folder.name}/{test_set.name}/{condition.file}",
        }
        for test_set in test_sets
        for condition in conditions
    ]
    report = {
        "name": experiment.name,
        "model": {"file": model.name, "sha256": sha256(model)},
        "normalizer": {"version": NORMALIZER_VERSION, "fold_case": fold_case},
        "sets": {test_set.name: test_set.summary() for test_set in test_sets},
        # The plain mean over the sets, as in the paper.
        "mean": [
            {
                **condition._asdict(),
                "rate": fmean(row["rate"] for row in results[n :: len(conditions)]),
            }
            for n, condition in enumerate(conditions)
        ],
        "results": results,
    }
    write_document(run.report, REPORT_VERSION, report)

    pairs = {test_set.name: store.pairs(test_set.name, conditions[0]) for test_set in test_sets}
    is_this_runs_model = Path(experiment.evaluate.model) == run.model
    write_page(
        run.report.with_suffix(".html"),
        "run.html",
        report=report,
        charts=_learning_curves(run.read_metrics()) if is_this_runs_model else [],
        worst=_worst_errors(pairs, fold_case),
    )
    _print_summary(report, pairs)
    log.info(f"Wrote {run.report} and {run.report.with_suffix('.html')}")


def _learning_curves(metrics: Sequence[dict[str, float]]) -> list[Any]:
    def series(key: str, scale: float = 1) -> list[tuple[float, float]]:
        return [(row["step"], row[key] * scale) for row in metrics if key in row]

    losses = {"RNNT": series("rnnt_loss"), "CTC": series("ctc_loss")}
    rates = {"RNNT": series("val_cer_rnnt", 100), "CTC": series("val_cer_ctc", 100)}
    charts = [
        line_chart("Training loss", losses, log_y=True),
        line_chart("Validation CER %", rates),
    ]
    return [chart for chart in charts if chart]


def _worst_errors(
    pairs: dict[str, dict[str, tuple[str, str]]], fold_case: bool
) -> list[dict[str, Any]]:
    scored = [
        (character_errors(*pair, fold_case), name, id_)
        for name, by_id in pairs.items()
        for id_, pair in by_id.items()
    ]
    scored.sort(key=lambda entry: (-entry[0].errors, entry[0].total))
    return [
        {
            "set": name,
            "id": id_,
            "score": score,
            "edits": character_edits(*pairs[name][id_], fold_case),
        }
        for score, name, id_ in scored[:_N_WORST]
        if score.errors
    ]


def _print_summary(report: dict[str, Any], pairs: dict[str, dict[str, tuple[str, str]]]) -> None:
    for name, by_id in pairs.items():
        for reference, hypothesis in list(by_id.values())[: max(1, _N_SAMPLES // len(pairs))]:
            print(f"{name}\n  said   {reference}\n  heard  {hypothesis}")
    width = max(map(len, ["CER %", *pairs]))

    def line(title: str, cells: Sequence[str]) -> None:
        print(f"{title:{width}}" + "".join(f"{cell:>11}" for cell in cells))

    print()
    line("CER %", [f"{mean['decoder']} {mean['lookahead_ms']}" for mean in report["mean"]])
    for name in pairs:
        line(name, [f"{row['rate'] * 100:.2f}" for row in report["results"] if row["set"] == name])
    if len(pairs) > 1:
        line("mean", [f"{mean['rate'] * 100:.2f}" for mean in report["mean"]])
    if synthetic := [name for name, summary in report["sets"].items() if summary["synthetic"]]:
        print(f"Synthetic speech, which says little about real voices: {', '.join(synthetic)}")
