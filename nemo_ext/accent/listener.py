"""Exported heads on Whisper's encoder: from samples to the PA head's posterior.

<folder>/heads.json   the format's version, and the model's `accent` section
<folder>/heads.onnx   the trained layers, in int8
"""

from pathlib import Path

import numpy as np

from nemo_ext.accent.spec import AccentSpec
from nemo_ext.accent.voicing import Voicing
from nemo_ext.accent.whisper import FEATURES_VERSION, WhisperFeatures
from nemo_ext.audio import Samples
from nemo_ext.errors import InputError, naming
from nemo_ext.files import read_document
from nemo_ext.fusion.posterior import Hearing
from nemo_ext.onnx_runtime import Graph

HEADS_VERSION = 1
DESCRIPTION, GRAPH = "heads.json", "heads.onnx"


class Listener:
    def __init__(self, folder: Path, threads: int | None = None) -> None:
        if not (folder / DESCRIPTION).is_file():
            raise InputError(
                f"{folder} is not a folder with {DESCRIPTION}; "
                "`kikitori export` writes one from the model of `make assess`"
            )
        description = read_document(folder / DESCRIPTION, HEADS_VERSION)
        with naming(folder / DESCRIPTION):
            spec = AccentSpec.of(description)
            if not spec or description.get("features_version") != FEATURES_VERSION:
                raise InputError("these heads are not for this kikitori's Whisper features")
            spec.require("pa")
        self.spec, self._heads = spec, Graph(folder / GRAPH, 1, "export it again")
        self._features = WhisperFeatures(str(spec.pretrained), threads)

    def hear(self, samples: Samples, pitch: Voicing | None = None) -> Hearing:
        """Frame n is of the samples from 40 n ms on: the trunk's delay is taken out."""
        n_late = self.spec.delay_frames
        frames = np.pad(self._features(samples, pitch), ((0, n_late), (0, 0)), "edge")
        state = np.zeros((1, *self.spec.trunk.state_shape), np.float32)
        *scores, _ = self._heads(frames[None], state)
        named = zip(self.spec.heads, scores, strict=True)
        return self.spec.hearing({head: rows[0, n_late:] for head, rows in named})
