"""The comparison's tables as plots of points with intervals, which `templates/plot.html` draws."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from nemo_ext.scoring.chart import round_ticks
from nemo_ext.scoring.quoted import MEAN
from nemo_ext.scoring.system import Condition

Table = Mapping[str, Any]  # as `RateTable.as_dict` gives it
Rows = Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class Series:
    """Places along the value axis run from 0 to 1. Each point starts with its category's number."""

    name: str
    measured: list[tuple[int, float, float, float]]  # value, low, high
    quoted: list[tuple[int, float]]


@dataclass(frozen=True)
class Plot:
    title: str
    categories: list[str]
    series: list[Series]
    ticks: list[tuple[float, str]]


def system_plot(table: Table) -> Plot | None:
    rows = [row for row in table["rows"] if row["cells"][MEAN]["measured"]]
    labels = [f"{row['label']}, {Condition.of(row)}" for row in rows]
    return _plot(table, MEAN, "CER %", labels, {"measured": rows}) if len(rows) > 1 else None


def lookahead_plots(table: Table) -> list[Plot | None]:
    by_decoder: dict[str, list[Any]] = {}
    for row in sorted(table["rows"], key=lambda row: row["lookahead_ms"]):
        by_decoder.setdefault(row["decoder"].upper(), []).append(row)
    labels = [f"{ms} ms" for ms in sorted({row["lookahead_ms"] for row in table["rows"]})]
    return [_plot(table, column, "CER %", labels, by_decoder) for column in table["columns"]]


def column_plots(
    table: Table, quantity: str, columns: Sequence[str], zero: bool = False
) -> list[Plot | None]:
    """One plot for each column, with the rows as categories."""
    labels, series = [row["label"] for row in table["rows"]], {"measured": table["rows"]}
    return [_plot(table, column, quantity, labels, series, zero) for column in columns]


def _plot(
    table: Table,
    column: str,
    quantity: str,
    categories: list[str],
    series: Mapping[str, Rows],
    zero: bool = False,
) -> Plot | None:
    """None if nothing in the column was measured."""
    heading = table["columns"][column]
    measured: dict[str, dict[int, list[float]]] = {name: {} for name in series}
    quoted: dict[str, dict[int, float]] = {name: {} for name in series}
    for name, rows in series.items():
        for n, cell in enumerate(row["cells"][column] for row in rows):
            if (found := cell["measured"]) and found["comparable"] and found["held_out"]:
                measured[name][n] = [found[key] * 100 for key in ("value", "low", "high")]
            # One axis would invite the comparison that synthetic speech does not allow.
            if cell["quoted"] is not None and not heading["synthetic"]:
                quoted[name][n] = cell["quoted"] * 100
    values = [x for points in measured.values() for point in points.values() for x in point]
    if not values:
        return None
    values += [x for points in quoted.values() for x in points.values()] + [0.0] * zero
    ticks = round_ticks(min(values), max(values))

    def place(value: float) -> float:
        return (value - ticks[0]) / (ticks[-1] - ticks[0])

    return Plot(
        f"{heading['title']}{' (synthetic)' * heading['synthetic']}: {quantity}",
        categories,
        [
            Series(
                name,
                [(n, place(x), place(lo), place(hi)) for n, (x, lo, hi) in measured[name].items()],
                [(n, place(x)) for n, x in quoted[name].items()],
            )
            for name in series
        ],
        [(place(tick), f"{tick:g}") for tick in ticks],
    )
