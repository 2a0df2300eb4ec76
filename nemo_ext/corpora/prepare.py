"""Check a corpus's utterances against their audio, and write manifests and a report."""

import inspect
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from nemo_ext.audio import AudioError, AudioFile, AudioInfo, measure_audio
from nemo_ext.console import log, track
from nemo_ext.corpora import reader
from nemo_ext.corpora.cuts import Clip, to_cut
from nemo_ext.corpora.utterance import Rejection, Utterance
from nemo_ext.errors import InputError
from nemo_ext.files import (
    fingerprint,
    json_line,
    read_document,
    text_writer,
    tree_state,
    write_document,
)
from nemo_ext.parallel import batched, ordered_map
from nemo_ext.text.normalize import normalize_for_scoring

REPORT_VERSION = 1
REPORT = "report.json"
REJECTED = "rejected.jsonl"

MIN_SECONDS = 0.1
# Fast speech reaches about 12 morae a second, and a character is rarely less than half a mora.
MAX_CHARACTERS_PER_SECOND = 25
_END_TOLERANCE_SECONDS = 0.5  # subtitle times often overhang the end of the audio a little
_ROWS_PER_JOB = 200


class _Kept(NamedTuple):
    id: str
    split: str
    seconds: float
    line: str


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
    read, options = reader(corpus), dict(options or {})
    known = list(inspect.signature(read).parameters)[1:]
    if unknown := [name for name in options if name not in known]:
        raise InputError(
            f"{corpus} has no option '{unknown[0]}'; it has: {', '.join(known) or 'none'}"
        )
    old_splits = _splits_in(out)

    jobs = batched(read(source.resolve(), **options), _ROWS_PER_JOB)
    results = (result for job in ordered_map(_check_all, jobs) for result in job)
    tallies: dict[str, _Tally] = defaultdict(_Tally)
    with ExitStack() as stack:
        manifests: dict[str, TextIO] = {}
        rejected = stack.enter_context(text_writer(out / REJECTED))
        example = ""
        for result in track(_without_repeats(results), f"Preparing {corpus}"):
            tally = tallies[result.split]
            if isinstance(result, Rejection):
                tally.rejected[result.reason] += 1
                rejected.write(json_line(asdict(result)))
                example = example or f" ({result.id}: {result.reason}; {result.detail})"
                continue
            if result.split not in manifests:
                path = manifest_path(out, result.split)
                manifests[result.split] = stack.enter_context(text_writer(path))
            manifests[result.split].write(result.line)
            tally.kept += 1
            tally.seconds += result.seconds
        if not manifests:
            raise InputError(f"{source}: no usable utterance{example}")
        # From here the folder is in flux, and a folder without a report is unfinished.
        (out / REPORT).unlink(missing_ok=True)

    for split in old_splits - manifests.keys():
        manifest_path(out, split).unlink(missing_ok=True)
    inputs = _inputs(corpus, source, out, options)
    report = {"corpus": corpus, "inputs": inputs, **_summary(tallies.values())}
    report["splits"] = {split: _summary([tally]) for split, tally in tallies.items()}
    write_document(out / REPORT, REPORT_VERSION, report)
    for split, summary in report["splits"].items():
        reasons = "".join(f", {count} {reason}" for reason, count in summary["rejected"].items())
        log.info(f"{corpus} {split}: kept {summary['kept']} ({summary['hours']:.2f} h){reasons}")
    return report


def read_report(folder: Path) -> dict[str, Any] | None:
    """The report of a finished preparation."""
    return read_document(folder / REPORT, REPORT_VERSION) if (folder / REPORT).exists() else None


def is_current(corpus: str, source: Path, out: Path, options: Mapping[str, Any]) -> bool:
    """Whether `prepare` would write what `out` already holds."""
    report = read_report(out)
    if (
        not report
        or not source.exists()
        or report.get("inputs") != _inputs(corpus, source, out, options)
    ):
        return False
    return all(
        manifest_path(out, name).exists() for name, s in report["splits"].items() if s["kept"]
    )


def _inputs(corpus: str, source: Path, out: Path, options: Mapping[str, Any]) -> str:
    return fingerprint(corpus, dict(options), source.resolve(), tree_state(source, skip=out))


def _splits_in(folder: Path) -> set[str]:
    report = read_report(folder)
    if report and "splits" not in report:
        raise InputError(f"{folder / REPORT} is another kind of report; choose another folder")
    return set(report["splits"]) if report else set()


def _summary(tallies: Iterable[_Tally]) -> dict[str, Any]:
    tallies = list(tallies)
    return {
        "kept": sum(tally.kept for tally in tallies),
        "hours": round(sum(tally.seconds for tally in tallies) / 3600, 4),
        "rejected": dict(sorted(sum((tally.rejected for tally in tallies), Counter()).items())),
    }


def _without_repeats(results: Iterable[_Kept | Rejection]) -> Iterator[_Kept | Rejection]:
    # A temporary table on disk: ReazonSpeech's 20 million ids would take gigabytes as a set.
    with closing(sqlite3.connect("")) as seen:
        seen.execute("CREATE TABLE ids (split, id, PRIMARY KEY (split, id)) WITHOUT ROWID")
        insert = "INSERT OR IGNORE INTO ids VALUES (?, ?)"
        for result in results:
            if (
                isinstance(result, _Kept)
                and not seen.execute(insert, (result.split, result.id)).rowcount
            ):
                yield Rejection(result.id, result.split, "repeated id")
            else:
                yield result


def _check_all(rows: list[Utterance | Rejection]) -> list[_Kept | Rejection]:
    measure = lru_cache(maxsize=1)(_measure)
    return [row if isinstance(row, Rejection) else _check(row, measure(row.audio)) for row in rows]


def _measure(audio: AudioFile) -> AudioInfo | AudioError:
    try:
        return measure_audio(audio)
    except AudioError as error:
        return error


def _check(utterance: Utterance, info: AudioInfo | AudioError) -> _Kept | Rejection:
    def reject(reason: str, detail: str = "") -> Rejection:
        return Rejection(utterance.id, utterance.split, reason, detail)

    if isinstance(info, AudioError):
        return reject(
            "corrupt audio" if utterance.audio.path.is_file() else "missing audio", str(info)
        )
    end = info.seconds if utterance.end is None else utterance.end
    if not 0 <= utterance.start <= end <= info.seconds + _END_TOLERANCE_SECONDS:
        return reject("outside its recording", f"{utterance.start}-{end} s of {info.seconds:.2f} s")
    if (utterance.channel or 0) >= info.n_channels:
        return reject("missing channel", f"the recording has {info.n_channels}")
    seconds = min(end, info.seconds) - utterance.start
    if utterance.start:
        seconds = round(seconds, 6)
    if seconds < MIN_SECONDS:
        return reject("too short", f"{seconds:.3f} s")
    n_characters = len(normalize_for_scoring(utterance.text))
    if n_characters == 0:
        return reject("no text")
    if n_characters > MAX_CHARACTERS_PER_SECOND * seconds:
        return reject(
            "text too long for its audio", f"{n_characters} characters in {seconds:.2f} s"
        )
    line = json_line(to_cut(Clip(utterance, seconds), info))
    return _Kept(utterance.id, utterance.split, seconds, line)
