"""Any NeMo ASR model, restored by NeMo itself."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import torch

from nemo_ext.engine.checkpoint import locate
from nemo_ext.errors import InputError


def restore(model: str | Path, device: torch.device) -> Any:
    """The model of a path or hub name, in eval mode, as the class that its file names."""
    path = locate(model)
    if path.stat().st_size == 0:
        raise InputError(f"{model}: the file is empty")

    import nemo_ext.models.hybrid  # noqa: F401  (quietens NeMo, so it must come first)

    # isort: split
    from nemo.collections.asr.models import ASRModel

    try:
        with redirect_stdout(sys.stderr):
            restored = ASRModel.restore_from(str(path), map_location=device)
    except (PermissionError, torch.OutOfMemoryError):
        raise
    except Exception as error:  # tarfile, Hydra, torch and NeMo have no error type in common
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"{model}: corrupt, or not a NeMo ASR model ({cause})") from None
    return restored.eval()
