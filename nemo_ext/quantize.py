"""Turn an ONNX graph's linear layers into int8.

Activations get their scales frame by frame. The usual dynamic quantisation has one for the whole
input, which makes a stream's text depend on how its samples were cut up and on which other streams
share its batch.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray
from onnx import ModelProto, NodeProto, helper, numpy_helper

_LEVELS = 127
_SMALLEST_PEAK = 1e-12  # for weights that are all zero
_MIN_BLOCK, _MAX_BLOCK = 16, 256
_DOMAIN = "com.microsoft"

# Adds a constant to the graph, and returns its name.
_Constant = Callable[[str, ArrayLike, type], str]


def quantized(exact: ModelProto, for_short_steps: bool = False) -> ModelProto:
    """Every product with a constant matrix, except the spectrum's, which come before a `Log`."""
    constants = {tensor.name: tensor for tensor in exact.graph.initializer}

    def constant(name: str, value: ArrayLike, dtype: type) -> str:
        constants[name] = numpy_helper.from_array(np.asarray(value, dtype), name)
        return name

    old = list(exact.graph.node)
    n_exact = next((n for n, node in enumerate(old) if node.op_type == "Log"), 0)
    nodes = old[:n_exact]
    for node in old[n_exact:]:
        matrix = constants.get(node.input[1]) if node.op_type == "MatMul" else None
        if matrix is None or len(matrix.dims) != 2:
            nodes.append(node)
            continue
        product = _by_block if for_short_steps and matrix.dims[0] % _MIN_BLOCK == 0 else _by_row
        nodes += product(node.input[0], numpy_helper.to_array(matrix), node.output[0], constant)
    used = {name for node in nodes for name in node.input}
    kept = [tensor for name, tensor in constants.items() if name in used]
    return helper.make_model(
        helper.make_graph(nodes, exact.graph.name, exact.graph.input, exact.graph.output, kept),
        ir_version=exact.ir_version,
        opset_imports=[
            *(opset for opset in exact.opset_import if opset.domain != _DOMAIN),
            helper.make_opsetid(_DOMAIN, 1),
        ],
    )


def _by_row(x: str, weight: NDArray[np.float32], y: str, constant: _Constant) -> list[NodeProto]:
    """Six operators around the fastest product. Best from about a dozen frames on."""
    scale = np.maximum(np.abs(weight).max(0), _SMALLEST_PEAK) / _LEVELS
    step, zero = constant("step", 1 / _LEVELS, np.float32), constant("zero", _LEVELS + 1, np.uint8)
    rounded = constant(f"{y}/weight", np.rint(weight / scale), np.int8)
    factors = [f"{y}/bytes", rounded, step, constant(f"{y}/scale", scale, np.float32), zero]
    # A frame of zeros divides 0 by 0, but whatever bytes that gives are multiplied by 0 again.
    return [
        helper.make_node("Abs", [x], [f"{y}/size"]),
        helper.make_node(
            "ReduceMax", [f"{y}/size", constant("last", [-1], np.int64)], [f"{y}/peak"]
        ),
        helper.make_node("Div", [x, f"{y}/peak"], [f"{y}/unit"]),
        helper.make_node("QuantizeLinear", [f"{y}/unit", step, zero], [f"{y}/bytes"]),
        helper.make_node("MatMulIntegerToFloat", factors, [f"{y}/product"], domain=_DOMAIN),
        helper.make_node("Mul", [f"{y}/product", f"{y}/peak"], [y]),
    ]


def _by_block(x: str, weight: NDArray[np.float32], y: str, constant: _Constant) -> list[NodeProto]:
    """One operator for it all, with a scale for each stretch of inputs. Best on few frames."""
    n_inputs, n_outputs = weight.shape
    blocks = weight.T.reshape(n_outputs, -1, math.gcd(n_inputs, _MAX_BLOCK))
    scale = np.maximum(np.abs(blocks).max(2), _SMALLEST_PEAK) / _LEVELS
    rounded = constant(f"{y}/weight", np.rint(blocks / scale[..., None]) + _LEVELS + 1, np.uint8)
    inputs = [x, rounded, constant(f"{y}/scale", scale, np.float32)]
    sizes = {"K": n_inputs, "N": n_outputs, "bits": 8, "block_size": blocks.shape[2]}
    # Accuracy level 4 means int8 activations.
    return [helper.make_node("MatMulNBits", inputs, [y], domain=_DOMAIN, accuracy_level=4, **sizes)]
