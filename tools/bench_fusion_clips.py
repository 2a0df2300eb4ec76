"""A trained model's posteriors for real speech."""

from dataclasses import dataclass
from pathlib import Path

from nemo_ext.audio import SAMPLE_RATE, load_audio
from nemo_ext.console import track
from nemo_ext.corpora import commonvoice
from nemo_ext.corpora.utterance import Utterance
from nemo_ext.errors import InputError
from nemo_ext.fusion.posterior import Posterior

MODEL = Path("exp", "accent-mimi-small", "model.nemo")
UNIDIC = Path(__file__).resolve().parents[2] / "shared" / "data" / "unidic"
LEXICONS = Path("data", "lexicons")


@dataclass(frozen=True)
class Clip:
    id: str
    seconds: float
    transcript: str
    pa: Posterior
    tt: Posterior


def hear(model: Path, common_voice: Path, split: str) -> list[Clip]:
    from nemo_ext.scoring.hearing import open_hearer  # imports torch, which the peer must not

    if not model.is_file():
        raise InputError(f"{model}: no such model. Train it with `make accent`, or name another.")
    hearer, clips = open_hearer(str(model), "cpu"), []
    rows = [
        r for r in commonvoice.read(common_voice) if isinstance(r, Utterance) and r.split == split
    ]
    for row in track(rows, "Listening", len(rows)):
        samples = load_audio(row.audio)
        [hearing] = hearer([samples])
        if hearing.pa is None or hearing.tt is None:
            raise InputError(f"{model} needs both a PA and a TT head")
        clips.append(Clip(row.id, len(samples) / SAMPLE_RATE, row.text, hearing.pa, hearing.tt))
    return clips
