"""The README of a folder of open manifests, from its index alone."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any, get_args

from nemo_ext.markdown import document, escape, table
from nemo_ext.settings import Overlap

_CER_LIMITS = (0, 1, 2, 5, 10, 20, 50, 100)  # percent; the last bin also takes all above it
_BAR_WIDTH = 30
_DISCLOSED = {"text": "text", "speakers": "speakers", "names": "ids and file names"}


def data_card(index: Mapping[str, Any]) -> str:
    sets = index["sets"]
    return document(
        [
            f"# Data card: {escape(index['name'])}",
            "Each set is a `.jsonl` file with a row per clip. No audio is included.",
            _sets(sets),
            *_sampling(sets),
            *_histograms(sets),
            "## Rejected clips",
            _rejected(index["rejected"]),
            *_leakage(sets),
            "## Sources and terms",
            *map(_source, index["corpora"].values()),
            "## Checking a copy",
            "```sh\nkikitori verify FOLDER --manifests data/manifests --audio data/sources\n```",
            "Labels that are withheld have one checksum for each set, which your own copy of the "
            "corpus must match.",
        ]
    )


def _sets(sets: Mapping[str, Any]) -> str:
    return table(
        ["Set", "Corpus", "Split", "Clips", "Hours", "Speakers", "Talks"],
        (
            [name, s["kind"], s["split"], s["clips"], _hours(s["hours"])]
            + [s[key] or "not labelled" for key in ("speakers", "talks")]
            for name, s in sets.items()
        ),
    )


def _sampling(sets: Mapping[str, Any]) -> list[str]:
    rows = [
        [name, band, part["rule"], part["clips"], _hours(part["hours"]), f"{part['share']:.1%}"]
        for name, s in sets.items()
        for band, part in s.get("parts", {}).items()
    ]
    header = ["Set", "Band", "Teacher's score", "Clips", "Hours", "Share of the draws"]
    return ["## Sampling", table(header, rows)] if rows else []


def _histograms(sets: Mapping[str, Any]) -> Iterator[str]:
    scored = {name: s for name, s in sets.items() if s.get("teacher")}
    if scored:
        yield "## Teacher CER"
    for name, s in scored.items():
        bins = {
            _bin_name(low, high): sum(
                n for percent, n in s["cer_histogram"].items() if low < int(percent) <= high
            )
            for low, high in pairwise((-1, *_CER_LIMITS))
        }
        total = sum(bins.values())
        yield f"{escape(name)} before selection, as heard by {escape(s['teacher'])}:"
        yield table(
            ["CER", "Clips", "Share", ""],
            (
                [title, n, f"{n / total:.1%}", "█" * round(_BAR_WIDTH * n / total)]
                for title, n in bins.items()
            ),
        )


def _bin_name(low: int, high: int) -> str:
    if high == _CER_LIMITS[-1]:
        return f"over {low}%"
    return f"over {low}%, up to {high}%" if high else "0%"


def _rejected(rejected: Mapping[str, Mapping[str, int]]) -> str:
    rows = [[name, *count] for name, counts in rejected.items() for count in counts.items()]
    return table(["Set", "Reason", "Clips"], rows) if rows else "None."


def _leakage(sets: Mapping[str, Any]) -> Iterator[str]:
    audited = {name: s for name, s in sets.items() if "leakage" in s}
    if not audited:
        return
    overlaps = get_args(Overlap)
    rows = [
        [name, test, *(s["leakage"].get(test, {}).get(overlap, 0) for overlap in overlaps)]
        for name, s in audited.items()
        for test in s["audited_against"]
    ]
    excluded = [o for o in overlaps if all(o in s["excluded_if_shared"] for s in audited.values())]
    yield "## Leakage audit"
    if rows:
        yield (
            "Clips that shared something with a test set, before selection. "
            f"Left out for sharing: {', '.join(excluded) or 'nothing'}. The rest are only counted. "
            "Talks and speakers can be compared only where both sets label them."
        )
        yield table(["Set", "Test set", *(overlap.title() for overlap in overlaps)], rows)
    else:
        yield "No test set is held out, so nothing was audited."
    if seen := [escape(name) for name, s in sets.items() if s.get("held_out") is False]:
        yield f"Not held out from training: {', '.join(seen)}."


def _source(corpus: Mapping[str, Any]) -> str:
    withheld = [phrase for key, phrase in _DISCLOSED.items() if not corpus["published"][key]]
    facts = {
        "Version": corpus["version"],
        "Credit": corpus["credit"],
        "Licence": corpus["licence"],
        "Terms": corpus["terms"],
        "Withheld here": ", ".join(withheld) or "nothing",
    }
    lines = [f"- {key}: {escape(value)}" for key, value in facts.items()]
    lines += [f"- Home: <{corpus['homepage']}>"] if corpus["homepage"] else []
    return "\n".join([f"### {escape(corpus['title'])}", "", *lines])


def _hours(hours: float) -> str:
    return f"{hours:,.2f}" if hours >= 1 else f"{hours:.4f}"
