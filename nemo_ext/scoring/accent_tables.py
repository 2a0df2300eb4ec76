"""Which runs go into the accent paper's tables of systems, text and tasks."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from nemo_ext.scoring.accent_runs import AccentRun
from nemo_ext.scoring.measure import OWN_TEXT, Kind, Measure
from nemo_ext.scoring.quoted import QuotedLine, accent_paper
from nemo_ext.scoring.rate_table import RateTable, Row

_KINDS: tuple[Kind, ...] = ("counted", "ignored", "text")


def accent_tables(runs: Mapping[str, AccentRun]) -> dict[str, Any]:
    """For each kind of rate, a table on the paper's test sets and one for each other choice."""
    paper, on_papers_sets, others = accent_paper(), {}, defaultdict(list)
    for run in runs.values():
        if run.sets.keys() & paper.sets.keys():
            on_papers_sets[run.name] = run
        else:
            others[frozenset(run.sets)].append(run)
    tasks = _papers_rows(paper.tasks, "counted", on_papers_sets)
    tables: dict[str, Any] = {"tasks": RateTable(tasks, paper).as_dict()}
    for kind in _KINDS:
        rows = _papers_rows(paper.texts if kind == "text" else paper.systems, kind, on_papers_sets)
        rows += _further_rows([*on_papers_sets.values()], kind, rows + tasks)
        further = [_further_rows(group, kind, []) for group in others.values()]
        # What was measured comes first.
        groups = [rows, *further] if on_papers_sets else [*further, rows]
        tables[kind] = [RateTable(group, paper).as_dict() for group in groups if group]
    return tables


def _papers_rows(
    lines: Sequence[QuotedLine], kind: Kind, runs: Mapping[str, AccentRun]
) -> list[Row]:
    def row_of(line: QuotedLine) -> Row:
        run, measure = runs.get(line.run), Measure(kind, line.row)
        if run and measure not in run.measures:
            run = None
        ours = _outside_text(run, measure) if run else ""
        note = "; ".join(filter(None, [line.note, ours and f"ours is {ours}"]))
        return Row(line.label, note, run, measure, line.rates[kind])

    rows = {row_of(line): line for line in lines if kind in line.rates}
    baseline = next(row for row, line in rows.items() if line.is_baseline)
    return [row if row is baseline else replace(row, against=baseline) for row in rows]


def _further_rows(runs: Sequence[AccentRun], kind: Kind, placed: Sequence[Row]) -> list[Row]:
    """What the paper has no line for. Each is compared with the first of its own run."""
    shown = {(row.run.name, row.output) for row in placed if row.run}
    # Text that a run borrows from another model needs no second line.
    texts = {_text_identity(run, OWN_TEXT) for run in runs if OWN_TEXT in run.report["texts"]}
    texts |= {
        _text_identity(run, measure.name)
        for run in runs
        for measure in run.measures
        if measure.kind == "text" and (run.name, measure) in shown
    }
    rows: list[Row] = []
    for run in runs:
        first = None
        for measure in run.measures:
            if measure.kind != kind or (run.name, measure) in shown:
                continue
            note = "TT head" if kind == "text" else measure.name
            if kind == "text" and measure.name != OWN_TEXT:
                if (identity := _text_identity(run, measure.name)) in texts:
                    continue
                texts.add(identity)
                note = f"text of {measure.name}"
            notes = "; ".join(filter(None, [note, _outside_text(run, measure)]))
            rows.append(Row(run.name, notes, run, measure, None, first))
            first = first or rows[-1]
    return rows


def _text_identity(run: AccentRun, name: str) -> tuple[str, frozenset[str]]:
    """Its model, and the test sets that it was scored on."""
    model, measure = run.report["texts"][name], Measure("text", name)
    bases = frozenset(scores.basis for (_, of), scores in run.scores.items() if of == measure)
    return model["sha256"] or model["hub_name"], bases


def _outside_text(run: AccentRun, measure: Measure) -> str:
    name = measure.name if measure.kind == "text" else run.report["rows"][measure.name]["text"]
    if name in (None, OWN_TEXT):
        return ""
    model = run.report["texts"][name]
    return model["hub_name"] or model["file"]
