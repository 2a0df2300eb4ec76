"""Run a module as a CUDA graph: one launch in place of its every kernel's."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

_Step = Callable[..., tuple[Tensor, ...]]
_N_WARM_UPS = 2


class Replayed:
    """Batches are padded to a power of two, so that few graphs are needed.

    The outputs keep the padding, and the next call overwrites them.
    """

    def __init__(self, step: _Step, batch_axes: Sequence[int | None]) -> None:
        self._step, self._batch_axes = step, batch_axes
        self._captured: dict[object, tuple[list[Tensor], _Step]] = {}

    def __call__(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        shapes = tuple(map(_padded_shape, inputs, self._batch_axes, strict=True))
        if shapes not in self._captured:
            slots = [x.new_ones(shape) for x, shape in zip(inputs, shapes, strict=True)]
            self._captured[shapes] = slots, capture(self._step, slots)
        slots, replay = self._captured[shapes]
        for slot, given in zip(slots, inputs, strict=True):
            slot[tuple(map(slice, given.shape))] = given
        return replay()


def capture(step: _Step, inputs: Sequence[Tensor]) -> _Step:
    """A call that repeats `step` on whatever `inputs` then hold."""
    device, graph = inputs[0].device, torch.cuda.CUDAGraph()
    with torch.cuda.device(device):
        side = torch.cuda.Stream()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):  # libraries allocate on first use, which a capture forbids
            for _ in range(_N_WARM_UPS):
                step(*inputs)
        torch.cuda.current_stream().wait_stream(side)
        with torch.cuda.graph(graph, stream=side, capture_error_mode="thread_local"):
            outputs = step(*inputs)

    def replay() -> tuple[Tensor, ...]:
        with torch.cuda.device(device):
            graph.replay()
        return outputs

    return replay


def _padded_shape(tensor: Tensor, batch_axis: int | None) -> tuple[int, ...]:
    return tuple(
        1 << (size - 1).bit_length() if axis == batch_axis else size
        for axis, size in enumerate(tensor.shape)
    )
