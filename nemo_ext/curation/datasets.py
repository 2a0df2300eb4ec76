"""An experiment's data on disk, built on demand and rebuilt when its inputs change.

Folders under `paths.data` are named after their inputs. So runs share what is equal, never disturb
what another run reads, and a changed setting rebuilds only what depends on it.
"""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from functools import cache, cached_property
from itertools import islice, repeat, tee
from pathlib import Path
from typing import Any

from nemo_ext.console import log
from nemo_ext.corpora.cuts import Clip, read_clips, read_cuts
from nemo_ext.curation.corpus_folders import CorpusFolders
from nemo_ext.curation.leakage import HeldOut
from nemo_ext.curation.selection import HIGH_CER, REPORT_VERSION, Rule, Selection, select
from nemo_ext.curation.shards import INDEX_VERSION, ShardSet, write_shards
from nemo_ext.curation.teacher import Teacher
from nemo_ext.engine.checkpoint import public_name
from nemo_ext.errors import InputError
from nemo_ext.files import fingerprint, locked, sha256
from nemo_ext.settings import Dataset, Experiment, TrainingSet
from nemo_ext.text.normalize import NORMALIZER_VERSION


class Datasets:
    def __init__(self, experiment: Experiment) -> None:
        self._experiment, self._data, self._root = (
            experiment,
            experiment.data,
            experiment.paths.data,
        )
        self.corpora = CorpusFolders(experiment.data.corpora, self._root)
        self._teacher = Teacher(experiment.curation, experiment.trainer, self._root / "teacher")
        self._held_out_sets = {name: s for name, s in self._data.test.items() if s.held_out}
        self.checksum = cache(sha256)

    def check_present(self, *groups: Mapping[str, Dataset]) -> None:
        """Fail at once, and for all of them together, if corpora of these sets are missing."""
        self.corpora.check_present({s.corpus or name for g in groups for name, s in g.items()})

    def check_present_for_training(self) -> None:
        """The test sets too: without them, nothing shows that they stay out of training."""
        if not (self._data.train and self._data.validation):
            raise InputError(f"{self._experiment.name} has no data.train or no data.validation")
        self.check_present(self._data.train, self._data.validation, self._held_out_sets)

    def training(self) -> dict[str, ShardSet]:
        """By set, or by `<set>/<band>` where a set has bands."""
        return {
            name if part == "all" else f"{name}/{part}": self._shards(selection, part)
            for name, selection in self.training_selections.items()
            for part in selection.parts
        }

    def weights(self) -> dict[str, float]:
        """The share of the clips drawn, for each key of `training`. They add up to 1."""
        weights = {}
        for name, selection in self.training_selections.items():
            config = self._data.train[name]
            n_clips = sum(part["clips"] for part in selection.parts.values())
            weight = config.weight or n_clips**self._data.size_exponent
            if not config.bands:
                weights[name] = weight
                continue
            total = sum(band.weight for band in config.bands)
            for part, band in zip(selection.parts, config.bands, strict=True):
                weights[f"{name}/{part}"] = weight * band.weight / total
        return {name: weight / sum(weights.values()) for name, weight in weights.items()}

    def validation(self) -> dict[str, ShardSet]:
        return {name: self._shards(s, "all") for name, s in self.validation_selections.items()}

    def test(self) -> dict[str, list[Clip]]:
        self.check_present(self._data.test)
        return {name: list(self.clips(name, dataset)) for name, dataset in self._data.test.items()}

    @cached_property
    def training_selections(self) -> dict[str, Selection]:
        self.check_present_for_training()
        return {name: self._select(name, dataset) for name, dataset in self._data.train.items()}

    @cached_property
    def validation_selections(self) -> dict[str, Selection]:
        """Audited like training sets, since they choose the checkpoint."""
        return {name: self._select(name, s) for name, s in self._data.validation.items()}

    def manifest(self, name: str, dataset: Dataset) -> Path:
        return self.corpora.manifest(dataset.corpus or name, dataset.split)

    def clips(self, name: str, dataset: Dataset) -> Iterator[Clip]:
        return islice(read_clips(self.manifest(name, dataset)), dataset.limit)

    @cached_property
    def _held_out(self) -> HeldOut:
        held_out = HeldOut()
        for name, dataset in self._held_out_sets.items():
            held_out.add(name, self.corpora.kind(dataset.corpus or name), self.clips(name, dataset))
        return held_out

    def _select(self, name: str, dataset: Dataset) -> Selection:
        corpus, manifest = dataset.corpus or name, self.manifest(name, dataset)
        rule = Rule(sorted(self._experiment.curation.exclude_shared))
        if isinstance(dataset, TrainingSet):
            limits = [band.up_to for band in dataset.bands or ()]
            rule = Rule(rule.exclude_shared, dataset.cer_below, limits)
        teacher = self._teacher if rule.needs_teacher else None
        about = {
            "corpus": self.corpora.kind(corpus),
            "split": dataset.split,
            "teacher": teacher and public_name(teacher.config.teacher),
            "audited_against": sorted(self._held_out_sets),
        }
        inputs = fingerprint(
            (REPORT_VERSION, NORMALIZER_VERSION, about, asdict(rule), teacher and teacher.identity),
            [
                (self.checksum(self.manifest(name, dataset)), dataset.limit)
                for name, dataset in [(name, dataset), *sorted(self._held_out_sets.items())]
            ],
        )
        folder = self._root / "curated" / f"{corpus}-{dataset.split}-{inputs}"
        if teacher and not Selection.open(folder):
            teacher.transcribe(manifest, dataset.limit)  # outside the lock: every process helps
        with locked(folder):
            if not (selection := Selection.open(folder)):
                rows = _with_hypotheses(islice(read_cuts(manifest), dataset.limit), teacher)
                kind = self.corpora.kind(corpus)
                selection = select(rows, kind, rule, self._held_out, folder, about)
                log.info(f"{name} {dataset.split}: {_summary(selection)}")
        _refuse_empty_parts(name, selection)
        return selection

    def _shards(self, selection: Selection, part: str) -> ShardSet:
        config, summary = self._experiment.shards, selection.parts[part]
        inputs = fingerprint(
            INDEX_VERSION, NORMALIZER_VERSION, summary["sha256"], config.model_dump()
        )
        stem = selection.folder.name.rpartition("-")[0] + ("" if part == "all" else f"-{part}")
        folder = self._root / "shards" / f"{stem}-{inputs}"
        with locked(folder):
            return write_shards(
                read_clips(selection.manifest(part)), summary["hours"], folder, config
            )


