"""Whether a report still stands for the run whose folder it is in."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nemo_ext.errors import InputError
from nemo_ext.files import sha256
from nemo_ext.run_folder import RunFolder


def refuse_stale(folder: RunFolder, path: Path, report: Mapping[str, Any]) -> None:
    """A baseline has no model in its folder, and an oracle's report names none."""
    if step := folder.unfinished_at():
        raise InputError(f"training has reached only {step}, and must finish first")
    if step := report.get("unfinished_at"):
        raise InputError(f"{path} was written when training had reached only {step}")
    model = report["model"]
    if model and folder.model.exists() and model["sha256"] != sha256(folder.model):
        raise InputError(f"{path} is of another model than {folder.model}")
