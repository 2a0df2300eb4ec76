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
from nemo_ext.corpora.options import parse_options
from nemo_ext.corpora.utterance import Rejection, Utterance
from nemo_ext.errors import InputError
from nemo_ext.files import fingerprint, json_line, read_document, text_writer, write_document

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
    corpus: str, source: Path, out: Path, options: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """Write `out/<split>.jsonl.gz`, the rejected rows, and last the report, which is returned."""
    options = parse_options(corpus, options or {})
    old_manifests = _manifests_in(out)
    inputs = Inputs(corpus, source, out, options)
    rows = inputs.rows()
    if share := options.get("dev_share"):
        rows = (_held_out(row, share) if isinstance(row, Utterance) else row for row in rows)
    results = check_rows(with_open_jtalk_labels(rows) if "morae" in options else rows)
    tallies: dict[str, _Tally] = defaultdict(_Tally)
    with ExitStack() as stack:
        manifests: dict[str, TextIO] = {}
        rejected = stack.enter_context(text_writer(out / REJECTED))
        example, n_long = "", 0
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
            n_long += result.split == "train" and result.seconds > _LONG_SECONDS
        if not manifests:
            raise InputError(f"{source}: no usable utterance{example}")
        # While the old report still names them, so that a kill cannot orphan them.
        for path in old_manifests - {manifest_path(out, split) for split in manifests}:
            path.unlink()
        # From here the folder is in flux, and a folder without a report is unfinished.
        (out / REPORT).unlink(missing_ok=True)

    report = {"corpus": corpus, "inputs": inputs.fingerprint(), **_summary(tallies.values())}
    report["splits"] = {split: _summary([tally]) for split, tally in tallies.items()}
    write_document(out / REPORT, REPORT_VERSION, report)
    for split, summary in report["splits"].items():
        reasons = "".join(f", {count} {reason}" for reason, count in summary["rejected"].items())
        log.info(f"{corpus} {split}: kept {summary['kept']} ({summary['hours']:.2f} h){reasons}")
    if n_long:
        log.warning(
            f"{n_long} training clips last over {_LONG_SECONDS} s. Training skips those beyond "
            "trainer.loader.max_clip_seconds; start and end times, or subtitles, cut them up."
        )
    if report["rejected"]:
        log.info(f"{out / REJECTED} lists the rows that were left out")
    return report


def read_report(folder: Path) -> dict[str, Any] | None:
    """The report of a finished preparation."""
    return read_document(folder / REPORT, REPORT_VERSION) if (folder / REPORT).exists() else None


def is_current(corpus: str, source: Path, out: Path, options: Mapping[str, Any]) -> bool:
    """Whether `prepare` would write what `out` already holds."""
    report = read_report(out)
    if not report or not source.exists():
        return False
    splits = [name for name, summary in report.get("splits", {}).items() if summary["kept"]]
    return all(manifest_path(out, name).exists() for name in splits) and (
        report.get("inputs") == fingerprint_now(corpus, source, out, parse_options(corpus, options))
    )


def _held_out(row: Utterance, share: float) -> Utterance:
    """By its reading, since homophones may share a recording."""
    draw = int(fingerprint(row.custom.get("reading") or row.text)[:8], 16) / 16**8
    return replace(row, split="dev") if row.split == "train" and draw < share else row


def _manifests_in(folder: Path) -> set[Path]:
    """Those that the last preparation wrote, in a folder where nobody else's could be replaced."""
    if folder.is_file():
        raise InputError(f"{folder} is a file, where a folder is to be written")
    report, found = read_report(folder), set(folder.glob("*.jsonl.gz"))
    if report and not isinstance(report.get("splits"), dict):
        raise InputError(f"{folder / REPORT} is another kind of report; choose another folder")
    # A killed run leaves no report, but always its list of rejections, whole or partial.
    if found and not report and not any(folder.glob(f"*{REJECTED}*")):
        raise InputError(
            f"{folder} holds {min(found).name}, which kikitori did not write; choose another folder"
        )
    return found & {manifest_path(folder, split) for split in report["splits"]} if report else set()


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
