"""ONNX Runtime sessions on a CPU."""

from functools import cache
from pathlib import Path

import onnxruntime

from nemo_ext.errors import InputError
from nemo_ext.parallel import available_cores

_MAX_DEFAULT_THREADS = 4  # a step is bound by memory, and more threads mostly wait


def default_threads() -> int:
    return min(available_cores(), _MAX_DEFAULT_THREADS)


def open_session(
    graph: Path, threads: int, remedy: str = "delete it"
) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 4
    options.add_session_config_entry("session.force_spinning_stop", "1")  # idle between chunks
    if not _has_vnni():  # the quickest int8 instruction of other x86 CPUs overflows
        options.add_session_config_entry("session.x64quantprecision", "1")
    try:
        return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
    except Exception as error:  # its errors have no type in common
        cause = str(error).rpartition(" : ")[2].strip()
        raise InputError(f"{graph}: damaged; {remedy} ({cause})") from None


@cache
def _has_vnni() -> bool:
    listing = Path("/proc/cpuinfo")
    return listing.exists() and "_vnni" in listing.read_text()
