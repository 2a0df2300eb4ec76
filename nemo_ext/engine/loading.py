"""From a model's name to something that runs it. Imports torch only to export, or for a GPU."""

import ctypes
import os
from importlib.util import find_spec
from pathlib import Path

from nemo_ext.console import log
from nemo_ext.engine.checkpoint import locate, read_config
from nemo_ext.engine.folder import EXPORT_VERSION, GPU_WEIGHTS, TOKENIZER, ExportFolder, is_export
from nemo_ext.engine.network import Network
from nemo_ext.engine.spec import ModelSpec, Precision
from nemo_ext.errors import InputError, naming
from nemo_ext.files import fingerprint, locked, write_text
from nemo_ext.parallel import available_cores

_MAX_DEFAULT_THREADS = 4  # a step is bound by memory, and more threads mostly wait


def load_network(
    model: str | Path, device: str, precision: Precision | None, threads: int | None
) -> tuple[Network, bytes]:
    """The network, and its SentencePiece model."""
    path = Path(model).expanduser()
    folder = ExportFolder.open(path) if is_export(path) else None
    path = path if folder else locate(model)
    if device == "auto":
        is_possible = precision != "int8" and (not folder or folder.has_gpu_weights)
        device = "cuda" if is_possible and _has_gpu() else "cpu"
    if device != "cpu":
        return _on_gpu(folder or path, device, precision)
    if folder and precision and precision != folder.precision:
        raise InputError(f"{model} was exported in {folder.precision}, not {precision}")
    from nemo_ext.engine.onnx_network import OnnxNetwork

    folder = folder or _cached_export(path, precision or "int8")
    network = OnnxNetwork(folder, threads or min(available_cores(), _MAX_DEFAULT_THREADS))
    return network, (folder.path / TOKENIZER).read_bytes()


def _cached_export(model: Path, precision: Precision) -> ExportFolder:
    """One entry for each path, so a model that is trained further replaces its own."""
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    cache = Path(os.environ.get("KIKITORI_CACHE") or home / "kikitori")
    entry = cache / f"{fingerprint(model.resolve())}-{precision}"
    stat, stamp = model.stat(), entry.with_suffix(".stamp")
    state = fingerprint(EXPORT_VERSION, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
    with locked(entry):
        if not (is_export(entry) and stamp.exists() and stamp.read_text() == state):
            config = read_config(model)
            with naming(model):
                ModelSpec.from_nemo(config)
            log.info(f"Exporting {model} for this CPU, which happens once")
            from nemo_ext.engine.export import export

            export(model, entry, precision, with_gpu_weights=False)
            write_text(stamp, state)
        return ExportFolder.open(entry)


def _has_gpu() -> bool:
    """Asks the driver first, since importing torch would double the time to the first text."""
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    if not find_spec("torch"):
        return False
    import torch

    return torch.cuda.is_available()


def _on_gpu(
    model: ExportFolder | Path, name: str, precision: Precision | None
) -> tuple[Network, bytes]:
    import torch
    from safetensors.torch import load_file

    from nemo_ext.engine.device import choose_device, has_fast_bf16
    from nemo_ext.engine.torch_network import TorchNetwork

    device = choose_device(name)
    if precision == "int8":
        raise InputError("int8 is for a CPU; a GPU runs in bfloat16 or fp32")
    dtype = torch.bfloat16 if has_fast_bf16(device) and not precision else torch.float32
    if isinstance(model, Path):
        return TorchNetwork.of_file(model, device, dtype)
    if not model.has_gpu_weights:
        raise InputError(f"{model.path} was exported with --cpu-only")
    network = TorchNetwork(model.spec, load_file(model.path / GPU_WEIGHTS), device, dtype)
    return network, (model.path / TOKENIZER).read_bytes()
