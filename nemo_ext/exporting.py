"""`export`, for either kind of model that has a form without torch."""

from pathlib import Path

from nemo_ext.engine.checkpoint import read_config
from nemo_ext.engine.export import export
from nemo_ext.engine.export_heads import export_heads
from nemo_ext.engine.spec import Precision, frozen_accent
from nemo_ext.errors import InputError, naming


def export_model(model: Path, out: Path, precision: Precision, with_gpu_weights: bool) -> None:
    config = read_config(model)
    with naming(model):
        accent = frozen_accent(config)
    if not accent or accent.encoder != "whisper":
        export(model, out, precision, with_gpu_weights)
    elif precision == "int8":
        export_heads(model, accent, out)
    else:
        raise InputError("heads on Whisper's encoder are exported only in int8")
