"""Us and NeMo behind two calls, each from samples to text."""

from collections.abc import Callable, Sequence

import torch

from nemo_ext.audio import Samples
from nemo_ext.engine.recognizer import Recognizer
from nemo_ext.engine.spec import Context
from nemo_ext.models import hybrid

# Takes a chunk for each of its streams, and returns the characters that they have so far.
Live = Callable[[Sequence[Samples]], int]
# Takes whole recordings, and returns their characters.
Whole = Callable[[Sequence[Samples]], int]

_BATCH_SIZES = {"cpu": 8, "cuda": 128}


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


def in_bfloat16(model: hybrid.HybridModel) -> hybrid.HybridModel:
    for module in (model.encoder, model.decoder, model.joint):
        module.bfloat16()
    return model


def nemo_live(model: hybrid.HybridModel, context: Context, n_streams: int) -> Live:
    """As NeMo's microphone notebook does it: features chunk by chunk, then its streaming step."""
    model.encoder.set_default_att_context_size([context.left, context.right])
    dtype, n_carried = (
        model.encoder.pre_encode.out.weight.dtype,
        model.encoder.subsampling_factor + 1,
    )
    device, n_bins = model.device, model.cfg.preprocessor.features
    caches = model.encoder.get_initial_cache_state(n_streams, dtype, device)
    carried = torch.zeros(n_streams, n_bins, n_carried, dtype=dtype, device=device)
    hypotheses = None

    @torch.inference_mode()
    def feed(chunks: Sequence[Samples]) -> int:
        nonlocal caches, carried, hypotheses
        audio = torch.stack([torch.from_numpy(chunk) for chunk in chunks]).to(device)
        mel, n_mel = model.preprocessor(
            input_signal=audio, length=torch.full((n_streams,), audio.shape[1], device=device)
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
    dtype, device = model.encoder.pre_encode.out.weight.dtype, model.device
    size = _BATCH_SIZES[device.type]

    @torch.inference_mode()
    def transcribe(clips: Sequence[Samples]) -> int:
        model.encoder.set_default_att_context_size(model.encoder.att_context_size_all[0])
        ordered, n_characters = sorted(map(torch.from_numpy, clips), key=len), 0
        for first in range(0, len(ordered), size):
            batch = ordered[first : first + size]
            mel, n_mel = model.preprocessor(
                input_signal=torch.nn.utils.rnn.pad_sequence(batch, batch_first=True).to(device),
                length=torch.tensor([len(clip) for clip in batch], device=device),
            )
            frames, n_frames = model.encoder(audio_signal=mel.to(dtype), length=n_mel)
            found = model.decoding.rnnt_decoder_predictions_tensor(frames, n_frames)
            n_characters += sum(len(hypothesis.text) for hypothesis in found)
        return n_characters

    return transcribe
