"""The paper's 2x2 study, each cell run with and without curation: a 2x2x2 factorial."""

import math
from collections.abc import Mapping
from itertools import combinations
from typing import Any

from nemo_ext.scoring.paper_tables import ablation_row
from nemo_ext.scoring.quoted import paper
from nemo_ext.scoring.rate_table import RateTable, Row
from nemo_ext.scoring.runs import Run

# Each factor's low and high level.
FACTORS = {
    "layers": ("1 layer", "2 layers"),
    "scope": ("MCV", "MCV + TEDx + MSR"),
    "curation": ("unfiltered", "stratified"),
}
# Each run's pair in the paper, and its levels in the order of FACTORS.
DESIGN = {
    "p1-unfiltered": ("P1", (0, 0, 0)),
    "p1-stratified": ("P1", (0, 0, 1)),
    "r0": ("P2", (1, 0, 0)),
    "p2-stratified": ("P2", (1, 0, 1)),
    "p3-unfiltered": ("P3", (0, 1, 0)),
    "p3-stratified": ("P3", (0, 1, 1)),
    "r2": ("P4", (1, 1, 0)),
    "p4-stratified": ("P4", (1, 1, 1)),
}


def factorial_tables(runs: Mapping[str, Run]) -> dict[str, Any]:
    """The eight runs, and their effects. An effect needs all eight."""
    rows: list[Row] = []
    for name, (pair, levels) in DESIGN.items():
        layers, scope, curation = (f[n] for f, n in zip(FACTORS.values(), levels, strict=True))
        against = rows[-1] if curation == "stratified" else None
        rows.append(ablation_row(runs, name, f"{pair} {curation}", f"{layers}, {scope}", against))
    table = RateTable(rows, paper())
    cells = table.as_dict()
    terms = [term for order in (1, 2, 3) for term in combinations(FACTORS, order)]
    return {
        "missing": [name for name, row in zip(DESIGN, rows, strict=True) if row.run is None],
        "runs": cells,
        "effects": cells | {"rows": [_effect(table, term) for term in terms]},
    }


def _effect(table: RateTable, term: tuple[str, ...]) -> dict[str, Any]:
    """A main effect is high minus low; an interaction is a difference of such differences.

    Both are averaged over the factors that are not in `term`.
    """
    weights = [
        math.prod(
            2 * level - 1 if factor in term else 0.5
            for factor, level in zip(FACTORS, levels, strict=True)
        )
        for _, levels in DESIGN.values()
    ]

    def quoted(column: str) -> float | None:
        rates = [table.quoted(row, column) for row in table.rows]
        terms = [w * rate for w, rate in zip(weights, rates, strict=True) if rate is not None]
        return sum(terms) if len(terms) == len(weights) else None

    def measured(column: str) -> dict[str, Any] | None:
        found = table.contrast(table.rows, weights, column)
        return found and {**found, "held_out": table.is_held_out(column), "comparable": True}

    low, high = FACTORS[term[0]]
    return {
        "label": " × ".join(term),
        "note": f"{low} → {high}" if len(term) == 1 else "interaction",
        "cells": {
            column: {"measured": measured(column), "difference": None, "quoted": quoted(column)}
            for column in table.columns
        },
    }