def _with_hypotheses(
    cuts: Iterator[tuple[Clip, dict[str, Any]]], teacher: Teacher | None
) -> Iterator[tuple[tuple[Clip, dict[str, Any]], str | None]]:
    if teacher is None:
        return zip(cuts, repeat(None))
    cuts, ahead = tee(cuts)  # by one of the teacher's chunks at most
    return zip(cuts, teacher.hypotheses(clip for clip, _ in ahead), strict=True)


def _summary(selection: Selection) -> str:
    report = selection.report
    phrases = [
        f"kept {part['clips']}" + (f" with {part['rule']}" if report["teacher"] else "")
        for part in selection.parts.values()
    ]
    phrases += [f"dropped {count} ({reason})" for reason, count in report["rejected"].items()]
    phrases += [
        f"{counts['sentence']} share a sentence with {name}"
        for name, counts in report["leakage"].items()
        if "sentence" in counts
    ]
    return "; ".join(phrases)


def _refuse_empty_parts(name: str, selection: Selection) -> None:
    """Training on the other bands alone would quietly be another experiment."""
    for part in selection.parts.values():
        if part["clips"]:
            continue
        if selection.report["teacher"] and (
            HIGH_CER in selection.report["rejected"]
            or any(other["clips"] for other in selection.parts.values())
        ):
            problem = f"has no clip with teacher {part['rule']}"
            remedy = f"Change data.train.{name}'s bands or cer_below, or curation.teacher"
        else:
            problem = "has no clip left"
            remedy = "Change the splits, or what curation.exclude_shared lists"
        raise InputError(f"{name} {problem}: {_summary(selection)}. {remedy}.")
