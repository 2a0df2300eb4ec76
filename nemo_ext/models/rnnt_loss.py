"""The exact RNNT loss with FastEmit, fused with the joint network. Needs only torch.

A lattice cell (t, u) has a logit for every token, but the loss needs two numbers from it: the
log-probabilities of blank and of the next label. So the logits are made a tile of cells at a time
and thrown away, and the backward pass makes them again, but only for the cells that an alignment
passes through. Padding has no cells at all.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

# Logits alive at once. A CPU's tile should stay in its cache; a GPU's must fill the card's cores.
_TILE_LOGITS = {"cpu": 2**21, "cuda": 2**26}
_N_DROPOUT_MASKS = 1024
_SMALLEST_SHARE = 1e-12  # far below float32's rounding; smaller ones give slow subnormal products


def rnnt_loss(
    frames: Tensor,  # (B, T, H) encoder output, projected to the joint's width
    states: Tensor,  # (B, U + 1, H) predictor output, projected likewise
    weight: Tensor,  # (V + 1, H) the joint's output layer; blank is the last row
    bias: Tensor,  # (V + 1,)
    labels: Tensor,  # (B, U)
    n_frames: Tensor,  # (B,) at least 1 each
    n_labels: Tensor,  # (B,)
    *,
    fastemit: float = 0.0,
    dropout: float = 0.0,
    min_occupancy: float = 0.0,
    tile_logits: int | None = None,
) -> Tensor:
    """The loss of each utterance, (B,), for logits `linear(dropout(relu(frame + state)))`.

    FastEmit follows NeMo: label gradients and the reported loss are scaled by 1 + `fastemit`.
    A cell's gradient is proportional to the share of alignments that visit it, and is skipped if
    that is below `min_occupancy`. The loss itself is always exact.
    Under autocast the matrix products use the lower precision, and everything else float32 or more.
    """
    device = frames.device.type
    dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else weight.dtype
    tile_logits = tile_logits or _TILE_LOGITS.get(device, _TILE_LOGITS["cuda"])
    with torch.autocast(device, enabled=False):
        lattice = _Lattice.build(frames, states, labels, n_frames, n_labels, dropout, dtype)
        tile_cells = max(1, tile_logits // len(weight))
        return _FusedLoss.apply(
            frames, states, weight, bias, lattice, fastemit, min_occupancy, tile_cells
        )


@dataclass(frozen=True)
class _Lattice:
    """The N real cells of a batch, in a flat list."""

    is_cell: Tensor  # (B, U + 1, T)
    n_frames: Tensor  # (B,)
    n_labels: Tensor  # (B,)
    utterance: Tensor  # (N,)
    frame: Tensor  # (N,) row in the flattened frames
    state: Tensor  # (N,) row in the flattened states
    label: Tensor  # (N,) the next label; arbitrary once all are emitted
    # Each cell draws its dropout mask from a fresh pool, so the backward pass can find it again.
    masks: Tensor | None  # (_N_DROPOUT_MASKS, H)
    mask: Tensor  # (N,) row in the pool
    dtype: torch.dtype

    @classmethod
    def build(
        cls,
        frames: Tensor,
        states: Tensor,
        labels: Tensor,
        n_frames: Tensor,
        n_labels: Tensor,
        dropout: float,
        dtype: torch.dtype,
    ) -> _Lattice:
        (_, max_frames, width), max_states, device = frames.shape, states.shape[1], frames.device
        has_frame = torch.arange(max_frames, device=device) < n_frames[:, None]
        has_state = torch.arange(max_states, device=device) <= n_labels[:, None]
        is_cell = has_state[:, :, None] & has_frame[:, None, :]
        b, u, t = is_cell.nonzero(as_tuple=True)
        label = torch.nn.functional.pad(labels.long(), (0, 1))[b, u].masked_fill(
            u == n_labels[b], 0
        )
        masks = None
        if dropout:
            kept = torch.rand(_N_DROPOUT_MASKS, width, device=device) >= dropout
            masks = kept.to(dtype) / (1 - dropout)
        mask = torch.randint_like(b, _N_DROPOUT_MASKS)
        frame, state = b * max_frames + t, b * max_states + u
        return cls(is_cell, n_frames, n_labels, b, frame, state, label, masks, mask, dtype)

    def hidden(self, frames: Tensor, states: Tensor, cells: Tensor | slice) -> Tensor:
        hidden = frames.index_select(0, self.frame[cells])
        hidden.add_(states.index_select(0, self.state[cells])).relu_()
        return self.drop(hidden, cells)

    def drop(self, values: Tensor, cells: Tensor | slice) -> Tensor:
        if self.masks is None:
            return values
        return values.mul_(self.masks.index_select(0, self.mask[cells]))


class _Tile:
    """Room for a tile's logits, reused: on a CPU, fresh pages cost more than the arithmetic."""

    def __init__(self, weight: Tensor, bias: Tensor, n_cells: int, exact: torch.dtype) -> None:
        self._weight, self._bias = weight, bias
        self._narrow, self._narrow_sum = (
            weight.new_empty(n_cells, len(bias)),
            torch.empty_like(weight),
        )
        self._scores = torch.empty_like(self._narrow, dtype=exact)
        self._wide, self._wide_sum = (
            self._narrow.to(exact),
            self._narrow_sum.to(exact),
        )  # or the same

    def scores(self, hidden: Tensor, normalise: Callable[..., Tensor]) -> Tensor:
        n = len(hidden)
        torch.addmm(self._bias, hidden, self._weight.T, out=self._narrow[:n])
        return normalise(self._wide[:n].copy_(self._narrow[:n]), 1, out=self._scores[:n])

    def narrowed(self, values: Tensor) -> Tensor:
        return self._narrow[: len(values)].copy_(values)

    def summed(self, grad_logits: Tensor, hidden: Tensor) -> Tensor:
        """The tile's part of the weight's gradient."""
        return self._wide_sum.copy_(torch.mm(grad_logits.T, hidden, out=self._narrow_sum))


