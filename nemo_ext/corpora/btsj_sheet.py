"""The rows of a BTSJ transcript workbook."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

from nemo_ext.errors import InputError
from nemo_ext.workbooks import Rows, open_table

SPEAKER, TEXT = "話者", "発話内容"


class Row(NamedTuple):
    number: int  # as Excel shows it
    speaker: str
    text: str


def check_header(path: Path) -> None:
    """Raise InputError unless `read_rows` would find a transcript."""
    with _open(path):
        pass


def read_rows(path: Path) -> list[Row]:
    """In sheet order, which is the order of speech. Sentence numbers are not: 12-1, 13, 12-2."""
    with _open(path) as (columns, below):
        rows = []
        for number, cells in below:
            named = dict(zip(columns, cells, strict=False))
            row = Row(number, named.get(SPEAKER, ""), named.get(TEXT, ""))
            if _column_names([row.speaker, row.text]) not in (["", ""], [SPEAKER, TEXT]):
                rows.append(row)
        return rows


def _open(path: Path) -> AbstractContextManager[tuple[list[str], Rows]]:
    def columns_of(_: int, cells: list[str]) -> list[str] | None:
        if TEXT not in (columns := _column_names(cells)):
            return None
        if columns.count(SPEAKER) != 1 or columns.count(TEXT) != 1:
            found = ", ".join(filter(None, columns))
            raise InputError(f"{path}: expected one {SPEAKER} and one {TEXT} column; found {found}")
        return columns

    # A latched line starts with "=".
    return open_table(path, columns_of, f"a {TEXT} column", formulas_as_typed=True)


def _column_names(cells: list[str]) -> list[str]:
    return ["".join(cell.split()) for cell in cells]
