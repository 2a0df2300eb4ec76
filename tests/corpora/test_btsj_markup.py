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


def _nested(inner):
    return st.builds(
        str.format, st.sampled_from(["(うん{})", "[{}]", "《{}2秒》", "（{0}{0}）"]), inner
    )


@given(st.recursive(st.sampled_from([*NOTES, "「人名1」", "##"]), _nested, max_leaves=3))
def test_whatever_a_note_holds_vanishes_with_it(note):
    assert clean(f"本[{note}]です") == Cleaned("本です")


@given(st.lists(st.tuples(st.text("あ本笑", min_size=1, max_size=3), st.booleans()), max_size=5))
def test_overlapped_words_remain_and_are_flagged(pieces):
    cell = "".join(f"<{words}>{{<}}" if overlaps else words for words, overlaps in pieces)
    problem = "overlapping speech" if any(overlaps for _, overlaps in pieces) else None
    assert clean(cell) == Cleaned("".join(words for words, _ in pieces), problem)


@pytest.mark.parametrize(
    "cell", ["(" * 10**5 + ")" * 10**5, "<" + "笑" * 10**5], ids=["deep", "open"]
)
def test_endless_markup_is_left_over(cell):
    assert clean(cell).problem == "leftover markup"
