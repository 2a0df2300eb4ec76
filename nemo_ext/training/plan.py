"""Everything that a run trains from, gathered and checked before NeMo is imported."""

from dataclasses import dataclass
from typing import Any

from nemo_ext.curation.shards import ShardSet
from nemo_ext.run_folder import RunFolder
from nemo_ext.settings import Experiment
from nemo_ext.training.parent import ParentModel


@dataclass(frozen=True)
class Plan:
    experiment: Experiment
    model: dict[str, Any]  # NeMo's configuration
    parent: ParentModel | None
    training: dict[str, ShardSet]
    weights: dict[str, float]
    validation: dict[str, ShardSet]

    @property
    def run(self) -> RunFolder:
        return RunFolder(self.experiment.paths.run)

    @property
    def peak_learning_rate(self) -> float:
        optim = self.experiment.optim
        return optim.lr / (self.model["encoder"]["d_model"] * optim.warmup_steps) ** 0.5

    def describe(self) -> str:
        total, optim = sum(self.weights.values()), self.experiment.optim
        lines = [
            f"  {name}: {shards.n_clips} clips, {shards.hours:.2f} h, "
            f"{self.weights[name] / total:.0%} of the draws"
            for name, shards in self.training.items()
        ]
        start = self.parent.path if self.parent else "random weights"
        peak = f"{self.peak_learning_rate:.1e}, at step {optim.warmup_steps}"
        lines.append(f"The learning rate peaks at {peak}.")
        return "\n".join([f"{self.experiment.name}, from {start}:", *lines])
