"""Pronunciation feedback: what was heard, against what was expected. Needs no torch."""

MAX_SECONDS = 60  # of a clip. It is here so that the server can refuse one with nothing loaded.
