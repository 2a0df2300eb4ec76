"""Assessments as text for a learner, as JSON lines, and as CSV for a spreadsheet."""

import csv
import io
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from nemo_ext.assess.class_list import Clip
from nemo_ext.assess.results import Assessment, Fault
from nemo_ext.files import json_line
from nemo_ext.text.morae import NUCLEUS, lengthen_vowels

_FALL, _GAP, _BLANK = "＼", "＿", "\u3000"  # all as wide as a kana
_KANA_PER_LINE = 33
_KINDS = {
    "accent": "Accent",
    "long_vowel": "Long vowel",
    "geminate": "Small ッ",
    "moraic_n": "ン",
    "changed": "Changed mora",
    "missing": "Missing mora",
    "extra": "Extra mora",
}
_VERDICTS = {
    "correct": "No faults found.",
    "unsure": "No fault is certain. Say it again, slowly and clearly, to settle the rest.",
    "silence": "The recording is silent. Check the microphone, and record again.",
    "noise": "There is sound, but no clear speech. Record again somewhere quieter.",
    "different": "This sounds like other words than the expected ones, so no faults are listed.",
}
_WITHIN_DOUBT = "No faults found. Where the lines differ, the expected morae fit about as well."
_TALLIES = {
    "correct": "correct",
    "faults": "with faults",
    "unsure": "unsure",
    "different": "with other words",
    "silence": "silent",
    "noise": "only noise",
    "heard": "with nothing expected",
    "error": "not assessed",
}
_CSV_INPUTS = ("audio", "text", "reading")
_CSV_RESULTS = ("verdict", "expected", "heard", "n_faults", "kinds", "faults", "unsure", "error")


@dataclass(frozen=True)
class Outcome:
    clip: Clip
    assessment: Assessment | None  # None if the clip has an error

    @property
    def verdict(self) -> str:
        return self.assessment.verdict if self.assessment else "error"


def render(outcomes: Iterable[Outcome], style: str, is_labelled: bool) -> Iterator[str]:
    """A piece for each clip, as soon as it is assessed."""
    for index, outcome in enumerate(outcomes):
        if style == "json":
            yield _as_json(outcome)
        elif style == "csv":
            yield ("" if index else _csv_header(outcome.clip)) + _as_csv(outcome)
        else:
            lines = [_label(outcome.clip)] * is_labelled + _as_text(outcome, is_labelled)
            yield "\n" * bool(index) + "".join(f"{line}\n" for line in lines)


def summary(outcomes: Sequence[Outcome]) -> str:
    verdicts = Counter(outcome.verdict for outcome in outcomes)
    kinds = Counter(f.kind for o in outcomes if o.assessment for f in o.assessment.faults)
    tallies = ", ".join(f"{verdicts[v]} {words}" for v, words in _TALLIES.items() if verdicts[v])
    faults = ", ".join(f"{_KINDS[kind]} {count}" for kind, count in kinds.most_common())
    return f"{len(outcomes)} clips: {tallies}." + f" Faults: {faults}." * bool(faults)


def _as_json(outcome: Outcome) -> str:
    clip, assessment = outcome.clip, outcome.assessment or Assessment("heard", 0.0)
    return json_line(
        {
            "audio": clip.name,
            "text": clip.text or None,
            "reading": clip.reading or None,
            **assessment.as_dict(),
            "verdict": outcome.verdict,
            "error": clip.error,
            "columns": clip.columns,
        }
    )


def _csv_header(clip: Clip) -> str:
    ours = (*_CSV_INPUTS, *_CSV_RESULTS)
    theirs = [f"list_{name}" if name in ours else name for name in clip.columns]
    # Without the byte-order mark, Excel does not take the file for UTF-8.
    return "\ufeff" + _csv_line([*theirs, *ours])


