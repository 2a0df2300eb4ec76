"""What a run was made from: code, packages, data and the models before it."""

import platform
import subprocess
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

import nemo_ext
from nemo_ext.curation.datasets import Datasets
from nemo_ext.settings import Experiment
from nemo_ext.training.parent import ParentModel

LINEAGE_VERSION = 1


def describe_launch(experiment: Experiment, step: int) -> dict[str, Any]:
    """A long run may be resumed with other code, so each start gets its own entry."""
    return {
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "from_step": step,
        "processes": experiment.trainer.devices * experiment.trainer.num_nodes,
        "commit": _commit(),
        "python": platform.python_version(),
        "packages": dict(sorted((p.name.lower(), p.version) for p in metadata.distributions())),
    }


def manifest_checksums(datasets: Datasets) -> dict[str, str]:
    """The SHA-256 of each curated manifest that the run reads."""
    roles = {"train": datasets.training_selections, "validation": datasets.validation_selections}
    return {
        f"{role}/{name}/{part}": summary["sha256"]
        for role, selections in roles.items()
        for name, selection in selections.items()
        for part, summary in selection.parts.items()
    }


def lineage(
    experiment: Experiment, datasets: Datasets, parent: ParentModel | None
) -> dict[str, Any]:
    """Every training that shaped the weights, oldest first. Licence limits follow from it.

    `corpora` is null for a model that kikitori did not train.
    """
    corpora = {selection.report["corpus"] for selection in datasets.training_selections.values()}
    own = {"name": experiment.name, "corpora": sorted(corpora)}
    return {"format_version": LINEAGE_VERSION, "runs": [*(parent.lineage if parent else []), own]}


def _commit() -> str | None:
    """With `-dirty` after it if the checkout has changes; None for an installed copy."""
    checkout = Path(nemo_ext.__file__).parents[1]
    if not (checkout / ".git").exists():
        return None
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    try:
        return subprocess.check_output(
            command, cwd=checkout, text=True, stderr=subprocess.DEVNULL
        ).strip()
    except OSError, subprocess.CalledProcessError:  # compute nodes often lack git
        return None
