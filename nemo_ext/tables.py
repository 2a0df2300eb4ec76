"""Lines, tables and JSON lines as people save them: any separator, title rows, empty rows."""

import codecs
import csv
import gzip
import json
import unicodedata
import zlib
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from nemo_ext.console import log
from nemo_ext.errors import InputError
from nemo_ext.workbooks import MAX_ROWS_ABOVE_HEADER, UNNAMED, choose_header, open_table

SEPARATORS = "\t,;|"
MAX_LINE_CHARACTERS = 4_000_000  # a Lhotse cut can hold the supervisions of many hours
_OTHER_WORKBOOKS = (".xls", ".xlsm", ".ods", ".numbers")
_MAX_LINES_IN_CELL = 100
# What Windows calls Shift-JIS is cp932, which adds characters such as ① and 髙.
_SUPERSETS = {"utf-8": "utf-8-sig", "shift_jis": "cp932"}

_Lines = Iterator[tuple[int, str]]


class MissingHeaderError(InputError):
    """No line near the top names the required columns."""


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    # Every column of the header: known ones under the caller's name, the others as written.
    cells: dict[str, str]
    surplus: bool  # there was text beyond the last column


def read_lines(
    path: Path, encoding: str = "utf-8-sig", advice: str = "", limit: int = MAX_LINE_CHARACTERS
) -> Iterator[str]:
    """Lines with their endings. `advice` follows the error for text in another encoding."""
    opener = gzip.open if path.suffix == ".gz" else open
    try:
        codec = _SUPERSETS.get(codecs.lookup(encoding).name, encoding)
        with opener(path, "rt", encoding=codec) as file:
            for number, line in enumerate(iter(partial(file.readline, limit + 1), ""), 1):
                if len(line) > limit:
                    raise InputError(f"{path}, line {number}: longer than {limit:,} characters")
                yield line
    except LookupError:
        raise InputError(f"unknown encoding '{encoding}'; try utf-8, shift_jis or utf-16") from None
    except UnicodeError:
        name = "UTF-8" if codec == "utf-8-sig" else encoding
        raise InputError(f"{path}: not {name} text. {advice or f'Save it as {name}.'}") from None
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path}: damaged gzip file ({error})") from None


def read_objects(
    path: Path, encoding: str = "utf-8-sig", advice: str = ""
) -> Iterator[tuple[int, dict[str, Any]]]:
    """The JSON object on each line, with its line number."""
    for number, line in enumerate(read_lines(path, encoding, advice), 1):
        if line.isspace():
            continue
        try:
            found = json.loads(line)
        except ValueError, RecursionError:
            found = None
        if not isinstance(found, dict):
            raise InputError(
                f"{path}, line {number}: expected one JSON object per line; found {line[:80]!r}"
            )
        yield number, found


def split_line(line: str, separator: str) -> list[str]:
    """The stripped cells of one line. Quotes count only if they wrap whole cells.

    Transcripts hold unbalanced quotes, which a CSV reader would let swallow the following rows.
    """
    quoted = _parse_record([line], separator) if '"' in line else None
    return [cell.strip() for cell in quoted or line.split(separator)]


def read_table(
    path: Path,
    required: Collection[str],
    *,
    aliases: Mapping[str, str] | None = None,
    encoding: str = "utf-8-sig",
    advice: str = "",
    multiline: bool = False,
) -> Iterator[Row]:
    """Rows under the first line that names every `required` column, in text or in a workbook.

    A row is one line, unless `multiline` lets a quoted cell hold line breaks, as spreadsheets do.
    """
    if path.is_dir() or path.suffix.lower() in _OTHER_WORKBOOKS:
        raise InputError(f"{path}: expected a list saved as a CSV, TSV or .xlsx file")
    header = _Header(path, required, aliases or {})
    if path.suffix.lower() == ".xlsx":
        with open_table(path, header.columns, header.expected) as (columns, rows):
            yield from _without_side_notes(path, _rows(columns, rows))
        return
    numbered = enumerate(read_lines(path, encoding, advice), 1)
    separator, columns, lines = _find_header(header, numbered)
    records = _join_quoted(path, lines, separator) if multiline else lines
    yield from _rows(columns, ((number, split_line(line, separator)) for number, line in records))


