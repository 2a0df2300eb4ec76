"""The cells of an .xlsx workbook, within limits that a stranger's file cannot pass."""

import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import date, datetime, time, timedelta
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from nemo_ext.errors import InputError

Rows = Iterator[tuple[int, list[str]]]  # each with its number, as Excel shows it

MAX_ROWS_ABOVE_HEADER = 30

_LAST_ROW = 2**20  # Excel's; a cell's address can claim billions
_MAX_ROWS, _MAX_COLUMNS, _MAX_BYTES = 100_000, 200, 20 * 10**6
# SyntaxError covers the errors of both XML parsers that openpyxl uses.
_DAMAGE = (BadZipFile, EOFError, LookupError, SyntaxError, TypeError, ValueError, zlib.error)


def is_plain(member: ZipInfo) -> bool:
    """`zipfile` expands bzip2 and LZMA in memory, whatever size the member declares."""
    is_encrypted = member.flag_bits & 1
    return member.compress_type in (ZIP_STORED, ZIP_DEFLATED) and not is_encrypted


@contextmanager
def open_table(
    path: Path,
    columns_of: Callable[[int, list[str]], list[str] | None],
    expected: str,
    formulas_as_typed: bool = False,
) -> Iterator[tuple[list[str], Rows]]:
    """The columns of the one sheet where `columns_of` finds a header, and the rows below it.

    A formula gives the value that was saved with it.
    """
    import openpyxl

    try:
        with ZipFile(path) as archive:
            parts = archive.infolist()
        if sum(part.file_size for part in parts) > _MAX_BYTES or not all(map(is_plain, parts)):
            raise InputError(
                f"{path}: expected a workbook of under {_MAX_BYTES // 10**6} MB unpacked"
            )
        workbook = openpyxl.load_workbook(path, read_only=True, data_only=not formulas_as_typed)
        with closing(workbook):
            tables, first = {}, ""
            for sheet in workbook.worksheets:
                rows = _rows(sheet, path)
                for number, cells in islice(rows, MAX_ROWS_ABOVE_HEADER):
                    first = first or " ".join(cells).strip()
                    if columns := columns_of(number, cells):
                        tables[sheet.title] = columns, rows
                        break
            if len(tables) != 1:
                which = f"none has, and it starts with {first[:80]!r}"
                which = f"{', '.join(tables)} all have one" if tables else which
                raise InputError(f"{path}: expected one sheet with {expected}; {which}")
            yield tables.popitem()[1]
    except _DAMAGE as error:
        raise InputError(f"{path}: not an .xlsx workbook, or a locked one ({error})") from None


def _rows(sheet: Any, path: Path) -> Rows:
    sheet.reset_dimensions()  # some programs store a wrong size, which would cut rows off
    n_filled = 0
    for number, row in enumerate(sheet.iter_rows(), 1):
        cells = [_shown(cell) for cell in row]
        n_filled += any(cells)
        if n_filled > _MAX_ROWS or number > _LAST_ROW or any(cells[_MAX_COLUMNS:]):
            raise InputError(f"{path}: over {_MAX_ROWS:,} rows or {_MAX_COLUMNS} columns")
        yield number, cells[:_MAX_COLUMNS]


def _shown(cell: Any) -> str:
    """Excel takes a typed 0:05 for five minutes. It is given back as typed, as in a CSV file."""
    value = cell.value
    if isinstance(value, time):
        value = datetime.combine(date.min, value) - datetime.min
    if not isinstance(value, timedelta):
        return "" if value is None else str(value).strip()
    minutes, seconds = divmod(value.total_seconds(), 60)
    clock = f"{minutes // 60:.0f}:{minutes % 60:02.0f}"
    return f"{clock}:{seconds:06.3f}" if seconds or "s" in cell.number_format.lower() else clock
