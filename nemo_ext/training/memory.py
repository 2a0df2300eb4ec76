"""How large a batch of each length a device can take.

What a step keeps for its backward pass is measured at three clip lengths, which fixes a quadratic
in the length. That needs no allocation that could fail, and works on any device. A GPU then tries
the worst batches for real.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import psutil
import torch
from torch import Tensor

from nemo_ext import settings
from nemo_ext.errors import InputError
from nemo_ext.training.order import BatchLimit
from nemo_ext.training.task import Task

_PROBE_SECONDS = (1.28, 3.84, 6.4)  # whole encoder frames, so that rounding bends no curve
_WORKING_FACTOR = 1.4  # the backward pass's temporaries, and the allocator's gaps
# Weights, gradients, AdamW's two moments, the moving average and DDP's buckets, in float32.
_BYTES_PER_PARAMETER = 6 * 4
_USABLE_SHARE = {"cuda": 0.9, "cpu": 0.7}
_MAX_CPU_SECONDS = 60.0  # a larger batch only makes a CPU's steps rarer
_SHRINK = 0.85


@dataclass(frozen=True)
class MemoryUse:
    """A step takes `fixed + n_clips * (linear * seconds + quadratic * seconds**2)` bytes."""

    fixed: float
    linear: float
    quadratic: float

    def of(self, n_clips: int, seconds: float) -> float:
        return self.fixed + n_clips * (self.linear + self.quadratic * seconds) * seconds


@dataclass(frozen=True)
class Probe:
    task: Task  # its model on its device, in training mode
    autocast: Callable[[], AbstractContextManager[object]]

    @property
    def model(self) -> Any:
        return self.task.model

    @cached_property
    def use(self) -> MemoryUse:
        kept = [self._kept_bytes(seconds) for seconds in _PROBE_SECONDS]
        quadratic, linear, constant = np.polyfit(_PROBE_SECONDS, kept, 2)
        # The constant is the weights, or their lower-precision copies.
        return MemoryUse(
            fixed=self._n_parameters * _BYTES_PER_PARAMETER + constant,
            linear=_WORKING_FACTOR * float(linear),
            quadratic=_WORKING_FACTOR * max(0.0, float(quadratic)),
        )

    def survives(self, n_clips: int, seconds: float) -> bool:
        """Whether a real step fits, beside as much memory as the optimiser's state will take."""
        try:
            n_bytes = self._n_parameters * (_BYTES_PER_PARAMETER - 8)
            _ballast = torch.empty(n_bytes, dtype=torch.uint8, device=self.model.device)
            self._loss(n_clips, seconds).backward()
        except torch.OutOfMemoryError:
            return False
        finally:
            self.model.zero_grad(set_to_none=True)
        return True

    @property
    def _n_parameters(self) -> int:
        return sum(parameter.numel() for parameter in self.model.parameters())

    def _kept_bytes(self, seconds: float) -> int:
        sizes: dict[int, int] = {}

        def count(tensor: Tensor) -> Tensor:
            storage = tensor.untyped_storage()
            sizes[storage.data_ptr()] = storage.nbytes()
            return tensor.detach()

        with torch.autograd.graph.saved_tensors_hooks(count, lambda tensor: tensor):
            self._loss(1, seconds)
        return sum(sizes.values())

    def _loss(self, n_clips: int, seconds: float) -> Tensor:
        batch = self.task.on_device(self.task.noise(n_clips, seconds))
        with self.autocast():
            return self.task.losses(batch)["loss"]


def usable_bytes(device: torch.device, n_sharing: int) -> float:
    """`n_sharing` processes run on this node. They share its memory, but not a GPU's."""
    if device.type == "cuda":
        total = torch.cuda.mem_get_info(device)[0] + torch.cuda.memory_reserved(device)
    else:
        total = psutil.virtual_memory().total // n_sharing
    return total * _USABLE_SHARE[device.type]


def fit_batches(probe: Probe, config: settings.Loader, room: float) -> BatchLimit:
    """The limit for `batch_seconds: auto`: the largest batches that `room` bytes hold."""
    use = probe.use
    seconds = min((room - use.fixed) / use.linear, config.max_auto_seconds)
    if probe.model.device.type == "cpu":
        seconds = min(seconds, _MAX_CPU_SECONDS)
    limit = BatchLimit(round(max(seconds, 1.0), 1), use.quadratic / use.linear)
    while _misfit(probe, use, limit, config, room) and limit.seconds > config.max_clip_seconds:
        limit = replace(limit, seconds=round(limit.seconds * _SHRINK, 1))
    return limit


def check_batches(probe: Probe, limit: BatchLimit, config: settings.Loader, room: float) -> None:
    if not probe.survives(1, _PROBE_SECONDS[0]):  # also shows that the loss runs on this device
        raise InputError(f"the model and its optimiser do not fit in {room / 1e9:.1f} GB")
    use = probe.use
    if misfit := _misfit(probe, use, limit, config, room):
        n_clips, seconds = misfit
        setting = "batch_seconds" if n_clips > 1 else "max_clip_seconds"
        raise InputError(
            f"a batch of {n_clips} x {seconds:g} s needs about {use.of(*misfit) / 1e9:.1f} GB, and "
            f"{probe.model.device} has {room / 1e9:.1f} GB for it. Lower trainer.loader.{setting}."
        )


def _misfit(
    probe: Probe, use: MemoryUse, limit: BatchLimit, config: settings.Loader, room: float
) -> tuple[int, float] | None:
    """The longest or the most numerous batch, as (clips, seconds each), if it does not fit."""
    for seconds in (config.max_clip_seconds, min(1.0, config.max_clip_seconds)):
        batch = limit.n_clips(seconds), seconds
        # A CPU cannot try it: the kernel would kill the process rather than refuse the memory.
        is_cpu = probe.model.device.type == "cpu"
        if use.of(*batch) > room if is_cpu else not probe.survives(*batch):
            return batch
    return None
