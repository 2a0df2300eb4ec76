import pytest
from hypothesis import given
from hypothesis import strategies as st

from nemo_ext.text.morae import NUCLEUS, mark_nucleus, parse_morae, split_morae

MORAE = st.sampled_from(["ア", "オ", "カ", "シ", "ン", "ッ", "ジョ", "ティ", "ファ", "キュ", "ヴ"])


@pytest.mark.parametrize(
    ("katakana", "accent", "expected"),
    [
        ("タンジョービ", 3, "タ ン ジョ' オ ビ"),
        ("パーティー", 1, "パ' ア ティ イ"),
        ("ロケット", 2, "ロ ケ' ッ ト"),
        ("ニッポンジン", 5, "ニ ッ ポ ン ジ' ン"),
        ("サクラ", 0, "サ ク ラ"),
        ("オトコ", 3, "オ ト コ"),
    ],
)
def test_accent_is_counted_in_morae(katakana, accent, expected):
    assert mark_nucleus(split_morae(katakana), accent) == expected.split()


@pytest.mark.parametrize("accent", [-1, 3])
def test_accent_outside_the_phrase_is_refused(accent):
    with pytest.raises(ValueError, match="outside"):
        mark_nucleus(["ハ", "シ"], accent)


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("キュ'ー", "キュ' ウ"),
        ("キュー'リ", "キュ ウ' リ"),
        ("スーー", "ス ウ ウ"),
        ("ンー", "ン ン"),
        ("ハナヂヲツヅ'ル", "ハ ナ ジ オ ツ ズ' ル"),
        ("ヴァ'イオリン", "ヴァ' イ オ リ ン"),
        ("", ""),
    ],
)
def test_long_vowels_and_spellings_of_one_sound(marked, expected):
    assert parse_morae(marked) == expected.split()


@pytest.mark.parametrize("marked", ["'ア", "ア''メ", "キ'ュー", "ーノ", "あめ", "ア メ"])
def test_what_is_not_the_notation_is_refused(marked):
    with pytest.raises(ValueError, match=r"not a katakana|does not follow a mora"):
        parse_morae(marked)


@given(st.lists(st.tuples(MORAE, st.sampled_from(["", NUCLEUS])).map("".join)))
def test_joined_morae_parse_back(morae):
    assert parse_morae("".join(morae)) == morae


@given(st.lists(MORAE, min_size=1))
def test_a_long_vowel_adds_one_mora_and_no_accent(morae):
    *start, accented, added = parse_morae("".join(morae) + "'ー")
    assert [*start, accented] == [*morae[:-1], morae[-1] + NUCLEUS]
    assert added in set("アイウエオンッ")
