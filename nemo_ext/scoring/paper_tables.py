"""Which runs go into the paper's tables of systems, look-aheads, mixtures and speed."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from nemo_ext.scoring.quoted import QuotedSystem, paper
from nemo_ext.scoring.rate_table import RateTable, Row
from nemo_ext.scoring.runs import Run
from nemo_ext.scoring.system import Condition

_ABLATED = Condition("ctc", 1040)  # the paper's ablations are CTC figures
_HEADLINE = ("finetune", "r4", "r2")  # in the order shown
_MIXTURES = {"r0": "MCV", "r1": "+ TEDx", "r2": "+ MSR", "r3": "+ BTSJ", "r4": "+ FLEURS"}


def featured_runs(runs: Mapping[str, Run]) -> list[Run]:
    """Those that are more than a step of an ablation; ours before the baselines."""

    def order(run: Run) -> tuple[int, bool]:
        place = _HEADLINE.index(run.name) if run.name in _HEADLINE else len(_HEADLINE)
        return place, run.conditions[0].lookahead_ms is None

    def is_ablation(run: Run) -> bool:
        is_papers = run.quoted is not None and run.quoted.run == run.name
        return is_papers and run.name not in _HEADLINE and _ABLATED in run.conditions

    # With nothing else to show, ablations are featured too.
    return sorted(
        [run for run in runs.values() if not is_ablation(run)] or runs.values(), key=order
    )


def system_tables(featured: Sequence[Run]) -> list[dict[str, Any]]:
    """The runs on the paper's test sets, then a table for each other choice of sets."""
    on_papers_sets, others = [], defaultdict(list)
    for run in featured:
        if run.sets.keys() & paper().sets.keys():
            on_papers_sets.append(run)
        else:
            others[frozenset(run.sets)].append(run)
    matched = [run.quoted for run in on_papers_sets]
    gaps = [
        _row(system.run or system.name, system.name if system.run else "", None, condition, system)
        for system in paper().systems
        if system not in matched and system.run in (None, *_HEADLINE)
        for condition in _at_first_lookahead(list(system.cer))
    ]
    tables = [_system_rows(on_papers_sets) + gaps, *map(_system_rows, others.values())]
    if not on_papers_sets:  # what was measured comes first
        tables.append(tables.pop(0))
    return [RateTable(rows, paper()).as_dict() for rows in tables]


def lookahead_tables(featured: Sequence[Run]) -> dict[str, dict[str, Any]]:
    """By run. Each look-ahead is compared with its decoder's first."""
    tables = {}
    for run in featured:
        if len({condition.lookahead_ms for condition in run.conditions}) > 1:
            rows: list[Row] = []
            firsts: dict[str, Row] = {}
            for condition in run.conditions:
                first = firsts.get(condition.decoder)
                rows.append(_row(str(condition), "", run, condition, run.quoted, first))
                firsts.setdefault(condition.decoder, rows[-1])
            tables[run.name] = RateTable(rows, paper()).as_dict()
    return tables


def mixture_table(runs: Mapping[str, Run]) -> dict[str, Any]:
    rows: list[Row] = []
    for name, added in _MIXTURES.items():
        rows.append(ablation_row(runs, name, name.upper(), added, rows[-1] if rows else None))
    return RateTable(rows, paper()).as_dict()


def ablation_row(
    runs: Mapping[str, Run], name: str, label: str, note: str, against: Row | None
) -> Row:
    run = runs.get(name)
    usable = run if run and _ABLATED in run.conditions else None
    return _row(label, note, usable, _ABLATED, paper().match(name), against)


def speed_table(featured: Sequence[Run]) -> dict[str, Any]:
    """The paper's figures get rows of their own, since they come from other hardware."""
    return {
        "measured": {run.name: run.speed for run in featured if run.speed},
        "quoted": {system.name: system.speed for system in paper().systems if system.speed},
    }


def _system_rows(runs: Sequence[Run]) -> list[Row]:
    rows: list[Row] = []
    for run in runs:
        note = run.model["hub_name"] or (run.quoted.name if run.quoted else "")
        for condition in _at_first_lookahead(run.conditions):
            rows.append(_row(run.name, note, run, condition, run.quoted, rows[0] if rows else None))
    return rows


def _row(
    label: str,
    note: str,
    run: Run | None,
    condition: Condition,
    system: QuotedSystem | None,
    against: Row | None = None,
) -> Row:
    return Row(label, note, run, condition, system.cer.get(condition) if system else None, against)


def _at_first_lookahead(conditions: Sequence[Condition]) -> list[Condition]:
    return [c for c in conditions if c.lookahead_ms == conditions[0].lookahead_ms]
