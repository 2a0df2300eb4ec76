"""Us and our peers behind two calls, each from samples to text."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import sherpa_onnx
import torch

from nemo_ext.audio import SAMPLE_RATE, Samples
from nemo_ext.engine.recognizer import Recognizer
from nemo_ext.engine.spec import Context
from nemo_ext.models import hybrid

# Takes a chunk for each of its streams, and returns the characters that they have so far.
Live = Callable[[Sequence[Samples]], int]
# Takes whole recordings, and returns their characters.
Whole = Callable[[Sequence[Samples]], int]

_BATCH_SIZE = 8


def our_live(recognizer: Recognizer, lookahead_ms: int, n_streams: int) -> Live:
    streams = [recognizer.stream(lookahead_ms) for _ in range(n_streams)]
    n_final, n_open = [0] * n_streams, [0] * n_streams

    def feed(chunks: Sequence[Samples]) -> int:
        for stream, chunk in zip(streams, chunks, strict=True):
            stream.push(chunk)
        recognizer.advance(streams)
        for n, stream in enumerate(streams):
            for result in stream.results():
                n_final[n] += len(result.text) * result.is_final
                n_open[n] = 0 if result.is_final else len(result.text)
        return sum(n_final + n_open)

    return feed


def our_whole(recognizer: Recognizer) -> Whole:
    """One file after another, as the command does."""
    return lambda clips: sum(len(recognizer.transcribe(clip).text) for clip in clips)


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


def nemo_live(model: hybrid.HybridModel, context: Context, n_streams: int) -> Live:
    """As NeMo's microphone notebook does it: features chunk by chunk, then its streaming step."""
    model.encoder.set_default_att_context_size([context.left, context.right])
    dtype, n_carried = (
        model.encoder.pre_encode.out.weight.dtype,
        model.encoder.subsampling_factor + 1,
    )
    caches = model.encoder.get_initial_cache_state(n_streams, dtype)
    carried = torch.zeros(n_streams, model.cfg.preprocessor.features, n_carried, dtype=dtype)
    hypotheses = None

    @torch.inference_mode()
    def feed(chunks: Sequence[Samples]) -> int:
        nonlocal caches, carried, hypotheses
        audio = torch.stack([torch.from_numpy(chunk) for chunk in chunks])
        mel, n_mel = model.preprocessor(
            input_signal=audio, length=torch.full((n_streams,), audio.shape[1])
        )
        mel = torch.cat([carried, mel[:, :, : n_mel[0]].to(dtype)], 2)
        carried = mel[:, :, -n_carried:]
        _, texts, *caches, hypotheses = model.conformer_stream_step(
            mel, n_mel + n_carried, *caches, keep_all_outputs=False, previous_hypotheses=hypotheses
        )
        return sum(len(hypothesis.text) for hypothesis in texts)

    return feed


def nemo_whole(model: hybrid.HybridModel) -> Whole:
    """Its fastest way, in sorted batches and without `transcribe`'s data loader."""
    dtype = model.encoder.pre_encode.out.weight.dtype

    @torch.inference_mode()
    def transcribe(clips: Sequence[Samples]) -> int:
        model.encoder.set_default_att_context_size(model.encoder.att_context_size_all[0])
        ordered, n_characters = sorted(map(torch.from_numpy, clips), key=len), 0
        for first in range(0, len(ordered), _BATCH_SIZE):
            batch = ordered[first : first + _BATCH_SIZE]
            mel, n_mel = model.preprocessor(
                input_signal=torch.nn.utils.rnn.pad_sequence(batch, batch_first=True),
                length=torch.tensor([len(clip) for clip in batch]),
            )
            frames, n_frames = model.encoder(audio_signal=mel.to(dtype), length=n_mel)
            found = model.decoding.rnnt_decoder_predictions_tensor(frames, n_frames)
            n_characters += sum(len(hypothesis.text) for hypothesis in found)
        return n_characters

    return transcribe
