"""List a corpus's files."""

import os
from collections.abc import Iterator
from pathlib import Path


def files_under(root: Path) -> Iterator[Path]:
    """All but hidden ones, in no order.

    Through links too, since corpora are often linked into place, but no folder twice.
    """
    pending, seen = [root], set()
    while pending:
        folder = pending.pop()
        if (real := folder.resolve()) not in seen:
            seen.add(real)
            with os.scandir(folder) as entries:
                for entry in entries:
                    if entry.name.startswith("."):
                        continue
                    if entry.is_dir():
                        pending.append(folder / entry.name)
                    elif entry.is_file():
                        yield folder / entry.name
