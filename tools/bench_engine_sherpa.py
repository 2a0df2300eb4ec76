"""sherpa-onnx behind the calls of `bench_engine_sides`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import sherpa_onnx

from nemo_ext.audio import SAMPLE_RATE, Samples
from tools.bench_engine_sides import Live, Whole


def sherpa_files(folder: Path) -> dict[str, Any]:
    graphs = {name: str(folder / f"{name}.onnx") for name in ("encoder", "decoder", "joiner")}
    return graphs | {"tokens": str(folder / "tokens.txt")}


def sherpa_live(folder: Path, threads: int, n_streams: int) -> Live:
    recognizer = sherpa_onnx.OnlineRecognizer.from_transducer(
        **sherpa_files(folder), num_threads=threads
    )
    return partial(_sherpa_feed, recognizer, [recognizer.create_stream() for _ in range(n_streams)])


def _sherpa_feed(recognizer: Any, streams: Sequence[Any], chunks: Sequence[Samples]) -> int:
    for stream, chunk in zip(streams, chunks, strict=True):
        stream.accept_waveform(SAMPLE_RATE, chunk)
    while ready := list(filter(recognizer.is_ready, streams)):
        recognizer.decode_streams(ready)
    return sum(len(recognizer.get_result(stream)) for stream in streams)


def sherpa_whole(folder: Path, threads: int) -> Whole:
    recognizer = sherpa_onnx.OfflineRecognizer.from_transducer(
        **sherpa_files(folder), num_threads=threads, model_type="nemo_transducer"
    )

    def transcribe(clips: Sequence[Samples]) -> int:
        n_characters = 0
        for clip in clips:  # on a CPU its batches only add padding
            stream = recognizer.create_stream()
            stream.accept_waveform(SAMPLE_RATE, clip)
            recognizer.decode_stream(stream)
            n_characters += len(stream.result.text)
        return n_characters

    return transcribe


def sherpa_chunked(folder: Path, threads: int) -> Whole:
    """Its streaming model on whole files, all in one batch. Attention stays short on long ones."""
    recognizer = sherpa_onnx.OnlineRecognizer.from_transducer(
        **sherpa_files(folder), num_threads=threads
    )
    return lambda clips: _sherpa_feed(
        recognizer, [recognizer.create_stream() for _ in clips], clips
    )
