import pyopenjtalk
import pytest

from nemo_ext.audio import load_audio
from nemo_ext.corpora.synthetic import plan_sentences, read, sentences_by_template
from nemo_ext.errors import InputError
from nemo_ext.text.reading import accented_morae
from tests.support import prepared


def test_no_sentence_is_in_two_splits_and_every_domain_is_tested():
    sentences = plan_sentences({"test": 200, "dev": 100, "train": 1500}, seed=0)
    assert len({sentence.text for sentence in sentences}) == 1800
    assert len({s.split for s in sentences if s.split.startswith("test-")}) == 5


def test_more_sentences_than_there_are_is_refused():
    with pytest.raises(InputError, match="make only"):
        plan_sentences({"train": 10**6}, seed=0)


@pytest.mark.parametrize(
    ("text", "reading"),
    [
        ("今日の東京は雨でしょう。", "キョオノトオキョオワアメデショオ"),
        ("駅の右に橋があります。", "エキノミギニハシガアリマス"),
        ("赤い箸は4000円です。", "アカイハシワヨンセンエンデス"),
        ("来週の会議は9時からです。", "ライシュウノカイギワクジカラデス"),
    ],
)
def test_readings(text, reading):
    assert any(text in texts for _, texts in sentences_by_template())
    assert "".join(accented_morae(pyopenjtalk.run_frontend(text))).replace("'", "") == reading


def test_accents_tell_homophones_apart():
    chopsticks, bridge = (
        accented_morae(pyopenjtalk.run_frontend(text)) for text in ("箸が", "橋が")
    )
    assert (chopsticks, bridge) == (["ハ'", "シ", "ガ"], ["ハ", "シ'", "ガ"])


def test_clips_are_labelled_and_come_out_the_same_again(tmp_path):
    first, second = (
        prepared(
            "synthetic", tmp_path / n / "audio", tmp_path / n / "out", train=1, dev=0, test=0
        ).utterances("train")[0]
        for n in "ab"
    )
    assert first.audio.path.read_bytes() == second.audio.path.read_bytes()
    assert first.custom["synthetic"]
    assert len(first.custom["morae"]) > 5


def test_abrupt_training_clips_lack_only_their_leading_silence(tmp_path):
    usual, abrupt = (
        {row.split: load_audio(row.audio) for row in read(tmp_path, 1, 1, 0, abrupt_starts=share)}
        for share in (0, 1)
    )
    assert 0.1 < (len(usual["train"]) - len(abrupt["train"])) / 16_000 < 0.8
    assert len(usual["dev"]) == len(abrupt["dev"])
