"""Show results: as HTML pages that need no outside resource, and as tables in a terminal."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from nemo_ext.files import write_text
from nemo_ext.scoring.quoted import MEAN
from nemo_ext.scoring.resampling import CONFIDENCE, N_DRAWS
from nemo_ext.scoring.system import Condition


def percent(rate: float) -> str:
    return f"{round(rate * 100, 2) + 0.0:.2f}"  # adding zero turns -0.0 into 0.0


def points(difference: float) -> str:
    """A difference of rates, with its sign."""
    text = percent(difference)
    return f"+{text}" if float(text) > 0 else text


def write_page(path: Path, template: str, **values: Any) -> None:
    environment = Environment(
        loader=PackageLoader("nemo_ext.scoring"),
        autoescape=True,  # transcripts, ids and names stay text
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent=percent, points=points, condition=Condition.of)
    environment.globals.update(MEAN=MEAN, CONFIDENCE=CONFIDENCE, N_DRAWS=N_DRAWS)
    write_text(path, environment.get_template(template).render(values))


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """The first column to the left, and the figures to the right."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for title, *cells in rows:
        print(title.ljust(first), *map(str.rjust, cells, widths), sep="  ")
