"""The runtime against sherpa-onnx and stock NeMo: the same weights, threads and real speech."""

import json
import logging
import random
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib.metadata import version
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import torch

from nemo_ext.audio import SAMPLE_RATE, Samples, load_audio
from nemo_ext.console import log
from nemo_ext.corpora import commonvoice
from nemo_ext.corpora.utterance import Utterance
from nemo_ext.engine.device import has_fast_bf16
from nemo_ext.engine.export import export
from nemo_ext.engine.recognizer import Recognizer
from nemo_ext.engine.spec import Context
from nemo_ext.models.pretrained import restore
from nemo_ext.parallel import available_cores
from tools import bench_engine_sides as sides
from tools.bench_data import COMMON_VOICE
from tools.bench_engine_models import QUANTISATIONS, write_model, write_sherpa
from tools.bench_result import Result
from tools.bench_server import KIKITORI

MODELS = Path("exp", "bench", "engine-models")
SHERPA, NEMO = f"sherpa-onnx {version('sherpa-onnx')}", f"NeMo {version('nemo_toolkit')}"

_N_CLIPS = 24
_N_STREAMS = 16
_STREAM_SECONDS = 60
_PATIENCE_SECONDS = 5  # of timing each side; a slow one hears less of the speech
_N_WARM_UP_STEPS = 2
_N_TURNS = 4  # the sides take turns, since a shared machine's speed drifts
_SETTLE_SECONDS = 0.3  # for one side's threads to stop spinning
_SHERPA_COMMAND = """
import json, sys, sherpa_onnx, soundfile
recognizer = sherpa_onnx.OnlineRecognizer.from_transducer(**json.loads(sys.argv[1]))
stream = recognizer.create_stream()
stream.accept_waveform(16000, soundfile.read(sys.argv[2], dtype="float32")[0])
while recognizer.is_ready(stream):
    recognizer.decode_stream(stream)
    print(recognizer.get_result(stream)[-1:], end="", flush=True)
"""


class Speed(NamedTuple):
    rtfx: float
    p50_ms: float
    p99_ms: float  # of few steps, so close to the slowest
    tokens_per_second: float


