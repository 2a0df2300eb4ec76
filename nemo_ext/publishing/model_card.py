"""The README of a published folder, with the metadata that the Hugging Face Hub reads."""

from collections.abc import Iterator, Mapping
from typing import Any

import yaml

from nemo_ext.markdown import document, escape, table
from nemo_ext.publishing import layout
from nemo_ext.scoring.page import percent
from nemo_ext.scoring.resampling import CONFIDENCE
from nemo_ext.scoring.system import Condition

_METADATA = {
    "language": ["ja"],
    "license": "other",  # the corpora's terms, which no one standard licence covers
    "library_name": "nemo",
    "pipeline_tag": "automatic-speech-recognition",
    "metrics": ["cer"],
    "tags": ["kikitori", "streaming", "FastConformer", "Transducer", "CTC"],
}
VERDICTS = {
    "no": "Not for commercial use: the terms of a training corpus forbid it.",
    "unknown": "Commercial use is not cleared: some of the terms do not settle it.",
    "yes": "No training corpus forbids commercial use.",
}


def model_card(
    record: Mapping[str, Any],
    report: Mapping[str, Any],
    sets: Mapping[str, Any],
    hub_repo: str | None,
) -> str:
    """`record` is publication.json, and `sets` are those of the open manifests' index."""
    model = record["model"]
    return document(
        [
            f"---\n{yaml.safe_dump(_METADATA, sort_keys=False)}---",
            f"# {escape(record['name'])}",
            "Streaming Japanese speech recognition, trained with kikitori. It is a "
            f"{model['layers']}-layer cache-aware FastConformer of width {model['width']}, with "
            f"RNNT and CTC decoders over {model['pieces']:,} pieces.",
            f"**{VERDICTS[record['licence']['commercial_use']]}** "
            "See [Licence limits](#licence-limits).",
            "## Use",
            f"```sh\nkikitori transcribe speech.wav --model {hub_repo or layout.MODEL}\n```",
            "It also restores in stock NeMo:",
            "```python\nfrom nemo.collections.asr.models import ASRModel\n\n"
            f'model = ASRModel.restore_from("{layout.MODEL}")\n'
            'print(model.transcribe(["speech.wav"])[0].text)\n```',
            *_results(report),
            *_training(record, sets),
            *_licence(record["licence"]),
            *_files(record),
        ]
    )


def _results(report: Mapping[str, Any]) -> Iterator[str]:
    sets = report["sets"]

    def title(name: str) -> str:
        tags = {"synthetic": sets[name]["synthetic"], "not held out": not sets[name]["held_out"]}
        return ", ".join([name, *(tag for tag, applies in tags.items() if applies)])

    def cell(row: Mapping[str, Any]) -> str:
        return f"{percent(row['rate'])} ({percent(row['low'])}–{percent(row['high'])})"

    rows = [
        [title(name), s["clips"], *(cell(row) for row in report["results"] if row["set"] == name)]
        for name, s in sets.items()
    ]
    if len(sets) > 1 and report["mean"]:
        rows.append(["Mean of the held-out sets", "", *map(cell, report["mean"])])
    normalizer = report["normalizer"]
    yield "## Results"
    yield (
        f"Character error rate in percent, with its {CONFIDENCE:.0%} bootstrap interval, by "
        "decoder and look-ahead. Measured on this file, with greedy decoding, no language model "
        f"and version {normalizer['version']} of kikitori's normaliser"
        f"{', ignoring letter case' if normalizer['fold_case'] else ''}."
    )
    yield table(["Test set", "Clips", *(str(Condition.of(c)) for c in report["conditions"])], rows)
    if any(s["synthetic"] for s in sets.values()):
        yield "Synthetic speech says little about real voices."


def _training(record: Mapping[str, Any], sets: Mapping[str, Any]) -> Iterator[str]:
    yield "## Training"
    yield table(
        ["Run, oldest first", "Corpora"],
        (
            [run["name"], ", ".join(run["corpora"] or ["unknown; not trained with kikitori"])]
            for run in record["lineage"]
        ),
    )
    hours = sum(s["hours"] for name, s in sets.items() if name.startswith("train/"))
    commits = dict.fromkeys(launch["commit"] for launch in record["launches"] if launch["commit"])
    yield (
        f"The last run took {record['steps']:,} steps over {hours:,.2f} hours of speech. These are "
        f"its averaged weights at step {record['best']['step']:,}, which validated best. "
        + (f"The code was at commit {escape(', then '.join(commits))}. " if commits else "")
        + f"The [data card]({layout.MANIFESTS}/README.md) has its sets, sampling and leakage audit."
    )


def _licence(limits: Mapping[str, Any]) -> Iterator[str]:
    yield "## Licence limits"
    yield (
        f"{VERDICTS[limits['commercial_use']]} This follows from the corpora of every run above, "
        "on the cautious reading that their terms bind the weights. It is not legal advice."
    )
    keys = ("title", "licence", "commercial_use", "terms", "credit")
    yield table(
        ["Corpus", "Licence", "Commercial use", "Terms", "Credit"],
        ([corpus[key] for key in keys] for corpus in limits["corpora"].values()),
    )
    for name in limits["unknown_terms"]:
        yield f"The weights also derive from {escape(name)}, whose terms we cannot tell."


def _files(record: Mapping[str, Any]) -> Iterator[str]:
    yield "## Files"
    yield table(
        ["Path", "Content"],
        [
            (layout.MODEL, "The checkpoint, with its tokenizer"),
            (layout.CONFIG, "The settings that it was trained with, less local paths"),
            (layout.RECORD, "Its checksum, lineage, licence limits and package versions"),
            (f"{layout.MANIFESTS}/", "The clips of every set, without audio"),
            (f"{layout.EVALUATION}/", "The report, and hypotheses where the licence allows"),
            (layout.METRICS, "Losses and validation CER by step"),
        ],
    )
    if withheld := record["withheld_test_sets"]:
        yield f"References and hypotheses are withheld for: {escape(', '.join(withheld))}."
    yield "`kikitori verify FOLDER` checks a copy against `SHA256SUMS`."
