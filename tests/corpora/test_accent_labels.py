import random

import numpy as np
import pytest

from nemo_ext.accent.pitch import track_pitch
from nemo_ext.accent.repitch import Phrase, accent_contour
from nemo_ext.audio import load_audio
from nemo_ext.corpora import synthetic, synthetic_words
from nemo_ext.corpora.voice import Script, speak
from nemo_ext.text.morae import NUCLEUS, nuclei
from tests.support import prepared, write, write_tone

ROWS = {  # text, reading, accent, morae: the labels
    "雨が降る,,,": "ア'メガフ'ル",
    "箸,,,ハシ": "ハシ",
    "箸,,,は’し": "ハ'シ",
    "東京,とうきょう,1,": "ト'オキョオ",
    "今日,こんにち,1,": "コ'ンニチ",
    "今日,こんにち,,": "",
    '橋,はし,"0,2",': "ハシ",
    '電車,でんしゃ,"0,1",': "",
    "雨,あめ,5,": "",
}


def test_labels_come_from_the_list_then_its_dictionary_then_open_jtalk(tmp_path, caplog):
    write_tone(tmp_path / "a.wav")
    rows = [f"{n},a.wav,{row}" for n, row in enumerate([*ROWS, "雨,,,雨", "雨,,平板,"])]
    source = write(tmp_path / "a.csv", "\n".join(["id,path,text,reading,accent,morae", *rows]))
    result = prepared("list", source, tmp_path / "out", morae="open_jtalk")
    found = [utterance.custom for utterance in result.utterances("train")]
    assert ["".join(custom.get("morae", "")) for custom in found] == list(ROWS.values())
    assert ["morae_by" in custom for custom in found[:4]] == [True, False, False, True]
    assert list(result.rejected.values()) == ["malformed reading"] * 2
    assert "3 clips have no certain reading and accent" in caplog.text


@pytest.mark.parametrize("accent", [1, 2, 3])
def test_a_contour_falls_after_its_nucleus_and_a_flat_one_does_not(accent):
    edges, times = [0.1, 0.25, 0.4, 0.55, 0.7], np.arange(0, 0.8, 0.005)
    for seed in range(20):
        flat, accented = (
            accent_contour(times, [Phrase(edges, n)], random.Random(seed))[45:136:30]
            for n in (0, accent)
        )
        assert np.diff(accented).argmin() == accent - 1
        assert np.diff(accented).min() < -2.5 < -2 < np.diff(flat).min()


def test_the_voice_speaks_the_accent_that_it_is_given(tmp_path):
    def fall(accent):
        clip = speak(Script("a", "test", "窓", 3, words=[(["マ", "ド"], accent)]), tmp_path)
        track = track_pitch(load_audio(clip.audio), "dio")
        first, second = np.array_split(track[track > 0], 2)
        return 12 * np.log2(np.median(first) / np.median(second))

    assert fall(1) > 2 > 0 > fall(0)


def test_pairs_differ_only_in_accent_and_their_words_are_unseen(monkeypatch, tmp_path):
    monkeypatch.setattr(synthetic_words, "ordered_map", lambda _, groups: groups)
    scripts = list(synthetic_words.read(tmp_path))
    seen = {"".join(word) for s in scripts if s.split == "train" for word, _ in s.words}
    sentences = "".join(
        text for _, texts in synthetic.sentences_by_template() for text in texts[::7]
    )
    pairs = [script for script in scripts if script.split != "train"]
    for a, b in zip(pairs[::2], pairs[1::2], strict=True):
        [(word, accent)], [(other_word, other_accent)] = a.words, b.words
        assert (word, a.seed) == (other_word, b.seed)
        assert accent != other_accent < len(word)
        assert "".join(word) not in seen
        assert len(a.text) == 1 or a.text not in sentences
    assert nuclei(["ア", "メ" + NUCLEUS]) == [2]
