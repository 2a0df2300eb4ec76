"""Manifests that are fit to publish, and the same bytes wherever the corpus lies.

<folder>/<set>.jsonl       a row per clip, with the fields that `open_rows` allows
<folder>/rejected.jsonl    {set, id, reason}, where ids may be published
<folder>/manifests.json    each set's origin and figures
<folder>/README.md         the data card
<folder>/SHA256SUMS

Nothing is gzipped, because zlib and zlib-ng compress the same text to different bytes.
"""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import asdict, dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from nemo_ext.console import log, track
from nemo_ext.corpora import prepare
from nemo_ext.corpora.cuts import Clip, read_clips
from nemo_ext.curation import selection
from nemo_ext.curation.data_card import data_card
from nemo_ext.curation.datasets import Datasets
from nemo_ext.curation.open_folder import checksummed_folder
from nemo_ext.curation.open_rows import Disclosure, WithheldDigest, audio_root
from nemo_ext.files import (
    fingerprint,
    json_line,
    locked,
    text_writer,
    tree_state,
    write_document,
    write_text,
)
from nemo_ext.settings import Dataset, Experiment
from nemo_ext.sources.catalogue import source_of
from nemo_ext.tables import read_objects

OPEN_VERSION = 1
INDEX = "manifests.json"
CARD = "README.md"
REJECTED = "rejected.jsonl"

_CATALOGUE_FIELDS = {"title", "version", "homepage", "credit", "licence", "terms"}
_AUDIT_FIELDS = ("teacher", "cer_histogram", "audited_against", "excluded_if_shared", "leakage")
_UNSAFE_ID = "malformed row"  # its "id" may be any cell of the row, the sentence included


@dataclass(frozen=True)
class _Set:
    corpus: str  # as data.corpora names it
    kind: str
    manifest: Path  # of the prepared split
    limit: int | None = None
    curated: selection.Selection | None = None
    facts: dict[str, Any] = field(default_factory=dict)  # copied to the index

    @property
    def split(self) -> str:
        return self.manifest.name.partition(".")[0]


def write_corpus_manifests(name: str, prepared: Path, out: Path) -> None:
    """Every split of a prepared corpus."""
    report = prepare.read_report(prepared)
    assert report is not None
    sets = {
        f"splits/{split}": _Set(name, report["corpus"], prepare.manifest_path(prepared, split))
        for split, summary in sorted(report["splits"].items())
        if summary["kept"]
    }
    rejected = {f"splits/{s}": summary["rejected"] for s, summary in report["splits"].items()}
    rows = (
        (report["corpus"], f"splits/{row['split']}", row)
        for _, row in read_objects(prepared / prepare.REJECTED)
    )
    _update(out, name, sets, rejected, rows, report["inputs"])


def write_experiment_manifests(experiment: Experiment, datasets: Datasets, out: Path) -> None:
    """The curated training and validation sets, and the test sets."""
    data, sets = experiment.data, dict[str, _Set]()

    def add(
        role: str, name: str, dataset: Dataset, curated: selection.Selection | None, **facts: Any
    ) -> None:
        corpus, manifest = dataset.corpus or name, datasets.manifest(name, dataset)
        facts |= {key: curated.report[key] for key in _AUDIT_FIELDS} if curated else {}
        kind = datasets.corpora.kind(corpus)
        sets[f"{role}/{name}"] = _Set(corpus, kind, manifest, dataset.limit, curated, facts)

    shares = {name: round(share, 6) for name, share in datasets.weights().items()}
    for name, curated in datasets.training_selections.items():
        parts = {
            part: {key: summary[key] for key in ("rule", "clips", "hours")}
            | {"share": shares[name if part == "all" else f"{name}/{part}"]}
            for part, summary in curated.parts.items()
        }
        add("train", name, data.train[name], curated, parts=parts)
    for name, curated in datasets.validation_selections.items():
        add("validation", name, data.validation[name], curated)
    for name, test in data.test.items():
        add("test", name, test, None, held_out=test.held_out)

    chosen = {name: s.curated for name, s in sets.items() if s.curated}
    rejected = {name: curated.report["rejected"] for name, curated in chosen.items()}
    rows = (
        (sets[name].kind, name, row)
        for name, curated in chosen.items()
        for _, row in read_objects(curated.folder / selection.REJECTED)
    )
    _update(out, experiment.name, sets, rejected, rows)


