"""Check a corpus's utterances against their audio, and write manifests and a report."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, TextIO

from nemo_ext.console import log, track
from nemo_ext.corpora.checks import Kept, check_rows
from nemo_ext.corpora.inputs import Inputs, fingerprint_now
from nemo_ext.corpora.machine_labels import with_open_jtalk_labels
from nemo_ext.corpora.options import as_stored, parse_options
from nemo_ext.corpora.report_shape import Report
from nemo_ext.corpora.utterance import Rejection, Utterance
from nemo_ext.errors import InputError
from nemo_ext.files import fingerprint, json_line, read_document, text_writer, write_document
from nemo_ext.strangers import check_shape

REPORT_VERSION = 1
REPORT = "report.json"
REJECTED = "rejected.jsonl"
_LONG_SECONDS = 30
_MAX_SPLITS = 100  # each is an open file


@dataclass
class _Tally:
    kept: int = 0
    seconds: float = 0.0
    rejected: Counter[str] = field(default_factory=Counter)


def manifest_path(folder: Path, split: str) -> Path:
    return folder / f"{split}.jsonl.gz"


def prepare(
    corpus: str,
    source: Path,
    out: Path,
    options: Mapping[str, Any] | None = None,
    by_hand: bool = True,
) -> dict[str, Any]:
    """Write `out/<split>.jsonl.gz`, the rejected rows, and last the report, which is returned.

    `by_hand` is false for a folder that a recipe makes, and that any recipe may make anew.
    """
    options = parse_options(corpus, options or {})
    old, origin = _last_report(out), as_stored(source.resolve())
    is_another_source = old is not None and old["source"] != origin
    inputs = Inputs(corpus, source, out, options)
    rows = inputs.rows()
    if share := options.get("dev_share"):
        rows = (_held_out(row, share) if isinstance(row, Utterance) else row for row in rows)
    results = check_rows(with_open_jtalk_labels(rows) if "morae" in options else rows)
    tallies: dict[str, _Tally] = defaultdict(_Tally)
    with ExitStack() as stack:
        manifests: dict[str, TextIO] = {}
        rejected = stack.enter_context(text_writer(out / REJECTED))
        example, n_long = "", Counter[str]()
        for result in track(_without_repeats(results), f"Preparing {corpus}"):
            tally = tallies[result.split]
            if len(tallies) > _MAX_SPLITS:
                raise InputError(f"{source}: over {_MAX_SPLITS} splits, such as '{result.split}'")
            if isinstance(result, Rejection):
                tally.rejected[result.reason] += 1
                # A file name that is not Unicode becomes JSON's own escapes.
                rejected.write(json_line(asdict(result)).encode(errors="backslashreplace").decode())
                example = example or f" ({result.id}: {result.reason}; {result.detail})"
                continue
            if result.split not in manifests:
                path = manifest_path(out, result.split)
                manifests[result.split] = stack.enter_context(text_writer(path))
            manifests[result.split].write(result.line)
            tally.kept += 1
            tally.seconds += result.seconds
            n_long[result.split] += result.seconds > _LONG_SECONDS
        if not manifests:
            raise InputError(f"{source}: no usable utterance{example}")
        lost = [s for s in _splits_in(out, old) if s not in manifests]
        if old and by_hand and is_another_source:
            if lost:
                raise InputError(
                    f"{out} holds the split {lost[0]} of {old['source']}, which would be lost. "
                    "Prepare each source into a folder of its own, or delete this one first."
                )
            log.warning(f"Replacing the manifests of {old['source']} in {out}")
        # While the old report still names them, so that a kill cannot orphan them.
        for split in lost:
            log.warning(f"Removing {manifest_path(out, split)}: there is no such split any more")
            manifest_path(out, split).unlink()
        # From here the folder is in flux, and a folder without a report is unfinished.
        (out / REPORT).unlink(missing_ok=True)

    report = {
        "corpus": corpus,
        "source": origin,
        "options": {name: as_stored(value) for name, value in options.items()},
        "by_hand": by_hand,
        "inputs": inputs.fingerprint(),
        **_summary(tallies.values()),
        "splits": {split: _summary([tally]) for split, tally in tallies.items()},
    }
    write_document(out / REPORT, REPORT_VERSION, report)
    for split, summary in report["splits"].items():
        reasons = "".join(f", {count} {reason}" for reason, count in summary["rejected"].items())
        log.info(f"{corpus} {split}: kept {summary['kept']} ({summary['hours']:.2f} h){reasons}")
    if counts := " and ".join(f"{n_long[s]} {s}" for s in ("train", "dev") if n_long[s]):
        log.warning(
            f"{counts} clips last over {_LONG_SECONDS} s. Training and validation skip those "
            "beyond trainer.loader.max_clip_seconds; start and end times, or subtitles, cut them."
        )
    if report["rejected"]:
        log.info(f"{out / REJECTED} lists the rows that were left out")
    return report


def read_report(folder: Path) -> dict[str, Any] | None:
    """The report of a finished preparation."""
    path = folder / REPORT
    return check_shape(path, read_document(path, REPORT_VERSION), Report) if path.exists() else None


def is_current(corpus: str, source: Path, out: Path, options: Mapping[str, Any]) -> bool:
    """Whether `prepare` would write what `out` already holds."""
    report = read_report(out)
    if not report or not source.exists():
        return False
    splits = [name for name, summary in report["splits"].items() if summary["kept"]]
    return all(manifest_path(out, name).exists() for name in splits) and (
        report["inputs"] == fingerprint_now(corpus, source, out, parse_options(corpus, options))
    )


def _held_out(row: Utterance, share: float) -> Utterance:
    """By its reading, since homophones may share a recording."""
    draw = int(fingerprint(row.custom.get("reading") or row.text)[:8], 16) / 16**8
    return replace(row, split="dev") if row.split == "train" and draw < share else row


def _last_report(folder: Path) -> dict[str, Any] | None:
    """Of a folder where nobody else's files could be replaced."""
    if folder.is_file():
        raise InputError(f"{folder} is a file, where a folder is to be written")
    try:
        report, found = read_report(folder), set(folder.glob("*.jsonl.gz"))
    except InputError as error:
        raise InputError(
            f"{error}; it may be another kind of report, so choose another folder"
        ) from None
    # A killed run leaves no report, but always its list of rejections, whole or partial.
    if found and not report and not any(folder.glob(f"*{REJECTED}*")):
        raise InputError(
            f"{folder} holds {min(found).name}, which kikitori did not write; choose another folder"
        )
    return report


def _splits_in(folder: Path, report: Mapping[str, Any] | None) -> list[str]:
    return [s for s in report["splits"] if manifest_path(folder, s).exists()] if report else []


def _summary(tallies: Iterable[_Tally]) -> dict[str, Any]:
    tallies = list(tallies)
    return {
        "kept": sum(tally.kept for tally in tallies),
        "hours": round(sum(tally.seconds for tally in tallies) / 3600, 4),
        "rejected": dict(sorted(sum((tally.rejected for tally in tallies), Counter()).items())),
    }


def _without_repeats(results: Iterable[Kept | Rejection]) -> Iterator[Kept | Rejection]:
    # A temporary table on disk: ReazonSpeech's 20 million ids would take gigabytes as a set.
    with closing(sqlite3.connect("")) as seen:
        seen.execute("CREATE TABLE ids (split, id, PRIMARY KEY (split, id)) WITHOUT ROWID")
        insert = "INSERT OR IGNORE INTO ids VALUES (?, ?)"
        for result in results:
            if (
                isinstance(result, Kept)
                and not seen.execute(insert, (result.split, result.id)).rowcount
            ):
                yield Rejection(result.id, result.split, "repeated id")
            else:
                yield result
