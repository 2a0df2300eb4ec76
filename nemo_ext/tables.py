"""Delimited text files as people save them: any common separator, title rows, empty rows."""

import csv
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from nemo_ext.errors import InputError

SEPARATORS = "\t,;|"
_MAX_ROWS_ABOVE_HEADER = 20


class MissingHeaderError(InputError):
    """No line near the top names the required columns."""


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    cells: dict[str, str]  # by lower-case column name; every column of the header is present
    surplus: bool  # there was text beyond the last column


def read_lines(path: Path, encoding: str = "utf-8-sig", advice: str = "") -> Iterator[str]:
    """Lines with their endings. `advice` follows the error for text in another encoding."""
    try:
        with path.open(encoding=encoding) as lines:
            yield from lines
    except UnicodeError:
        name = "UTF-8" if encoding == "utf-8-sig" else encoding
        raise InputError(f"{path}: not {name} text. {advice or f'Save it as {name}.'}") from None


def split_line(line: str, separator: str) -> list[str]:
    """The stripped cells of one line. Quotes count only if they wrap whole cells.

    Transcripts hold unbalanced quotes, which a CSV reader would let swallow the following rows.
    """
    cells = line.split(separator)
    if '"' in line:
        try:
            cells = next(csv.reader([line.strip("\r\n")], delimiter=separator, strict=True))
        except csv.Error:
            cells = line.split(separator)
    return [cell.strip() for cell in cells]


def read_table(
    path: Path,
    required: Collection[str],
    *,
    aliases: Mapping[str, str] | None = None,
    encoding: str = "utf-8-sig",
    advice: str = "",
) -> Iterator[Row]:
    """Rows under the first line that names every `required` column, one row per line."""
    lines = enumerate(read_lines(path, encoding, advice), 1)
    separator, columns = _find_header(path, lines, required, aliases or {})
    for number, line in lines:
        cells = split_line(line, separator)
        if any(cells):
            padded = cells + [""] * (len(columns) - len(cells))
            named = dict(zip(columns, padded, strict=False))
            yield Row(number, named, surplus=any(cells[len(columns) :]))


def _find_header(
    path: Path,
    lines: Iterator[tuple[int, str]],
    required: Collection[str],
    aliases: Mapping[str, str],
) -> tuple[str, list[str]]:
    first = ""
    for number, line in islice(lines, _MAX_ROWS_ABOVE_HEADER):
        first = first or line.strip()
        for separator in SEPARATORS:
            names = ["_".join(cell.lower().split()) for cell in split_line(line, separator)]
            columns = [aliases.get(name, name) for name in names]
            if not set(required) <= set(columns):
                continue
            for name in required:
                if columns.count(name) > 1:
                    raise InputError(f"{path}, line {number}: more than one column gives '{name}'")
            while not columns[-1]:
                columns.pop()
            return separator, columns
    found = f"it starts with {first[:80]!r}" if first else "the file is empty"
    raise MissingHeaderError(
        f"{path}: expected a header with the columns {', '.join(required)}; {found}"
    )
