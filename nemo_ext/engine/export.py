"""Write a `.nemo` file's graphs as a folder that runs without torch."""

import io
import warnings
from collections.abc import Iterator
from pathlib import Path

import onnx
import torch
from safetensors.torch import save_file
from torch import Tensor, nn

from nemo_ext.accent.spec import AccentSpec
from nemo_ext.engine import folder as layout
from nemo_ext.engine.graphs import fitting, read_graphs
from nemo_ext.engine.spec import ModelSpec, Precision
from nemo_ext.errors import naming
from nemo_ext.files import atomic_folder, refuse_other_files, sha256, write_document
from nemo_ext.quantize import quantized

_OPSET = 20

# A graph's example inputs, each with its name and the axes that vary.
_Example = dict[str, tuple[Tensor, dict[int, str]]]


def export(model: Path, out: Path, precision: Precision, with_gpu_weights: bool) -> None:
    """`out` may be an earlier export, which is replaced only once the new one is complete."""
    refuse_other_files(out, layout.exported_names(out))
    spec, graphs, checkpoint = read_graphs(model)
    with atomic_folder(out) as folder:
        (folder / layout.TOKENIZER).write_bytes(checkpoint.tokenizer)
        joint_width = len(checkpoint.weights["joint.enc.weight"])
        names = []
        with naming(model), fitting():
            for name, graph in _onnx_graphs(graphs, _examples(spec, joint_width), precision):
                path = folder / f"{name}.onnx"
                onnx.save(graph, path, save_as_external_data=True, location=f"{name}.data")
                names.append(name)
        if with_gpu_weights:
            weights = {name: _for_gpu(name, tensor) for name, tensor in checkpoint.weights.items()}
            save_file(weights, folder / layout.GPU_WEIGHTS)
        description = {
            "encoder": layout.ENCODER_KIND,
            "precision": precision,
            "source": {"file": model.name, "sha256": sha256(model)},
            "lookaheads_ms": spec.lookaheads_ms,
            "spec": spec.as_fields(),
            "graphs": names,
            "files": {path.name: path.stat().st_size for path in sorted(folder.iterdir())},
        }
        write_document(folder / layout.DESCRIPTION, layout.EXPORT_VERSION, description)
        for path in folder.iterdir():  # onnx and safetensors ignore the umask
            path.chmod((folder / layout.TOKENIZER).stat().st_mode)
        refuse_other_files(out, layout.exported_names(out))  # some may have come meanwhile


def _onnx_graphs(
    graphs: nn.ModuleDict, examples: dict[str, _Example], precision: Precision
) -> Iterator[tuple[str, onnx.ModelProto]]:
    for name, example in examples.items():
        exact = trace(_FlatEncoder(graphs[name]) if name == "encoder" else graphs[name], example)
        yield name, quantized(exact) if precision == "int8" and name != "accent" else exact
        if name == "encoder" and precision == "int8":
            yield layout.SHORT_STEP_ENCODER, quantized(exact, for_short_steps=True)


def _for_gpu(name: str, tensor: Tensor) -> Tensor:
    is_large = tensor.ndim > 1 and not name.startswith(("preprocessor", "accent."))
    return (tensor.bfloat16() if is_large else tensor.clone()).contiguous()


class _FlatEncoder(nn.Module):
    """With each ring as its own input, so that the runtime need not copy it out of a stack."""

    def __init__(self, encoder: nn.Module) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return self.encoder(*inputs[:5], inputs[5:])


def _examples(spec: ModelSpec, joint_width: int) -> dict[str, _Example]:
    size, n_frames, batch, both = 2, 3, {0: "streams"}, {0: "streams", 1: "frames"}
    counts = torch.ones(size, dtype=torch.long)
    ring = torch.zeros(size, spec.n_heads, spec.contexts[0].left, spec.width // spec.n_heads)
    history = torch.zeros(spec.n_layers, size, spec.conv_kernel - 1, spec.width)
    frames = {"frames": (torch.zeros(size, n_frames, spec.width), both)}
    memory = torch.zeros(size, 2 * spec.predictor_layers, spec.predictor_width)
    accent = {"accent": accent_example(spec.accent)} if spec.accent else {}
    return accent | {
        "encoder": {
            "samples": (torch.zeros(size, spec.step_samples(n_frames)), batch | {1: "samples"}),
            "start": (counts.clone(), batch),
            "n_mel_frames": (counts.clone(), batch),
            "chunk": (counts[:1].clone(), {}),
            "history": (history, {1: "streams"}),
            **{
                f"{part}{n}": (ring.clone(), batch | {2: "left"})
                for n in range(spec.n_layers)
                for part in ("keys", "values")
            },
        },
        "ctc": frames,
        "projection": frames,
        "predictor": {"tokens": (counts[:, None], batch), "memory": (memory, batch)},
        "joint": {"summed": (torch.zeros(size, n_frames, joint_width), both)},
    }


def accent_example(spec: AccentSpec) -> _Example:
    frames, state = torch.zeros(2, 3, spec.input_width), torch.zeros(2, *spec.trunk.state_shape)
    return {"frames": (frames, {0: "streams", 1: "frames"}), "state": (state, {0: "streams"})}


def trace(module: nn.Module, example: _Example) -> onnx.ModelProto:
    written = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(
            module,
            tuple(tensor for tensor, _ in example.values()),
            written,  # type: ignore[arg-type]
            input_names=list(example),
            dynamic_axes={name: axes for name, (_, axes) in example.items()},
            opset_version=_OPSET,
            dynamo=False,  # the newer exporter takes ten times as long, and a user is waiting
        )
    return onnx.load_from_string(written.getvalue())
