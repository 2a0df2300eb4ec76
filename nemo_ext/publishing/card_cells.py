"""Cells of a model card's tables of results."""

from collections.abc import Mapping
from typing import Any

from nemo_ext.scoring.page import percent


def set_title(name: str, summary: Mapping[str, Any]) -> str:
    tags = {"synthetic": summary["synthetic"], "not held out": not summary["held_out"]}
    return ", ".join([name, *(tag for tag, applies in tags.items() if applies)])


def rate_cell(result: Mapping[str, Any]) -> str:
    return f"{percent(result['rate'])} ({percent(result['low'])}–{percent(result['high'])})"
