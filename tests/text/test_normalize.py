import pytest
from hypothesis import given
from hypothesis import strategies as st

from nemo_ext.text.normalize import (
    NORMALIZER_VERSION,
    normalize_for_scoring,
    normalize_for_training,
)

GOLDEN = {
    1: {
        "今日は、晴れ。": "今日は晴れ",
        "ｺｰﾋｰを２杯！": "コーヒーを二杯",
        "2024年に1,500円": "二千二十四年に千五百円",
        "3.50キロ": "三点五零キロ",
        "1,2,3": "一二三",
        "「ＡＩ」と Python 3": "AIとPython三",
        "時々、二〇二四": "時々二〇二四",
        "café ♪ 한글 ・": "café",
        "か\u3099く": "がく",
        "𠮷野家": "𠮷野家",
        "……": "",
    }
}


@pytest.mark.parametrize(("text", "expected"), GOLDEN[NORMALIZER_VERSION].items())
def test_the_scoring_normaliser_is_fixed_for_its_version(text, expected):
    assert normalize_for_scoring(text) == expected


def test_case_is_folded_only_on_request():
    assert normalize_for_scoring("ＡＩ", fold_case=True) == "ai"


def test_a_number_too_long_to_name_is_read_digit_by_digit():
    assert normalize_for_scoring("1" * 5000) == "一" * 5000


@given(st.text())
def test_no_text_fails_and_no_digit_or_space_survives(text):
    assert not set(normalize_for_scoring(text)) & set("0123456789 \t\n")


@pytest.mark.parametrize(
    ("text", "keep_punctuation", "expected"),
    [
        (" 今日　は \u200b晴れ 。", True, "今日は晴れ。"),
        ("New  York へ", True, "New Yorkへ"),
        ("「３．５」です。", False, "3.5です"),
    ],
)
def test_training_text(text, keep_punctuation, expected):
    assert normalize_for_training(text, keep_punctuation) == expected