def _update(
    out: Path,
    title: str,
    sets: Mapping[str, _Set],
    rejected: Mapping[str, Mapping[str, int]],
    rejected_rows: Iterable[tuple[str, str, dict[str, Any]]],  # (kind, set, row), read lazily
    other_inputs: str = "",
) -> None:
    kinds = sorted({s.kind for s in sets.values()})
    disclosures = {kind: Disclosure.of(kind) for kind in kinds}
    index: dict[str, Any] = {
        "name": title,
        "corpora": {
            kind: source_of(kind).model_dump(include=_CATALOGUE_FIELDS)
            | {"published": asdict(disclosures[kind])}
            for kind in kinds
        },
        "rejected": {name: counts for name, counts in sorted(rejected.items()) if counts},
    }
    # A curated folder is named after its inputs.
    origins = [
        (name, vars(s) | {"curated": s.curated and s.curated.folder}, tree_state(s.manifest, out))
        for name, s in sets.items()
    ]
    inputs = fingerprint(OPEN_VERSION, index, origins, other_inputs)

    def state() -> str:
        return fingerprint(inputs, tree_state(out, skip=out))

    # Beside the folder, because it depends on this machine's paths and file times.
    stamp = out.with_name(f".{out.name}.inputs")
    with locked(out):
        if out.exists() and stamp.exists() and stamp.read_text("utf-8") == state():
            return
        with checksummed_folder(out, INDEX) as folder:
            index["sets"] = {
                name: _write_set(folder / f"{name}.jsonl", s, disclosures[s.kind])
                for name, s in sets.items()
            }
            with text_writer(folder / REJECTED) as file:
                for kind, name, row in rejected_rows:
                    if disclosures[kind].names and row["reason"] != _UNSAFE_ID:
                        public = {"set": name, "id": row["id"], "reason": row["reason"]}
                        file.write(json_line(public))
            write_document(folder / INDEX, OPEN_VERSION, index)
            write_text(folder / CARD, data_card(index))
        write_text(stamp, state())
    log.info(f"Wrote open manifests and a data card to {out}")


def _write_set(path: Path, dataset: _Set, disclosure: Disclosure) -> dict[str, Any]:
    """Write its rows, and return its entry in the index."""
    root, digest = audio_root(dataset.manifest) if disclosure.names else "", WithheldDigest()
    n_clips, seconds, last = 0, 0.0, None
    # A table on disk: a Kaldi folder may name as many speakers as clips.
    with text_writer(path) as file, closing(sqlite3.connect("")) as seen:
        seen.execute("CREATE TABLE seen (what, name, PRIMARY KEY (what, name)) WITHOUT ROWID")
        for part, clip in track(_clips(dataset), f"Listing {dataset.corpus} {dataset.split}"):
            utterance, (row, withheld) = clip.utterance, disclosure.split(clip, root)
            if part != "all":
                row["band"] = part
            if dataset.facts.get("teacher"):
                row["teacher_cer"] = utterance.custom["teacher_cer"]
            file.write(json_line(row))
            digest.add(withheld, utterance.audio)
            n_clips, seconds = n_clips + 1, seconds + clip.seconds
            if last != (last := (("speakers", utterance.speaker), ("talks", utterance.talk))):
                named = [pair for pair in last if pair[1]]
                seen.executemany("INSERT OR IGNORE INTO seen VALUES (?, ?)", named)
        counts = Counter(dict(seen.execute("SELECT what, count(*) FROM seen GROUP BY what")))
    return {
        "corpus": dataset.corpus,
        "kind": dataset.kind,
        "split": dataset.split,
        "is_whole_split": not (dataset.curated or dataset.limit),
        "clips": n_clips,
        "hours": round(seconds / 3600, 4),
        "speakers": counts["speakers"],
        "talks": counts["talks"],
        "withheld_sha256": digest.finish(),
        **dataset.facts,
    }


def _clips(dataset: _Set) -> Iterator[tuple[str, Clip]]:
    """Each with its part, such as `band1`."""
    if not dataset.curated:
        return (("all", clip) for clip in islice(read_clips(dataset.manifest), dataset.limit))
    manifests = {part: dataset.curated.manifest(part) for part in dataset.curated.parts}
    return ((part, clip) for part, path in manifests.items() for clip in read_clips(path))
