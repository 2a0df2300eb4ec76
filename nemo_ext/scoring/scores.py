"""Each clip's errors, counted from saved hypotheses."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from nemo_ext.errors import InputError
from nemo_ext.files import fingerprint
from nemo_ext.scoring.cer import Edit, ErrorRate, edit_distance
from nemo_ext.scoring.hypotheses import HypothesisStore
from nemo_ext.scoring.measure import Measure, Output
from nemo_ext.scoring.mler import mora_labels
from nemo_ext.scoring.resampling import Counts, Estimate, estimate_rates
from nemo_ext.text.normalize import NORMALIZER_VERSION, normalize_for_scoring

_N_WORST = 25

Rates = dict[tuple[str, Output], Estimate]  # by test set and output


@dataclass(frozen=True)
class SetScores:
    """One model on one test set. Clips are in the order of their ids."""

    basis: str  # scores can be paired only if this is equal
    ids: list[str]
    lengths: Counts
    errors: dict[Output, Counts]

    def total(self, output: Output) -> ErrorRate:
        return ErrorRate(int(self.errors[output].sum()), int(self.lengths.sum()))

    def check(self, output: Output, result: Mapping[str, Any], report: str) -> None:
        """Fails as when an evaluation of another model was stopped before it wrote its report."""
        if self.total(output) != ErrorRate(result["errors"], result["total"]):
            raise InputError(f"{result['hypotheses']} no longer gives the figure in {report}")


def check_normalizer(normalizer: Mapping[str, Any]) -> None:
    if normalizer["version"] != NORMALIZER_VERSION:
        raise InputError(
            f"it was scored with normaliser {normalizer['version']}, not {NORMALIZER_VERSION}"
        )


def score_set(
    store: HypothesisStore, name: str, outputs: Sequence[Output], fold_case: bool, synthetic: bool
) -> SetScores:
    # A model writes the same sentence under most conditions, and normalising is the slow part.
    normalize = cache(partial(normalize_for_scoring, fold_case=fold_case))
    # A synthetic stand-in may have the ids and the text of the real set.
    return _score(store, name, outputs, normalize, NORMALIZER_VERSION, fold_case, synthetic)


def score_morae(store: HypothesisStore, name: str, measure: Measure, synthetic: bool) -> SetScores:
    def labels(morae: str) -> Sequence[str]:
        return mora_labels(morae.split(), measure.kind == "ignored")

    return _score(store, name, [measure], labels, measure.kind, synthetic)


def estimate_together(scored: Iterable[tuple[str, SetScores, Rates]]) -> None:
    """Fill in each test set's `Rates`, resampling it once for all the runs that share it."""
    sharing = defaultdict[tuple[str, str], list[tuple[SetScores, Output, Rates]]](list)
    for name, scores, rates in scored:
        sharing[name, scores.basis] += [(scores, output, rates) for output in scores.errors]
    for (name, basis), group in sharing.items():
        errors = [scores.errors[output] for scores, output, _ in group]
        found = estimate_rates(errors, group[0][0].lengths, basis)
        for (_, output, rates), rate in zip(group, found, strict=True):
            rates[name, output] = rate


def worst_clips(
    store: HypothesisStore,
    scores: Mapping[str, SetScores],
    output: Output,
    align: Callable[[str, str], list[Edit]],
) -> list[dict[str, Any]]:
    worst: list[dict[str, Any]] = []
    for name, scored in scores.items():
        said, heard = store.references(name), store.hypotheses(name, output)
        errors = scored.errors[output]
        for n in np.lexsort((scored.lengths, -errors))[: min(_N_WORST, np.count_nonzero(errors))]:
            id_, score = scored.ids[n], ErrorRate(int(errors[n]), int(scored.lengths[n]))
            edits = align(said[id_], heard[id_])
            worst.append({"set": name, "id": id_, "score": score, "edits": edits})
    return sorted(worst, key=lambda clip: (-clip["score"].errors, clip["score"].total))[:_N_WORST]


def _score(
    store: HypothesisStore,
    name: str,
    outputs: Sequence[Output],
    units: Callable[[str], Sequence[str]],
    *scheme: Any,
) -> SetScores:
    """`scheme` is whatever else two scores must share in order to be paired."""
    references = store.references(name)
    ids = sorted(references)
    said = [units(references[id_]) for id_ in ids]
    if not any(said):
        raise InputError(f"test set {name}: the references have no characters to score")
    errors = {}
    for output in outputs:
        found = store.hypotheses(name, output)
        if found.keys() != references.keys():
            raise InputError(f"{name}/{output.file} and its reference.tsv do not have the same ids")
        heard = map(units, map(found.__getitem__, ids))
        errors[output] = np.fromiter(map(edit_distance, said, heard, strict=True), np.int32)
    lengths = np.fromiter(map(len, said), np.int32)
    return SetScores(fingerprint(name, ids, said, *scheme), ids, lengths, errors)
