"""Each clip's errors, counted from saved hypotheses."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from nemo_ext.errors import InputError
from nemo_ext.files import fingerprint
from nemo_ext.scoring.cer import ErrorRate, edit_distance
from nemo_ext.scoring.hypotheses import HypothesisStore
from nemo_ext.scoring.resampling import Counts
from nemo_ext.scoring.system import Condition
from nemo_ext.text.normalize import NORMALIZER_VERSION, normalize_for_scoring


@dataclass(frozen=True)
class SetScores:
    """One model on one test set. Clips are in the order of their ids."""

    basis: str  # scores can be paired only if this is equal
    ids: list[str]
    lengths: Counts
    errors: dict[Condition, Counts]

    def total(self, condition: Condition) -> ErrorRate:
        return ErrorRate(int(self.errors[condition].sum()), int(self.lengths.sum()))


def score_set(
    store: HypothesisStore,
    name: str,
    conditions: Sequence[Condition],
    fold_case: bool,
    synthetic: bool,
) -> SetScores:
    # A model writes the same sentence under most conditions, and normalising is the slow part.
    normalize = cache(partial(normalize_for_scoring, fold_case=fold_case))
    references = store.references(name)
    ids = sorted(references)
    said = [normalize(references[id_]) for id_ in ids]
    if not any(said):
        raise InputError(f"test set {name}: the references have no characters to score")
    errors = {}
    for condition in conditions:
        found = store.hypotheses(name, condition)
        if found.keys() != references.keys():
            raise InputError(
                f"{name}/{condition.file} and its reference.tsv do not have the same ids"
            )
        heard = map(normalize, map(found.__getitem__, ids))
        errors[condition] = np.fromiter(map(edit_distance, said, heard), np.int32)
    # A synthetic stand-in may have the ids and the text of the real set.
    basis = fingerprint(name, ids, said, NORMALIZER_VERSION, fold_case, synthetic)
    return SetScores(basis, ids, np.fromiter(map(len, said), np.int32), errors)
