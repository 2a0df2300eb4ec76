import json

import pytest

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
