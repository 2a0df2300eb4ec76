import pytest

from nemo_ext.audio import load_audio
from nemo_ext.corpora.fleurs import read
from nemo_ext.errors import InputError
from tests.support import prepared, write, write_tone


def corpus(root, texts, split="test"):
    folder, lines = root / "data" / "ja_jp", []
    for name, text in texts.items():
        write_tone(folder / "audio" / split / f"{name}.wav", subtype="FLOAT")
        lines.append(f"1660\t{name}.wav\t{text}\t雨 です\t雨 | で す |\t16000\tFEMALE\n")
    return write(folder / f"{split}.tsv", "".join(lines))


def test_float_recordings_of_one_sentence_are_all_kept(tmp_path):
    corpus(tmp_path, {"11": "雨、です。", "12": "雨、です。"})
    corpus(tmp_path, {"13": "雪"}, "dev")
    result = prepared("fleurs", tmp_path, tmp_path / "out")
    assert result.texts("test") == {"11": "雨、です。", "12": "雨、です。"}
    assert load_audio(result.utterances("dev")[0].audio).max() == pytest.approx(0.3, abs=0.01)


def test_normalized_text_is_an_option(tmp_path):
    folder = corpus(tmp_path, {"11": "雨、です。"}).parent
    assert [u.text for u in read(folder, "normalized")] == ["雨 です"]


def test_only_csv_escaping_is_undone(tmp_path):
    corpus(tmp_path, {"1": '"""雨""です"', "2": '"雨', "3": '"雨"と"雪"', "4": '"雨"'})
    assert [u.text for u in read(tmp_path)] == ['"雨"です', '"雨', '"雨"と"雪"', '"雨"']


def test_a_bad_row_is_rejected_and_another_layout_refused(tmp_path):
    table = corpus(tmp_path, {"1": "雨", "2": "雨\t雪"})
    assert list(read(tmp_path))[1].reason == "malformed row"
    write(table, "1.wav\t雨\n")
    with pytest.raises(InputError, match=r"line 1: expected 7 .* found 2"):
        list(read(tmp_path))


def test_packed_audio_says_how_to_unpack(tmp_path):
    write(corpus(tmp_path, {}).parent / "audio" / "test.tar.gz", "")
    with pytest.raises(InputError, match=r"tar -xf test\.tar\.gz"):
        list(read(tmp_path))
