"""What a speaker may say without fault."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Phrase:
    """An accent phrase."""

    morae: tuple[str, ...]  # without marks
    # Each accepted way to say it, the commonest first: its nuclei, counted from 1. Flat is (), and
    # so is a fall after the last mora. With no way at all, the accent is not checked.
    accents: tuple[tuple[int, ...], ...]


Reading = tuple[Phrase, ...]
Expectation = tuple[Reading, ...]  # every accepted reading, the likeliest first
