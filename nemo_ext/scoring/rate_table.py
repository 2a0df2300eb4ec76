"""A table of error rates: systems down, test sets across, with the paper's figures beside ours."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from nemo_ext.scoring.accent_runs import AccentRun
from nemo_ext.scoring.measure import Output
from nemo_ext.scoring.quoted import MEAN, Paper
from nemo_ext.scoring.resampling import Estimate, contrast, mean_of_sets
from nemo_ext.scoring.runs import Run


@dataclass(frozen=True, eq=False)
class Row:
    label: str
    note: str
    run: Run | AccentRun | None  # None leaves a gap
    output: Output
    quoted: Mapping[str, float] | None  # by set or MEAN
    against: Row | None = None  # differences are this row minus that one


class RateTable:
    def __init__(self, rows: Sequence[Row], paper: Paper) -> None:
        self._paper = paper
        self.rows, self._runs = rows, [row.run for row in rows if row.run]
        found = dict.fromkeys(
            name
            for row in rows
            if row.run
            for name in row.run.sets
            if (name, row.output) in row.run.rates
        )
        of_paper = [name for name in paper.sets if name in found]
        self.sets = list(found if found and not of_paper else paper.sets | found)
        # One list for all rows, so that their means compare.
        averaged = [name for name in paper.averaged if name in found]
        self.mean_sets = [name for name in averaged or found if self.is_held_out(name)]
        self.columns = [*self.sets, MEAN]

    def is_held_out(self, column: str) -> bool:
        return all(summary["held_out"] for summary in self._summaries(column))

    def estimate(self, row: Row, column: str) -> Estimate | None:
        if row.run is None:
            return None
        if column != MEAN:
            return row.run.rates.get((column, row.output))
        rates = [rate for name in self.mean_sets if (rate := self.estimate(row, name))]
        return mean_of_sets(rates) if rates and len(rates) == len(self.mean_sets) else None

    def quoted(self, row: Row, column: str) -> float | None:
        if row.quoted is None or (column == MEAN and self.mean_sets != self._paper.averaged):
            return None
        return row.quoted.get(column)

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
                    **row.output._asdict(),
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
            "title": "Mean" if column == MEAN else self._paper.sets.get(column, column),
            **{
                flag: any(s.get(flag) for name in names for s in self._summaries(name))
                for flag in ("synthetic", "machine_made")
            },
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
