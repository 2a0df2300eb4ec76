"""An exponential moving average of a model's weights."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import nn


class MovingAverage(nn.Module):
    """Holds the average in buffers, so that it moves and is checkpointed with its parent."""

    def __init__(self, model: nn.Module, decay: float) -> None:
        super().__init__()
        self.decay = decay
        self._live = list(model.parameters())
        for i, parameter in enumerate(self._live):
            self.register_buffer(str(i), parameter.detach().clone())
        self._n_updates = 0

    @torch.no_grad()
    def restart(self) -> None:
        """After the model has been given other starting weights."""
        torch._foreach_copy_(list(self.buffers()), list(self._live))

    def get_extra_state(self) -> int:
        return self._n_updates

    def set_extra_state(self, state: int) -> None:
        self._n_updates = state

    @torch.no_grad()
    def update(self) -> None:
        # The decay ramps up, or the random initial weights would dominate thousands of steps.
        decay = min(self.decay, (1 + self._n_updates) / (10 + self._n_updates))
        torch._foreach_lerp_(list(self.buffers()), list(self._live), 1 - decay)
        self._n_updates += 1

    @contextmanager
    def applied(self) -> Iterator[None]:
        """Within the block, the model holds the averaged weights."""
        self._swap()
        try:
            yield
        finally:
            self._swap()

    @torch.no_grad()
    def _swap(self) -> None:
        for average, live in zip(self.buffers(), self._live, strict=True):
            held = live.clone()
            live.copy_(average)
            average.copy_(held)
