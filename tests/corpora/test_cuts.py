import numpy as np
import soundfile

from nemo_ext.audio import AudioError, AudioFile
from nemo_ext.corpora import cuts
from nemo_ext.corpora.utterance import Utterance


def test_a_conversation_is_decoded_once_for_each_speaker(tmp_path, monkeypatch):
    soundfile.write(path := tmp_path / "talk.wav", np.full((96_000, 2), [0.25, -0.5]), 16_000)
    decoded, load = [], cuts.load_audio
    monkeypatch.setattr(cuts, "load_audio", lambda *args: decoded.append(args[2]) or load(*args))
    turns = (
        Utterance(str(n), "train", AudioFile(path), "雨", start=n, end=n + 1, channel=n % 3)
        for n in range(6)
    )
    loaded = cuts.load_clips(cuts.Clip(turn, 1) for turn in turns)
    levels = [None if isinstance(found, AudioError) else found.mean() for _, found in loaded]
    assert levels == [0.25, -0.5, None] * 2
    assert decoded == [0, 1, 2]
