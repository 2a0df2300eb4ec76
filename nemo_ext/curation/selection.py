"""Choose a set's clips: none that leak into a test set, and the rest by the teacher's CER.

<folder>/<part>.jsonl.gz     the kept cuts: `all`, or `band1`, `band2`, ...
<folder>/rejected.jsonl.gz   {id, reason, detail}
<folder>/report.json         written last
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from nemo_ext.console import track
from nemo_ext.corpora.cuts import Clip
from nemo_ext.corpora.prepare import manifest_path
from nemo_ext.curation.leakage import HeldOut
from nemo_ext.files import json_line, read_document, text_writer, write_document
from nemo_ext.scoring.cer import character_errors
from nemo_ext.settings import Overlap

REPORT_VERSION = 1
REPORT = "report.json"
REJECTED = "rejected.jsonl.gz"
HIGH_CER = "teacher CER too high"


@dataclass(frozen=True)
class Rule:
    """All that decides a clip's fate. Sampling weights do not."""

    exclude_shared: Collection[Overlap]
    cer_below: float | None = None
    band_limits: Sequence[float] = ()

    @property
    def needs_teacher(self) -> bool:
        return bool(self.cer_below or self.band_limits)

    @property
    def parts(self) -> list[str]:
        return [f"band{n + 1}" for n in range(len(self.band_limits))] or ["all"]

    def part_for(self, cer: float) -> str | None:
        if self.cer_below and cer >= self.cer_below:
            return None
        if not self.band_limits:
            return "all"
        bands = zip(self.parts, self.band_limits, strict=True)
        return next((part for part, limit in bands if cer <= limit), None)

    def describe(self, part: str) -> str:
        """Such as `CER (1%, 5%]`."""
        if not self.band_limits:
            return f"CER under {self.cer_below * 100:g}%" if self.cer_below else "any CER"
        n = self.parts.index(part)
        low = f"({self.band_limits[n - 1] * 100:g}%" if n else "[0%"
        return f"CER {low}, {self.band_limits[n] * 100:g}%]"


@dataclass(frozen=True)
class Selection:
    folder: Path
    report: dict[str, Any]

    @classmethod
    def open(cls, folder: Path) -> Self | None:
        report = folder / REPORT
        return cls(folder, read_document(report, REPORT_VERSION)) if report.exists() else None

    @property
    def parts(self) -> dict[str, dict[str, Any]]:
        """By name, each part's `rule`, `clips`, `hours`, and `sha256`, which ignores paths."""
        return self.report["parts"]

    def manifest(self, part: str) -> Path:
        return manifest_path(self.folder, part)


def select(
    rows: Iterable[tuple[tuple[Clip, dict[str, Any]], str | None]],
    kind: str,
    rule: Rule,
    held_out: HeldOut,
    folder: Path,
    about: dict[str, Any],
) -> Selection:
    """`rows` pairs each clip and its cut with what the teacher heard. `about` heads the report."""
    n_clips, seconds = Counter[str](), defaultdict[str, float](float)
    n_rejected, histogram = Counter[str](), Counter[int]()
    leakage = defaultdict[str, Counter[str]](Counter)
    digests = {part: hashlib.sha256() for part in rule.parts}
    with ExitStack() as stack:
        rejected = stack.enter_context(text_writer(folder / REJECTED))
        files = {p: stack.enter_context(text_writer(manifest_path(folder, p))) for p in rule.parts}
        for (clip, cut), heard in track(rows, f"Selecting {folder.name}"):
            part: str | None = "all"
            reason = detail = ""
            if heard is not None:
                score = character_errors(clip.utterance.text, heard, fold_case=True)
                histogram[min(100, -(-100 * score.errors // score.total))] += 1  # rounded up
                [supervision] = cut["supervisions"]
                custom = supervision.get("custom") or {}
                supervision["custom"] = {**custom, "teacher_cer": round(score.rate, 4)}
                if not (part := rule.part_for(score.rate)):
                    reason, detail = HIGH_CER, f"{score.rate:.1%}"
            for overlap, test_set in reversed(held_out.shared_with(clip, kind)):
                leakage[test_set][overlap] += 1
                if overlap in rule.exclude_shared:
                    part, reason, detail = None, f"{overlap} is in a test set", test_set
            if part:
                files[part].write(json_line(cut))
                cut["recording"]["sources"] = None  # a corpus that is moved stays the same data
                digests[part].update(json_line(cut).encode())
                n_clips[part] += 1
                seconds[part] += clip.seconds
            else:
                n_rejected[reason] += 1
                row = {"id": clip.utterance.id, "reason": reason, "detail": detail}
                rejected.write(json_line(row))
    report = {
        **about,
        "parts": {
            part: {
                "rule": rule.describe(part),
                "clips": n_clips[part],
                "hours": round(seconds[part] / 3600, 4),
                "sha256": digests[part].hexdigest(),
            }
            for part in rule.parts
        },
        "rejected": dict(sorted(n_rejected.items())),
        "cer_histogram": {str(percent): n for percent, n in sorted(histogram.items())},
        "excluded_if_shared": sorted(rule.exclude_shared),
        "leakage": {name: dict(sorted(counts.items())) for name, counts in sorted(leakage.items())},
    }
    write_document(folder / REPORT, REPORT_VERSION, report)
    return Selection(folder, report)
