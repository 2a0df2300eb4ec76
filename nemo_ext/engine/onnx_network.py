"""An exported folder, run on a CPU by ONNX Runtime."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nemo_ext.engine.folder import SHORT_STEP_ENCODER, ExportFolder
from nemo_ext.engine.network import Array, ConformerNetwork
from nemo_ext.engine.samples import Floats
from nemo_ext.onnx_runtime import Graph

_MAX_SHORT_CHUNK = 7  # frames


class OnnxNetwork(ConformerNetwork):
    def __init__(self, folder: ExportFolder, threads: int) -> None:
        super().__init__(folder.spec)
        # The small graphs gain nothing from threads, and their pools would fight the encoder's.
        self._graphs = {
            name: Graph(
                folder.graph(name), threads if name.startswith("encoder") else 1, "export it again"
            )
            for name in folder.graphs
        }

    def run(self, graph: str, *inputs: NDArray[Any]) -> Sequence[NDArray[Any]]:
        return self._graphs[graph](*inputs)

    def _step(
        self, inputs: Sequence[NDArray[Any]], history: Array, rings: Array
    ) -> tuple[Floats, Array, Array]:
        # By the look-ahead, never by the batch, or a stream's rounding would depend on the others.
        is_short = inputs[-1][0] <= _MAX_SHORT_CHUNK and SHORT_STEP_ENCODER in self._graphs
        frames, history, new = self.run(
            SHORT_STEP_ENCODER if is_short else "encoder", *inputs, history, *rings
        )
        return frames, history, new

    def _zeros(self, *shape: int) -> Floats:
        return np.zeros(shape, np.float32)
