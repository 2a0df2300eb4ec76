"""A frozen Whisper encoder's features at 40 ms, with pitch and spectrum. Needs no torch.

Training and assessment both use this one int8 graph, so the heads never meet other features than
they learnt from. It hears a whole clip at once, and cannot stream.
"""

import json
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from nemo_ext.accent import voicing
from nemo_ext.accent.spec import FRAME_SAMPLES
from nemo_ext.audio import SAMPLE_RATE, Samples
from nemo_ext.console import log
from nemo_ext.errors import InputError, first_line
from nemo_ext.files import atomic_path, cache_folder, fingerprint, locked
from nemo_ext.onnx_runtime import Graph, default_threads

# A head is worthless on any other. A .nemo file names none, so SECTION_VERSION must move with it.
FEATURES_VERSION = 3
_N_BANDS = 32
# Pitch and a coarse spectrum, every 10 ms: the encoder keeps little of either.
DETAIL_WIDTH = (voicing.N_FEATURES + _N_BANDS) * FRAME_SAMPLES // voicing.HOP

_DEPTHS = (0.5, 0.75, 1.0)  # the layers that are read, as shares of the encoder
_N_FFT, _HOP, _PEAK = 400, 160, 0.5
_PIECE_FRAMES, _MARGIN_FRAMES = 500, 75  # of a long clip: Whisper has positions for 30 s
_N_SILENT_FRAMES = 3  # after the clip: the stored padding is too far off to be its neighbour


class WhisperFeatures:
    def __init__(self, pretrained: str, threads: int | None = None) -> None:
        graph = _converted(pretrained)
        self._encoder = Graph(graph, threads or default_threads())
        self._n_bins = json.loads(graph.with_suffix(".json").read_bytes())["num_mel_bins"]

    def __call__(
        self, samples: Samples, pitch: voicing.Voicing | None = None
    ) -> NDArray[np.float32]:
        """(whole frames, width + DETAIL_WIDTH). The clip's loudness does not matter."""
        n_frames = max(1, len(samples) // FRAME_SAMPLES)
        samples = np.pad(samples, (0, max(0, FRAME_SAMPLES - len(samples))))
        samples = samples * np.float32(_PEAK / max(np.abs(samples).max(), 1e-6))
        power = _power(np.pad(samples, (0, _N_SILENT_FRAMES * FRAME_SAMPLES)))
        mel = _log_mel(power, self._n_bins)
        size = n_frames if n_frames <= _PIECE_FRAMES + 2 * _MARGIN_FRAMES else _PIECE_FRAMES
        pieces = []
        for start in range(0, n_frames, size):
            first, end = (
                max(0, start - _MARGIN_FRAMES),
                min(n_frames + _N_SILENT_FRAMES, start + size + _MARGIN_FRAMES),
            )
            [[frames]] = self._encoder(mel[None, :, 4 * first : 4 * end])
            pieces.append((frames[::2] + frames[1::2])[start - first :][:size] / 2)
        points = (pitch or voicing.track_voicing(samples)).features()
        points = np.pad(points, ((0, max(0, 4 * n_frames - len(points))), (0, 0)), "edge")
        details = np.hstack([points[: 4 * n_frames], _log_mel(power, _N_BANDS).T[: 4 * n_frames]])
        return np.hstack([np.concatenate(pieces)[:n_frames], details.reshape(n_frames, -1)])


def whisper_width(pretrained: str) -> int:
    return len(_DEPTHS) * _read_config(pretrained)["d_model"]


def _power(samples: Samples) -> NDArray[np.float32]:
    frames = sliding_window_view(np.pad(samples, _N_FFT // 2, "reflect"), _N_FFT)[::_HOP][:-1]
    return np.abs(np.fft.rfft(frames * np.hanning(_N_FFT + 1)[:-1].astype(np.float32))) ** 2


def _log_mel(power: NDArray[np.float32], n_bins: int) -> NDArray[np.float32]:
    """Whisper's: (bins, points)."""
    # Not a matrix product, whose threads would go on spinning against the encoder's.
    mel = np.log10(np.einsum("bf,tf->bt", _mel_filters(n_bins), power).clip(1e-10))
    return (np.maximum(mel, mel.max() - 8) + 4) / 4


@cache
def _mel_filters(n_bins: int) -> NDArray[np.float32]:
    """Slaney's: linear up to 1 kHz, which is mel 15, and of equal area."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2000) / step, n_bins + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(step * (mels - 15)))[:, None]
    hertz = np.fft.rfftfreq(_N_FFT, 1 / SAMPLE_RATE)
    low, centre, high = edges[:-2], edges[1:-1], edges[2:]
    slopes = np.minimum((hertz - low) / (centre - low), (high - hertz) / (high - centre))
    return (slopes.clip(0) * 2 / (high - low)).astype(np.float32)


def _converted(pretrained: str) -> Path:
    """The int8 graph, made on first use. After that, the hub is not asked again."""
    local = Path(pretrained).expanduser() / "model.safetensors"
    source = (local.resolve(), local.stat().st_mtime_ns) if local.is_file() else pretrained
    graph = cache_folder() / f"whisper-{fingerprint(FEATURES_VERSION, source)}.onnx"
    if graph.exists():  # with no lock, so that a read-only cache serves too
        return graph
    from nemo_ext.accent.whisper_graph import encoder_graph
    from nemo_ext.quantize import quantized

    with locked(graph):
        if not graph.exists():
            log.info(f"Fetching and converting the encoder of {pretrained}, which happens once")
            config, weights = _read_config(pretrained), _file(pretrained, local.name)
            taps = tuple(round(depth * config["encoder_layers"]) for depth in _DEPTHS)
            graph.with_suffix(".json").write_text(json.dumps(config), "utf-8")
            padded = _log_mel(_power(_buzz_then_silence()), config["num_mel_bins"])
            with atomic_path(graph) as partial:
                exact = encoder_graph(weights, config, taps, padded)
                partial.write_bytes(quantized(exact).SerializeToString())
    return graph


def _buzz_then_silence() -> Samples:
    """30 s. The level of Whisper's silence depends on the loudest sound, so one is needed."""
    seconds = np.arange(SAMPLE_RATE // 2) / SAMPLE_RATE
    buzz = _PEAK * np.sign(np.sin(2 * np.pi * 150 * seconds)) * np.hanning(len(seconds))
    return np.pad(buzz, (0, 30 * SAMPLE_RATE - len(buzz))).astype(np.float32)


def _read_config(pretrained: str) -> dict[str, Any]:
    config = json.loads(_file(pretrained, "config.json").read_bytes())
    if config.get("model_type") != "whisper":
        raise InputError(f"the encoder {pretrained} is not a Whisper model")
    return config


def _file(pretrained: str, name: str) -> Path:
    if (folder := Path(pretrained).expanduser()).is_dir():
        return folder / name
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(pretrained, name))
    except Exception as error:  # the hub client passes on those of its HTTP library
        cause = first_line(error)
        raise InputError(f"the hub did not give the encoder {pretrained}: {cause}") from None
