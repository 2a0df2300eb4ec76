"""A frozen encoder's output for a few views of each clip, so that training need not run it.

View 0 is the clip as it is. Each other view is one draw of the augmentation.
"""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import Any

import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn.functional import pad

from nemo_ext import settings
from nemo_ext.accent.spec import tail_samples
from nemo_ext.accent.whisper import FEATURES_VERSION
from nemo_ext.curation.shards import ShardClip, ShardSet
from nemo_ext.curation.sidecars import Sidecar
from nemo_ext.engine.device import has_fast_bf16
from nemo_ext.files import fingerprint


def stored_features(config: settings.Accent, view: int) -> Sidecar:
    extra = [n] if (n := tail_samples(config.encoder, config.trunk)) else []
    extra += [FEATURES_VERSION] if config.encoder == "whisper" else []
    inputs = fingerprint(config.pretrained, view, view and asdict(config.augment), *extra)
    return Sidecar(f"{config.encoder}-{inputs}")


def view_seed(clip_id: str, view: int) -> str | None:
    return f"{clip_id} {view}" if view else None


def write_features(
    shards: ShardSet,
    config: settings.Accent,
    view: int,
    encoder: Callable[[], nn.Module],
    device: torch.device,
) -> None:
    @torch.inference_mode()
    def compute(clips: list[ShardClip]) -> Iterator[NDArray[Any]]:
        for clip in clips:
            samples, seed = clip.load(), view_seed(clip.id, view)
            audio = torch.from_numpy(config.augment.apply(samples, seed) if seed else samples)
            audio = pad(audio, (0, tail_samples(config.encoder, config.trunk))).to(device)
            with torch.autocast(device.type, torch.bfloat16, has_fast_bf16(device)):
                [frames] = encoder()(audio[None], torch.tensor([len(audio)]))
            yield frames.half().cpu().contiguous().numpy()

    stored_features(config, view).write(shards, compute)
