"""An exported folder, run on a CPU by ONNX Runtime."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nemo_ext.engine.folder import SHORT_STEP_ENCODER, ExportFolder
from nemo_ext.engine.network import Array, ConformerNetwork
from nemo_ext.engine.samples import Floats
from nemo_ext.errors import InputError
from nemo_ext.onnx_runtime import open_session

_MAX_SHORT_CHUNK = 7  # frames


class OnnxNetwork(ConformerNetwork):
    def __init__(self, folder: ExportFolder, threads: int) -> None:
        super().__init__(folder.spec)
        self._folder = folder
        # The small graphs gain nothing from threads, and their pools would fight the encoder's.
        self._sessions = {
            name: open_session(
                folder.graph(name), threads if name.startswith("encoder") else 1, "export it again"
            )
            for name in folder.graphs
        }
        self._inputs = {n: [i.name for i in s.get_inputs()] for n, s in self._sessions.items()}

    def run(self, graph: str, *inputs: NDArray[Any]) -> Sequence[NDArray[Any]]:
        try:
            named = dict(zip(self._inputs[graph], inputs, strict=True))
            return self._sessions[graph].run(None, named)
        except Exception as error:  # ONNX Runtime's errors have no type in common
            cause = " ".join(str(error).split())
            raise InputError(f"{self._folder.graph(graph)} does not run ({cause})") from None

    def _step(
        self, inputs: Sequence[NDArray[Any]], history: Array, rings: Array
    ) -> tuple[Floats, Array, Array]:
        # By the look-ahead, never by the batch, or a stream's rounding would depend on the others.
        is_short = inputs[-1][0] <= _MAX_SHORT_CHUNK and SHORT_STEP_ENCODER in self._sessions
        frames, history, new = self.run(
            SHORT_STEP_ENCODER if is_short else "encoder", *inputs, history, *rings
        )
        return frames, history, new

    def _zeros(self, *shape: int) -> Floats:
        return np.zeros(shape, np.float32)
