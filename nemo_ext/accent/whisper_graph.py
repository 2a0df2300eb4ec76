"""Whisper's encoder as an ONNX graph, built straight from its published weights.

Whisper pads every clip to 30 s, and parks its spare attention on a few frames of the padding. With
no padding it takes frames of speech for that, and spoils them. So this graph computes only the
clip, which is most of its speed, but also attends to a stored sample of the padding.
"""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

_CONTRIB = "com.microsoft"
# Of the padding's frames, in each layer: the largest, which draw the attention, and of the others.
_N_SINKS, _N_SAMPLED = 96, 48
_FIRST_PADDING_FRAME = 60

Array = NDArray[np.float32]


class _Builder:
    def __init__(self, weights: Any, n_heads: int) -> None:
        self._weights, self._n_heads = weights, n_heads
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

    def embedded(self) -> str:
        x = self.add("Gelu", self.layer("Conv", "mel", "conv1", pads=[1, 1]))
        x = self.add("Gelu", self.layer("Conv", x, "conv2", pads=[1, 1], strides=[2]))
        length = self.add("Shape", x, start=2)
        positions = self.add("Slice", self.weight("embed_positions.weight"), [0], length)
        return self.add("Add", self.add("Transpose", x, perm=[0, 2, 1]), positions)

    def queries_keys_values(self, x: str, n: int) -> list[str]:
        y = self.layer("LayerNormalization", x, f"layers.{n}.self_attn_layer_norm")
        return [self.linear(y, f"layers.{n}.self_attn.{p}_proj", has_bias=p != "k") for p in "qkv"]

    def block(self, x: str, n: int, *attended: str) -> str:
        y = self.add("MultiHeadAttention", *attended, domain=_CONTRIB, num_heads=self._n_heads)
        x = self.add("Add", x, self.linear(y, f"layers.{n}.self_attn.out_proj"))
        y = self.layer("LayerNormalization", x, f"layers.{n}.final_layer_norm")
        y = self.linear(self.add("Gelu", self.linear(y, f"layers.{n}.fc1")), f"layers.{n}.fc2")
        return self.add("Add", x, y)

    def model(self, outputs: list[str]) -> onnx.ModelProto:
        inputs = [helper.make_tensor_value_info("mel", TensorProto.FLOAT, [1, "bins", "points"])]
        results = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        return helper.make_model(
            helper.make_graph(self.nodes, "whisper", inputs, results, self.constants),
            ir_version=9,
            opset_imports=[helper.make_opsetid("", 20), helper.make_opsetid(_CONTRIB, 1)],
        )

    def _constant(self, value: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"c{len(self.constants)}"))
        return self.constants[-1].name


def encoder_graph(
    weights: Path, config: dict[str, Any], taps: tuple[int, ...], padded: Array
) -> onnx.ModelProto:
    """From `mel` (1, bins, 2T) to (1, T, taps x width): the normalised outputs of those layers.

    `padded` is the mel spectrum of 30 s that hold one brief sound at the start.
    """
    n_heads, outputs = config["encoder_attention_heads"], []
    with safe_open(weights, "numpy") as tensors:
        stored = _sample_padding(_Builder(tensors, n_heads), max(taps), padded)
        graph = _Builder(tensors, n_heads)
        x = graph.embedded()
        bias = _attention_bias(graph, x, padded.shape[1] // 2 - _FIRST_PADDING_FRAME)
        for n, padding in enumerate(stored):
            queries, *own = graph.queries_keys_values(x, n)
            both = [graph.add("Concat", *pair, axis=1) for pair in zip(own, padding, strict=True)]
            x = graph.block(x, n, queries, *both, "", "", bias)
            if n + 1 in taps:
                ones = np.ones(config["d_model"], np.float32)
                outputs.append(graph.add("LayerNormalization", x, ones))
    return graph.model([graph.add("Concat", *outputs, axis=2)])


def _sample_padding(graph: _Builder, n_layers: int, padded: Array) -> list[tuple[Array, Array]]:
    """Each layer's keys and values, (1, sinks + sampled, width), from one pass as Whisper's own."""
    x, names = graph.embedded(), []
    for n in range(n_layers):
        queries, keys, values = graph.queries_keys_values(x, n)
        names += [x, keys, values]
        x = graph.block(x, n, queries, keys, values)
    session = onnxruntime.InferenceSession(graph.model(names).SerializeToString())
    found = (array[:, _FIRST_PADDING_FRAME:] for array in session.run(None, {"mel": padded[None]}))
    stored = []
    for frames, keys, values in zip(found, found, found, strict=True):
        sinks, others = np.split(np.argsort(-np.linalg.norm(frames[0], axis=1)), [_N_SINKS])
        kept = [*sinks, *np.sort(others)[:: len(others) // _N_SAMPLED][:_N_SAMPLED]]
        stored.append((keys[:, kept], values[:, kept]))
    return stored


def _attention_bias(graph: _Builder, x: str, n_padding: int) -> str:
    """(1, 1, T, T + sinks + sampled). A sampled frame counts for all those that it stands for."""
    counts = np.repeat([1, (n_padding - _N_SINKS) / _N_SAMPLED], [_N_SINKS, _N_SAMPLED])
    length = graph.add("Shape", x, start=1, end=2)
    row = graph.add(
        "Pad", np.log(counts, dtype=np.float32), graph.add("Concat", length, [0], axis=0)
    )
    return graph.add("Expand", row, graph.add("Concat", [1, 1], length, [1], axis=0))
