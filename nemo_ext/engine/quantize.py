"""Turn an ONNX graph's linear layers into int8.

Weights get a scale for each output, and activations one for each frame. The usual dynamic
quantisation has one scale for the whole input, which makes a stream's text depend on how its
samples were cut up and on which other streams share its batch.
"""

import numpy as np
from numpy.typing import ArrayLike
from onnx import GraphProto, NodeProto, helper, numpy_helper

_LEVELS = 127
_SMALLEST_PEAK = 1e-12  # for an output whose weights are all zero


def quantize(graph: GraphProto) -> None:
    """Every product with a constant matrix, except the spectrum's, which come before a `Log`."""
    constants = {tensor.name: tensor for tensor in graph.initializer}

    def constant(name: str, value: ArrayLike, dtype: type) -> str:
        graph.initializer.append(numpy_helper.from_array(np.asarray(value, dtype), name))
        return name

    last_axis = constant("last_axis", [-1], np.int64)
    step, zero = constant("step", 1 / _LEVELS, np.float32), constant("zero", _LEVELS + 1, np.uint8)

    def int8_product(x: str, matrix: str, y: str) -> list[NodeProto]:
        weight = numpy_helper.to_array(constants[matrix])
        scale = np.maximum(np.abs(weight).max(0), _SMALLEST_PEAK) / _LEVELS
        rounded = constant(f"{y}/weight", np.rint(weight / scale), np.int8)
        factors = [f"{y}/bytes", rounded, step, constant(f"{y}/scale", scale, np.float32), zero]
        # A frame of zeros divides 0 by 0, but whatever bytes that gives are multiplied by 0 again.
        return [
            helper.make_node("Abs", [x], [f"{y}/size"]),
            helper.make_node("ReduceMax", [f"{y}/size", last_axis], [f"{y}/peak"]),
            helper.make_node("Div", [x, f"{y}/peak"], [f"{y}/unit"]),
            helper.make_node("QuantizeLinear", [f"{y}/unit", step, zero], [f"{y}/bytes"]),
            helper.make_node(
                "MatMulIntegerToFloat", factors, [f"{y}/product"], domain="com.microsoft"
            ),
            helper.make_node("Mul", [f"{y}/product", f"{y}/peak"], [y]),
        ]

    n_exact = next((n for n, node in enumerate(graph.node) if node.op_type == "Log"), 0)
    nodes = list(graph.node[:n_exact])
    for node in graph.node[n_exact:]:
        matrix = constants.get(node.input[1]) if node.op_type == "MatMul" else None
        is_linear = matrix is not None and len(matrix.dims) == 2
        nodes += int8_product(node.input[0], node.input[1], node.output[0]) if is_linear else [node]
    used = {name for node in nodes for name in node.input}
    del graph.node[:]
    graph.node.extend(nodes)
    for n in reversed(range(len(graph.initializer))):
        if graph.initializer[n].name not in used:
            del graph.initializer[n]