class _FusedLoss(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        frames: Tensor,
        states: Tensor,
        weight: Tensor,
        bias: Tensor,
        lattice: _Lattice,
        fastemit: float,
        min_occupancy: float,
        tile_cells: int,
    ) -> Tensor:
        ctx.shapes = frames.shape, states.shape
        frames, states, weight, bias = (
            tensor.to(lattice.dtype)
            for tensor in (frames.flatten(0, 1), states.flatten(0, 1), weight, bias)
        )
        exact = torch.promote_types(lattice.dtype, torch.float32)
        blank, label = frames.new_empty((2, len(lattice.label)), dtype=exact)
        tile = _Tile(weight, bias, min(tile_cells, len(blank)), exact)
        for start in range(0, len(blank), tile_cells):
            cells = slice(start, start + tile_cells)
            log_probs = tile.scores(lattice.hidden(frames, states, cells), torch.log_softmax)
            blank[cells] = log_probs[:, -1]
            label[cells] = log_probs.gather(1, lattice.label[cells, None])[:, 0]

        log_likelihood, blank_share, label_share = _forward_backward(lattice, blank, label)
        ctx.save_for_backward(
            frames,
            states,
            weight,
            bias,
            blank_share.to(exact),
            label_share.to(exact) * (1 + fastemit),
        )
        ctx.lattice, ctx.min_occupancy, ctx.tile_cells = lattice, min_occupancy, tile_cells
        return (-log_likelihood * (1 + fastemit)).to(exact)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, grad_loss: Tensor) -> tuple[Tensor | None, ...]:
        frames, states, weight, bias, blank_share, label_share = ctx.saved_tensors
        lattice: _Lattice = ctx.lattice
        exact = blank_share.dtype
        grad_frames, grad_states, grad_weight, grad_bias = (
            torch.zeros_like(tensor, dtype=exact) for tensor in (frames, states, weight, bias)
        )
        # Negated, so that a NaN is kept and reaches the gradients, where the trainer looks for it.
        visited = (
            ~(blank_share + label_share < max(ctx.min_occupancy, _SMALLEST_SHARE))
        ).nonzero()[:, 0]
        tile = _Tile(weight, bias, min(ctx.tile_cells, len(visited)), exact)
        with torch.autocast(frames.device.type, enabled=False):
            for cells in visited.split(ctx.tile_cells):
                scale = grad_loss[lattice.utterance[cells], None]
                to_blank, to_label = (
                    blank_share[cells, None] * scale,
                    label_share[cells, None] * scale,
                )
                hidden = lattice.hidden(frames, states, cells)
                grad_logits = tile.scores(hidden, torch.softmax)
                # The floor keeps subnormal numbers, which are slow on a CPU, out of the products.
                grad_logits.clamp_min_(1e-15).mul_(to_blank + to_label)
                grad_logits[:, -1:] -= to_blank
                grad_logits.scatter_add_(1, lattice.label[cells, None], -to_label)
                grad_bias += grad_logits.sum(0)
                grad_logits = tile.narrowed(grad_logits)
                grad_weight += tile.summed(grad_logits, hidden)
                grad_hidden = (
                    lattice.drop(grad_logits @ weight, cells).mul_(hidden.sign_()).to(exact)
                )
                grad_frames.index_add_(0, lattice.frame[cells], grad_hidden)
                grad_states.index_add_(0, lattice.state[cells], grad_hidden)
        grad_frames, grad_states = grad_frames.view(ctx.shapes[0]), grad_states.view(ctx.shapes[1])
        return grad_frames, grad_states, grad_weight, grad_bias, None, None, None, None


