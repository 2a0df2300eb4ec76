"""A trained model's posteriors for real speech."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from nemo_ext.accent.listener import Listener
from nemo_ext.assess.assessor import SHIPPED
from nemo_ext.audio import SAMPLE_RATE, load_audio
from nemo_ext.console import track
from nemo_ext.corpora import commonvoice, user_list
from nemo_ext.corpora.utterance import Utterance
from nemo_ext.errors import InputError
from nemo_ext.fusion.posterior import Posterior
from tools.bench_data import COMMON_VOICE

_TRAINED = Path("exp", "accent-mimi-small", "model.nemo")
MODEL = _TRAINED if _TRAINED.exists() else SHIPPED  # which has no TT head
UNIDIC = COMMON_VOICE.parent / "unidic"
WORDS = COMMON_VOICE.parent / "words-kanjialive" / "clips.tsv"
LEXICONS = Path("data", "lexicons")


@dataclass(frozen=True)
class Clip:
    id: str
    seconds: float
    transcript: str
    pa: Posterior
    tt: Posterior | None


def sentences(split: str) -> list[Utterance]:
    rows = commonvoice.read(COMMON_VOICE)
    return [row for row in rows if isinstance(row, Utterance) and row.split == split]


def words() -> list[Utterance]:
    return [row for row in user_list.read(WORDS) if isinstance(row, Utterance)]


def hear(model: Path, rows: Sequence[Utterance]) -> list[Clip]:
    from nemo_ext.scoring.hearing import open_hearer  # imports torch, which the peer must not

    listener = Listener(model) if model.is_dir() else None
    hearer, clips = None if listener else open_hearer(str(model), "cpu"), []
    for row in track(rows, "Listening", len(rows)):
        samples = load_audio(row.audio)
        hearing = hearer([samples])[0] if hearer else listener and listener.hear(samples)
        if not (hearing and hearing.pa):
            raise InputError(f"{model} has no PA head")
        clips.append(Clip(row.id, len(samples) / SAMPLE_RATE, row.text, hearing.pa, hearing.tt))
    return clips
