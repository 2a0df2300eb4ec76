"""A `.nemo` checkpoint as a `Network`, run by PyTorch."""

from collections.abc import Sequence
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from nemo_ext.engine.checkpoint import Checkpoint
from nemo_ext.engine.encoder import LayerCache, StreamingEncoder
from nemo_ext.engine.features import Filterbank, Floats
from nemo_ext.engine.network import Integers, Prediction
from nemo_ext.engine.spec import Context, ModelSpec
from nemo_ext.engine.weights import Weights


class Predictor(nn.Module):
    """One token through the RNNT prediction network and into the joint's width."""

    def __init__(self, weights: Weights, n_layers: int) -> None:
        super().__init__()
        lstm = weights / "decoder.prediction.dec_rnn.lstm"
        self.embedding = nn.Parameter(weights["decoder.prediction.embed.weight"].clone())
        self.embedding.data[-1] = 0  # the blank, which also starts a stream
        self.gates = nn.ModuleList(lstm.lstm_gates(layer) for layer in range(n_layers))
        self.output = weights.linear("joint.pred")

    def forward(self, tokens: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        x, states = self.embedding[tokens], []
        for n, gates in enumerate(self.gates):
            admit, keep, new, emit = gates(torch.cat([x, memory[:, 0, n]], 1)).chunk(4, 1)
            cell = keep.sigmoid() * memory[:, 1, n] + admit.sigmoid() * new.tanh()
            x = emit.sigmoid() * cell.tanh()
            states.append(torch.stack([x, cell], 1))
        return self.output(x), torch.stack(states, 2)


class TorchNetwork:
    def __init__(self, checkpoint: Checkpoint, device: torch.device) -> None:
        self.spec, self._device = ModelSpec.from_nemo(checkpoint.config), device
        weights = Weights(checkpoint.weights)
        features = weights / "preprocessor.featurizer"
        self.filterbank = Filterbank(features["window"].numpy(), features["fb"][0].T.numpy().copy())
        # Index 2 after a dropout layer, and 1 without.
        joint_output = f"joint.joint_net.{2 if 'joint.joint_net.2.weight' in weights else 1}"
        n_lstm_layers = checkpoint.config["decoder"]["prednet"]["pred_rnn_layers"]
        self.encoder = StreamingEncoder(self.spec, checkpoint.weights).to(device)
        self.predictor = Predictor(weights, n_lstm_layers).to(device)
        self.projection = weights.linear("joint.enc").to(device)
        self.joint = nn.Sequential(nn.ReLU(), weights.linear(joint_output)).to(device)
        self.ctc = weights.linear("ctc_decoder.decoder_layers.0").to(device)
        self.blank = self.ctc.out_features - 1

    def empty_cache(self, context: Context) -> list[LayerCache]:
        return self.encoder.empty_cache(context)

    @torch.inference_mode()
    def encode(
        self,
        mel: Floats,
        start: Integers,
        n_mel_frames: Integers,
        caches: Sequence[list[LayerCache]],
        context: Context,
    ) -> tuple[Floats, list[list[LayerCache]]]:
        stacked = caches[0]
        if len(caches) > 1:
            by_layer = zip(*caches, strict=True)
            stacked = [LayerCache(*map(torch.cat, zip(*layer, strict=True))) for layer in by_layer]
        frames, stacked = self.encoder(
            self._tensor(mel), self._tensor(start), self._tensor(n_mel_frames), stacked, context
        )
        return frames.cpu().numpy(), [
            [LayerCache(*(part[b : b + 1] for part in layer)) for layer in stacked]
            for b in range(len(caches))
        ]

    def ctc_logits(self, frames: Floats) -> Floats:
        return self._apply(self.ctc, frames)

    def project(self, frames: Floats) -> Floats:
        return self._apply(self.projection, frames)

    def joint_logits(self, summed: Floats) -> Floats:
        return self._apply(self.joint, summed)

    @torch.inference_mode()
    def predict(self, tokens: Integers, memory: Floats | None) -> Prediction:
        shape = len(tokens), 2, len(self.predictor.gates), self.predictor.embedding.shape[1]
        state = torch.zeros(shape, device=self._device) if memory is None else self._tensor(memory)
        return Prediction(*(x.cpu().numpy() for x in self.predictor(self._tensor(tokens), state)))

    @torch.inference_mode()
    def _apply(self, module: nn.Module, x: Floats) -> Floats:
        return module(self._tensor(x)).cpu().numpy()

    def _tensor(self, array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(array).to(self._device)
