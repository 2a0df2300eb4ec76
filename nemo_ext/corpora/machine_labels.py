"""Accent-marked morae for corpora that have none. They say what is standard, not what was said."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from nemo_ext.console import log
from nemo_ext.corpora.utterance import Rejection, Utterance
from nemo_ext.text.morae import NUCLEUS, lengthen_vowels, mark_nucleus, split_morae
from nemo_ext.text.reading import read_aloud


def with_open_jtalk_labels(
    rows: Iterable[Utterance | Rejection],
) -> Iterator[Utterance | Rejection]:
    """A row that has labels keeps them. One whose labels would be a guess stays without."""
    n_unlabelled = 0
    for row in rows:
        if isinstance(row, Utterance) and "morae" not in row.custom:
            if morae := _standard_morae(row):
                row = replace(row, custom={**row.custom, "morae": morae, "morae_by": "open_jtalk"})
            else:
                n_unlabelled += 1
        yield row
    if n_unlabelled:
        log.info(f"{n_unlabelled} clips have no certain reading and accent, and get no morae")


def _standard_morae(utterance: Utterance) -> list[str] | None:
    """A corpus's own `reading` and dictionary `accents` outrank Open JTalk's."""
    try:
        morae = read_aloud(utterance.text)
        plain = [mora.rstrip(NUCLEUS) for mora in morae]
        kana = "".join(filter(str.isalpha, utterance.custom.get("reading", "")))
        given = lengthen_vowels(split_morae(kana))
        agrees = given in ([], lengthen_vowels(plain))
        if accents := utterance.custom.get("accents"):
            first, *others = (mark_nucleus(plain if agrees else given, n) for n in accents)
            return first if all(other == first for other in others) else None
    except ValueError:
        return None
    return morae if agrees else None
