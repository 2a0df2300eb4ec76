"""What goes into a published folder. A file or a key that is not named here stays behind."""

import shutil
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from nemo_ext.curation.open_folder import CHECKSUMS, read_checksums
from nemo_ext.curation.open_manifests import INDEX, OPEN_VERSION
from nemo_ext.curation.open_rows import Disclosure
from nemo_ext.engine.checkpoint import public_name
from nemo_ext.errors import InputError
from nemo_ext.files import json_line, read_document, sha256, write_document, write_text
from nemo_ext.publishing import layout
from nemo_ext.publishing.edited_card import write_card
from nemo_ext.publishing.finished import FinishedRun
from nemo_ext.publishing.licence import licence_limits
from nemo_ext.publishing.model_card import model_card

_CONFIG_KEYS = (
    *("name", "seed", "data", "curation", "shards", "tokenizer"),
    *("parent", "model", "accent", "optim", "trainer"),
)
_LAUNCH_KEYS = ("started", "from_step", "processes", "commit", "python", "packages")
_REPORT_KEYS = (
    *("kind", "name", "model", "normalizer", "sets", "results"),
    *("conditions", "mean", "speed"),  # of report.json
    *("heads", "lexicon", "fusion", "rows", "texts"),  # of accent.json
)


def write_contents(
    run: FinishedRun, out: Path, hub_repo: str | None, earlier: Path
) -> dict[str, Any]:
    """Fill `out`, which is to replace `earlier`, and return what its publication.json holds."""
    source = run.folder
    _copy(source.model, out / layout.MODEL)
    if sha256(out / layout.MODEL) != run.sha256:
        raise InputError(f"{source.model} changed while it was being published")
    for name in (*read_checksums(source.manifests), CHECKSUMS):
        _copy(source.manifests / name, out / layout.MANIFESTS / name)
    config = yaml.safe_dump(_public_config(run), allow_unicode=True, sort_keys=False)
    write_text(out / layout.CONFIG, config)
    rows = (json_line(_numbers(row)) for row in source.read_metrics())
    write_text(out / layout.METRICS, "".join(rows))

    record = {
        "name": run.record["config"]["name"],
        "model": _describe_model(run),
        "steps": run.record["step"],
        "best": _numbers(run.record["best"]),
        "lineage": run.record["lineage"],
        "licence": licence_limits(run.record["lineage"]),
        "withheld_test_sets": _write_evaluation(run, out / layout.EVALUATION),
        "launches": [_only(launch, _LAUNCH_KEYS) for launch in run.record["launches"]],
    }
    sets = read_document(out / layout.MANIFESTS / INDEX, OPEN_VERSION)["sets"]
    card = partial(model_card, record, run.report, sets, accent_report=run.accent_report)
    record["card"] = write_card(card, hub_repo, out, earlier)
    write_document(out / layout.RECORD, layout.RECORD_VERSION, record)
    return record


def _describe_model(run: FinishedRun) -> dict[str, Any]:
    config, model = run.model_config, dict[str, Any](sha256=run.sha256)
    if not run.accent or run.accent.encoder == "fastconformer":
        model |= {
            "layers": config["encoder"]["n_layers"],
            "width": config["encoder"]["d_model"],
            "pieces": config["decoder"]["vocab_size"],
        }
    if run.accent:
        model["accent"] = _only(run.accent.as_section(), ("encoder", "trunk", "heads"))
        model["accent"]["pretrained"] = _without_folder(run.accent.pretrained)
    return model


def _write_evaluation(run: FinishedRun, out: Path) -> list[str]:
    """Return the test sets whose transcripts and morae stay behind."""
    withheld: dict[str, None] = {}
    for path, report in run.reports.items():
        write_document(out / path.name, report["format_version"], _only(report, _REPORT_KEYS))
        for result in report["results"]:
            disclosure = Disclosure.of(report["sets"][result["set"]]["corpus"])
            # A good hypothesis is the transcript, so it is as restricted as the reference.
            if not (disclosure.text and disclosure.names):
                withheld[result["set"]] = None
                continue
            hypotheses = Path(result["hypotheses"])
            for file in (hypotheses, hypotheses.with_name("reference.tsv")):
                _copy(run.folder.path / file, out / file)
        # The page quotes every set's worst errors.
        page = path.with_suffix(".html")
        if not withheld and page.exists():
            _copy(page, out / page.name)
    return list(withheld)


def _public_config(run: FinishedRun) -> dict[str, Any]:
    """As recorded by training, not as composed today."""
    config = _only(run.record["config"], _CONFIG_KEYS)
    data, corpora = config["data"], {}
    for role in ("train", "validation", "test"):
        for name in (dataset["corpus"] or name for name, dataset in data[role].items()):
            corpus = data["corpora"][name]
            options = {key: _without_folder(value) for key, value in corpus["options"].items()}
            corpora[name] = {"kind": corpus["kind"] or name, "options": options}
    config["data"] = data | {"corpora": corpora}
    for section, key in (("curation", "teacher"), ("parent", "model"), ("accent", "pretrained")):
        if config.get(section):
            config[section] = config[section] | {key: _without_folder(config[section][key])}
    return config


def _without_folder(value: Any) -> Any:
    """Of a setting that may be a path. `public_name` knows only those that still exist."""
    if not (value and isinstance(value, str)):
        return value
    is_path = Path(value).is_absolute() or value.startswith(("~", "."))
    return Path(value).name if is_path else public_name(value)


def _only(record: Mapping[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    wanted = set(keys)
    return {key: value for key, value in record.items() if key in wanted}


def _numbers(row: Mapping[str, Any]) -> dict[str, float]:
    """So that a logged sample prediction can never leave."""
    return {key: value for key, value in row.items() if isinstance(value, int | float)}


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
