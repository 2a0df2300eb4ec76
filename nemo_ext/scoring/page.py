"""Show results: as HTML pages that need no outside resource, and as tables in a terminal."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from nemo_ext.files import write_document, write_text
from nemo_ext.scoring.measure import OWN_TEXT
from nemo_ext.scoring.quoted import MEAN
from nemo_ext.scoring.resampling import CONFIDENCE, N_DRAWS
from nemo_ext.scoring.system import Condition

MACHINE_MADE = (
    "The reference morae are machine-made, from the text, and may not be the accent that was spoken"
)


def percent(rate: float) -> str:
    return f"{round(rate * 100, 2) + 0.0:.2f}"  # adding zero turns -0.0 into 0.0


def points(difference: float) -> str:
    """A difference of rates, with its sign."""
    text = percent(difference)
    return f"+{text}" if float(text) > 0 else text


def write_report_and_page(
    path: Path, version: int, report: dict[str, Any], template: str, **values: Any
) -> None:
    """The page goes beside `path`. Whatever stops this, no page of older results is left."""
    page = path.with_suffix(".html")
    page.unlink(missing_ok=True)
    write_document(path, version, report)
    _write_page(page, template, report=report, **values)


def _write_page(path: Path, template: str, **values: Any) -> None:
    environment = Environment(
        loader=PackageLoader("nemo_ext.scoring"),
        autoescape=True,  # transcripts, ids and names stay text
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent=percent, points=points, condition=Condition.of)
    environment.globals.update(MEAN=MEAN, OWN_TEXT=OWN_TEXT, CONFIDENCE=CONFIDENCE, N_DRAWS=N_DRAWS)
    environment.globals.update(MACHINE_MADE=MACHINE_MADE)
    write_text(path, environment.get_template(template).render(values))


def print_caveats(report: Mapping[str, Any], if_seen: str) -> None:
    sets = report["sets"]
    caveats = {
        if_seen: [name for name, s in sets.items() if not s["held_out"]],
        "Synthetic speech, which says little about real voices": sets_with("synthetic", sets),
        MACHINE_MADE: sets_with("machine_made", sets),
    }
    for caveat, names in caveats.items():
        if names:
            print(f"{caveat}: {', '.join(names)}")
    if step := report["unfinished_at"]:
        print(f"Not the final model: training had reached only {step}")


def sets_with(flag: str, sets: Mapping[str, Mapping[str, Any]]) -> list[str]:
    return [name for name, summary in sets.items() if summary.get(flag)]


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """The first column to the left, and the figures to the right."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for title, *cells in rows:
        print(title.ljust(first), *map(str.rjust, cells, widths, strict=True), sep="  ")
