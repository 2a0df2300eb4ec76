"""The limits that a model's training data puts on its use."""

from collections.abc import Mapping, Sequence
from typing import Any

from nemo_ext.sources.catalogue import SOURCES

_FIELDS = {"title", "credit", "licence", "terms", "commercial_use"}


def licence_limits(lineage: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """From every run that shaped the weights. The strictest corpus decides."""
    kinds = sorted({kind for run in lineage for kind in run["corpora"] or ()})
    corpora = {kind: SOURCES[kind].model_dump(include=_FIELDS) for kind in kinds if kind in SOURCES}
    # A foreign parent, or a corpus that only a later kikitori knows.
    unknown = [run["name"] for run in lineage if run["corpora"] is None]
    unknown += [kind for kind in kinds if kind not in SOURCES]
    answers = {corpus["commercial_use"] for corpus in corpora.values()}
    verdict = "no" if "no" in answers else "unknown" if unknown or "unknown" in answers else "yes"
    return {"commercial_use": verdict, "corpora": corpora, "unknown_terms": unknown}
