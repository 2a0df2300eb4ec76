"""ONNX Runtime sessions on a CPU."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import onnxruntime
from numpy.typing import NDArray

from nemo_ext.errors import InputError
from nemo_ext.parallel import available_cores

_MAX_DEFAULT_THREADS = 4  # a step is bound by memory, and more threads mostly wait


def default_threads() -> int:
    return min(available_cores(), _MAX_DEFAULT_THREADS)


class Graph:
    """It may be a stranger's, so a failure to load or to run is the file's."""

    def __init__(self, path: Path, threads: int, remedy: str = "delete it") -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 4
        options.add_session_config_entry("session.force_spinning_stop", "1")  # idle between chunks
        if not _has_vnni():  # the quickest int8 instruction of other x86 CPUs overflows
            options.add_session_config_entry("session.x64quantprecision", "1")
        try:
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        except Exception as error:  # its errors have no type in common
            cause = str(error).rpartition(" : ")[2].strip()
            raise InputError(f"{path}: damaged; {remedy} ({cause})") from None
        self._path, self._names = path, [given.name for given in self._session.get_inputs()]

    def __call__(self, *inputs: NDArray[Any]) -> Sequence[NDArray[Any]]:
        try:
            return self._session.run(None, dict(zip(self._names, inputs, strict=True)))
        except Exception as error:
            cause = " ".join(str(error).split())
            raise InputError(f"{self._path} does not run ({cause})") from None


@cache
def _has_vnni() -> bool:
    listing = Path("/proc/cpuinfo")
    return listing.exists() and "_vnni" in listing.read_text()
