"""The accent heads' posteriors for whole clips, exactly as the checkpoint gives them."""

from collections.abc import Callable, Sequence

from nemo_ext.accent.spec import SECTION
from nemo_ext.audio import Samples
from nemo_ext.engine.checkpoint import locate, read_config
from nemo_ext.engine.loading import on_torch
from nemo_ext.engine.recognizer import Recognizer
from nemo_ext.errors import InputError
from nemo_ext.fusion.posterior import Hearing


def has_accent_heads(model: str) -> bool:
    try:
        path = locate(model)
    except InputError:  # a folder or a repository with no .nemo file, such as Whisper's
        return False
    return bool(read_config(path).get(SECTION))


def open_hearer(model: str, device: str) -> Callable[[Sequence[Samples]], list[Hearing]]:
    """In float32, at the model's first look-ahead. The clips of a call are one batch."""
    if not has_accent_heads(model):
        raise InputError(f"{model} has no accent heads")
    return Recognizer(*on_torch(locate(model), device, "fp32")).hear_batch
