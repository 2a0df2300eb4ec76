import pytest

from nemo_ext.corpora import jsut
from nemo_ext.errors import InputError
from tests.support import prepared, write, write_tone

FIRST, SECOND = "BASIC5000_0001", "BASIC5000_0002"


@pytest.fixture
def corpus(tmp_path):
    root = tmp_path / "data/jsut_ver1.1"
    write(root / "basic5000/transcript_utf8.txt", f"{FIRST}:雨が降る。\n{SECOND}:１:２だ。\n")
    write(root / "onomatopee300/transcript_utf8.txt", "ONOMATOPEE300_001:ざあざあ。\n")
    for name in (FIRST, SECOND):
        write_tone(root / f"basic5000/wav/{name}.wav", rate=48_000)
    return root


def write_labels(folder):
    write(folder / "e2e_symbol/katakana.yaml", f"{FIRST}: ^ア]メガ#フ]ル$\n")
    levels = "".join(f"  text_level{n}: {text}\n" for n, text in enumerate(["訂正", "元", "発話"]))
    write(folder / "text_kana/basic5000.yaml", f"{FIRST}:\n{levels}")
    return folder


@pytest.mark.parametrize("source", ["..", ".", "basic5000"])
def test_only_basic5000_is_read(corpus, tmp_path, source):
    result = prepared("jsut", corpus / source, tmp_path / "out")
    assert result.texts("test") == {FIRST: "雨が降る。", SECOND: "１:２だ。"}
    assert [(u.speaker, u.custom) for u in result.utterances("test")] == [("jsut", {})] * 2


def test_another_subset_is_refused(corpus):
    with pytest.raises(InputError, match="found no basic5000"):
        list(jsut.read(corpus / "onomatopee300"))


@pytest.mark.parametrize("place", ["jsut-label", "../jsut-label", "../jsut-label-0.0.4"])
def test_labels_are_found_inside_or_beside(corpus, place):
    write_labels((corpus / place).resolve())
    first, second = jsut.read(corpus)
    assert (first.text, first.custom) == ("雨が降る。", {"morae": ["ア'", "メ", "ガ", "フ'", "ル"]})
    assert second.custom == {}


@pytest.mark.parametrize(
    ("text", "expected"), [("corrected", "訂正"), ("original", "元"), ("spoken", "発話")]
)
def test_text_levels(corpus, tmp_path, text, expected):
    first, second = jsut.read(corpus, write_labels(tmp_path / "elsewhere"), text)
    assert (first.text, second.reason) == (expected, "missing transcript")


def test_labels_that_are_asked_for_must_exist(corpus):
    with pytest.raises(InputError, match="comes from jsut-label"):
        list(jsut.read(corpus, text="spoken"))
    with pytest.raises(InputError, match=r"katakana\.yaml: no such file"):
        list(jsut.read(corpus, labels=corpus))


def test_a_resaved_transcript_with_a_bad_row(corpus):
    write(corpus / "basic5000/transcript_utf8.txt", f"\ufeff{FIRST}:雨。\r\n\r\n壊れた行\r\n")
    first, second = jsut.read(corpus)
    assert (first.id, first.text, second.reason) == (FIRST, "雨。", "malformed row")
