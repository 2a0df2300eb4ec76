"""A table of error rates: systems down, test sets across, with the paper's figures beside ours."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from nemo_ext.scoring.quoted import MEAN, QuotedSystem, paper
from nemo_ext.scoring.resampling import Estimate, contrast, mean_of_sets
from nemo_ext.scoring.runs import Run
from nemo_ext.scoring.system import Condition


@dataclass(frozen=True, eq=False)
class Row:
    label: str
    note: str
    run: Run | None  # None leaves a gap
    condition: Condition
    quoted: QuotedSystem | None
    against: "Row | None" = None  # differences are this row minus that one


class CerTable:
    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows, self._runs = rows, [row.run for row in rows if row.run]
        found = dict.fromkeys(name for run in self._runs for name in run.sets)
        of_paper = [name for name in paper().sets if name in found]
        self.sets = list(found if found and not of_paper else paper().sets | found)
        # One list for all rows, so that their means compare.
        self.mean_sets = [name for name in of_paper or found if self.is_held_out(name)]
        self.columns = [*self.sets, MEAN]

    def is_held_out(self, column: str) -> bool:
        return all(summary["held_out"] for summary in self._summaries(column))

    def estimate(self, row: Row, column: str) -> Estimate | None:
        if row.run is None:
            return None
        if column != MEAN:
            return row.run.rates.get((column, row.condition))
        rates = [rate for name in self.mean_sets if (rate := self.estimate(row, name))]
        return mean_of_sets(rates) if rates and len(rates) == len(self.mean_sets) else None

    def quoted(self, row: Row, column: str) -> float | None:
        if row.quoted is None or (column == MEAN and self.mean_sets != list(paper().sets)):
            return None
        return row.quoted.cer.get(row.condition, {}).get(column)

    def contrast(
        self, rows: Sequence[Row], weights: Sequence[float], column: str
    ) -> dict[str, float] | None:
        """None if a row lacks this column, or has other references or another normaliser."""
        estimates = [estimate for row in rows if (estimate := self.estimate(row, column))]
        if len(estimates) < len(rows) or not (found := contrast(estimates, weights)):
            return None
        return {"value": found.value, **found.interval(), "p": found.p_value()}

    def as_dict(self) -> dict[str, Any]:
        cells = {column: self._cells(column) for column in self.columns}
        return {
            "columns": {column: self._heading(column) for column in self.columns},
            "mean_sets": self.mean_sets,
            "rows": [
                {
                    "label": row.label,
                    "note": row.note,
                    "run": row.run and row.run.name,
                    **row.condition._asdict(),
                    "against": row.against and self.rows.index(row.against),
                    "cells": {column: cells[column][n] for column in self.columns},
                }
                for n, row in enumerate(self.rows)
            ],
        }

    def _summaries(self, name: str) -> list[dict[str, Any]]:
        return [run.sets[name] for run in self._runs if name in run.sets]

    def _heading(self, column: str) -> dict[str, Any]:
        names = self.mean_sets if column == MEAN else [column]
        return {
            "title": "Mean" if column == MEAN else paper().sets.get(column, column),
            "synthetic": any(s["synthetic"] for name in names for s in self._summaries(name)),
        }

    def _cells(self, column: str) -> list[dict[str, Any]]:
        estimates = [self.estimate(row, column) for row in self.rows]
        usual = Counter(estimate.basis for estimate in estimates if estimate).most_common(1)
        cells = []
        for row, estimate in zip(self.rows, estimates, strict=True):
            measured = difference = None
            if estimate and row.run:
                measured = {
                    "value": estimate.value,
                    **estimate.interval(),
                    "held_out": column == MEAN or row.run.sets[column]["held_out"],
                    "comparable": estimate.basis == usual[0][0],
                }
                difference = row.against and self.contrast([row, row.against], [1, -1], column)
            cells.append(
                {"measured": measured, "difference": difference, "quoted": self.quoted(row, column)}
            )
        return cells
