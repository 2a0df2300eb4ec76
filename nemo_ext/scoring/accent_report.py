"""One run's mora results: accent.json, accent.html, and a summary on standard output."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from nemo_ext.console import log
from nemo_ext.corpora.cuts import Clip
from nemo_ext.errors import InputError
from nemo_ext.run_folder import RunFolder
from nemo_ext.scoring.accent_runs import AccentRun, estimate_accent_runs, store_of
from nemo_ext.scoring.chart import learning_curves
from nemo_ext.scoring.hypotheses import TestSet, labelled
from nemo_ext.scoring.measure import OWN_TEXT, Measure
from nemo_ext.scoring.mler import mora_edits
from nemo_ext.scoring.mora_rows import MoraEvaluation, MoraRow
from nemo_ext.scoring.page import percent, print_caveats, print_table, write_report_and_page
from nemo_ext.scoring.report import origin_of
from nemo_ext.scoring.report_format import ACCENT_KIND, ACCENT_VERSION
from nemo_ext.scoring.scores import worst_clips
from nemo_ext.settings import Experiment
from nemo_ext.text.morae import nuclei
from nemo_ext.text.normalize import NORMALIZER_VERSION

_LOSSES = {"PA": "pa_loss", "TT": "tt_loss", "fo": "fo_loss"}
_RATES = {"MLER": "val_mler", "no accent": "val_mler_ignoring_accent", "TT CER": "val_cer_tt"}


def summarize_set(experiment: Experiment, name: str, clips: Sequence[Clip]) -> dict[str, Any]:
    """Of the clips that have morae, which are the ones scored."""
    kept = labelled(clips)
    if clips and not kept:
        raise InputError(
            f"test set {name}: none of its {len(clips)} clips has mora labels, so it has no MLER. "
            "Prepare it with labels, or take it out of data.test."
        )
    test_set = TestSet.of(name, kept, [])
    is_by_machine = any(clip.utterance.custom.get("morae_by") == "open_jtalk" for clip in kept)
    return {
        **test_set.summary(),
        **origin_of(experiment, name),
        "without_morae": len(clips) - len(kept),
        "in_pairs": all("pair" in clip.utterance.custom for clip in kept),
        "machine_made": is_by_machine or test_set.synthetic,
    }


def write_accent_report(
    evaluation: MoraEvaluation, sets: Mapping[str, dict[str, Any]], unfinished_at: str | None
) -> None:
    experiment = evaluation.experiment
    folder, report = RunFolder(experiment.paths.run), _outline(evaluation, sets)
    report["unfinished_at"] = unfinished_at
    run = AccentRun.scored(folder, report)
    estimate_accent_runs([run])
    for row in report["results"]:
        key = row["set"], Measure.of(row)
        row |= run.scores[key].total(key[1]).as_dict() | run.rates[key].interval()

    metrics = folder.read_metrics() if experiment.evaluates_own_model else []
    shown = evaluation.rows[0].measures[-1] if evaluation.rows else None
    write_report_and_page(
        folder.accent_report,
        ACCENT_VERSION,
        report,
        "accent.html",
        charts=learning_curves(metrics, _LOSSES, "Validation error rate %", _RATES),
        shown=shown,
        worst=_worst_errors(folder, run, shown) if shown else [],
    )
    _print_summary(run)
    log.info(f"Wrote {folder.accent_report} and {folder.accent_report.with_suffix('.html')}")


def _outline(evaluation: MoraEvaluation, sets: Mapping[str, dict[str, Any]]) -> dict[str, Any]:
    """The report less its figures. It is published, so it names no folder above the run."""
    experiment, rows = evaluation.experiment, evaluation.rows
    sources = [evaluation.own_text, *(row.source for row in rows if not row.decoding.phonetic)]
    stores = {measure: row.store for row in rows for measure in row.measures}
    stores |= {source.measure: source.store for source in sources if source}
    fused = [row for row in rows if row.needs_lexicon and not row.is_oracle]
    lexicon = {
        key: value.absolute().name if isinstance(value, Path) else value
        for key, value in experiment.lexicon
    }
    return {
        "kind": ACCENT_KIND,
        "name": experiment.name,
        "model": evaluation.own.description if evaluation.own else None,
        "heads": evaluation.heads,
        "normalizer": {"version": NORMALIZER_VERSION, "fold_case": experiment.evaluate.fold_case},
        "lexicon": lexicon if any(row.needs_lexicon for row in rows) else None,
        "fusion": experiment.fusion.model_dump() if fused else None,
        "sets": sets,
        "rows": {
            row.name: {
                "strategy": row.decoding.strategy,
                "text": row.source.measure.name
                if row.source
                else OWN_TEXT
                if row in fused
                else None,
                "phonetic": row.decoding.phonetic,
                "outcomes": {name: _outcomes(row, name) for name in sets} if row in fused else None,
                "heard_as_spoken": {
                    name: _heard_as_spoken(row, name)
                    for name in sets
                    if sets[name]["in_pairs"] and not row.is_oracle
                },
            }
            for row in rows
        },
        "texts": {
            source.measure.name: source.description
            for source in (evaluation.own_text, *(row.source for row in rows))
            if source
        },
        "results": [
            {
                "set": name,
                **measure._asdict(),
                "hypotheses": (
                    store.folder.relative_to(experiment.paths.run) / name / measure.file
                ).as_posix(),
            }
            for name in sets
            for measure, store in stores.items()
            if measure.kind != "text" or experiment.data.test[name].scores_text
        ],
    }


def _outcomes(row: MoraRow, name: str) -> dict[str, int]:
    """How many clips fusion left as they were, changed, and gave up on."""
    counts = row.store.record(name)["outcomes"]
    return {outcome: counts.get(outcome, 0) for outcome in ("agreed", "changed", "fallback")}


def _heard_as_spoken(row: MoraRow, name: str) -> dict[str, float]:
    """The share of words with the nucleus at the same count of morae, and with no error at all."""
    said, heard = row.store.references(name), row.store.hypotheses(name, row.measures[-1])
    pairs = [(said[id_].split(), heard[id_].split()) for id_ in said]
    return {
        "accent": fmean(nuclei(spoken) == nuclei(found) for spoken, found in pairs),
        "accent_and_morae": fmean(spoken == found for spoken, found in pairs),
    }


def _worst_errors(folder: RunFolder, run: AccentRun, measure: Measure) -> list[dict[str, Any]]:
    store = next(store_of(folder, r) for r in run.report["results"] if Measure.of(r) == measure)
    scores = {name: run.scores[name, measure] for name in run.sets}
    is_ignored = measure.kind == "ignored"
    return worst_clips(
        store,
        scores,
        measure,
        lambda said, heard: mora_edits(said.split(), heard.split(), is_ignored),
    )


def _print_summary(run: AccentRun) -> None:
    report, sets = run.report, run.sets

    def figure(name: str, measure: Measure) -> str:
        return percent(run.rates[name, measure].value) if (name, measure) in run.rates else "-"

    def both(name: str, row: str) -> str:
        return f"{figure(name, Measure('ignored', row))} / {figure(name, Measure('counted', row))}"

    def shares(name: str, counts: Mapping[str, int]) -> str:
        return " / ".join(percent(counts[k] / sets[name]["clips"]) for k in ("changed", "fallback"))

    tables = {
        "MLER %, accent ignored / counted": [
            [row, *(both(name, row) for name in sets)] for row in report["rows"]
        ],
        "Clips %, changed / fell back": [
            [row, *(shares(name, outcomes[name]) for name in sets)]
            for row, entry in report["rows"].items()
            if (outcomes := entry["outcomes"])
        ],
        "Text CER %": [
            [
                "TT head" if measure.name == OWN_TEXT else f"text of {measure.name}",
                *(figure(name, measure) for name in sets),
            ]
            for measure in run.measures
            if measure.kind == "text"
        ],
    }
    for title, lines in tables.items():
        if lines:
            print()
            print_table([[title, *sets], *lines])
    for row, entry in report["rows"].items():
        for name, share in entry["heard_as_spoken"].items():
            print(
                f"{name}, {row}: the accent is heard as spoken in {share['accent']:.1%} of the "
                f"words, and every mora too in {share['accent_and_morae']:.1%}"
            )
    if left_out := [f"{s['without_morae']} of {n}" for n, s in sets.items() if s["without_morae"]]:
        print(f"Clips left out for having no morae: {', '.join(left_out)}")
    print_caveats(report, "Seen in training")