def _forward_backward(
    lattice: _Lattice, blank: Tensor, label: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """Log-likelihoods (B,), and the share of alignments that take each cell's two arcs, (N,) each.

    Within a row u the lattice has only blanks, so a cumulative sum gives every path along it, and
    one logcumsumexp solves the row: U steps in all, not T + U. Float64 absorbs the cancellation.
    """
    is_cell = lattice.is_cell
    n_utterances, n_rows, _ = is_cell.shape
    blank, label = (
        torch.zeros_like(is_cell, dtype=torch.float64).masked_scatter_(is_cell, arcs.double())
        for arcs in (blank, label)
    )
    has_label = torch.arange(n_rows, device=blank.device) < lattice.n_labels[:, None]
    label.masked_fill_(~(is_cell & has_label[:, :, None]), -torch.inf)
    last = (torch.arange(n_utterances, device=blank.device), lattice.n_labels, lattice.n_frames - 1)
    ending = torch.full_like(blank, -torch.inf).index_put_(last, blank[last])
    run = blank.cumsum(2) - blank  # (B, U + 1, T): from frame 0 to frame t on blanks alone

    alpha = run.clone()
    for u in range(1, n_rows):
        alpha[:, u] += (alpha[:, u - 1] + label[:, u - 1] - run[:, u]).logcumsumexp(1)
    beta = blank.new_full((n_utterances, n_rows + 1, blank.shape[2] + 1), -torch.inf)
    for u in reversed(range(n_rows)):
        leaving = torch.logaddexp(label[:, u] + beta[:, u + 1, :-1], ending[:, u])
        beta[:, u, :-1] = (leaving + run[:, u]).flip(1).logcumsumexp(1).flip(1) - run[:, u]

    log_likelihood = beta[:, 0, 0]
    reach = alpha - log_likelihood[:, None, None]
    blank_share = (reach + torch.logaddexp(blank + beta[:, :-1, 1:], ending))[is_cell].exp()
    label_share = (reach + label + beta[:, 1:, :-1])[is_cell].exp()
    return log_likelihood, blank_share, label_share
