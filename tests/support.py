"""Small files and command lines for tests."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
from typer.testing import CliRunner

from nemo_ext.cli import app
from nemo_ext.corpora.cuts import read_clips
from nemo_ext.corpora.prepare import manifest_path, prepare
from nemo_ext.tables import read_objects


def tone(seconds=1.0, rate=16_000, hertz=220.0, channels=1):
    wave = 0.3 * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)
    return np.tile(wave[:, None], channels).astype(np.float32)


def write_tone(path, seconds=1.0, rate=16_000, hertz=220.0, channels=1, **options):
    """In the format that the suffix names."""
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, tone(seconds, rate, hertz, channels), rate, **options)
    return path


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def kikitori(*args):
    """Run the command in this process. An error that would show a traceback is raised."""
    return CliRunner().invoke(app, list(map(str, args)), catch_exceptions=False)


@dataclass
class Prepared:
    folder: Path
    report: dict

    def utterances(self, split):
        return [clip.utterance for clip in read_clips(manifest_path(self.folder, split))]

    def texts(self, split):
        return {utterance.id: utterance.text for utterance in self.utterances(split)}

    @property
    def rejected(self):
        """Reason by id."""
        rows = map(json.loads, (self.folder / "rejected.jsonl").read_text("utf-8").splitlines())
        return {row["id"]: row["reason"] for row in rows}


def prepared(corpus, source, out, **options):
    return Prepared(out, prepare(corpus, source, out, options))


def recipe(experiment, *overrides):
    """`experiment` is built in, or a file in tests/experiment."""
    from nemo_ext.config import load_experiment
    from nemo_ext.stages import Recipe

    file = Path(__file__).with_name("experiment") / f"{experiment}.yaml"
    return Recipe(load_experiment(str(file) if file.exists() else experiment, overrides))


def exact(model):
    """A recognizer on PyTorch in float32, which needs no export."""
    import torch

    from nemo_ext.engine.recognizer import Recognizer
    from nemo_ext.engine.torch_network import TorchNetwork

    return Recognizer(*TorchNetwork.of_file(model, torch.device("cpu"), torch.float32))


def read_json_lines(path):
    return [row for _, row in read_objects(path)]
