"""The accent heads' losses. Each is summed over a clip, and averaged over the whole batch."""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import ctc_loss, nll_loss, pad

NO_LABEL = -1


@dataclass
class Targets:
    """For one head."""

    labels: Tensor  # (B, longest)
    lengths: Tensor  # (B,); NO_LABEL for a clip that has none
    ignores_accent: Tensor | None = None  # (B,); PA labels that are right only in their morae


def accent_losses(
    scores: Mapping[str, Tensor],
    n_frames: Tensor,
    targets: Mapping[str, Targets],
    weights: Mapping[str, float],
) -> dict[str, Tensor]:
    """`loss`, each `<head>_loss`, and `too_long_for_<head>`: the clips that CTC cannot align.

    Every head gets a gradient, if only of zeros, so no rank ever waits for another's.
    """
    found = {}
    for head, log_probs in scores.items():
        if head == "fo":
            found["fo_loss"] = _per_frame(log_probs, n_frames, targets[head])
        else:
            found[f"{head}_loss"], found[f"too_long_for_{head}"] = _ctc(
                log_probs, n_frames, targets[head]
            )
    total = torch.stack([weights[head] * found[f"{head}_loss"] for head in scores]).sum()
    return {"loss": total, **found}


def frames_needed(labels: Tensor, lengths: Tensor) -> Tensor:
    """CTC takes a frame for each label, and a blank between repeats."""
    is_label = torch.arange(labels.shape[1], device=labels.device) < lengths[:, None]
    return lengths + ((labels[:, 1:] == labels[:, :-1]) & is_label[:, 1:]).sum(1)


def _ctc(log_probs: Tensor, n_frames: Tensor, targets: Targets) -> tuple[Tensor, Tensor]:
    labels = targets.labels
    if targets.ignores_accent is not None:
        n_morae, rows = log_probs.shape[2] // 2, targets.ignores_accent[:, None]
        plain, nuclei, blank = log_probs.split([n_morae, n_morae, 1], 2)
        # Still a distribution, as the gradient of torch's CTC assumes.
        merged = torch.cat([plain.logaddexp(nuclei), torch.full_like(nuclei, -1e4), blank], 2)
        log_probs = torch.where(rows[..., None], merged, log_probs)
        labels = torch.where(rows, labels % n_morae, labels)
    is_too_long = frames_needed(labels, targets.lengths) > n_frames
    counts = (targets.lengths != NO_LABEL) & ~is_too_long
    losses = ctc_loss(
        log_probs.transpose(0, 1),
        labels,
        n_frames,
        targets.lengths * counts,
        blank=log_probs.shape[2] - 1,
        reduction="none",
    )
    return (losses * counts).mean(), is_too_long.sum()


def _per_frame(log_probs: Tensor, n_frames: Tensor, targets: Targets) -> Tensor:
    size = log_probs.shape[1]
    labels = pad(targets.labels, (0, size - targets.labels.shape[1]))
    counts = torch.arange(size, device=labels.device) < n_frames.minimum(targets.lengths)[:, None]
    return (nll_loss(log_probs.transpose(1, 2), labels, reduction="none") * counts).sum(1).mean()
