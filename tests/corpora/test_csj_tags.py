import pytest
from hypothesis import given
from hypothesis import strategies as st

from nemo_ext.corpora.csj_tags import Untagged, untag


@pytest.mark.parametrize(
    ("tagged", "expected"),
    [
        ("(F えー)(D あ)(D2 の)(M は)(O ヤー)(X あれ)", "えーあのはヤーあれ"),
        ("(笑 あ)(泣 い)(咳 う)(L え)", "あいうえ"),
        ("(W ガッコ;ガッコー)(B ソーキュー;サッキュー)", "ガッコソーキュー"),
        ("(A エムピースリー;ＭＰ３)と(A 二．五;２．５)", "ＭＰ３と二．五"),
        ("(K さく(F えー)ら;桜)", "桜"),
        ("(? 雨,飴)(?)(? だ)", "雨だ"),
        ("(L (W ソエ;(? ソレ,ソコ))ワ)", "ソエワ"),
        ("ア<H>ト<Q>テ<FV><笑><P:00012.500-00012.700>モ", "アトテモ"),
    ],
)
def test_the_branch_taken(tagged, expected):
    assert untag([tagged]) == [Untagged(expected)]


def test_words_stay_in_their_unit_when_a_tag_spans_units():
    assert untag(["(L (W ア", "タ;アナタ)", "ワ)"]) == [Untagged(text) for text in "アタワ"]


def test_a_spelling_for_two_units_ties_them():
    assert untag(["(A シー", "ディー;ＣＤ)", "だ"]) == [
        Untagged(""),
        Untagged("ＣＤ", tied=True),
        Untagged("だ"),
    ]


def test_a_mask_covers_every_unit_that_it_spans():
    units = untag(["あ", "(R ××", "の", "人)", "い", "××"])
    assert [unit.masked for unit in units] == [False, True, True, True, False, True]


@pytest.mark.parametrize("broken", ["(W ア;イ", "(F ア", "ア)", "ア;イ", "(Z ア)", "ア<H"])
def test_a_broken_tag_spoils_only_its_own_unit(broken):
    before, unit, after = untag(["カ", broken, "(F キ)ク"])
    assert (before, unit.malformed, after) == (Untagged("カ"), True, Untagged("キク"))


def _tagged(inner):
    """Pairs of tagged and spoken text, with | at each pause between units."""
    forms = st.sampled_from(
        ["(F {})", "(笑 {})", "(W {};ヌ)", "(B {};(? ヌ,ネ))", "(? {},ヌ)", "{}<H>"]
    )
    wrapped = st.builds(lambda form, pair: (form.format(pair[0]), pair[1]), forms, inner)
    return wrapped | st.builds(lambda a, b: (a[0] + b[0], a[1] + b[1]), inner, inner)


@given(st.recursive(st.text("アカー|", max_size=4).map(lambda t: (t, t)), _tagged, max_leaves=8))
def test_any_nesting_gives_back_what_was_said(pair):
    tagged, said = pair
    assert untag(tagged.split("|")) == [Untagged(text) for text in said.split("|")]


@given(st.lists(st.text("()<>;,?WAKR アイ", max_size=12), max_size=4))
def test_no_markup_survives_any_input(units):
    results = untag(units)
    assert len(results) == len(units)
    assert not set("".join(result.text for result in results)) & set("()<>; ")


@given(st.lists(st.text("アカー", min_size=1, max_size=3), min_size=1, max_size=4))
def test_a_spelling_replaces_all_its_units_and_ties_them(said):
    tagged = f"ノ|(K {'|'.join(said)};字)|ワ".split("|")
    _, *inside, after = untag(tagged)
    assert "".join(unit.text for unit in inside) == "字"
    assert [unit.tied for unit in (*inside, after)] == [False, *[True] * (len(said) - 1), False]


def test_endless_nesting_is_malformed():
    assert all(unit.malformed for unit in untag(["(F ア"] * 5000))
