"""An experiment's data on disk, built on demand and rebuilt when its inputs change."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from nemo_ext.corpora.cuts import Clip, read_clips
from nemo_ext.corpora.prepare import is_current, manifest_path, prepare
from nemo_ext.curation.shards import INDEX_VERSION, ShardSet, write_shards
from nemo_ext.errors import InputError
from nemo_ext.files import fingerprint, locked, sha256
from nemo_ext.settings import Dataset, Experiment


class Datasets:
    def __init__(self, experiment: Experiment) -> None:
        self._experiment, self._data = experiment, experiment.data
        self._manifests: dict[str, Path] = {}
        self._shards: dict[tuple[str, Dataset], ShardSet] = {}

    def training(self) -> dict[str, ShardSet]:
        return {name: self._shards_of(name, dataset) for name, dataset in self._data.train.items()}

    def validation(self) -> dict[str, ShardSet]:
        return {
            name: self._shards_of(name, dataset) for name, dataset in self._data.validation.items()
        }

    def test(self) -> dict[str, list[Clip]]:
        return {name: list(self._clips(name, dataset)) for name, dataset in self._data.test.items()}

    def manifests(self, corpus: str) -> Path:
        """The folder of a corpus's manifests, prepared anew if its source or options changed."""
        if corpus not in self._manifests:
            self._manifests[corpus] = self._prepare(corpus)
        return self._manifests[corpus]

    def _prepare(self, name: str) -> Path:
        corpus = self._data.corpora[name]
        kind, source = corpus.kind or name, corpus.source
        folder = corpus.manifests or self._experiment.paths.data / "manifests" / name
        if source is None:
            if not any(folder.glob("*.jsonl.gz")):
                raise InputError(
                    f"{folder} has no manifests. Set data.corpora.{name}.source=FOLDER, "
                    f"or first run: kikitori prepare {kind} FOLDER {folder}"
                )
            return folder
        with locked(folder):
            if not is_current(kind, source, folder, corpus.options):
                prepare(kind, source, folder, corpus.options)
        return folder

    def _manifest(self, name: str, dataset: Dataset) -> Path:
        folder = self.manifests(dataset.corpus or name)
        manifest = manifest_path(folder, dataset.split)
        if not manifest.exists():
            splits = sorted(
                path.name.removesuffix(".jsonl.gz") for path in folder.glob("*.jsonl.gz")
            )
            raise InputError(f"{folder} has no split '{dataset.split}'; it has {', '.join(splits)}")
        return manifest

    def _clips(self, name: str, dataset: Dataset) -> Iterator[Clip]:
        return islice(read_clips(self._manifest(name, dataset)), dataset.limit)

    def _shards_of(self, name: str, dataset: Dataset) -> ShardSet:
        if (name, dataset) not in self._shards:
            config, manifest = self._experiment.shards, self._manifest(name, dataset)
            # Named by content: runs share equal shards, and never disturb those of another run.
            inputs = fingerprint(
                INDEX_VERSION, sha256(manifest), dataset.limit, config.model_dump()
            )
            stem = f"{dataset.corpus or name}-{dataset.split}-{inputs}"
            folder = self._experiment.paths.data / "shards" / stem
            with locked(folder):
                self._shards[name, dataset] = write_shards(
                    self._clips(name, dataset),
                    folder,
                    config.clips_per_shard,
                    config.keep_punctuation,
                )
        return self._shards[name, dataset]
