"""Pieces of Markdown in which any name stays text."""

import re
from collections.abc import Iterable, Sequence

# An underscore inside a word marks nothing up, and is left for those who read the source.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~#$]|(?<![^\W_])_|_(?![^\W_])")


def escape(value: object) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(str(value).split()))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Cells are escaped, and whole numbers get thousands separators."""
    lines = [list(map(_cell, header)), ["---"] * len(header), *(map(_cell, row) for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def document(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"


def _cell(value: object) -> str:
    return f"{value:,}" if isinstance(value, int) else escape(value)
