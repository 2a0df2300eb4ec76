"""The accent heads' posteriors for whole clips, exactly as the checkpoint gives them."""

from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from nemo_ext.accent.spec import AccentSpec
from nemo_ext.audio import Samples
from nemo_ext.engine.checkpoint import locate, read_config
from nemo_ext.engine.loading import on_torch
from nemo_ext.engine.recognizer import Recognizer
from nemo_ext.errors import InputError
from nemo_ext.fusion.posterior import Hearing


def open_hearer(model: str, device: str) -> Callable[[Sequence[Samples]], list[Hearing]]:
    """In float32, at the model's first look-ahead. The clips of a call are one batch."""
    path = locate(model)
    if not (accent := AccentSpec.of(read_config(path))):
        raise InputError(f"{model} has no accent heads")
    if accent.encoder == "whisper":
        return _on_whisper(path, accent)
    return Recognizer(*on_torch(path, device, "fp32")).hear_batch


def _on_whisper(model: Path, accent: AccentSpec) -> Callable[[Sequence[Samples]], list[Hearing]]:
    """In int8 and on a CPU, the only form that it is used in."""
    from nemo_ext.accent.listener import Listener
    from nemo_ext.engine.export_heads import export_heads

    with TemporaryDirectory() as folder:
        export_heads(model, accent, Path(folder, "heads"))
        listener = Listener(Path(folder, "heads"))
    return lambda clips: [listener.hear(clip) for clip in clips]
