"""Accent models whose posteriors are planted, on the real decoders and a lexicon of four words."""

import io
import tarfile
from collections import Counter
from types import SimpleNamespace

import numpy as np
import yaml

from nemo_ext.accent.spec import AccentSpec, Trunk
from nemo_ext.audio import SAMPLE_RATE, AudioFile
from nemo_ext.corpora.cuts import Clip
from nemo_ext.corpora.utterance import Utterance
from nemo_ext.engine.checkpoint import locate, read_config
from nemo_ext.fusion.build import cached_lexicon
from nemo_ext.fusion.entries import Entry
from nemo_ext.fusion.lexicon import Lexicon
from nemo_ext.fusion.options import Pruning
from nemo_ext.scoring import hearing, text_sources
from nemo_ext.scoring.evaluate_morae import evaluate_morae
from nemo_ext.scoring.system import Condition
from nemo_ext.settings import Decoding
from tests.scoring.planted import experiment_in
from tests.support import write_tone

WORDS = [
    Entry("箸", "ハシ", (1,)),
    Entry("端", "ハシ", (0,)),
    Entry("雨", "アメ", (1,)),
    Entry("飴", "アメ", (0,)),
]
# Clip n lasts n + 1 tenths of a second, which is how the models know it.
SAID = [("箸", ["ハ'", "シ"]), ("雨", ["ア'", "メ"]), ("端", None)]
# It leans to the wrong accent in the first clip, and is sure and right in the second.
PA = [[{"ハ": 0.55, "ハ'": 0.45}, {"シ": 1}], [{"ア'": 1}, {"メ": 1}]]
TT = {
    "mt": [[{"箸": 1}], [{"飴": 1}]],
    "tt": [[{"雨": 0.55, "箸": 0.45}], [{"雨": 1}]],  # only its second choice fits the first clip
}
WHISPER = ["端。", "雨！"]


def accent_section(heads, encoder="mimi", pretrained="kyutai/mimi"):
    trunk, morae = Trunk("llama", 16, 2, 32, 0.0), ("ハ", "シ", "ア", "メ")
    characters = tuple(word.surface for word in WORDS)
    fields = trunk, tuple(heads), False, morae, characters, "greedy", Pruning()
    return AccentSpec(encoder, pretrained, 512, *fields).as_section()


def write_model(path, config):
    """A .nemo file with no weights."""
    path.parent.mkdir(parents=True, exist_ok=True)
    content = yaml.safe_dump(config).encode()
    with tarfile.open(path, "w") as archive:
        member = tarfile.TarInfo("model_config.yaml")
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return str(path)


def load_lexicon(root, user_dictionary=None):
    return Lexicon.load(cached_lexicon(WORDS, root, True), user_dictionary, unknown_words=False)


def plant_models(monkeypatch, number_of=lambda samples: round(len(samples) * 10 / SAMPLE_RATE) - 1):
    """Return the count of the clips that each model has heard."""
    heard = Counter()

    def open_hearer(model, device):
        spec = AccentSpec.of(read_config(locate(model)))
        name = "mt" if "pa" in spec.heads else "tt"

        def log_probs(frames, labels):
            rows = [[frame.get(label, 1e-9) for label in (*labels, None)] for frame in frames]
            return np.log(rows, dtype=np.float32)

        def hear(n):
            heard[name] += 1
            heads = {"pa": log_probs(PA[n], spec.tokens)}
            heads["tt"] = log_probs(TT[name][n], spec.characters)
            return spec.hearing({head: heads[head] for head in heads if head in spec.heads})

        return lambda clips: [hear(number_of(samples)) for samples in clips]

    def transcribe(clips, conditions):
        heard["whisper"] += len(clips)
        return {conditions[0]: [WHISPER[number_of(samples)] for samples in clips]}

    whisper = SimpleNamespace(conditions=[Condition("attention", None)], transcribe=transcribe)
    monkeypatch.setattr(hearing, "open_hearer", open_hearer)
    monkeypatch.setattr(text_sources, "load_system", lambda *_: whisper)
    return heard


def evaluate(folder, rows, heads=("pa", "tt"), sets=("jsut",), said=SAID, words=None, **custom):
    """The run in `folder`, whose model has these heads, or does not exist if there are none."""
    clips = []
    for n, (text, morae) in enumerate(said):
        audio = AudioFile(write_tone(folder.parent / f"{n}.wav", (n + 1) / 10))
        labels = {"morae": morae, **custom} if morae else {}
        clips.append(Clip(Utterance(f"<c{n}>", "test", audio, text, custom=labels), (n + 1) / 10))
    if heads:
        write_model(folder / "model.nemo", {"accent": accent_section(heads)})
    morae = {name: Decoding(**fields) for name, fields in rows.items()}
    evaluate_morae(
        experiment_in(folder, sets, model=str(folder / "model.nemo"), morae=morae),
        SimpleNamespace(test=lambda: dict.fromkeys(sets, clips)),
        lambda: load_lexicon(folder.parent / "lexicons", words),
    )
