"""Whisper's encoder as an ONNX graph, built straight from its published weights.

Unlike Whisper's own, it takes a clip of any length up to 30 s without padding it, which is most of
its speed.
"""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

_CONTRIB = "com.microsoft"


class _Builder:
    def __init__(self, weights: Any) -> None:
        self._weights = weights
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def weight(self, name: str) -> Any:
        return self._weights.get_tensor(f"model.encoder.{name}").astype(np.float32)

    def add(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """An input is the name of a value, or a constant."""
        names = [x if isinstance(x, str) else self._constant(x) for x in inputs]
        self.nodes.append(helper.make_node(operator, names, [f"v{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def layer(self, operator: str, x: str, name: str, **attributes: Any) -> str:
        weight, bias = (self.weight(f"{name}.{part}") for part in ("weight", "bias"))
        return self.add(operator, x, weight, bias, **attributes)

    def linear(self, x: str, name: str, has_bias: bool = True) -> str:
        y = self.add("MatMul", x, self.weight(f"{name}.weight").T)
        return self.add("Add", y, self.weight(f"{name}.bias")) if has_bias else y

    def _constant(self, value: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"c{len(self.constants)}"))
        return self.constants[-1].name


def encoder_graph(weights: Path, config: dict[str, Any], taps: tuple[int, ...]) -> onnx.ModelProto:
    """From `mel` (1, bins, 2T) to (1, T, taps x width): the normalised outputs of those layers."""
    with safe_open(weights, "numpy") as tensors:
        graph = _Builder(tensors)
        x = graph.add("Gelu", graph.layer("Conv", "mel", "conv1", pads=[1, 1]))
        x = graph.add("Gelu", graph.layer("Conv", x, "conv2", pads=[1, 1], strides=[2]))
        length = graph.add("Shape", x, start=2)
        positions = graph.add("Slice", graph.weight("embed_positions.weight"), [0], length)
        x, outputs = graph.add("Add", graph.add("Transpose", x, perm=[0, 2, 1]), positions), []
        for n in range(max(taps)):
            x = _block(graph, x, f"layers.{n}", config["encoder_attention_heads"])
            if n + 1 in taps:
                ones = np.ones(config["d_model"], np.float32)
                outputs.append(graph.add("LayerNormalization", x, ones))
    output = graph.add("Concat", *outputs, axis=2)
    inputs = [helper.make_tensor_value_info("mel", TensorProto.FLOAT, [1, "bins", "points"])]
    result = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
    return helper.make_model(
        helper.make_graph(graph.nodes, "whisper", inputs, result, graph.constants),
        ir_version=9,
        opset_imports=[helper.make_opsetid("", 20), helper.make_opsetid(_CONTRIB, 1)],
    )


def _block(graph: _Builder, x: str, name: str, n_heads: int) -> str:
    y = graph.layer("LayerNormalization", x, f"{name}.self_attn_layer_norm")
    parts = [graph.linear(y, f"{name}.self_attn.{p}_proj", has_bias=p != "k") for p in "qkv"]
    y = graph.add("MultiHeadAttention", *parts, domain=_CONTRIB, num_heads=n_heads)
    x = graph.add("Add", x, graph.linear(y, f"{name}.self_attn.out_proj"))
    y = graph.layer("LayerNormalization", x, f"{name}.final_layer_norm")
    y = graph.linear(graph.add("Gelu", graph.linear(y, f"{name}.fc1")), f"{name}.fc2")
    return graph.add("Add", x, y)