def run() -> list[Result]:
    rows = (
        r for r in commonvoice.read(COMMON_VOICE) if isinstance(r, Utterance) and r.split == "dev"
    )
    clips = [load_audio(row.audio) for row in random.Random(0).sample(list(rows), _N_CLIPS)]
    speech, threads = np.concatenate(clips), min(available_cores(), 4)
    torch.set_num_threads(threads)
    logging.getLogger().setLevel(logging.ERROR)  # the quantiser's advice
    if not (MODELS / "model.nemo").exists():
        shutil.rmtree(MODELS, ignore_errors=True)  # the other forms are made from it
        write_model(MODELS / "model.nemo", speech[: _STREAM_SECONDS * SAMPLE_RATE])
    export(MODELS / "model.nemo", MODELS / "ours", "int8", with_gpu_weights=False)
    ours = Recognizer.load(MODELS / "ours", "cpu", threads=threads)
    stock = partial(restore, MODELS / "model.nemo", torch.device("cpu"))
    nemos = {f"{NEMO}, fp32": stock()}
    if has_fast_bf16(torch.device("cpu")):
        nemos[f"{NEMO}, bf16"] = narrow = stock()
        for module in (narrow.encoder, narrow.decoder, narrow.joint):
            module.bfloat16()

    def sherpa_model(context: Context | None, quantisation: str) -> Path:
        folder = MODELS / f"sherpa {context.right if context else 'whole'} {quantisation}"
        if not folder.exists():
            write_sherpa(MODELS / "model.nemo", folder, context, QUANTISATIONS[quantisation])
        return folder

    results, quantisations = [], list(QUANTISATIONS)
    for n_streams, prefix in ((1, "stream"), (_N_STREAMS, f"streams{_N_STREAMS}")):
        for ms, context in zip(ours.spec.lookaheads_ms, ours.spec.contexts, strict=True):
            case, size = f"{prefix}-{ms}", context.chunk * ours.spec.frame_samples
            makers: dict[str, Callable[[], sides.Live]] = {
                **{
                    f"{SHERPA}, {q}": partial(
                        sides.sherpa_live, sherpa_model(context, q), threads, n_streams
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
            speeds = _time_live(case, feeds, speech, size, n_streams)
            we, name = speeds.pop("ours"), max(speeds, key=lambda name: speeds[name].rtfx)
            they = speeds[name]
            results.append(Result(case, "RTFx", we.rtfx, they.rtfx, name, we.rtfx / they.rtfx))
            if they.tokens_per_second > 1.5 * we.tokens_per_second:
                log.warning(f"{case}: {name} wrote far more tokens than we did, which flatters us")
            if n_streams > 1:
                results += [
                    Result(f"{case}-{p}", "ms", a, b, name, b / a)
                    for p, a, b in zip(("p50", "p99"), we[1:3], they[1:3], strict=True)
                ]
            # The first case settles which quantisation suits this CPU.
            quantisations = [max(quantisations, key=lambda q: speeds[f"{SHERPA}, {q}"].rtfx)]

    [best] = quantisations
    wholes = {name: sides.nemo_whole(model) for name, model in nemos.items()}
    wholes[f"{SHERPA}, {best}"] = sides.sherpa_whole(sherpa_model(None, best), threads)
    chunked = sherpa_model(ours.spec.contexts[0], best)
    wholes[f"{SHERPA}, {best}, streaming"] = sides.sherpa_chunked(chunked, threads)
    for case, files in (("files-short", clips), ("file-long", [speech])):
        rates = _time_whole(case, wholes | {"ours": sides.our_whole(ours)}, files)
        rate, name = rates.pop("ours"), max(rates, key=rates.__getitem__)
        results.append(Result(case, "RTFx", rate, rates[name], name, rate / rates[name]))
    return results + _starts(
        speech[: 30 * SAMPLE_RATE],
        chunked,
        threads,
        f"{SHERPA}, {best}",
    )


def _time_live(
    case: str, feeds: Mapping[str, sides.Live], speech: Samples, size: int, n_streams: int
) -> dict[str, Speed]:
    """Every stream's chunk arrives at once, which is the worst case for latency."""
    offsets, n_steps = (
        np.arange(n_streams) * (len(speech) // n_streams),
        _STREAM_SECONDS * SAMPLE_RATE // size,
    )
    seconds: dict[str, list[float]] = {name: [] for name in feeds}
    n_characters = dict.fromkeys(feeds, 0)
    for turn, (name, feed) in product(range(1, _N_TURNS + 1), feeds.items()):
        taken, share = seconds[name], turn / _N_TURNS
        while (
            len(taken) < share * n_steps
            and sum(taken[_N_WARM_UP_STEPS:]) < share * _PATIENCE_SECONDS
        ):
            chunks = [
                speech.take(np.arange(size) + len(taken) * size + at, mode="wrap") for at in offsets
            ]
            started = time.perf_counter()
            n_characters[name] = feed(chunks)
            taken.append(time.perf_counter() - started)
        time.sleep(_SETTLE_SECONDS)
    speeds, step_seconds = {}, n_streams * size / SAMPLE_RATE
    for name, taken in seconds.items():
        timed, rate = taken[_N_WARM_UP_STEPS:], n_characters[name] / (len(taken) * step_seconds)
        p50, p99 = 1000 * np.percentile(timed, [50, 99])
        speeds[name] = speed = Speed(
            step_seconds / float(np.mean(timed)), float(p50), float(p99), rate
        )
        log.info(f"{case}, {name}: RTFx {speed.rtfx:.1f}, {len(timed)} steps, {rate:.1f} tokens/s")
    return speeds


def _time_whole(
    case: str, wholes: Mapping[str, sides.Whole], files: Sequence[Samples]
) -> dict[str, float]:
    seconds: dict[str, list[float]] = {name: [] for name in wholes}
    duration = sum(map(len, files)) / SAMPLE_RATE
    for turn, (name, transcribe) in product(range(_N_TURNS), wholes.items()):
        if sum(seconds[name][1:]) < _PATIENCE_SECONDS:  # the first warms up
            started = time.perf_counter()
            n_characters = transcribe(files)
            seconds[name].append(time.perf_counter() - started)
            time.sleep(_SETTLE_SECONDS)
            if turn == 0:
                log.info(f"{case}, {name}: {n_characters / duration:.1f} tokens/s")
    return {name: duration / float(np.median(taken[1:])) for name, taken in seconds.items()}


def _starts(clip: Samples, sherpa: Path, threads: int, peer_name: str) -> list[Result]:
    wav = MODELS / "clip.wav"
    soundfile.write(wav, clip, SAMPLE_RATE)
    command = (
        KIKITORI,
        "transcribe",
        wav,
        "--device=cpu",
    )
    settings = json.dumps(sides.sherpa_files(sherpa) | {"num_threads": threads})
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
