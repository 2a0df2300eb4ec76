"""The recipe's stages, which do only stale work.

Up to `train`, each first updates the ones it depends on. Later ones name what they lack.
Heavy modules are imported by the stage that needs them, after its inputs have been checked.
"""

import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nemo_ext.accent.spec import SECTION
from nemo_ext.config import load_experiment, load_series
from nemo_ext.console import command, log
from nemo_ext.curation import tokenizer
from nemo_ext.curation.datasets import Datasets
from nemo_ext.curation.lexicons import experiment_lexicon
from nemo_ext.curation.open_manifests import write_corpus_manifests, write_experiment_manifests
from nemo_ext.errors import InputError
from nemo_ext.files import fingerprint, locked, try_lock
from nemo_ext.parallel import is_first_process
from nemo_ext.publishing.training_data import check_held_out
from nemo_ext.run_folder import RunFolder, run_that_trained
from nemo_ext.scoring.evaluate import decode_test_sets
from nemo_ext.scoring.hypotheses import HypothesisStore
from nemo_ext.scoring.report import write_report
from nemo_ext.scoring.systems import accent_of
from nemo_ext.settings import Experiment
from nemo_ext.training import provenance
from nemo_ext.training.accent_inputs import write_accent_inputs
from nemo_ext.training.accent_labels import STAND_IN_LABELS, accent_section, inventories
from nemo_ext.training.identity import begin_or_resume, refuse_changes
from nemo_ext.training.parent import LINEAGE_KEY, ParentModel
from nemo_ext.training.plan import Plan, describe_peak

if TYPE_CHECKING:
    from nemo_ext.fusion.lexicon import Lexicon

_FIRST_PROCESS_ONLY = ("lexicon", "evaluate", "export", "report", "publish")


