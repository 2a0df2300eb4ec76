"""One run's results: report.json, report.html, and a summary on standard output."""

from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from nemo_ext.console import log
from nemo_ext.files import write_document
from nemo_ext.run_folder import RunFolder
from nemo_ext.scoring.cer import ErrorRate, character_edits
from nemo_ext.scoring.chart import line_chart
from nemo_ext.scoring.hypotheses import HypothesisStore, TestSet
from nemo_ext.scoring.page import percent, print_table, write_page
from nemo_ext.scoring.resampling import estimate_rates, mean_of_sets
from nemo_ext.scoring.runs import REPORT_KIND, REPORT_VERSION
from nemo_ext.scoring.scores import SetScores, score_set
from nemo_ext.scoring.systems import Condition, identify
from nemo_ext.settings import Experiment
from nemo_ext.text.normalize import NORMALIZER_VERSION

_N_WORST = 25
_N_SAMPLES = 10


def write_report(
    experiment: Experiment, test_sets: Sequence[TestSet], store: HypothesisStore
) -> None:
    run, fold_case = RunFolder(experiment.paths.run), experiment.evaluate.fold_case
    conditions = test_sets[0].conditions
    sets = {s.name: s.summary() | _origin(experiment, s.name) for s in test_sets}
    scores = {
        s.name: score_set(store, s.name, conditions, fold_case, s.synthetic) for s in test_sets
    }
    rates = {
        name: estimate_rates([s.errors[c] for c in conditions], s.lengths, s.basis)
        for name, s in scores.items()
    }
    held_out = [rates[name] for name in sets if sets[name]["held_out"]]
    means = map(mean_of_sets, zip(*held_out, strict=True))
    report = {
        "kind": REPORT_KIND,
        "name": experiment.name,
        "model": _describe_model(experiment.evaluate.model),
        "normalizer": {"version": NORMALIZER_VERSION, "fold_case": fold_case},
        "sets": sets,
        "conditions": [condition._asdict() for condition in conditions],
        "mean": [
            {**condition._asdict(), "rate": mean.value, **mean.interval()}
            for condition, mean in zip(conditions, means, strict=bool(held_out))
        ],
        "results": [
            {
                "set": name,
                **condition._asdict(),
                **scores[name].total(condition).as_dict(),
                **rate.interval(),
                "hypotheses": f"{store.folder.name}/{name}/{condition.file}",
            }
            for name in sets
            for condition, rate in zip(conditions, rates[name], strict=True)
        ],
        "speed": store.speed(),
    }
    write_document(run.report, REPORT_VERSION, report)

    is_this_runs_model = Path(experiment.evaluate.model) == run.model
    write_page(
        run.report.with_suffix(".html"),
        "run.html",
        report=report,
        charts=_learning_curves(run.read_metrics()) if is_this_runs_model else [],
        worst=_worst_errors(store, scores, conditions[0], fold_case),
    )
    _print_summary(report, store, conditions)
    log.info(f"Wrote {run.report} and {run.report.with_suffix('.html')}")


def _origin(experiment: Experiment, name: str) -> dict[str, Any]:
    test = experiment.data.test[name]
    corpus = test.corpus or name
    return {"corpus": experiment.data.corpora[corpus].kind or corpus, "held_out": test.held_out}


def _describe_model(model: str) -> dict[str, str | None]:
    """Without its folder, since reports are published."""
    path = Path(model).expanduser()
    if not path.exists():
        return {"file": None, "sha256": None, "hub_name": model}
    return {"file": path.absolute().name, "sha256": identify(model), "hub_name": None}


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
    store: HypothesisStore, scores: Mapping[str, SetScores], condition: Condition, fold_case: bool
) -> list[dict[str, Any]]:
    worst: list[dict[str, Any]] = []
    for name, scored in scores.items():
        said, heard = store.references(name), store.hypotheses(name, condition)
        errors = scored.errors[condition]
        for n in np.lexsort((scored.lengths, -errors))[: min(_N_WORST, np.count_nonzero(errors))]:
            id_, score = scored.ids[n], ErrorRate(int(errors[n]), int(scored.lengths[n]))
            edits = character_edits(said[id_], heard[id_], fold_case)
            worst.append({"set": name, "id": id_, "score": score, "edits": edits})
    return sorted(worst, key=lambda clip: (-clip["score"].errors, clip["score"].total))[:_N_WORST]


def _print_summary(
    report: dict[str, Any], store: HypothesisStore, conditions: Sequence[Condition]
) -> None:
    sets = report["sets"]
    for name in sets:
        heard = store.hypotheses(name, conditions[0])
        for id_, said in islice(store.references(name).items(), max(1, _N_SAMPLES // len(sets))):
            print(f"{name}\n  said   {said}\n  heard  {heard[id_]}")
    rows = [["CER %", *(str(condition).removesuffix(" ms") for condition in conditions)]]
    for name in sets:
        rows.append([name, *(percent(r["rate"]) for r in report["results"] if r["set"] == name)])
    if len(sets) > 1 and report["mean"]:
        rows.append(["mean", *(percent(mean["rate"]) for mean in report["mean"])])
    print()
    print_table(rows)
    if speed := report["speed"]:
        figures = [
            f"{timing['rtfx']:.1f} {timing['mode']}"
            for timing in speed["timings"]
            if Condition.of(timing) == conditions[0]
        ]
        print(f"RTFx of {conditions[0]}: {', '.join(figures)}, on {speed['device']}")
    if seen := [name for name in sets if not sets[name]["held_out"]]:
        print(f"Seen in training, and left out of the mean: {', '.join(seen)}")
    if synthetic := [name for name in sets if sets[name]["synthetic"]]:
        print(f"Synthetic speech, which says little about real voices: {', '.join(synthetic)}")
