"""The rows of a BTSJ transcript workbook."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import openpyxl

from nemo_ext.errors import InputError

SPEAKER, TEXT = "話者", "発話内容"

_MAX_ROWS_ABOVE_HEADER = 30


class Row(NamedTuple):
    number: int  # as Excel shows it
    speaker: str
    text: str


class _Table(NamedTuple):
    sheet: Any
    header_row: int
    columns: list[str]


def check_header(path: Path) -> None:
    """Raise InputError unless `read_rows` would find a transcript."""
    with _workbook(path) as workbook:
        _find_table(workbook, path)


def read_rows(path: Path) -> list[Row]:
    """In sheet order, which is the order of speech. Sentence numbers are not: 12-1, 13, 12-2."""
    with _workbook(path) as workbook:
        table = _find_table(workbook, path)
        rows = []
        for number, cells in islice(_numbered_rows(table.sheet), table.header_row, None):
            named = dict(zip(table.columns, cells, strict=False))
            row = Row(number, named.get(SPEAKER, ""), named.get(TEXT, ""))
            if (row.speaker or row.text) and _column_names(cells) != table.columns:
                rows.append(row)
        return rows


@contextmanager
def _workbook(path: Path) -> Iterator[openpyxl.Workbook]:
    try:
        # Formulas are left as typed, since a latched line starts with "=".
        with closing(openpyxl.load_workbook(path, read_only=True, data_only=False)) as workbook:
            yield workbook
    except (BadZipFile, KeyError, ParseError) as error:
        raise InputError(f"{path}: not an .xlsx workbook, or a locked one ({error})") from None


def _find_table(workbook: openpyxl.Workbook, path: Path) -> _Table:
    tables, first = [], ""
    for sheet in workbook.worksheets:
        for number, cells in islice(_numbered_rows(sheet), _MAX_ROWS_ABOVE_HEADER):
            first = first or " ".join(cells).strip()
            if TEXT in (columns := _column_names(cells)):
                tables.append(_Table(sheet, number, columns))
                break
    if len(tables) != 1:
        raise InputError(
            f"{path}: expected one sheet with a {TEXT} column; found {len(tables)} "
            f"in a workbook that starts with {first[:80]!r}"
        )
    columns = tables[0].columns
    if columns.count(SPEAKER) != 1 or columns.count(TEXT) != 1:
        raise InputError(
            f"{path}: expected one {SPEAKER} and one {TEXT} column; found {', '.join(columns)}"
        )
    return tables[0]


def _numbered_rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # some programs store a wrong size, which would cut rows off
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        yield number, ["" if value is None else str(value).strip() for value in values]


def _column_names(cells: list[str]) -> list[str]:
    return ["".join(cell.split()) for cell in cells]