def _as_csv(outcome: Outcome) -> str:
    clip, results = outcome.clip, {"verdict": outcome.verdict, "error": outcome.clip.error or ""}
    if found := outcome.assessment:
        is_judged = found.verdict in ("correct", "faults", "unsure")
        results |= {
            "expected": "".join(found.expected or ()),
            "heard": "".join(found.heard),
            "n_faults": str(len(found.faults)) if is_judged else "",  # silence is no clean sheet
            "kinds": " ".join(dict.fromkeys(fault.kind for fault in found.faults)),
            "faults": " | ".join(map(_describe, found.faults)),
            "unsure": " | ".join(map(_describe, found.unsure)),
        }
    inputs = [*clip.columns.values(), clip.name, clip.text, clip.reading]
    return _csv_line([*inputs, *(results.get(name, "") for name in _CSV_RESULTS)])


def _csv_line(cells: Iterable[str]) -> str:
    line = io.StringIO()
    # Quoted, because Excel splits at semicolons in some countries.
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(map(_inert, cells))
    return line.getvalue()


def _inert(cell: str) -> str:
    """A spreadsheet would run it as a formula, or swallow its own apostrophe."""
    is_active = unicodedata.normalize("NFKC", cell).lstrip().startswith(tuple("=+-@'"))
    return "'" * is_active + cell


def _label(clip: Clip) -> str:
    parts = [clip.name, *clip.columns.values(), clip.text or clip.reading]
    return "  ".join(" ".join(part.split()) for part in parts if part)


def _as_text(outcome: Outcome, is_labelled: bool) -> list[str]:
    found = outcome.assessment
    if found is None:
        return [f"Not assessed: {outcome.clip.error}"] * is_labelled  # the log has it too
    lines = []
    if found.verdict == "different" and found.expected:
        lines += _table({"Expected": found.expected}) + _table({"Heard": found.heard})
    elif found.morae and found.verdict not in ("silence", "noise"):
        lines += _table(_aligned(found) if found.expected else {"Heard": found.heard})
    for title, faults in (("Fault", found.faults), ("Unsure", found.unsure)):
        for fault in faults:
            lines += [f"{title}: {_describe(fault).replace(NUCLEUS, _FALL)}", f"  {fault.message}"]
    if found.verdict == "correct" and _sounds(found.heard) != _sounds(found.expected or ()):
        return [*lines, _WITHIN_DOUBT]
    return lines + ([_VERDICTS[found.verdict]] if found.verdict in _VERDICTS else [])


def _sounds(morae: Sequence[str]) -> list[str]:
    return lengthen_vowels([mora.removesuffix(NUCLEUS) for mora in morae])


def _describe(fault: Fault) -> str:
    return (
        f"{_KINDS[fault.kind]} at {fault.start:.2f}-{fault.end:.2f} s, "
        f"expected {fault.expected or 'nothing'}, heard {fault.heard or 'nothing'} "
        f"(confidence {fault.confidence:.0%})"
    )


def _aligned(assessment: Assessment) -> dict[str, Sequence[str]]:
    """Expected over heard, with a gap opposite each missing or extra mora."""
    pairs, pending = [], list(assessment.expected or ())
    for mora in assessment.morae:
        if mora.expected in pending:
            place = pending.index(mora.expected)
            pairs += [(missing, _GAP) for missing in pending[:place]]
            del pending[: place + 1]
        pairs.append((mora.expected or _GAP, mora.mora))
    expected, heard = zip(*pairs, *((missing, _GAP) for missing in pending), strict=True)
    return {"Expected": expected, "Heard": heard}


def _table(rows: dict[str, Sequence[str]]) -> list[str]:
    """Morae in columns, wrapped to fit a terminal."""
    blocks = [[""] * len(rows)]
    for column in zip(*rows.values(), strict=True):
        width = max(map(len, column))
        if len(blocks[-1][0]) + width > _KANA_PER_LINE:
            blocks.append([""] * len(rows))
        for index, mora in enumerate(column):
            blocks[-1][index] += mora.replace(NUCLEUS, _FALL).ljust(width, _BLANK)
    return [
        f"{title:<10}{line}".rstrip()
        for block in blocks
        for title, line in zip(rows, block, strict=True)
    ]
