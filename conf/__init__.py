"""Hydra configuration, installed as `nemo_ext.conf`."""
