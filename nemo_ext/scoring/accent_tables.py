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
    seen = {_identity(r.run, r.output) for r in placed if isinstance(r.run, AccentRun)}
    rows: list[Row] = []
    for run in runs:
        first = None
        for measure in run.measures:
            if measure.kind == kind and _identity(run, measure) not in seen:
                seen.add(_identity(run, measure))
                name = f"text of {measure.name}" if kind == "text" else measure.name
                note = "TT head" if measure.name == OWN_TEXT else name
                notes = "; ".join(filter(None, [note, _outside_text(run, measure)]))
                rows.append(Row(run.name, notes, run, measure, None, first))
                first = first or rows[-1]
    return rows


def _identity(run: AccentRun, output: Any) -> object:
    """Several runs may borrow the text of one model, which needs only one line."""
    if output.kind != "text":
        return run.name, output
    model = run.report["texts"][output.name]
    bases = frozenset(run.scores[name, output].basis for name in run.sets)
    return model["sha256"] or model["hub_name"], bases


def _outside_text(run: AccentRun, measure: Measure) -> str:
    name = measure.name if measure.kind == "text" else run.report["rows"][measure.name]["text"]
    if name in (None, OWN_TEXT):
        return ""
    model = run.report["texts"][name]
    return model["hub_name"] or model["file"]
