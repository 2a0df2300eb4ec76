"""The geometry of a line chart, which `templates/chart.html` draws as inline SVG."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

_MAX_POINTS = 500  # a long run logs far more than a chart can show


@dataclass(frozen=True)
class Chart:
    """Places run from 0 to 1, left to right and bottom to top."""

    title: str
    lines: dict[str, list[tuple[float, float]]]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def line_chart(
    title: str, series: Mapping[str, Sequence[tuple[float, float]]], log_y: bool = False
) -> Chart | None:
    """None if there is nothing to draw."""
    kept = {
        name: [p for p in _thin(line) if p[1] > 0 or not log_y] for name, line in series.items()
    }
    points = [point for line in kept.values() for point in line]
    if not points:
        return None
    x_ticks, heights = round_ticks(0, max(x for x, _ in points)), [y for _, y in points]
    y_ticks = round_ticks(0, max(heights))
    if log_y:
        low = math.floor(math.log10(min(heights)))
        y_ticks = [
            10.0**n for n in range(low, max(low + 1, math.ceil(math.log10(max(heights)))) + 1)
        ]

    def height(y: float) -> float:
        return math.log(y / y_ticks[0], y_ticks[-1] / y_ticks[0]) if log_y else y / y_ticks[-1]

    return Chart(
        title,
        lines={
            name: [(x / x_ticks[-1], height(y)) for x, y in line] for name, line in kept.items()
        },
        x_ticks=[(x / x_ticks[-1], f"{x:,g}") for x in x_ticks],
        y_ticks=[(height(y), f"{y:,g}") for y in y_ticks],
    )


def learning_curves(
    metrics: Sequence[Mapping[str, float]],
    losses: Mapping[str, str],
    rates_title: str,
    rates: Mapping[str, str],
) -> list[Chart]:
    """`losses` and `rates` give each line's key in the training log."""

    def lines(keys: Mapping[str, str], scale: float) -> dict[str, list[tuple[float, float]]]:
        found = {
            name: [(row["step"], row[key] * scale) for row in metrics if key in row]
            for name, key in keys.items()
        }
        return {name: line for name, line in found.items() if line}

    charts = [
        line_chart("Training loss", lines(losses, 1), log_y=True),
        line_chart(rates_title, lines(rates, 100)),
    ]
    return [chart for chart in charts if chart]


def _thin(line: Sequence[tuple[float, float]]) -> Sequence[tuple[float, float]]:
    return line[:: -max(1, len(line) // _MAX_POINTS)][::-1]  # from the end, to keep the last point


def round_ticks(low: float, high: float) -> list[float]:
    """A few round numbers that span `low` to `high`."""
    high = high if high - low > 1e-9 else low + 1
    unit = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(unit * n for n in (1, 2, 5, 10) if (high - low) / (unit * n) <= 6)
    return [step * n for n in range(math.floor(low / step), math.ceil(high / step) + 1)]
