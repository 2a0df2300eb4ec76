"""NeMo's hybrid RNNT/CTC model: building, training losses, decoding and saving.

The model is NeMo's own class, unmodified, so its checkpoints need none of our code. Our uses of
its internals are gathered here.
"""

import logging
import os
import sys
import tarfile
import warnings
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from omegaconf import open_dict
from torch import Tensor

from nemo_ext.accent.losses import frames_needed
from nemo_ext.errors import InputError
from nemo_ext.files import atomic_path
from nemo_ext.models.rnnt_loss import rnnt_loss
from nemo_ext.models.vetting import nemo_config

# NeMo is talkative, and binds its log to standard output at import; that stream is for results.
logging.getLogger("nv_one_logger").setLevel(logging.ERROR)
with redirect_stdout(sys.stderr), warnings.catch_warnings():
    from nemo.utils import logging as nemo_logging

    nemo_logging.setLevel(os.environ.get("KIKITORI_NEMO_LOG", "ERROR"))
    from nemo.collections.asr.models import EncDecHybridRNNTCTCBPEModel as HybridModel
    from nemo.core.connectors.save_restore_connector import SaveRestoreConnector
    from nemo.core.optim.lr_scheduler import NoamAnnealing

__all__ = ["HybridModel", "NoamAnnealing"]


@dataclass(frozen=True)
class Losses:
    total: Tensor
    rnnt: Tensor
    ctc: Tensor
    n_too_long_for_ctc: Tensor  # clips with more tokens than frames; CTC learns nothing from them

    def as_metrics(self) -> dict[str, Tensor]:
        return {
            "loss": self.total,
            "rnnt_loss": self.rnnt,
            "ctc_loss": self.ctc,
            "too_long_for_ctc": self.n_too_long_for_ctc,
        }


def build_model(config: dict[str, Any], tokenizer: Path, kind: Any = HybridModel) -> HybridModel:
    """A randomly initialised model. `tokenizer` is a folder made by the tokenizer stage."""
    if config["joint"]["jointnet"]["activation"] != "relu":
        raise InputError("model.joint.jointnet.activation: the RNNT loss supports only relu")
    config = {**config, "tokenizer": {"dir": str(tokenizer.resolve()), "type": "bpe"}}
    checked = nemo_config(config, (tokenizer / "tokenizer.model").read_bytes())
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "dropout option adds")  # of a one-layer LSTM
            return kind(checked)
    except Exception as error:  # NeMo's modules check their settings, with errors of any type
        cause = error.__cause__ or error
        raise InputError(f"NeMo refuses the model settings: {cause}") from None


def draw_contexts(model: HybridModel, from_all: bool) -> None:
    """Have training steps draw their attention context as configured, or take only the first."""
    n_contexts = len(model.encoder.att_context_size_all)
    weights = model.cfg.encoder.get("att_context_probs") or [1] * n_contexts
    model.encoder.att_context_probs = list(weights) if from_all else [1] + [0] * (n_contexts - 1)


def losses(
    model: HybridModel,
    audio: Tensor,
    n_samples: Tensor,
    labels: Tensor,
    n_labels: Tensor,
    min_occupancy: float = 0.0,
) -> Losses:
    """What NeMo's training step computes, with our RNNT loss in place of its joint and loss."""
    encoded, n_frames = model(input_signal=audio, input_signal_length=n_samples)
    return losses_of_frames(model, encoded, n_frames, labels, n_labels, min_occupancy)


def losses_of_frames(
    model: HybridModel,
    encoded: Tensor,  # (B, D, T)
    n_frames: Tensor,
    labels: Tensor,
    n_labels: Tensor,
    min_occupancy: float,
) -> Losses:
    predicted, _, _ = model.decoder(targets=labels, target_length=n_labels)  # (B, H, U + 1)
    joint, output = model.joint, model.joint.joint_net[-1]
    rnnt = rnnt_loss(
        joint.enc(encoded.transpose(1, 2)),
        joint.pred(predicted.transpose(1, 2)),
        output.weight,
        output.bias,
        labels,
        n_frames,
        n_labels,
        fastemit=model.cfg.loss.warprnnt_numba_kwargs.fastemit_lambda,
        dropout=model.cfg.joint.jointnet.dropout if model.training else 0.0,
        min_occupancy=min_occupancy,
    ).mean()
    ctc = model.ctc_loss(
        log_probs=model.ctc_decoder(encoder_output=encoded).float(),
        targets=labels,
        input_lengths=n_frames,
        target_lengths=n_labels,
    )
    total = (1 - model.ctc_loss_weight) * rnnt + model.ctc_loss_weight * ctc
    return Losses(total, rnnt, ctc, (frames_needed(labels, n_labels) > n_frames).sum())


@torch.no_grad()
def decode(model: HybridModel, audio: Tensor, n_samples: Tensor) -> dict[str, list[list[int]]]:
    """Tokens by decoder, from NeMo's whole-file pass at the model's default look-ahead."""
    encoded, n_frames = model(input_signal=audio, input_signal_length=n_samples)
    rnnt = model.decoding.rnnt_decoder_predictions_tensor(encoded, n_frames)
    best = model.ctc_decoder(encoder_output=encoded).argmax(2).cpu()
    merged = [
        path[:n].unique_consecutive() for path, n in zip(best, n_frames.tolist(), strict=True)
    ]
    return {
        "rnnt": [torch.as_tensor(hypothesis.y_sequence).tolist() for hypothesis in rnnt],
        "ctc": [path[path != model.decoder.blank_idx].tolist() for path in merged],
    }


class _AnonymousArchive(SaveRestoreConnector):
    """NeMo's tar headers carry the login name of whoever saved the model."""

    @staticmethod
    def _make_nemo_file_from_folder(filename: str, source_dir: str) -> None:
        with tarfile.open(filename, "w:") as tar:
            nobody: dict[str, Any] = {"uid": 0, "gid": 0, "uname": "", "gname": ""}
            tar.add(source_dir, ".", filter=lambda member: member.replace(**nobody, deep=False))


def save_model(model: Any, path: Path) -> None:
    if isinstance(model, HybridModel):
        # NeMo records the tokenizer's folder, which would put a home path into a published file.
        model.cfg.tokenizer.dir = "tokenizer"
        with open_dict(model.cfg):  # we bring our own loader, but stock `transcribe` reads this
            rate = model.cfg.sample_rate
            model.cfg.validation_ds = {"manifest_filepath": None, "sample_rate": rate}
    with atomic_path(path) as partial:
        _AnonymousArchive().save_to(model, str(partial.resolve()))
