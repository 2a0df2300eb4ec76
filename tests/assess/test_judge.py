"""The judge, on planted posteriors."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nemo_ext.accent.alignment import MoraScores
from nemo_ext.accent.voicing import Voicing
from nemo_ext.assess.assessor import Listened
from nemo_ext.assess.expected import expect
from nemo_ext.assess.heard import hear_morae
from nemo_ext.assess.results import Assessment
from nemo_ext.fusion.posterior import Posterior
from nemo_ext.text.morae import NUCLEUS, parse_morae, split_morae

MORAE = split_morae("アイウエオカキクコガサシスセタテトハバメルフンッ")
TOKENS = [*MORAE, *(mora + NUCLEUS for mora in MORAE)]


def listened(said, instead=None, voiceless=()):
    """`instead` gives some morae a runner-up: {index: (token, probability)}."""
    morae = parse_morae(said)
    rows = np.full((4 * len(morae) + 2, len(TOKENS) + 1), 1e-6)
    rows[:, -1] = 1
    hertz = np.full(4 * len(rows), 200.0)
    for n, mora in enumerate(morae):
        other, share = (instead or {}).get(n, (mora, 0))
        rows[4 * n + 2, -1], rows[4 * n + 2, TOKENS.index(mora)] = 1e-6, 1 - share
        rows[4 * n + 2, TOKENS.index(other)] += share
        if n in voiceless:
            hertz[16 * n + 4 : 16 * n + 22] = 0
    scores = MoraScores(Posterior(np.log(rows).astype(np.float32), TOKENS))
    heard = hear_morae(scores, Voicing(hertz, hertz, hertz), 1.0, 9.0)
    return Listened(Assessment("heard", 9.0, tuple(heard.morae)), heard, scores, 1.0)


def assessed(said, reading, **options):
    return listened(said, **options).against(expect(None, reading))


@pytest.mark.parametrize(
    ("said", "reading", "kind", "expected", "heard"),
    [
        ("ハシ", "ハ'シ", "accent", "ハ'シ", "ハシ"),
        ("ア'メガフ'ル", "アメガ フ'ル", "accent", "アメガ", "ア'メガ"),
        ("オバサン", "オバーサン", "long_vowel", "バア", "バ"),
        ("オバーサン", "オバサン", "long_vowel", "バ", "バア"),
        ("ト'キ", "ト'ーキ", "long_vowel", "トオ", "ト"),
        ("キテ", "キッテ", "geminate", "キッ", "キ"),
        ("コ'バ", "コ'ンバ", "moraic_n", "コン", "コ"),
        ("カガ", "カサ", "changed", "カサ", "カガ"),
        ("カメ", "カサメ", "missing", "カサ", "カ"),
        ("スカサ", "カサ", "extra", "", "ス"),
    ],
)
def test_each_fault_is_named(said, reading, kind, expected, heard):
    result = assessed(said, reading)
    [fault] = result.faults
    assert (result.verdict, fault.kind, fault.expected, fault.heard) == (
        "faults",
        kind,
        expected,
        heard,
    )
    assert 1.0 <= fault.start < fault.end <= result.morae[-1].end
    assert fault.confidence > 0.99


@pytest.mark.parametrize(
    ("said", "reading"),
    [
        ("ハシ", "ハシ'"),
        ("ハシ'", "ハシ"),
        ("センセ'イ", "センセ'ー"),
        ("トウフ", "トーフ"),
        ("コン'バ", "コ'ンバ"),
        ("ハ'シ", "ハシ/ハ'シ"),
    ],
)
def test_what_sounds_the_same_is_no_fault(said, reading):
    assert assessed(said, reading).verdict == "correct"


def test_a_final_accent_is_heard_before_a_particle():
    assert [fault.kind for fault in assessed("ハシガ", "ハシ'ガ").faults] == ["accent"]


def test_doubt_is_reported_as_doubt():
    for result in (
        assessed("ハ'シ", "ハシ", instead={0: ("ハ", 0.45)}),
        assessed("コ'オカ", "コオ'カ"),
        assessed("キタ", "キ'タ", voiceless=[0]),
        assessed("キカ'イ", "キ'カイ", voiceless=[0]),
        assessed("カガ", "カサ", instead={1: ("サ", 0.02)}),
    ):
        assert (result.verdict, result.faults, len(result.unsure)) == ("unsure", (), 1)


def test_a_sentence_needs_more_evidence_than_a_word():
    doubt, rest = {1: ("サ", 0.002)}, "タカクトコフセハメル" * 2
    assert assessed("カガ", "カサ", instead=doubt).verdict == "faults"
    assert assessed("カガ" + rest, "カサ" + rest, instead=doubt).verdict == "unsure"
    assert assessed("カガ" + rest, "カサ" + rest).verdict == "faults"


def test_a_misplaced_long_vowel_is_two_slips_of_length():
    assert [fault.kind for fault in assessed("コオト", "コトオ").faults] == ["long_vowel"] * 2


def test_another_sentence_is_not_a_list_of_faults():
    result = assessed("ア'メガフ'ル", "タカイトコ")
    assert (result.verdict, result.faults, result.heard) == (
        "different",
        (),
        parse_morae("ア'メガフ'ル"),
    )


def test_an_expectation_longer_than_the_clip_is_another_sentence():
    assert assessed("ア", "タカイトコタカイトコ").verdict == "different"


@given(st.lists(st.floats(0.01, 0.99), min_size=3, max_size=3))
def test_the_expected_accent_never_changes_what_is_heard(shares):
    clip = listened(
        "カサメ",
        {n: (m + NUCLEUS, p) for n, (m, p) in enumerate(zip("カサメ", shares, strict=True))},
    )
    results = [clip.against(expect(None, r)) for r in ("カサメ", "カ'サメ", "カサ'メ")]
    assert all(result.heard == clip.blank.heard for result in results)
    assert [result.verdict for result in results].count("correct") == 1


@given(st.integers(0, 999), st.lists(st.sampled_from("アイ"), max_size=3))
def test_alignment_is_the_best_of_all_paths(seed, morae):
    rows = np.log(np.random.default_rng(seed).dirichlet(np.ones(5), 4)).astype(np.float32)
    merged = np.column_stack([np.logaddexp(rows[:, :2], rows[:, 2:4]), rows[:, 4]])
    scores = [
        merged[range(4), path].sum()
        for path in product(range(3), repeat=4)
        if Posterior(np.eye(3)[list(path)], "アイ").greedy() == morae
    ]
    found = MoraScores(Posterior(rows, ["ア", "イ", "ア'", "イ'"])).align(morae)
    assert bool(found) == bool(scores)
    if found:
        assert merged.max(1).sum() - found.regret.sum() == pytest.approx(max(scores), abs=1e-4)
