"""Everything that a run trains from, gathered and checked before NeMo is imported."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from nemo_ext.curation.shards import ShardClip, ShardSet
from nemo_ext.errors import InputError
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
    weights: dict[str, float]  # shares of the draws
    validation: dict[str, ShardSet]

    def __post_init__(self) -> None:
        for name in self.validation:
            if not self.validation_clips(name):
                raise InputError(
                    f"every clip of the validation set {name} lasts over {self._limit}. "
                    "Cut the recordings up with start and end times, or subtitles."
                )

    @property
    def run(self) -> RunFolder:
        return RunFolder(self.experiment.paths.run)

    @property
    def _limit(self) -> str:
        return (
            f"trainer.loader.max_clip_seconds={self.experiment.trainer.loader.max_clip_seconds:g}"
        )

    def validation_clips(self, name: str) -> list[ShardClip]:
        """No longer than training's: a clip is heard whole, in memory that grows as its square."""
        longest = self.experiment.trainer.loader.max_clip_seconds
        return [clip for clip in self.validation[name] if clip.duration <= longest]

    def describe(self) -> str:
        start = self.parent.path if self.parent else "random weights"
        lines = [
            f"  {name}: {shards.n_clips} clips, {shards.hours:.2f} h, "
            f"{self.weights[name]:.0%} of the draws"
            for name, shards in self.training.items()
        ]
        lines += [
            f"  validation on {name} skips {n_long} of {shards.n_clips} clips, over {self._limit}"
            for name, shards in self.validation.items()
            if (n_long := shards.n_clips - len(self.validation_clips(name)))
        ]
        return "\n".join([f"{self.experiment.name}, from {start}:", *lines])

    def describe_steps(self, limit: BatchLimit, n_parameters: int) -> str:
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
