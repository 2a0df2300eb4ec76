"""The recipe's stages. Each first updates the ones it depends on, and does only stale work.

Heavy modules are imported by the stage that needs them, after its inputs have been checked.
"""

import sys
from collections.abc import Callable
from pathlib import Path

from nemo_ext.config import load_experiment
from nemo_ext.console import command, log
from nemo_ext.curation.datasets import Datasets
from nemo_ext.curation.tokenizer import train_tokenizer, trained_from
from nemo_ext.errors import InputError
from nemo_ext.files import fingerprint, locked
from nemo_ext.run_folder import RunFolder
from nemo_ext.scoring.evaluate import decode_test_sets
from nemo_ext.scoring.hypotheses import HypothesisStore
from nemo_ext.scoring.report import write_report
from nemo_ext.settings import Experiment
from nemo_ext.training.identity import begin_or_resume, identity_of, refuse_changes


class Recipe:
    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        self.run = RunFolder(experiment.paths.run)
        self.datasets = Datasets(experiment)

    def run_stages(self) -> None:
        for stage in self.experiment.stages:
            getattr(self, stage)()

    def manifests(self) -> None:
        for corpus in self.experiment.data.corpora:
            self.datasets.manifests(corpus)

    def curate(self) -> None:
        self.datasets.training()
        self.datasets.validation()

    def tokenizer(self) -> None:
        config, training = self.experiment.tokenizer, self.datasets.training()
        inputs = fingerprint(
            config.model_dump(), [shards.folder.name for shards in training.values()]
        )
        with locked(self.run.tokenizer):
            if trained_from(self.run.tokenizer) != inputs:
                # A trained model is nothing without the tokenizer that it was trained with.
                refuse_changes(self.run, identity_of(self.experiment, self.datasets))
                train_tokenizer(training, config, self.run.tokenizer, inputs)

    def train(self) -> None:
        self.tokenizer()
        if not begin_or_resume(
            self.run, self.experiment, identity_of(self.experiment, self.datasets)
        ):
            log.info(f"{self.run.model} is already trained")
            return
        from nemo_ext.training.fit import fit

        if not fit(self.experiment, self.datasets.training(), self.datasets.validation()):
            raise SystemExit(0)  # later stages are rank 0's alone

    def evaluate(self) -> None:
        config = self.experiment.evaluate
        if Path(config.model) == self.run.model and not self.run.model.exists():
            raise InputError(
                f"{self.run.model} does not exist. Train it, or set evaluate.model=..."
            )
        if not self.experiment.data.test:
            raise InputError("data.test names no test set")
        store = HypothesisStore(self.run.hypotheses)
        write_report(self.experiment, decode_test_sets(config, self.datasets.test(), store), store)


def entry_point(stage: Callable[[Recipe], None]) -> None:
    """Run a stage with the command line's `experiment=NAME` and Hydra overrides."""
    with command():
        names = [arg for arg in sys.argv[1:] if arg.startswith("experiment=")]
        if not names:
            raise InputError("usage: experiment=NAME [OVERRIDE...]")
        overrides = [arg for arg in sys.argv[1:] if arg not in names]
        stage(Recipe(load_experiment(names[-1].removeprefix("experiment="), overrides)))
