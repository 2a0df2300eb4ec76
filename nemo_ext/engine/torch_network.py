"""A checkpoint run by PyTorch: on a GPU, and wherever results must be NeMo's own."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from nemo_ext.engine.cuda_graphs import Replayed
from nemo_ext.engine.graphs import read_graphs
from nemo_ext.engine.network import Array, ConformerNetwork
from nemo_ext.engine.samples import Floats
from nemo_ext.engine.spec import ModelSpec


class TorchNetwork(ConformerNetwork):
    def __init__(
        self, spec: ModelSpec, graphs: nn.ModuleDict, device: torch.device, dtype: torch.dtype
    ) -> None:
        self._device, self._dtype = device, dtype
        super().__init__(spec)
        self._graphs = graphs.to(device)
        for name, parameter in self._graphs.named_parameters():
            # A spectrum's quiet bins need every bit, and fusion weighs small probabilities.
            if ".features." not in name and not name.startswith("accent."):
                parameter.data = parameter.data.to(dtype)
        self._replayed = None
        if device.type == "cuda" and dtype != torch.float32:
            self._replayed = Replayed(self._graphs["encoder"], batch_axes=(0, 0, 0, None, 1, 1))

    @classmethod
    def of_file(cls, path: Path, device: torch.device, dtype: torch.dtype) -> tuple[Self, bytes]:
        """From a `.nemo`, with its SentencePiece model."""
        spec, graphs, checkpoint = read_graphs(path)
        return cls(spec, graphs, device, dtype), checkpoint.tokenizer

    @torch.inference_mode()
    def run(self, graph: str, *inputs: NDArray[Any]) -> Sequence[NDArray[Any]]:
        tensors = (torch.from_numpy(array).to(self._device) for array in inputs)
        outputs = self._graphs[graph](
            *(tensors if graph == "accent" else map(self._narrowed, tensors))
        )
        return list(map(_to_numpy, [outputs] if isinstance(outputs, Tensor) else outputs))

    @torch.no_grad()
    def _step(
        self, inputs: Sequence[NDArray[Any]], history: Array, rings: Array
    ) -> tuple[Floats, Array, Array]:
        samples, start, _, [chunk] = inputs
        # A live step is a thousand tiny kernels, and always the same ones. Larger steps vary.
        is_live = samples.shape[1] == self.spec.step_samples(chunk)
        step = self._replayed if self._replayed and is_live else self._graphs["encoder"]
        tensors = (torch.from_numpy(array).to(self._device) for array in inputs)
        frames, history, new = step(*tensors, history, rings)
        return _to_numpy(frames[: len(start)]), history, new

    def _zeros(self, *shape: int) -> Tensor:
        return torch.zeros(shape, device=self._device, dtype=self._dtype)

    def _narrowed(self, tensor: Tensor) -> Tensor:
        return tensor.to(self._dtype) if tensor.is_floating_point() else tensor


def _to_numpy(tensor: Tensor) -> NDArray[Any]:
    return (tensor.float() if tensor.is_floating_point() else tensor).cpu().numpy()