@dataclass(frozen=True)
class _Header:
    path: Path
    required: Collection[str]
    aliases: Mapping[str, str]

    def columns(self, number: int, written: list[str]) -> list[str] | None:
        """None if these cells are not the header."""
        names = [self.aliases.get(name, name) for name in map(_column_name, written)]
        if not set(self.required) <= set(names):
            return None
        known = {*self.required, *self.aliases.values()}
        for name in sorted(known):
            if names.count(name) > 1:
                raise InputError(f"{self.path}, line {number}: more than one column gives '{name}'")
        while not written[-1]:
            written.pop()
        pairs = zip(names, written, strict=False)
        return _distinct(name if name in known else cell for name, cell in pairs)

    @property
    def expected(self) -> str:
        return f"a header with the columns {', '.join(self.required)}"


def _find_header(header: _Header, lines: _Lines) -> tuple[str, list[str], _Lines]:
    """The separator, the columns, and the lines below them."""
    top = list(islice(lines, MAX_ROWS_ABOVE_HEADER))
    headers = (
        (columns, (number, separator))
        for number, line in top
        for separator in SEPARATORS
        if (columns := header.columns(number, split_line(line, separator)))
    )
    if chosen := choose_header(headers):
        columns, (number, separator) = chosen
        return separator, columns, chain(top[number:], lines)
    first = next((line.strip() for _, line in top if line.strip()), "")
    found = f"it starts with {first[:80]!r}" if first else "the file is empty"
    raise MissingHeaderError(f"{header.path}: expected {header.expected}; {found}")


def _without_side_notes(path: Path, rows: Iterable[Row]) -> Iterator[Row]:
    """In a workbook no separator can have split a cell, so a surplus one spoils nothing."""
    has_warned = False
    for row in rows:
        if row.surplus and not has_warned:
            log.warning(f"{path}, line {row.line}: ignoring the cells that have no heading")
            has_warned = True
        yield replace(row, surplus=False)


def _rows(columns: list[str], records: Iterable[tuple[int, list[str]]]) -> Iterator[Row]:
    for number, cells in records:
        if any(cells):
            padded = cells + [""] * (len(columns) - len(cells))
            named = dict(zip(columns, padded, strict=False))
            yield Row(number, named, surplus=any(cells[len(columns) :]))


def _parse_record(lines: Iterable[str], separator: str) -> list[str] | None:
    """The cells of the first CSV record, if its quotes are well formed."""
    try:
        return next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return None


def _join_quoted(path: Path, lines: _Lines, separator: str) -> _Lines:
    """Join the lines that a quoted cell spans. A quote that never closes is only text."""
    ahead = deque(islice(lines, _MAX_LINES_IN_CELL))
    while ahead:
        cells = _parse_record((line for _, line in ahead), separator) or []
        n_breaks = sum(cell.count("\n") for cell in cells)
        first = ahead[0][0]
        # A stray pair of quotes would take whole rows in, and so their separators.
        if any("\n" in cell and separator in cell for cell in cells):
            raise InputError(
                f"{path}, line {first}: a quote opens here and closes on line {first + n_breaks}, "
                "so this could be one row or several. Remove the quotes or the line break."
            )
        yield first, "".join(ahead.popleft()[1] for _ in range(n_breaks + 1))
        ahead.extend(islice(lines, n_breaks + 1))


def _column_name(cell: str) -> str:
    return "_".join(unicodedata.normalize("NFKC", cell).lower().replace("-", " ").split())


def _distinct(names: Iterable[str]) -> list[str]:
    """An empty or repeated name gets its column's number, so that no cell is lost."""
    columns: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        while not name or name in columns:
            name = f"{name} {UNNAMED}{number})".lstrip()
        columns[name] = None
    return list(columns)
