"""Pronunciation feedback: what was heard, against what was expected. Needs no torch."""
