"""One untrained 123.5M model, in the forms that we and sherpa-onnx run. Kept between runs."""

import random
import shutil
import warnings
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic

from nemo_ext.audio import SAMPLE_RATE, Samples, load_audio
from nemo_ext.config import default_model
from nemo_ext.corpora import commonvoice
from nemo_ext.corpora.utterance import Utterance
from nemo_ext.curation.tokenizer import write_stand_in
from nemo_ext.engine.spec import Context
from nemo_ext.files import atomic_folder, write_text
from nemo_ext.models import hybrid
from nemo_ext.models.initialize import calibrate
from nemo_ext.models.pretrained import restore
from tools.bench_data import COMMON_VOICE

MODELS = Path("exp", "bench", "engine-models")
N_CLIPS = 24
TOKENS_PER_SECOND = 4.5
_PREDICTOR_SHARE = 0.25
# Operators that become int8. Which is quicker depends on the CPU.
QUANTISATIONS = {"int8 MatMul": ["MatMul", "LSTM"], "all int8": None}


def real_clips(n_clips: int) -> list[Samples]:
    rows = commonvoice.read(COMMON_VOICE)
    dev = [row for row in rows if isinstance(row, Utterance) and row.split == "dev"]
    return [load_audio(row.audio) for row in random.Random(0).sample(dev, n_clips)]


def kept_model() -> Path:
    if not (path := MODELS / "model.nemo").exists():
        shutil.rmtree(MODELS, ignore_errors=True)  # the other forms are made from it
        write_model(path, np.concatenate(real_clips(N_CLIPS))[: 60 * SAMPLE_RATE])
    return path


def write_model(path: Path, speech: Samples) -> None:
    """Random weights, with the blank's bias set so that `speech` gives a realistic token rate."""
    torch.manual_seed(0)
    with TemporaryDirectory() as folder, torch.no_grad():
        model = hybrid.build_model(default_model(), write_stand_in(Path(folder), 4096)).eval()
        audio, n_samples = torch.from_numpy(speech)[None], torch.tensor([len(speech)])
        calibrate(model, audio, n_samples)
        frames, n_frames = model(input_signal=audio, input_signal_length=n_samples)
        # The audio must decide when to emit. With a stronger random predictor, some states never
        # emit and others never stop, and the sides would drift into different amounts of work.
        states, _, _ = model.decoder(
            targets=torch.randint(4096, (1, 500)), target_length=torch.tensor([500])
        )
        by_audio, by_state = model.joint.enc(frames[0].T), model.joint.pred(states[0].T)
        model.joint.pred.weight *= (
            _PREDICTOR_SHARE * by_audio.std(0).mean() / by_state.std(0).mean()
        )
        # Or the logits are nearly constant, and each side's rounding would move its token rate.
        model.joint.enc.bias -= by_audio.mean(0)
        model.joint.pred.bias -= model.joint.pred(states[0].T).mean(0)
        model.joint.joint_net[-1].weight[-1] *= 30  # whether to emit, far above the choice of token
        low, high = -30.0, 30.0
        for _ in range(14):
            model.joint.joint_net[-1].bias[-1] = bias = (low + high) / 2
            [found] = model.decoding.rnnt_decoder_predictions_tensor(frames, n_frames)
            is_too_many = len(found.y_sequence) > TOKENS_PER_SECOND * len(speech) / SAMPLE_RATE
            low, high = (bias, high) if is_too_many else (low, bias)
        hybrid.save_model(model, path)


def write_sherpa(
    path: Path, out: Path, context: Context | None, operators: Sequence[str] | None
) -> None:
    """NeMo's own three graphs, quantised. With no `context`, for whole files."""
    model = restore(path, torch.device("cpu"))
    if context:
        model.encoder.set_default_att_context_size([context.left, context.right])
        model.set_export_config({"cache_support": True})
    parts = {"encoder": model.encoder, "decoder": model.decoder, "joiner": model.joint}
    with atomic_folder(out) as folder, TemporaryDirectory() as scratch, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name, module in parts.items():
            exact, rounded = Path(scratch, f"{name}.onnx"), folder / f"{name}.onnx"
            module.export(str(exact))
            quantize_dynamic(
                exact,
                rounded,
                operators,
                weight_type=QuantType.QInt8 if operators else QuantType.QUInt8,
            )
        encoder = onnx.load(folder / "encoder.onnx")
        onnx.helper.set_model_props(
            encoder, {k: str(v) for k, v in _metadata(model, context).items()}
        )
        onnx.save(encoder, folder / "encoder.onnx")
        pieces = [*model.joint.vocabulary, "<blk>"]
        write_text(folder / "tokens.txt", "".join(f"{p} {n}\n" for n, p in enumerate(pieces)))


def _metadata(model: hybrid.HybridModel, context: Context | None) -> dict[str, Any]:
    encoder, n_layers = model.encoder, len(model.encoder.layers)
    common = {
        "model_type": "EncDecHybridRNNTCTCBPEModel",
        "vocab_size": model.decoder.vocab_size,
        "normalize_type": "",
        "feat_dim": model.cfg.preprocessor.features,
        "subsampling_factor": encoder.subsampling_factor,
        "pred_rnn_layers": model.decoder.pred_rnn_layers,
        "pred_hidden": model.decoder.pred_hidden,
    }
    if not context:
        return common
    shift = context.chunk * encoder.subsampling_factor
    shapes = {
        "channel": (n_layers, context.left, encoder.d_model),
        "time": (n_layers, encoder.d_model, encoder.conv_context_size[0]),
    }
    caches = {
        f"cache_last_{k}_dim{n}": size
        for k, shape in shapes.items()
        for n, size in enumerate(shape, 1)
    }
    return (
        common
        | caches
        | {"chunk_shift": shift, "window_size": shift + encoder.subsampling_factor + 1}
    )
