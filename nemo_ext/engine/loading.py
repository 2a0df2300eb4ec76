"""From a model's name to something that runs it. Torch is for exporting, a GPU, and Mimi."""

import ctypes
import shutil
from contextlib import ExitStack, suppress
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from nemo_ext.console import describe, log
from nemo_ext.engine.checkpoint import locate, read_config
from nemo_ext.engine.folder import EXPORT_VERSION, GPU_WEIGHTS, ExportFolder, is_export
from nemo_ext.engine.network import Network
from nemo_ext.engine.spec import ModelSpec, Precision, frozen_accent
from nemo_ext.errors import InputError, naming
from nemo_ext.files import cache_folder, fingerprint, locked
from nemo_ext.onnx_runtime import default_threads

Loaded = tuple[Network, bytes | None]  # with its SentencePiece model, if it writes text


def load_network(
    model: str | Path, device: str, precision: Precision | None, threads: int | None
) -> Loaded:
    path = Path(model).expanduser()
    folder = ExportFolder.open(path) if is_export(path) else None
    path = path if folder else locate(model)
    if device == "auto":
        is_possible = precision != "int8" and (not folder or folder.has_gpu_weights)
        device = "cuda" if is_possible and _has_gpu() else "cpu"
    if device != "cpu":
        return on_torch(folder or path, device, precision)
    if folder and precision and precision != folder.precision:
        raise InputError(f"{model} was exported in {folder.precision}, not {precision}")
    threads = threads or default_threads()
    return _on_cpu(folder, threads) if folder else _cached(path, precision, threads)


def _on_cpu(folder: ExportFolder, threads: int) -> Loaded:
    from nemo_ext.engine.onnx_network import OnnxNetwork

    return OnnxNetwork(folder, threads), folder.tokenizer()


def _cached(model: Path, asked: Precision | None, threads: int) -> Loaded:
    """One entry for each path, so a model that is trained further replaces its own."""
    precision = asked or "int8"
    entry = cache_folder() / f"{fingerprint(model.resolve())}-{precision}"
    stat, stamp = model.stat(), entry.with_suffix(".stamp")
    state = fingerprint(EXPORT_VERSION, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns).encode()

    def reuse() -> Loaded | None:
        with suppress(InputError, OSError):  # a damaged entry is as good as none
            if stamp.read_bytes() == state:
                loaded = _on_cpu(ExportFolder.open(entry), threads)
                if stamp.read_bytes() == state:  # or it was replaced while it was being read
                    return loaded
        return None

    if loaded := reuse():  # with no lock, so that a read-only cache serves too
        return loaded
    config = read_config(model)
    with naming(model):
        if not (is_frozen := frozen_accent(config)):
            ModelSpec.from_nemo(config)  # a refusal need not wait for torch
    if is_frozen:
        import torch

        torch.set_num_threads(threads)
        return on_torch(model, "cpu", asked)
    from nemo_ext.engine.export import export

    with ExitStack() as stack:
        try:
            stack.enter_context(locked(entry))
            if loaded := reuse():
                return loaded
            stamp.unlink(missing_ok=True)
            shutil.rmtree(entry, ignore_errors=True)
            log.info(f"Exporting {model} for this CPU, which happens once")
            export(model, entry, precision, with_gpu_weights=False)
            stamp.write_bytes(state)
        except OSError as error:
            log.warning(
                f"cannot cache the export ({describe(error)}), so every run repeats it; "
                "set KIKITORI_CACHE to a folder that can be written"
            )
            entry = Path(stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True)))
            export(model, entry, precision, with_gpu_weights=False)
        return _on_cpu(ExportFolder.open(entry), threads)


def _has_gpu() -> bool:
    """Asks the driver first, since importing torch would double the time to the first text."""
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    if not (find_spec("torch") and find_spec("safetensors")):
        return False
    import torch

    return torch.cuda.is_available()


def on_torch(model: ExportFolder | Path, name: str, precision: Precision | None) -> Loaded:
    import torch
    from safetensors import SafetensorError
    from safetensors.torch import load_file

    from nemo_ext.engine.device import choose_device, has_fast_bf16
    from nemo_ext.engine.graphs import build_graphs
    from nemo_ext.engine.torch_network import TorchNetwork

    device = choose_device(name)
    if precision == "int8":
        raise InputError(
            "int8 is for a CPU, and for a FastConformer; a GPU runs in bfloat16 or fp32"
        )
    dtype = torch.bfloat16 if has_fast_bf16(device) and not precision else torch.float32
    try:
        if isinstance(model, Path):
            if accent := frozen_accent(read_config(model)):
                if accent.encoder == "whisper":
                    raise InputError(f"{model} cannot stream; it is for `kikitori assess --model`")
                from nemo_ext.engine.frozen_network import FrozenNetwork

                return FrozenNetwork(model, accent, device), None
            return TorchNetwork.of_file(model, device, dtype)
        if not model.has_gpu_weights:
            raise InputError(f"{model.path} was exported with --cpu-only")
        with naming(model.path):
            graphs = build_graphs(model.spec, load_file(model.path / GPU_WEIGHTS))
        return TorchNetwork(model.spec, graphs, device, dtype), model.tokenizer()
    except SafetensorError:
        raise InputError(f"the export's {GPU_WEIGHTS} is damaged; export it again") from None
    except torch.OutOfMemoryError:
        raise InputError(
            f"{device} has no room for the model; free it, or use --device cpu"
        ) from None
