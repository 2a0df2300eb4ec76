import pytest
from hypothesis import given
from hypothesis import strategies as st

from nemo_ext.corpora.btsj_markup import Cleaned, clean

NOTES = [
    "(うん)",
    "（<笑い>）",
    "<笑いながら>",
    "[↑]",
    "《沈黙 2秒》",
    "【【",
    "】】",
    "=",
    "‘よみ’",
]


@pytest.mark.parametrize(
    ("cell", "text", "problem"),
    [
        ("駅まで行って,,", "駅まで行って", None),
        ("'それで、1,000円?。", "それで、1,000円?。", None),
        ("何'なに'を読むの＜２人で笑い＞。", "何を読むの。", None),
        ("『猫』は I don't know、it's。", "『猫』はI don't know、it's。", None),
        ("本(<はい>{>}<笑い>)です", "本です", "overlapping speech"),
        ("<そう<笑い>だね>{<}。", "そうだね。", "overlapping speech"),
        ("＜笑ったよ＞｛＞｝<笑い>{<}", "笑ったよ", "overlapping speech"),
        ("「人名1」さんが<来た>{<}。", "人名1さんが来た。", "masked speech"),
        ("それは＃＃#です。", "それはです。", "inaudible speech"),
        ("本(「人名1」##)です", "本です", None),
        ("<そうだね>。", "そうだね。", "leftover markup"),
        ("本を(うん", "本をうん", "leftover markup"),
    ],
)
def test_markup(cell, text, problem):
    assert clean(cell) == Cleaned(text, problem)


@given(st.lists(st.tuples(st.text("あ本、。1", min_size=1, max_size=4), st.sampled_from(NOTES))))
def test_notes_vanish_and_words_remain(pieces):
    cell = "".join(words + note for words, note in pieces)
    assert clean(cell) == Cleaned("".join(words for words, _ in pieces))


@given(st.text("<>{}()[]《》【】「」#='＜）あ笑", max_size=20))
def test_no_markup_reaches_the_aligner(cell):
    assert set(clean(cell).text) <= set("あ笑")
