import json

import jiwer
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nemo_ext.scoring.cer import character_edits, character_errors
from tests.support import kikitori, write

HYPOTHESES = "a\t今日は雨です\nb\t二時に行く\nc\t\n"
EXPECTED = {"errors": 4, "total": 14, "rate": 4 / 14}


def score(tmp_path, references, hypotheses=HYPOTHESES, *options, encoding="utf-8"):
    ref, hyp = (
        write(tmp_path / "ref.tsv", references, encoding),
        write(tmp_path / "hyp.tsv", hypotheses),
    )
    return kikitori("score", ref, hyp, "--metric", "cer", *options)


@pytest.mark.parametrize(
    "references",
    [
        "a\t今日は、晴れです。\nb\t２時に行く\nc\tはい\n",
        "\ufeffc\tはい\r\n\r\na\t今日は、晴れです。\r\n\t\r\nb\t2時に行く",
        "正解\n\nID\tText\na\t今日は晴れです\nb\t2時に行く\nc\tはい\n",
        "Text;Speaker;ID\n今日は晴れです;x;a\n2時に行く;y;b\nはい;z;c\n;;\n",
        'a,"今日は,晴れです"\nb,2時に行く\nc,はい\n',
        "a 今日は 晴れです\nb 2時に, 行く\nc はい\n",
        'a\t"今日は晴れです\nb\t2時に行く\nc\tはい"\n',
    ],
    ids=["clean", "windows", "title", "columns", "csv", "kaldi", "unbalanced quotes"],
)
def test_references_as_people_save_them(tmp_path, references):
    assert json.loads(score(tmp_path, references, HYPOTHESES, "--json").stdout) == EXPECTED


def test_errors_are_pooled_and_may_exceed_the_reference(tmp_path):
    result = score(tmp_path, "a\tあ\nb\t\n", "a\tいい\nb\tう\n")
    assert result.stdout == "CER 300.00% (3 errors in 1 characters)\n"


@pytest.mark.parametrize(
    ("references", "message"),
    [
        ("", "has no transcripts"),
        ("a\tあ\nb\tい\n", "ref.tsv lacks 1 of the ids"),
        ("a\tあ\nb\tい\nc\tう\nd\tえ\n", "such as 'd'"),
        ("a\tあ\nb\tい\na\tう\n", "line 3: the id 'a' is repeated"),
        ("a\t話者\tあ\n", "line 1: more columns"),
        ("a\t。\nb\t。\nc\t。\n", "no characters to score"),
        ("あいう\nえお\n", "expected id<TAB>text"),
    ],
)
def test_an_unusable_file_is_an_error_that_says_why(tmp_path, references, message):
    result = score(tmp_path, references)
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr


def test_another_encoding_is_named(tmp_path):
    assert "not UTF-8" in score(tmp_path, "a\tあ\n", encoding="shift_jis").stderr


def score_morae(tmp_path, said, heard="ト オ キョ' オ ノ ハ シ' ガ", *options):
    ref, hyp = (write(tmp_path / f"{n}.tsv", f"a\t{t}\n") for n, t in enumerate([said, heard]))
    return kikitori("score", ref, hyp, "--metric", "mler", *options)


@pytest.mark.parametrize(
    "said",
    [
        "トーキョ'ーノハ'シガ",
        "とーきょ’ーの、は＇しが。",
        "ト ー キョ ' ー　ノ ハ´ シ ガ",
        "ﾄｰｷｮ`ｰﾉ ﾊ`ｼｶﾞ",
        "「ト〜キョ＼ーノ￣／ハꜜシカ゚」",
        "^ト[ーキョ]ーノ#ハ]シカ゛$",
    ],
)
def test_morae_as_people_write_them(tmp_path, said):
    assert score_morae(tmp_path, said).stdout == "MLER 25.00% (2 errors in 8 morae)\n"


def test_ignoring_accent_leaves_the_errors_of_morae(tmp_path):
    result = score_morae(tmp_path, "キャ'クガ", "キヤク'ガ", "--ignore-accent", "--json")
    assert json.loads(result.stdout) == {"errors": 2, "total": 3, "rate": 2 / 3}
    assert "needs --metric mler" in score(tmp_path, HYPOTHESES, "", "--ignore-accent").stderr


@pytest.mark.parametrize(
    ("said", "heard", "message"),
    [
        ("ハシ", "橋", "1.tsv, id 'a': '橋' is not a mora"),
        ("ハシ1", "ハシ", "0.tsv, id 'a': '1' is not a mora"),
        ("ト-キョ-", "ハシ", "a long vowel or a separator"),
        ("キ'ョー", "ハシ", "an accent mark that does not follow a mora"),
        ("ーア", "ハシ", "begins with ー"),
        ("。", "ハシ", "no morae to score"),
    ],
)
def test_what_is_not_morae_is_named(tmp_path, said, heard, message):
    result = score_morae(tmp_path, said, heard)
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr


@given(st.text("あいうえ", min_size=1, max_size=12), st.text("あいうえ", max_size=12))
def test_errors_and_their_alignment_are_jiwers(said, heard):
    theirs = jiwer.process_characters(said, heard)
    assert character_errors(said, heard).rate == pytest.approx(theirs.cer)
    assert [(e.kind, e.reference, e.hypothesis) for e in character_edits(said, heard)] == [
        (c.type, said[c.ref_start_idx : c.ref_end_idx], heard[c.hyp_start_idx : c.hyp_end_idx])
        for c in theirs.alignments[0]
    ]
