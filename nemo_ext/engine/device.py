"""Where torch runs."""

import torch

from nemo_ext.errors import InputError


def choose_device(name: str) -> torch.device:
    """`auto` is the GPU if there is one."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError(f"cuda was asked for, but torch {torch.__version__} sees no GPU")
    return torch.device(name)