class Recipe:
    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        self.run = RunFolder(experiment.paths.run)
        self.datasets = Datasets(experiment)

    @cached_property
    def _start(self) -> tuple[ParentModel | None, dict[str, Any]]:
        """The parent, and NeMo's configuration of the model."""
        self.datasets.check_present_for_training()
        name, model = self.experiment.parent.model, self.experiment.model
        parent = ParentModel.open(name) if name else None
        return parent, parent.model_config(model) if parent else model

    @cached_property
    def plan(self) -> Plan:
        experiment, datasets, (parent, model) = self.experiment, self.datasets, self._start
        model = {**model, LINEAGE_KEY: provenance.lineage(experiment, datasets, parent)}
        training, validation = datasets.training(), datasets.validation()
        if experiment.accent:
            labels = inventories(experiment, training.values(), validation.values())
            model[SECTION] = accent_section(experiment, model, *labels)
        return Plan(experiment, model, parent, training, datasets.weights(), validation)

    def manifests(self) -> None:
        """Of every corpus that is there; those that the experiment uses must be."""
        data, corpora = self.experiment.data, self.datasets.corpora
        self.datasets.check_present(data.train, data.validation, data.test)
        for name in filter(corpora.is_present, data.corpora):
            out = self.experiment.paths.data / "open" / name
            write_corpus_manifests(name, corpora.prepared(name), out)

    def curate(self) -> None:
        self.datasets.training()
        self.datasets.validation()
        write_experiment_manifests(self.experiment, self.datasets, self.run.manifests)

    @property
    def _tokenizer_parent(self) -> ParentModel | None:
        return self._start[0] if self.experiment.parent.tokenizer == "keep" else None

    def tokenizer(self) -> None:
        plan, config, folder = self.plan, self.experiment.tokenizer, self.run.tokenizer
        if not self.experiment.has_fastconformer:
            return
        kept = self._tokenizer_parent
        inputs = fingerprint(
            kept.sha256 if kept else config.model_dump(exclude={"max_uncovered_share"}),
            [shards.folder.name for shards in plan.training.values()],
        )
        with locked(folder):
            if tokenizer.made_from(folder) != inputs:
                refuse_changes(plan)  # a trained model is nothing without its tokenizer
                model = kept.vocabulary.model if kept else tokenizer.train(plan.training, config)
                tokenizer.save(model, plan.training, folder, inputs)
        if self.experiment.accent:  # a clip that it cannot write still trains the accent heads
            return
        remedy = "Set parent.tokenizer=new" if kept else "Raise tokenizer.vocab_size"
        tokenizer.check_coverage(folder, config.max_uncovered_share, remedy)

    def lexicon(self) -> None:
        print(self.lexicon_folder)

    @cached_property
    def lexicon_folder(self) -> Path:
        return experiment_lexicon(self.experiment, self.datasets)

    def _load_lexicon(self) -> Lexicon:
        from nemo_ext.fusion.lexicon import Lexicon

        config = self.experiment.lexicon
        return Lexicon.load(self.lexicon_folder, config.user_dictionary, config.unknown_words)

    def preflight(self) -> None:
        """Every check that training begins with, and no training."""
        self._rehearse()
        log.info(describe_peak(self.experiment, self._start[1]))
        self.tokenizer()
        refuse_changes(self.plan)
        log.info(self.plan.describe())

    def _rehearse(self) -> None:
        """The device and the model's settings, before curation, which can take days."""
        experiment, model = self.experiment, self._start[1]
        kept = self._tokenizer_parent
        n_pieces = len(kept.vocabulary) if kept else experiment.tokenizer.vocab_size
        if experiment.accent:
            model = {**model, SECTION: accent_section(experiment, model, *STAND_IN_LABELS)}
        from nemo_ext.training.fit import rehearse

        rehearse(experiment, model, n_pieces)

    def train(self) -> None:
        if not (tokenizer.made_from(self.run.tokenizer) or self.run.read_record()):
            self._rehearse()
        self.tokenizer()
        refuse_changes(self.plan)  # before its data card is replaced
        self.curate()  # on every rank, so that the others wait on a lock with no timeout
        with ExitStack() as stack:
            if is_first_process():
                if not (lock := try_lock(self.run.path / "training")):
                    raise InputError(f"another process is training in {self.run.path}")
                stack.callback(lock.release)
            facts = {
                "lineage": self.plan.model[LINEAGE_KEY]["runs"],
                "manifests": provenance.manifest_checksums(self.datasets),
            }
            has_steps_left = begin_or_resume(self.plan, facts)
            if is_first_process():
                done = f"{self.run.model} is already trained"
                log.info(self.plan.describe() if has_steps_left else done)
            if has_steps_left:
                from nemo_ext.training.fit import fit

                write_accent_inputs(self.plan)
                fit(self.plan)

    def evaluate(self) -> None:
        experiment, config = self.experiment, self.experiment.evaluate
        needs_model = config.decoders or any(d.strategy != "oracle" for d in config.morae.values())
        if not experiment.data.test:
            raise InputError("data.test names no test set")
        if experiment.evaluates_own_model:
            if self.run.model.exists():
                check_held_out(experiment, self.datasets)
            elif needs_model or not config.morae or experiment.accent:
                raise InputError(
                    f"{self.run.model} does not exist. Train it, or set evaluate.model=..."
                )
        # Before decoding, since training may end meanwhile.
        unfinished_at = run.unfinished_at() if (run := run_that_trained(config.model)) else None
        accent = accent_of(config.model) if needs_model or not config.morae else None
        text_sets = [name for name, test in experiment.data.test.items() if test.scores_text]
        writes_text = config.decoders and (not accent or accent.encoder == "fastconformer")
        if writes_text and text_sets:
            store = HypothesisStore(self.run.hypotheses)
            sets = {name: s for name, s in self.datasets.test().items() if name in text_sets}
            write_report(experiment, decode_test_sets(config, sets, store), store, unfinished_at)
        elif not (config.morae or accent):
            cause = "no test set has scores_text" if writes_text else "evaluate.decoders is empty"
            raise InputError(f"nothing to score: {cause}, and {config.model} has no accent heads")
        if config.morae or accent:
            from nemo_ext.scoring.evaluate_morae import evaluate_morae

            evaluate_morae(experiment, self.datasets, self._load_lexicon, unfinished_at)

    def export(self) -> None:
        from nemo_ext.engine.checkpoint import locate
        from nemo_ext.exporting import export_model

        if not self.run.model.exists():
            raise InputError(f"{self.run.model} does not exist. Train it first.")
        self.run.refuse_unfinished("Finish it, or use `kikitori export` on its model as it is.")
        export_model(
            locate(self.run.model.resolve()), self.run.exported, "int8", with_gpu_weights=True
        )
        log.info(f"Wrote {self.run.exported}")

    def report(self) -> None:
        from nemo_ext.scoring.comparison import write_comparison

        write_comparison(self.experiment.paths.runs)

    def publish(self) -> None:
        from nemo_ext.publishing.publish import publish

        publish(self.experiment, self.datasets)


def run_series(name: str, overrides: Sequence[str]) -> None:
    """Run the stages of an experiment, and first of those that it comes after."""
    recipes = [Recipe(experiment) for experiment in load_series(name, overrides)]
    for recipe in recipes:
        if "train" in recipe.experiment.stages:
            recipe.datasets.check_present_for_training()
    jobs = [(recipe, stage) for recipe in recipes for stage in recipe.experiment.stages]
    # Evaluation comes last, or the other ranks would time out waiting to begin the next run.
    for recipe, stage in sorted(jobs, key=lambda job: job[1] in _FIRST_PROCESS_ONLY):
        if is_first_process() or stage not in _FIRST_PROCESS_ONLY:
            getattr(recipe, stage)()


def entry_point(stage: Callable[[Recipe], None] | None = None) -> None:
    """Run one stage, or all, with the command line's `experiment=NAME` and Hydra overrides."""
    with command():
        names = [arg for arg in sys.argv[1:] if arg.startswith("experiment=")]
        if not names:
            raise InputError("usage: experiment=NAME [OVERRIDE...]")
        name = names[-1].removeprefix("experiment=")
        overrides = [arg for arg in sys.argv[1:] if arg not in names]
        if not stage:
            run_series(name, overrides)
        elif is_first_process() or stage.__name__ not in _FIRST_PROCESS_ONLY:
            stage(Recipe(load_experiment(name, overrides)))
