"""The runtime on a GPU against stock NeMo: the same weights, in bfloat16, and real speech."""

from importlib.metadata import version
from itertools import product
from pathlib import Path

import numpy as np
import torch
from omegaconf import OmegaConf

from nemo_ext.console import log
from nemo_ext.engine.device import device_name
from nemo_ext.engine.recognizer import Recognizer
from nemo_ext.models import hybrid
from nemo_ext.models.pretrained import restore
from tools import bench_engine_sides as sides
from tools import bench_engine_timing as timing
from tools.bench_engine_models import kept_model, real_clips
from tools.bench_result import Result

_N_CLIPS = 120
_N_STREAMS = (1, 16, 128)


def run() -> list[Result]:
    if not torch.cuda.is_available():
        log.warning("Skipping the CUDA runtime, which needs a GPU")
        return []
    log.info(f"On {device_name(torch.device('cuda'))}")
    model, clips = kept_model(), real_clips(_N_CLIPS)
    ours, speech = Recognizer.load(model, "cuda"), np.concatenate(clips)
    nemos = {
        f"NeMo {version('nemo_toolkit')}, {kind} decoder": _stock(model, kind == "graph")
        for kind in ("eager", "graph")
    }
    results, lookaheads = [], ours.spec.lookaheads_ms
    for n_streams, ms in product(_N_STREAMS, (max(lookaheads), min(lookaheads))):
        case, context = f"streams{n_streams}-{ms}", ours.spec.context(ms)
        feeds = {name: sides.nemo_live(m, context, n_streams) for name, m in nemos.items()}
        feeds["ours"] = sides.our_live(ours, ms, n_streams)
        size = context.chunk * ours.spec.frame_samples
        speeds = timing.time_live(case, feeds, speech, size, n_streams)
        results += timing.live_results(case, speeds, n_streams)
    wholes = {name: sides.nemo_whole(m) for name, m in nemos.items()}
    wholes["ours"] = sides.our_whole(ours)
    cases = {"file-short": clips[:1], "files-short": clips, "file-long": [speech]}
    return results + [timing.time_whole(case, wholes, files) for case, files in cases.items()]


def _stock(path: Path, has_graphs: bool) -> hybrid.HybridModel:
    model = sides.in_bfloat16(restore(path, torch.device("cuda")))
    decoding = {"strategy": "greedy_batch", "greedy": {"use_cuda_graph_decoder": has_graphs}}
    model.change_decoding_strategy(OmegaConf.create(decoding), verbose=False)
    return model
