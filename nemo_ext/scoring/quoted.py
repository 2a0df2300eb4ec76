"""The papers' figures, from `quoted.yaml` and `quoted_accent.yaml`."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from statistics import fmean
from typing import Any, get_args

import yaml

from nemo_ext.scoring.measure import Kind
from nemo_ext.scoring.system import Condition

MEAN = "(mean)"  # the column after the test sets; no set can have this name


@dataclass(frozen=True)
class QuotedSystem:
    name: str
    cer: dict[Condition, dict[str, float]]  # fractions, by set or MEAN
    run: str | None = None
    hub_name: str | None = None
    speed: dict[str, Any] | None = None


@dataclass(frozen=True)
class QuotedLine:
    """Of a table in the accent paper."""

    label: str
    run: str
    rates: dict[Kind, dict[str, float]]  # fractions, by set or MEAN
    row: str = "greedy"
    note: str = ""
    is_baseline: bool = False  # the other lines are compared with it


@dataclass(frozen=True)
class Paper:
    source: str
    sets: dict[str, str]  # titles by name
    averaged: list[str]  # the sets of its means


@dataclass(frozen=True)
class AccentPaper(Paper):
    systems: list[QuotedLine]
    texts: list[QuotedLine]
    tasks: list[QuotedLine]


@dataclass(frozen=True)
class StreamingPaper(Paper):
    systems: list[QuotedSystem]

    def match(self, run: str, hub_name: str | None = None) -> QuotedSystem | None:
        """A model from the hub is never one of our runs, whatever its folder is called."""
        if hub_name is None:
            return next((system for system in self.systems if system.run == run), None)
        repository = "/".join(hub_name.lower().split("/")[:2])  # less any file name
        return next((system for system in self.systems if system.hub_name == repository), None)


@cache
def paper() -> StreamingPaper:
    content = _read("quoted.yaml")
    sets = content["sets"]
    for entry in content["systems"]:
        rows = entry["cer"].items()
        entry["cer"] = {Condition.parse(key): _rates([*sets, MEAN], row) for key, row in rows}
    systems = [QuotedSystem(**entry) for entry in content["systems"]]
    return StreamingPaper(content["source"], sets, list(sets), systems)


@cache
def accent_paper() -> AccentPaper:
    content = _read("quoted_accent.yaml")

    def line(entry: dict[str, Any]) -> QuotedLine:
        kinds = [kind for kind in get_args(Kind) if kind in entry]
        rates = {kind: _rates(list(content["sets"]), entry.pop(kind)) for kind in kinds}
        for by_set in rates.values():
            by_set[MEAN] = round(fmean(by_set[name] for name in content["averaged"]), 3)
        return QuotedLine(**entry, rates=rates)

    tables: dict[str, Any] = {
        key: [*map(line, content[key])] for key in ("systems", "texts", "tasks")
    }
    return AccentPaper(**content | tables)


def _read(name: str) -> dict[str, Any]:
    return yaml.safe_load((files("nemo_ext.scoring") / name).read_bytes())


def _rates(columns: list[str], percents: list[float | None]) -> dict[str, float]:
    pairs = zip(columns, percents, strict=True)
    return {name: round(percent / 100, 6) for name, percent in pairs if percent is not None}
