"""A checkpoint as the torch modules that a `Network` runs, directly or exported."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import torch
from torch import Tensor, nn

from nemo_ext.accent.network import AccentNetwork, trained_network
from nemo_ext.engine.checkpoint import Checkpoint, read_checkpoint, read_config
from nemo_ext.engine.encoder import StreamingEncoder
from nemo_ext.engine.folder import is_tokenizer_of
from nemo_ext.engine.spec import ModelSpec
from nemo_ext.engine.weights import Weights
from nemo_ext.errors import InputError, first_line, naming


def build_graphs(spec: ModelSpec, state: Mapping[str, Tensor]) -> nn.ModuleDict:
    """Every graph but the encoder takes the encoder's frames, or serves one that does."""
    weights = Weights(state)
    # Index 2 after a dropout layer, and 1 without.
    joint = f"joint.joint_net.{2 if 'joint.joint_net.2.weight' in weights else 1}"
    if f"encoder.layers.{spec.n_layers}.norm_out.weight" in weights:
        raise InputError(f"its weights have more than the {spec.n_layers} layers of its config")
    with fitting():
        graphs = {
            "encoder": StreamingEncoder(spec, state),
            "ctc": nn.Sequential(weights.linear("ctc_decoder.decoder_layers.0"), _Best()),
            "projection": weights.linear("joint.enc"),
            "predictor": _Predictor(weights, spec.predictor_layers),
            "joint": nn.Sequential(nn.ReLU(), weights.linear(joint), _Best()),
        }
    if spec.accent:
        graphs["accent"] = AccentGraph(trained_network(spec.accent, state))
    return nn.ModuleDict(graphs).eval().requires_grad_(False)


def read_graphs(path: Path) -> tuple[ModelSpec, nn.ModuleDict, Checkpoint]:
    """From a `.nemo` file."""
    config = read_config(path)
    with naming(path):
        spec = ModelSpec.from_nemo(config)
    checkpoint = read_checkpoint(path)
    with naming(path):
        if not is_tokenizer_of(spec, checkpoint.tokenizer):
            raise InputError("its tokenizer does not fit its config")
        return spec, build_graphs(spec, checkpoint.weights), checkpoint


@contextmanager
def fitting() -> Iterator[None]:
    """For the first use of a checkpoint's tensors, which may have any names and shapes."""
    try:
        yield
    except KeyError as error:
        raise InputError(f"not a FastConformer; it lacks {error}") from None
    except (IndexError, RuntimeError, ValueError) as error:
        raise InputError(f"its weights do not fit its config ({first_line(error)})") from None


class AccentGraph(nn.Module):
    def __init__(self, network: AccentNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, frames: Tensor, state: Tensor) -> tuple[Tensor, ...]:
        scores, state = self.network(frames, state)
        return *scores.values(), state


class _Best(nn.Module):
    def forward(self, logits: Tensor) -> tuple[Tensor, Tensor]:
        """The likeliest token, and its probability."""
        return logits.argmax(2), logits.float().softmax(2).amax(2)


class _Predictor(nn.Module):
    """One token through the RNNT prediction network and into the joint's width."""

    def __init__(self, weights: Weights, n_layers: int) -> None:
        super().__init__()
        lstm = weights / "decoder.prediction.dec_rnn.lstm"
        self.embedding = nn.Parameter(weights["decoder.prediction.embed.weight"].clone())
        self.embedding.data[-1] = 0  # the blank, which also starts a stream
        self.gates = nn.ModuleList(lstm.lstm_gates(layer) for layer in range(n_layers))
        self.output = weights.linear("joint.pred")

    def forward(self, tokens: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """`tokens` is (B, 1). `memory` is (B, 2 x layers, width): each layer's output and cell."""
        x, states = self.embedding[tokens], []
        old, widths = memory.split([1] * 2 * len(self.gates), 1), [self.output.in_features] * 4
        for n, gates in enumerate(self.gates):
            admit, keep, new, emit = gates(torch.cat([x, old[2 * n]], 2)).split(widths, 2)
            cell = keep.sigmoid() * old[2 * n + 1] + admit.sigmoid() * new.tanh()
            x = emit.sigmoid() * cell.tanh()
            states += [x, cell]
        return self.output(x), torch.cat(states, 1)
