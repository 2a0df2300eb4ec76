"""Starting weights: a parent's, or random ones from which a model begins to listen sooner."""

import math
import re
from collections.abc import Mapping

import torch
from torch import Tensor, nn

from nemo_ext.models.hybrid import HybridModel

_ACCENT = "accent."
_RESIDUAL_GAIN = 0.1
_BLANKS_PER_TOKEN = 2.5
_HAS_A_ROW_PER_TOKEN = (
    "decoder.prediction.embed.",
    "joint.joint_net.",
    "ctc_decoder.decoder_layers.",
)


@torch.no_grad()
def inherit(model: HybridModel, weights: Mapping[str, Tensor], tokens: Mapping[int, int]) -> None:
    """Take a parent's weights. `tokens` maps ours to the parent's."""
    state, last_layer = model.state_dict(), f"joint_net.{len(model.joint.joint_net) - 1}"
    ours, theirs = [*tokens, -1], [*tokens.values(), -1]  # the blank is last
    # Accent heads start afresh, since their labels are those of the new data.
    inherited = {name: tensor for name, tensor in state.items() if name.startswith(_ACCENT)}
    for name, tensor in weights.items():
        if name.startswith(_ACCENT):
            continue
        name = re.sub(r"joint_net\.\d", last_layer, name)  # it moves up when there is dropout
        if name.startswith(_HAS_A_ROW_PER_TOKEN):
            # A new token starts as the mean one. A random row could outscore the blank everywhere.
            rows, tensor = tensor[theirs], tensor[:-1].mean(0).expand_as(state[name]).clone()
            tensor[ours] = rows
        inherited[name] = tensor
    model.load_state_dict(inherited)


@torch.no_grad()
def calibrate(model: HybridModel, audio: Tensor, n_samples: Tensor) -> None:
    """Adjust a randomly initialised model, given one batch of speech.

    From NeMo's weights, a model spends its first steps making the encoder's output constant, as
    that is the quickest way to predict blanks, and is then slow to recover.
    """
    _standardise_subsampling(model, audio, n_samples)
    for layer in model.encoder.layers:  # each layer starts out close to passing its input on
        for last in (
            layer.feed_forward1.linear2,
            layer.self_attn.linear_out,
            layer.feed_forward2.linear2,
        ):
            last.weight *= _RESIDUAL_GAIN
            if last.bias is not None:
                last.bias.zero_()
    for head in (model.ctc_decoder.decoder_layers[0], model.joint.joint_net[-1]):
        head.bias[-1] = math.log(_BLANKS_PER_TOKEN * len(head.bias))


def _standardise_subsampling(model: HybridModel, audio: Tensor, n_samples: Tensor) -> None:
    """Zero mean and unit variance in every channel. Streamed log-mels have neither."""
    was_training = model.training
    mel, n_frames = model.eval().preprocessor(input_signal=audio, length=n_samples)
    model.train(was_training)
    # One long recording, so that no padding is measured.
    x = torch.cat([clip[:, :n] for clip, n in zip(mel, n_frames, strict=True)], 1).T[None, None]
    subsampling = model.encoder.pre_encode
    for layer in subsampling.conv:
        if isinstance(layer, nn.Conv2d):
            _standardise(layer, layer(x)[0, :, :, 1:-1].flatten(1))  # less the padded bins
        x = layer(x)
    _standardise(subsampling.out, subsampling.out(x[0].transpose(0, 1).flatten(1)).T)


def _standardise(layer: nn.Module, outputs: Tensor) -> None:
    """`outputs` is (channels, observations)."""
    deviation, mean = torch.std_mean(outputs, 1, correction=0)
    deviation.clamp_min_(1e-2)  # a channel that is dead on this batch must not be blown up
    weight, bias = layer.get_parameter("weight"), layer.get_parameter("bias")
    weight.div_(deviation.view(-1, *[1] * (weight.ndim - 1)))
    bias.sub_(mean).div_(deviation)
