"""A CTC, RNNT, TDT or hybrid model of NeMo's, from a file that may be a stranger's.

Never `restore_from`: we read the archive ourselves, and NeMo sees only what `vetted` lets through.
"""

import shutil
import sys
import weakref
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import torch

from nemo_ext.engine.checkpoint import locate, read_config, read_tokenizer, read_weights
from nemo_ext.errors import InputError, first_line, naming
from nemo_ext.models.vetting import nemo_config, vetted

_CLASSES = (
    "EncDecCTCModel",
    "EncDecCTCModelBPE",
    "EncDecRNNTModel",
    "EncDecRNNTBPEModel",
    "EncDecHybridRNNTCTCModel",
    "EncDecHybridRNNTCTCBPEModel",
)


def restore(model: str | Path, device: torch.device) -> Any:
    """The model of a path or hub name, in eval mode, decoding greedily, less any accent heads."""
    path = locate(model)
    stored = read_config(path)
    if (kind := str(stored.get("target")).rpartition(".")[2]) not in _CLASSES:
        raise InputError(f"{model}: not a NeMo ASR model with a CTC, RNNT or TDT decoder")
    tokenizer = read_tokenizer(path) if "BPE" in kind else None
    with naming(model):
        config = nemo_config(vetted(stored, path.stat().st_size), tokenizer)
    config["validation_ds"] = {"defer_setup": True}  # `transcribe` looks for options in it
    weights = read_weights(path)

    import nemo_ext.models.hybrid  # noqa: F401  (quietens NeMo, so it must come first)

    # isort: split
    from nemo.collections.asr import models

    folder = Path(mkdtemp())
    try:
        if tokenizer:
            (folder / "tokenizer.model").write_bytes(tokenizer)
            (folder / "vocab.txt").touch()  # NeMo requires it, and never reads it
            config["tokenizer"] = {"dir": str(folder), "type": "bpe"}
        with redirect_stdout(sys.stderr):
            restored = getattr(models, kind)(config)
        restored.load_state_dict({k: v for k, v in weights.items() if not k.startswith("accent.")})
    except Exception as error:  # Hydra, torch and NeMo have no error type in common
        shutil.rmtree(folder)
        cause = first_line(error)
        raise InputError(f"{model}: corrupt, or not a NeMo ASR model ({cause})") from None
    weakref.finalize(restored, shutil.rmtree, folder, True)  # saving it again needs the files
    return restored.to(device).eval()
