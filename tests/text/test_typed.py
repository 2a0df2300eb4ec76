import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nemo_ext.text.morae import NUCLEUS, parse_morae
from nemo_ext.text.typed import read_morae

SPELLINGS = {
    "ア": ["ア", "あ", "ｱ"],
    "ガ": ["ガ", "が", "ｶﾞ", "か゛", "カ゚", unicodedata.normalize("NFD", "が")],
    "ジョ": ["ジョ", "じょ", "ヂョ", "ｼﾞｮ"],
    "オ": ["オ", "を"],
    "ン": ["ン", "ん"],
    "ッ": ["ッ", "っ", "ｯ"],
}
PLAIN = st.sampled_from([(mora, form) for mora, forms in SPELLINGS.items() for form in forms])
MARKS = st.sampled_from(["", *"'’＇´＼]ꜜ↓┐"])
GAPS = st.sampled_from(["", *" \u3000、。・|/\u200b\t"])


@given(st.lists(st.tuples(PLAIN, MARKS, GAPS), max_size=8))
def test_any_spelling_mark_and_spacing_gives_the_same_morae(parts):
    written = "".join(form + mark + gap for (_, form), mark, gap in parts)
    assert read_morae(written) == [mora + NUCLEUS * bool(mark) for (mora, _), mark, _ in parts]


@given(st.text("あキャーッ゛゜'’＼ a雨-~\u3099", max_size=6))
def test_any_text_is_refused_or_gives_morae_that_read_back(written):
    try:
        morae = read_morae(written)
    except ValueError:
        return
    assert parse_morae("".join(morae)) == morae
    assert "".join(morae).count(NUCLEUS) == sum(map(written.count, "'’＼"))


@pytest.mark.parametrize(
    ("written", "cause"),
    [("と-きょ", "long vowel or a separator"), ("雨", "not a mora"), ("ーあ", "begins with ー")],
)
def test_a_doubtful_spelling_names_the_cause(written, cause):
    with pytest.raises(ValueError, match=cause):
        read_morae(written)
