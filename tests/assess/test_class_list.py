import unicodedata

import pytest

from nemo_ext.assess.class_list import read_class_list
from nemo_ext.assess.expected import expect
from nemo_ext.errors import InputError


@pytest.fixture
def saved(tmp_path):
    (tmp_path / "録音").mkdir()
    for name in ("a.wav", "録音/b.wav", unicodedata.normalize("NFD", "がく.wav")):
        (tmp_path / name).touch()

    def save(content, encoding="utf-8", name="class.csv"):
        (tmp_path / name).write_bytes(content.encode(encoding))
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("separator", "encoding", "option"),
    [(",", "utf-8-sig", None), (",", "cp932", "shift_jis"), ("\t", "utf-16", "utf-16")],
)
def test_a_register_from_excel(saved, tmp_path, separator, encoding, option):
    rows = "1組,,,\r\n氏名,フリガナ,録音,単語\r\n髙橋,タカハシ,録音\\b.wav,箸\r\n,,,\r\n"
    [clip] = read_class_list(saved(rows.replace(",", separator), encoding), option)
    assert (clip.name, clip.path) == ("録音\\b.wav", tmp_path / "録音" / "b.wav")
    assert clip.columns == {"氏名": "髙橋", "フリガナ": "タカハシ"}
    assert clip.expectation == expect("箸", None)


def test_a_bad_row_names_its_line_and_loses_no_other(saved):
    rows = [
        "gone.wav,雨",
        "a.wav,hello",
        ",雨",
        "a.wav,雨,が",
        "C:\\a.wav,雨",
        "録音,雨",
        "がく.wav,雨",
    ]
    *bad, good = read_class_list(saved("\n".join(["path,text", *rows])))
    causes = ["no such file", "no Japanese", "no path", "more cells", "not a path", "a folder"]
    for line, (clip, cause) in enumerate(zip(bad, causes, strict=True), 2):
        assert f"line {line}: " in clip.error and cause in clip.error
    assert good.error is None and good.path.is_file()


def test_the_options_fill_only_rows_that_expect_nothing(saved):
    source = saved("path,text,reading\na.wav,,\na.wav,雨,\n")
    clips = read_class_list(source, text="箸", reading="ハ'シ")
    assert [(clip.text, clip.reading) for clip in clips] == [("箸", "ハ'シ"), ("雨", "")]


@pytest.mark.parametrize(
    ("content", "encoding", "name", "cause"),
    [
        ("name,text\nAnn,雨", "utf-8", "a.csv", "columns path"),
        ("path,text\n", "utf-8", "a.csv", "no rows"),
        ("path,text\na.wav,雨", "cp932", "a.csv", "--encoding shift_jis"),
        ("PK", "utf-8", "a.xlsx", "not an .xlsx workbook"),
    ],
)
def test_an_unusable_list_is_refused(saved, content, encoding, name, cause):
    with pytest.raises(InputError, match=cause):
        read_class_list(saved(content, encoding, name))


def test_a_name_may_lack_its_extension_or_have_another_case(saved, tmp_path):
    for name in ("Ann 1.M4A", "bo.m4a", "bo.wav"):
        (tmp_path / name).touch()
    clips = read_class_list(saved("path,text\nann １,雨\nann 1.m4a,雨\nbo,雨"))
    assert [clip.path for clip in clips[:2]] == [tmp_path / "Ann 1.M4A"] * 2
    assert clips[2].error.endswith("line 4: bo could be bo.m4a or bo.wav")
