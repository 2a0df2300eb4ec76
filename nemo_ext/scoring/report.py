"""One run's results: report.json, report.html, and a summary on standard output."""

from collections.abc import Sequence
from functools import partial
from itertools import islice
from typing import Any

from nemo_ext.console import log
from nemo_ext.run_folder import RunFolder
from nemo_ext.scoring.cer import character_edits
from nemo_ext.scoring.chart import learning_curves
from nemo_ext.scoring.hypotheses import HypothesisStore, TestSet
from nemo_ext.scoring.page import percent, print_caveats, print_table, write_report_and_page
from nemo_ext.scoring.report_format import REPORT_KIND, REPORT_VERSION
from nemo_ext.scoring.resampling import estimate_rates, mean_of_sets
from nemo_ext.scoring.scores import score_set, worst_clips
from nemo_ext.scoring.system import Condition
from nemo_ext.scoring.systems import describe_model
from nemo_ext.settings import Experiment
from nemo_ext.text.normalize import NORMALIZER_VERSION

_N_SAMPLES = 10
_LOSSES = {"RNNT": "rnnt_loss", "CTC": "ctc_loss"}
_RATES = {"RNNT": "val_cer_rnnt", "CTC": "val_cer_ctc"}


def write_report(
    experiment: Experiment,
    test_sets: Sequence[TestSet],
    store: HypothesisStore,
    unfinished_at: str | None = None,
) -> None:
    run, fold_case = RunFolder(experiment.paths.run), experiment.evaluate.fold_case
    conditions = test_sets[0].conditions
    sets = {s.name: s.summary() | origin_of(experiment, s.name) for s in test_sets}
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
        "model": describe_model(experiment.evaluate.model),
        "unfinished_at": unfinished_at,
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
    metrics = run.read_metrics() if experiment.evaluates_own_model else []
    write_report_and_page(
        run.report,
        REPORT_VERSION,
        report,
        "run.html",
        charts=learning_curves(metrics, _LOSSES, "Validation CER %", _RATES),
        worst=worst_clips(
            store, scores, conditions[0], partial(character_edits, fold_case=fold_case)
        ),
    )
    _print_summary(report, store, conditions)
    log.info(f"Wrote {run.report} and {run.report.with_suffix('.html')}")


def origin_of(experiment: Experiment, name: str) -> dict[str, Any]:
    test = experiment.data.test[name]
    corpus = test.corpus or name
    return {"corpus": experiment.data.corpora[corpus].kind or corpus, "held_out": test.held_out}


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
    print_caveats(report, "Seen in training, and left out of the mean")
