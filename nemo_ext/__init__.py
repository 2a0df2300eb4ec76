"""Streaming Japanese speech recognition on NeMo."""
