"""The accent heads and what they learn from. Nothing here imports NeMo."""
