"""Mora-label error rate: the accent paper's measure."""

from collections.abc import Sequence

from nemo_ext.scoring.cer import Edit, ErrorRate, edit_distance, edits
from nemo_ext.text.morae import NUCLEUS


def mora_labels(morae: Sequence[str], ignore_accent: bool) -> Sequence[str]:
    return [mora.removesuffix(NUCLEUS) for mora in morae] if ignore_accent else morae


def mora_errors(
    reference: Sequence[str], hypothesis: Sequence[str], ignore_accent: bool = False
) -> ErrorRate:
    """A mora and its accent mark are one label, so a nucleus on the wrong mora costs two edits."""
    said, heard = (mora_labels(morae, ignore_accent) for morae in (reference, hypothesis))
    return ErrorRate(edit_distance(said, heard), len(said))


def mora_edits(
    reference: Sequence[str], hypothesis: Sequence[str], ignore_accent: bool
) -> list[Edit]:
    """The alignment behind `mora_errors`, as runs of morae."""
    return edits(*(mora_labels(morae, ignore_accent) for morae in (reference, hypothesis)))
