"""Where an experiment's corpora and their manifests are, prepared on demand."""

import json
import os
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from nemo_ext.corpora import MADE_ON_THE_SPOT, OWN_DATA
from nemo_ext.corpora.options import as_stored, parse_options
from nemo_ext.corpora.prepare import is_current, manifest_path, prepare, read_report
from nemo_ext.errors import InputError
from nemo_ext.files import locked
from nemo_ext.settings import Corpus
from nemo_ext.sources.catalogue import source_of

_HOW_TO_SPLIT = (
    ". Give a list a `split` column, or put recordings in folders named train, dev and test."
)


class CorpusFolders:
    def __init__(self, corpora: Mapping[str, Corpus], root: Path) -> None:
        self._corpora, self._root = corpora, root
        self._reports: dict[str, object] = {}

    def kind(self, name: str) -> str:
        return self._corpora[name].kind or name

    def is_present(self, name: str) -> bool:
        source = self._source(name)
        if source is None:
            return read_report(self._folder(name)) is not None
        return source.exists() or self.kind(name) in MADE_ON_THE_SPOT

    def check_present(self, names: Iterable[str]) -> None:
        missing = [self._advice(name) for name in sorted(names) if not self.is_present(name)]
        if missing:
            raise InputError(
                ("\n  " if len(missing) > 1 else " ").join(["missing data:", *missing])
            )

    def prepared(self, name: str) -> Path:
        """The folder of a corpus's manifests, prepared anew if its source or options changed."""
        folder, source = self._folder(name), self._source(name)
        # Another run may have prepared the folder from another source since we last looked.
        if name not in self._reports or self._reports[name] != read_report(folder):
            self.check_present([name])
            kind, options = self.kind(name), self._corpora[name].options
            with locked(folder):
                report = read_report(folder)
                by_hand = report is not None and report["by_hand"]
                if report and (by_hand or not source):
                    self._refuse_differences(name, report)
                if source and not is_current(kind, source, folder, options):
                    prepare(kind, source, folder, options, by_hand)
                self._reports[name] = read_report(folder)
        return folder

    def manifest(self, name: str, split: str) -> Path:
        folder = self.prepared(name)
        if not manifest_path(folder, split).exists():
            splits = sorted(path.name.partition(".")[0] for path in folder.glob("*.jsonl.gz"))
            advice = _HOW_TO_SPLIT if self.kind(name) in OWN_DATA else ""
            raise InputError(f"{folder} has no split '{split}'; it has {', '.join(splits)}{advice}")
        return manifest_path(folder, split)

    def _refuse_differences(self, name: str, report: Mapping[str, Any]) -> None:
        """From a folder that we cannot prepare again, or not without undoing someone's choices."""
        corpus, source, stored = self._corpora[name], self._source(name), report["options"]
        key, overrides = f"data.corpora.{name}", []
        if report["corpus"] != self.kind(name):
            is_set = "kind" in corpus.model_fields_set
            overrides.append(_override(f"{key}.kind", report["corpus"], is_set))
        else:
            wanted = parse_options(self.kind(name), corpus.options)
            # With no source, nothing can be undone, so what the user chose need not be repeated.
            compared = corpus.options if report["by_hand"] and not source else wanted | stored
            overrides += [
                _override(f"{key}.options.{option}", stored.get(option), option in corpus.options)
                for option in compared
                if stored.get(option) != as_stored(wanted.get(option))
            ]
        has_moved = not os.path.exists(report["source"])  # noqa: PTH110 (Path raises on a long name)
        if source and report["source"] != as_stored(source.resolve()) and not has_moved:
            is_set = "source" in corpus.model_fields_set
            overrides.append(_override(f"{key}.source", report["source"], is_set))
        if overrides:
            other = (
                f"delete it, or set ++{key}.manifests=NEW_FOLDER" if source else "prepare it again"
            )
            raise InputError(
                f"{self._folder(name)} was prepared with other settings than this experiment's. "
                f"To use it, add {' '.join(overrides)}; or else {other}."
            )

    def _folder(self, name: str) -> Path:
        return self._corpora[name].manifests or self._root / "manifests" / name

    def _source(self, name: str) -> Path | None:
        """None if there is only what `kikitori prepare` may have left."""
        usual = self._root / "sources" / name
        is_there = usual.exists() or self.kind(name) in MADE_ON_THE_SPOT
        return self._corpora[name].source or (usual if is_there else None)

    def _advice(self, name: str) -> str:
        if source := self._corpora[name].source:
            return f"{name}: {source} does not exist"
        kind, usual = self.kind(name), self._root / "sources" / name
        verb = "fetches it" if source_of(kind).download else "says how to get it"
        return (
            f"{name}: `kikitori download {kind} {usual}` {verb}; "
            f"or set data.corpora.{name}.source=FOLDER"
        )


def _override(key: str, value: Any, is_set: bool) -> str:
    """As it is typed in a shell. `is_set` says whether the experiment has the key."""
    if value is None:
        return shlex.quote(f"~{key}")
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("${", r"\${")
    return shlex.quote(f"{'' if is_set else '+'}{key}={text}")
