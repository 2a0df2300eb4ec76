"""Limits on the work for one utterance. Each is checked before the step that it protects."""

MAX_WORD_MORAE = 100  # of a lexicon's entry; each gives the accent transducer more states
MAX_FRAMES = 1_250  # 50 s
MAX_DOUBT = 2.0  # the mean cost of a frame's best label, in nats; above it a posterior is flat
MAX_TEXT_ARCS = 4_000
MAX_TEXT_TRIGRAMS = 100_000  # paths of three characters, each of which may enter the lexicon
MAX_WORD_STATES = 100_000
MAX_ARC_VISITS = 80_000_000  # frames times arcs of readings
MAX_CELLS = 20_000_000  # of 8 bytes, in the table of frames and readings


class TooLargeError(Exception):
    """Going on would take more time or memory than an utterance is allowed."""


def require_within(size: float, limit: float) -> None:
    if size > limit:
        raise TooLargeError
