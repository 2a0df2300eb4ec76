"""The README of a published folder, with the metadata that the Hugging Face Hub reads."""

from collections.abc import Iterator, Mapping
from typing import Any

import yaml

from nemo_ext.markdown import document, escape, table
from nemo_ext.publishing import layout
from nemo_ext.publishing.accent_card import (
    accent_results,
    describe_heads,
    describe_use,
    encoder_terms,
)
from nemo_ext.publishing.card_cells import rate_cell, set_title
from nemo_ext.scoring.resampling import CONFIDENCE
from nemo_ext.scoring.system import Condition

_METADATA = {
    "language": ["ja"],
    "license": "other",  # the corpora's terms, which no one standard licence covers
    "library_name": "nemo",
    "pipeline_tag": "automatic-speech-recognition",
}
VERDICTS = {
    "no": "Not for commercial use: the terms of a training corpus forbid it.",
    "unknown": "Commercial use is not cleared: some of the terms do not settle it.",
    "yes": "No training corpus forbids commercial use.",
}


def model_card(
    record: Mapping[str, Any],
    report: Mapping[str, Any] | None,
    sets: Mapping[str, Any],
    hub_repo: str | None,
    accent_report: Mapping[str, Any] | None = None,
) -> str:
    """`record` is publication.json, and `sets` are those of the open manifests' index."""
    accent = record["model"].get("accent")
    tested = [s for found in (report, accent_report) if found for s in found["sets"].values()]
    is_synthetic = any(summary["synthetic"] for summary in tested)
    return document(
        [
            f"---\n{yaml.safe_dump(_metadata(record['model']), sort_keys=False)}---",
            f"# {escape(record['name'])}",
            *_summary(record["model"]),
            f"**{VERDICTS[record['licence']['commercial_use']]}** "
            "See [Licence limits](#licence-limits).",
            *_use(record["model"], hub_repo or layout.MODEL),
            "## Results",
            *(accent_results(accent_report) if accent_report else ()),
            *(_results(report) if report else ()),
            "Synthetic speech says little about real voices." * is_synthetic,
            *_training(record, sets),
            *_licence(record["licence"]),
            *(encoder_terms(accent) if accent else ()),
            *_files(record),
        ]
    )


def _has_fastconformer(model: Mapping[str, Any]) -> bool:
    return "pieces" in model


def _metadata(model: Mapping[str, Any]) -> dict[str, Any]:
    has_morae = "pa" in model.get("accent", {}).get("heads", ())
    tags = ["streaming", "FastConformer", "Transducer"] if _has_fastconformer(model) else []
    return _METADATA | {
        "metrics": ["cer", *["mler"] * has_morae],
        "tags": ["kikitori", *tags, "CTC", *["pitch-accent"] * has_morae],
    }


def _summary(model: Mapping[str, Any]) -> Iterator[str]:
    if _has_fastconformer(model):
        yield (
            "Streaming Japanese speech recognition, trained with kikitori. It is a "
            f"{model['layers']}-layer cache-aware FastConformer of width {model['width']}, with "
            f"RNNT and CTC decoders over {model['pieces']:,} pieces."
        )
    else:
        yield "Japanese speech recognition, trained with kikitori."
    if "accent" in model:
        yield describe_heads(model["accent"])


def _use(model: Mapping[str, Any], name: str) -> Iterator[str]:
    yield "## Use"
    if _has_fastconformer(model):
        yield f"```sh\nkikitori transcribe speech.wav --model {name}\n```"
    if "accent" in model:
        yield from describe_use(model["accent"], name)
        return
    yield "It also restores in stock NeMo:"
    yield (
        "```python\nfrom nemo.collections.asr.models import ASRModel\n\n"
        f'model = ASRModel.restore_from("{layout.MODEL}")\n'
        'print(model.transcribe(["speech.wav"])[0].text)\n```'
    )


def _results(report: Mapping[str, Any]) -> Iterator[str]:
    sets, results = report["sets"], report["results"]
    rows = [
        [set_title(name, s), s["clips"], *(rate_cell(r) for r in results if r["set"] == name)]
        for name, s in sets.items()
    ]
    if len(sets) > 1 and report["mean"]:
        rows.append(["Mean of the held-out sets", "", *map(rate_cell, report["mean"])])
    normalizer = report["normalizer"]
    yield (
        f"Character error rate in percent, with its {CONFIDENCE:.0%} bootstrap interval, by "
        "decoder and look-ahead. Measured on this file, with greedy decoding, no language model "
        f"and version {normalizer['version']} of kikitori's normaliser"
        f"{', ignoring letter case' if normalizer['fold_case'] else ''}."
    )
    yield table(["Test set", "Clips", *(str(Condition.of(c)) for c in report["conditions"])], rows)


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
            (layout.MODEL, "The checkpoint, with its vocabulary"),
            (layout.CONFIG, "The settings that it was trained with, less local paths"),
            (layout.RECORD, "Its checksum, lineage, licence limits and package versions"),
            (f"{layout.MANIFESTS}/", "The clips of every set, without audio"),
            (f"{layout.EVALUATION}/", "The figures, and hypotheses where the licence allows"),
            (layout.METRICS, "Losses and validation error rates by step"),
        ],
    )
    if withheld := record["withheld_test_sets"]:
        yield f"References and hypotheses are withheld for: {escape(', '.join(withheld))}."
    yield "`kikitori verify FOLDER` checks a copy against `SHA256SUMS`."
