"""A training step of the 123.5M model, and the data loader, against stock NeMo."""

from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch

from nemo_ext.console import log
from nemo_ext.curation.tokenizer import write_stand_in
from nemo_ext.engine.device import choose_device, has_fast_bf16
from tools import bench_loader, bench_step
from tools.bench_data import COMMON_VOICE
from tools.bench_result import Result
from tools.bench_step import Setting, Timing

NEMO = f"NeMo {version('nemo_toolkit')}"
BATCH_SIZES = {"cpu": (2, 6), "cuda": (8, 48)}


def run() -> list[Result]:
    with TemporaryDirectory() as scratch:
        tokenizer = write_stand_in(Path(scratch), bench_step.N_PIECES)
        results = _steps(tokenizer, choose_device("auto"))
        if not COMMON_VOICE.exists():
            log.warning(
                f"Skipping the loader, which needs a Common Voice release in {COMMON_VOICE}"
            )
            return results
        ours, theirs = (
            _alone(load, COMMON_VOICE, Path(scratch))
            for load in (bench_loader.ours, bench_loader.stock)
        )
    peer = f"{NEMO}, Lhotse loader"
    return [
        *results,
        Result("loader-per-worker", "RTFx", ours.rtfx, theirs.rtfx, peer, ours.rtfx / theirs.rtfx),
        _less_is_better("padding", "%", 100 * ours.padding, 100 * theirs.padding, peer),
    ]


def _steps(tokenizer: Path, device: torch.device) -> list[Result]:
    """Each side's fastest setting is found on the small batch, and kept for the large."""
    precisions = ["32-true", *["bf16-mixed"] * has_fast_bf16(device)]
    ours = [Setting("ours", precision) for precision in precisions]
    stock = [
        Setting(kind, precision) for kind in ("stock", "stock-fused") for precision in precisions
    ]

    def timed(setting: Setting, n_clips: int) -> Timing:
        timing = _alone(bench_step.time_steps, setting, n_clips, tokenizer)
        log.info(f"{setting}, {n_clips} clips: {timing.seconds:.2f} s, {timing.gigabytes:.2f} GB")
        return timing

    results = []
    for n_clips in BATCH_SIZES[device.type]:
        timings = {setting: timed(setting, n_clips) for setting in ours + stock}
        ours, stock = ([min(side, key=lambda s: timings[s].seconds)] for side in (ours, stock))
        alone = Setting("encoder", ours[0].precision)
        timings[alone] = timed(alone, n_clips)
        # A shared machine's speed drifts, so each side has a second turn and keeps its better.
        we, encoder, they = (min(timings[s], timed(s, n_clips)) for s in (*ours, alone, *stock))
        case, peer = f"{n_clips}x{bench_step.CLIP_SECONDS}s", f"{NEMO}, {stock[0]}"
        results += [
            _less_is_better(f"step-{case}", "s", we.seconds, they.seconds, peer),
            _less_is_better(f"memory-{case}", "GB", we.gigabytes, they.gigabytes, peer),
            _less_is_better(
                f"step-vs-encoder-{case}",
                "s",
                we.seconds,
                encoder.seconds,
                "our encoder alone",
            ),
        ]
    return results


def _less_is_better(case: str, unit: str, ours: float, peer: float, peer_name: str) -> Result:
    return Result(case, unit, ours, peer, peer_name, peer / ours)


def _alone[T](function: Callable[..., T], *args: Any) -> T:
    """In a new process, so that its peak memory is its own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *args).result()
