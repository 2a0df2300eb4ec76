"""The hybrid FastConformer and its losses."""
