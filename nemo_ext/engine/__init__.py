"""Streaming inference from raw samples, without NeMo."""
