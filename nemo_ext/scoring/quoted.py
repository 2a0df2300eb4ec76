"""The paper's figures, from `quoted.yaml`."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import yaml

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
class Paper:
    source: str
    sets: dict[str, str]  # titles by name
    systems: list[QuotedSystem]

    def match(self, run: str, hub_name: str | None = None) -> QuotedSystem | None:
        """A model from the hub is never one of our runs, whatever its folder is called."""
        if hub_name is None:
            return next((system for system in self.systems if system.run == run), None)
        repository = "/".join(hub_name.lower().split("/")[:2])  # less any file name
        return next((system for system in self.systems if system.hub_name == repository), None)


@cache
def paper() -> Paper:
    content = yaml.safe_load((files("nemo_ext.scoring") / "quoted.yaml").read_bytes())

    def rates(percents: list[float | None]) -> dict[str, float]:
        columns = zip([*content["sets"], MEAN], percents, strict=True)
        return {name: round(percent / 100, 6) for name, percent in columns if percent is not None}

    for entry in content["systems"]:
        entry["cer"] = {Condition.parse(key): rates(row) for key, row in entry["cer"].items()}
    systems = [QuotedSystem(**entry) for entry in content["systems"]]
    return Paper(content["source"], content["sets"], systems)
