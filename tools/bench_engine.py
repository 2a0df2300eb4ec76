"""The runtime against sherpa-onnx and stock NeMo: the same weights, threads and real speech."""

import json
import logging
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path

import numpy as np
import soundfile
import torch

from nemo_ext.audio import SAMPLE_RATE, Samples
from nemo_ext.engine.device import has_fast_bf16
from nemo_ext.engine.export import export
from nemo_ext.engine.recognizer import Recognizer
from nemo_ext.engine.spec import Context
from nemo_ext.models.pretrained import restore
from nemo_ext.parallel import available_cores
from tools import bench_engine_sides as sides
from tools import bench_engine_timing as timing
from tools.bench_engine_models import (
    MODELS,
    N_CLIPS,
    QUANTISATIONS,
    kept_model,
    real_clips,
    write_sherpa,
)
from tools.bench_engine_sherpa import sherpa_chunked, sherpa_files, sherpa_live, sherpa_whole
from tools.bench_result import Result
from tools.bench_server import KIKITORI

SHERPA, NEMO = f"sherpa-onnx {version('sherpa-onnx')}", f"NeMo {version('nemo_toolkit')}"

_N_STREAMS = 16
_SHERPA_COMMAND = """
import json, sys, sherpa_onnx, soundfile
recognizer = sherpa_onnx.OnlineRecognizer.from_transducer(**json.loads(sys.argv[1]))
stream = recognizer.create_stream()
stream.accept_waveform(16000, soundfile.read(sys.argv[2], dtype="float32")[0])
while recognizer.is_ready(stream):
    recognizer.decode_stream(stream)
    print(recognizer.get_result(stream)[-1:], end="", flush=True)
"""


def run() -> list[Result]:
    clips = real_clips(N_CLIPS)
    speech, threads = np.concatenate(clips), min(available_cores(), 4)
    torch.set_num_threads(threads)
    logging.getLogger().setLevel(logging.ERROR)  # the quantiser's advice
    model = kept_model()
    export(model, MODELS / "ours", "int8", with_gpu_weights=False)
    ours = Recognizer.load(MODELS / "ours", "cpu", threads=threads)
    stock = partial(restore, model, torch.device("cpu"))
    nemos = {f"{NEMO}, fp32": stock()}
    if has_fast_bf16(torch.device("cpu")):
        nemos[f"{NEMO}, bf16"] = sides.in_bfloat16(stock())

    def sherpa_model(context: Context | None, quantisation: str) -> Path:
        folder = MODELS / f"sherpa {context.right if context else 'whole'} {quantisation}"
        if not folder.exists():
            write_sherpa(model, folder, context, QUANTISATIONS[quantisation])
        return folder

    results, quantisations = [], list(QUANTISATIONS)
    for n_streams, prefix in ((1, "stream"), (_N_STREAMS, f"streams{_N_STREAMS}")):
        for ms, context in zip(ours.spec.lookaheads_ms, ours.spec.contexts, strict=True):
            case, size = f"{prefix}-{ms}", context.chunk * ours.spec.frame_samples
            makers: dict[str, Callable[[], sides.Live]] = {
                **{
                    f"{SHERPA}, {q}": partial(
                        sherpa_live, sherpa_model(context, q), threads, n_streams
                    )
                    for q in quantisations
                },
                **{
                    name: partial(sides.nemo_live, m, context, n_streams)
                    for name, m in nemos.items()
                },
                "ours": partial(sides.our_live, ours, ms, n_streams),
            }
            feeds = {name: make() for name, make in makers.items()}
            speeds = timing.time_live(case, feeds, speech, size, n_streams)
            results += timing.live_results(case, speeds, n_streams)
            # The first case settles which quantisation suits this CPU.
            quantisations = [max(quantisations, key=lambda q: speeds[f"{SHERPA}, {q}"].rtfx)]

    [best] = quantisations
    wholes = {name: sides.nemo_whole(model) for name, model in nemos.items()}
    wholes[f"{SHERPA}, {best}"] = sherpa_whole(sherpa_model(None, best), threads)
    chunked = sherpa_model(ours.spec.contexts[0], best)
    wholes[f"{SHERPA}, {best}, streaming"] = sherpa_chunked(chunked, threads)
    for case, files in (("files-short", clips), ("file-long", [speech])):
        results.append(timing.time_whole(case, wholes | {"ours": sides.our_whole(ours)}, files))
    return results + _starts(
        speech[: 30 * SAMPLE_RATE],
        chunked,
        threads,
        f"{SHERPA}, {best}",
    )


def _starts(clip: Samples, sherpa: Path, threads: int, peer_name: str) -> list[Result]:
    wav = MODELS / "clip.wav"
    soundfile.write(wav, clip, SAMPLE_RATE)
    command = (
        KIKITORI,
        "transcribe",
        wav,
        "--device=cpu",
    )
    settings = json.dumps(sherpa_files(sherpa) | {"num_threads": threads})
    ours, theirs = (
        np.median([_first_text(line) for _ in range(5)], axis=0).tolist()
        for line in (
            [*command, "--model", MODELS / "ours"],
            [sys.executable, "-c", _SHERPA_COMMAND, settings, wav],
        )
    )
    cases = (("first-text", "s"), ("command-memory", "MB"))
    return [
        Result(*case, a, b, peer_name, b / a)
        for case, a, b in zip(cases, ours, theirs, strict=True)
    ]


def _first_text(command: Sequence[object]) -> tuple[float, float]:
    """Seconds from the command to its first character, and its peak memory to the end in MB."""
    started = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, bufsize=0) as process:
        assert process.stdout and process.stdout.read(1).strip(), "it wrote no text"
        seconds = time.perf_counter() - started
        # Not getrusage, which would count this process's memory from before the exec.
        status, kilobytes = Path(f"/proc/{process.pid}/status"), 0
        while found := status.read_text().partition("VmHWM:")[2]:
            kilobytes = int(found.split()[0])
            time.sleep(0.005)
    return seconds, kilobytes * 1024 / 1e6
