"""The rows of a BTSJ transcript workbook."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from nemo_ext.errors import InputError
from nemo_ext.workbooks import Rows, open_sheets

SPEAKER, TEXT = "話者", "発話内容"

_MAX_ROWS_ABOVE_HEADER = 30


class Row(NamedTuple):
    number: int  # as Excel shows it
    speaker: str
    text: str


def check_header(path: Path) -> None:
    """Raise InputError unless `read_rows` would find a transcript."""
    with open_sheets(path) as sheets:
        _find_table(sheets.values(), path)


def read_rows(path: Path) -> list[Row]:
    """In sheet order, which is the order of speech. Sentence numbers are not: 12-1, 13, 12-2."""
    with open_sheets(path, formulas_as_typed=True) as sheets:  # a latched line starts with "="
        columns, below = _find_table(sheets.values(), path)
        rows = []
        for number, cells in below:
            named = dict(zip(columns, cells, strict=False))
            row = Row(number, named.get(SPEAKER, ""), named.get(TEXT, ""))
            if _column_names([row.speaker, row.text]) not in (["", ""], [SPEAKER, TEXT]):
                rows.append(row)
        return rows


def _find_table(sheets: Iterable[Rows], path: Path) -> tuple[list[str], Rows]:
    """Its columns, and the rows below them."""
    tables, first = [], ""
    for rows in sheets:
        for _, cells in islice(rows, _MAX_ROWS_ABOVE_HEADER):
            first = first or " ".join(cells).strip()
            if TEXT in (columns := _column_names(cells)):
                tables.append((columns, rows))
                break
    if len(tables) != 1:
        raise InputError(
            f"{path}: expected one sheet with a {TEXT} column; found {len(tables)} "
            f"in a workbook that starts with {first[:80]!r}"
        )
    [(columns, rows)] = tables
    if columns.count(SPEAKER) != 1 or columns.count(TEXT) != 1:
        found = ", ".join(filter(None, columns))
        raise InputError(f"{path}: expected one {SPEAKER} and one {TEXT} column; found {found}")
    return columns, rows


def _column_names(cells: list[str]) -> list[str]:
    return ["".join(cell.split()) for cell in cells]
