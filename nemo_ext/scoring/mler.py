"""Mora-label error rate: the accent paper's measure."""

from collections.abc import Sequence

from nemo_ext.scoring.cer import ErrorRate, edit_distance
from nemo_ext.text.morae import NUCLEUS


def mora_errors(
    reference: Sequence[str], hypothesis: Sequence[str], ignore_accent: bool = False
) -> ErrorRate:
    """A mora and its accent mark are one label, so a nucleus on the wrong mora costs two edits."""
    if ignore_accent:
        reference = [mora.removesuffix(NUCLEUS) for mora in reference]
        hypothesis = [mora.removesuffix(NUCLEUS) for mora in hypothesis]
    return ErrorRate(edit_distance(reference, hypothesis), len(reference))
