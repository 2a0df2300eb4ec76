"""The rows of a BTSJ transcript workbook."""

import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile, ZipFile

import openpyxl

from nemo_ext.errors import InputError
from nemo_ext.sources.unpack import is_plain

SPEAKER, TEXT = "話者", "発話内容"

_MAX_ROWS_ABOVE_HEADER = 30
# A conversation has a thousand rows or so, and a cell's address can claim millions.
_MAX_ROWS, _MAX_COLUMNS, _MAX_BYTES = 100_000, 50, 20 * 10**6
# SyntaxError covers the errors of both XML parsers that openpyxl uses.
_DAMAGE = (BadZipFile, EOFError, LookupError, SyntaxError, TypeError, ValueError, zlib.error)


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
            if number > _MAX_ROWS:
                raise InputError(f"{path}: over {_MAX_ROWS:,} rows; delete those below the talk")
            named = dict(zip(table.columns, cells, strict=False))
            row = Row(number, named.get(SPEAKER, ""), named.get(TEXT, ""))
            if (row.speaker or row.text) and _column_names(cells) != table.columns:
                rows.append(row)
        return rows


@contextmanager
def _workbook(path: Path) -> Iterator[openpyxl.Workbook]:
    try:
        _check_parts(path)
        # Formulas are left as typed, since a latched line starts with "=".
        with closing(openpyxl.load_workbook(path, read_only=True, data_only=False)) as workbook:
            yield workbook
    except _DAMAGE as error:
        raise InputError(f"{path}: not an .xlsx workbook, or a locked one ({error})") from None


def _check_parts(path: Path) -> None:
    with ZipFile(path) as archive:
        parts = archive.infolist()
    if sum(part.file_size for part in parts) > _MAX_BYTES or not all(map(is_plain, parts)):
        raise InputError(f"{path}: expected a workbook of under {_MAX_BYTES // 10**6} MB unpacked")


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
        found = ", ".join(filter(None, columns))
        raise InputError(f"{path}: expected one {SPEAKER} and one {TEXT} column; found {found}")
    return tables[0]


def _numbered_rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # some programs store a wrong size, which would cut rows off
    for number, values in enumerate(sheet.iter_rows(max_col=_MAX_COLUMNS, values_only=True), 1):
        yield number, ["" if value is None else str(value).strip() for value in values]


def _column_names(cells: list[str]) -> list[str]:
    return ["".join(cell.split()) for cell in cells]
