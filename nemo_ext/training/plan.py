"""Everything that a run trains from, gathered and checked before NeMo is imported."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from nemo_ext.curation.shards import ShardSet
from nemo_ext.run_folder import RunFolder
from nemo_ext.settings import Experiment
from nemo_ext.training.parent import ParentModel

if TYPE_CHECKING:
    from nemo_ext.training.order import BatchLimit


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

    def describe(self) -> str:
        total, start = (
            sum(self.weights.values()),
            self.parent.path if self.parent else "random weights",
        )
        lines = [
            f"  {name}: {shards.n_clips} clips, {shards.hours:.2f} h, "
            f"{self.weights[name] / total:.0%} of the draws"
            for name, shards in self.training.items()
        ]
        return "\n".join([f"{self.experiment.name}, from {start}:", *lines])

    def describe_steps(self, limit: "BatchLimit", n_parameters: int) -> str:
        config = self.experiment.trainer
        seconds = config.max_steps * config.devices * config.num_nodes * limit.seconds
        n_epochs = (
            seconds / 3600 / max(1e-4, sum(shards.hours for shards in self.training.values()))
        )
        sizes = ", ".join(f"{limit.n_clips(length)} x {length} s" for length in (2, 5, 10, 20))
        return (
            f"{n_parameters / 1e6:.1f}M parameters, in batches of {sizes}: "
            f"up to {n_epochs:.0f} passes over the data. "
            + describe_peak(self.experiment, self.model)
        )


def describe_peak(experiment: Experiment, model: dict[str, Any]) -> str:
    """Noam's `lr` is only a scale factor."""
    optim = experiment.optim
    peak = optim.lr
    if optim.decay == "noam":
        peak /= (model["encoder"]["d_model"] * optim.warmup_steps) ** 0.5
    return f"The learning rate peaks at {peak:.1e}, at step {optim.warmup_steps}."
