"""The cells of an .xlsx workbook, within limits that a stranger's file cannot pass."""

import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import date, datetime, time, timedelta
from itertools import chain, islice
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from nemo_ext.errors import InputError

Rows = Iterator[tuple[int, list[str]]]  # each with its number, as Excel shows it

MAX_ROWS_ABOVE_HEADER = 30
UNNAMED = "(column "  # begins the name of a column that has none

_DAY_ZERO = date(1899, 12, 30)
_LAST_ROW = 2**20  # Excel's; a cell's address can claim billions
_MAX_ROWS, _MAX_COLUMNS, _MAX_BYTES = 100_000, 200, 20 * 10**6
# Those of Japanese Excel that a file names only by number, and openpyxl does not know.
_DATE_FORMATS = {31: "年月日", 55: "年月", 56: "月日"}
# SyntaxError covers the errors of both XML parsers that openpyxl uses.
_DAMAGE = (
    BadZipFile,
    EOFError,
    LookupError,
    OverflowError,
    SyntaxError,
    TypeError,
    ValueError,
    zlib.error,
)


def is_plain(member: ZipInfo) -> bool:
    """`zipfile` expands bzip2 and LZMA in memory, whatever size the member declares."""
    is_encrypted = member.flag_bits & 1
    return member.compress_type in (ZIP_STORED, ZIP_DEFLATED) and not is_encrypted


def choose_header[Place](
    candidates: Iterator[tuple[list[str], Place]],
) -> tuple[list[str], Place] | None:
    """The first, unless it is a lone word above a wider one: a title such as 録音."""
    first = next(candidates, None)
    wide = (
        found
        for found in chain([first], candidates)
        if found and sum(not name.startswith(UNNAMED) for name in found[0] if name) > 1
    )
    return next(wide, first)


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
                top = list(islice(rows := _rows(sheet, path), MAX_ROWS_ABOVE_HEADER))
                first = first or next((" ".join(c).strip() for _, c in top if any(c)), "")
                headers = ((columns, row[0]) for row in top if (columns := columns_of(*row)))
                if header := choose_header(headers):
                    tables[sheet.title] = header[0], chain(top[header[1] :], rows)
            if len(tables) != 1:
                which = f"none has, and it starts with {first[:80]!r}"
                which = f"{', '.join(tables)} all have one" if tables else which
                raise InputError(f"{path}: expected one sheet with {expected}; {which}")
            yield tables.popitem()[1]
    except _DAMAGE as error:
        raise InputError(f"{path}: not an .xlsx workbook, or a locked one ({error})") from None


def _rows(sheet: Any, path: Path) -> Rows:
    sheet.reset_dimensions()  # some programs store a wrong size, which would cut rows off
    n_filled = n_cells = 0
    for number, row in enumerate(sheet.iter_rows(), 1):
        cells = [_shown(cell) for cell in row]
        n_filled, n_cells = n_filled + any(cells), n_cells + len(cells)  # empty ones cost time too
        is_too_long = n_filled > _MAX_ROWS or number > _LAST_ROW
        if is_too_long or n_cells > _MAX_ROWS * _MAX_COLUMNS or any(cells[_MAX_COLUMNS:]):
            raise InputError(f"{path}: over {_MAX_ROWS:,} rows or {_MAX_COLUMNS} columns")
        yield number, cells[:_MAX_COLUMNS]


def _shown(cell: Any) -> str:
    """Excel turns a typed 007, 50%, 4月1日 or 0:05 into a number. It is given back as typed."""
    if (value := cell.value) is None or isinstance(value, str):
        return (value or "").strip()
    form = _DATE_FORMATS.get(form_id := cell.style_array.numFmtId, cell.number_format)
    if "月" in form and (isinstance(value, date) or form_id in _DATE_FORMATS):
        day = value if isinstance(value, date) else _DAY_ZERO + timedelta(value)
        parts = {"年": day.year, "月": day.month, "日": day.day}
        return "".join(f"{number}{unit}" for unit, number in parts.items() if unit in form)
    if isinstance(value, int | float) and form.endswith("%"):
        return f"{100 * value:g}%"
    if isinstance(value, time):
        value = datetime.combine(date.min, value) - datetime.min
    if not isinstance(value, timedelta):
        return str(value).zfill(len(form) if set(form) == {"0"} else 0)
    minutes, seconds = divmod(value.total_seconds(), 60)
    clock = f"{minutes // 60:.0f}:{minutes % 60:02.0f}"
    return f"{clock}:{seconds:06.3f}" if seconds or "s" in form.lower() else clock
