"""Which reading of each word spells the kana that a teacher gave."""

import re
from collections.abc import Iterator, Sequence

from nemo_ext.assess.words import Word, guessed, other_readings
from nemo_ext.text.morae import lengthen_vowels, split_morae

_KANA = re.compile("[ぁ-ゖァ-ヴー]+")
_MAX_MORAE_PER_CHARACTER = 5
_GUESS_COST = 10  # in changed readings
_BEAM = 32


def read_as(words: Sequence[Word], morae: list[str], is_alone: bool) -> list[Word] | None:
    """The words with as few readings changed as spell `morae`. None if the kana disagree."""
    paths: dict[int, tuple[int, list[Word]]] = {0: (0, [])}  # by the number of morae spelt
    for word in words:
        known = [word, *other_readings(word, is_alone, with_rare=True)]
        longer: dict[int, tuple[int, list[Word]]] = {}
        for start, (cost, path) in sorted(paths.items(), key=lambda item: item[1][0])[:_BEAM]:
            for size, added, reading in _matches(known, morae[start:]):
                if start + size not in longer or cost + added < longer[start + size][0]:
                    longer[start + size] = cost + added, [*path, reading]
        paths = longer
    return paths[len(morae)][1] if len(morae) in paths else None


def _matches(known: list[Word], morae: list[str]) -> Iterator[tuple[int, int, Word]]:
    """How many of the morae, at what cost, each reading of a word takes."""
    word = known[0]
    for reading in known:
        for spelling in (reading.kana, reading.pronunciation):
            # Open JTalk's う of 行こう is a word, and is pronounced ー.
            own = [] if spelling.startswith("ー") else split_morae(spelling)
            is_silent = not reading.pronunciation
            if (own or is_silent) and lengthen_vowels(own) == lengthen_vowels(morae[: len(own)]):
                yield len(own), reading is not word, reading
    if word.pronunciation and not _KANA.fullmatch(word.surface):
        for size in range(1, min(len(morae), _MAX_MORAE_PER_CHARACTER * len(word.surface)) + 1):
            yield size, _GUESS_COST, guessed(word, "".join(lengthen_vowels(morae[:size])))
    elif word.pronunciation == "ー" and morae[:1] == ["オ"]:
        yield 1, 0, word
