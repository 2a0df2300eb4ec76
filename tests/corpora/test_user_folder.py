import os

import pytest

from nemo_ext.corpora.user_folder import read
from nemo_ext.errors import InputError
from tests.support import prepared, write, write_tone

SRT = (
    "1\r\n00:00:00,500 --> 00:00:01,000\r\n雨\r\n\r\n2\r\n00:00:01,000 --> 00:00:02,000\r\n（拍手）"
)


def test_each_recording_goes_with_what_lies_beside_it(tmp_path):
    source = tmp_path / "録音 1"
    for name in ("a/1.wav", "a/1.mp3", "Dev/1.WAV", "test/b/か\u3099.flac", "v1.2.wav", "mute.wav"):
        write_tone(source / name, seconds=2)
    write(source / "a/1.txt", "\ufeff雪が\r\n降る\r\n")
    write(source / "a/._1.txt", "a Mac's metadata")
    write(source / "Dev/1.SRT", SRT)
    write(source / "Dev/1.txt", "the subtitles come first")
    write(source / "test/b/が.ja.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\n風")
    write(source / "v1.2.txt", "0.250000\t1.000000\t霧\n\\\t100.0\t900.0\n1,500\t2,000\t雲\n")
    write(source / "lone.txt", "雷")
    (source / "loop").symlink_to(source)
    result = prepared("folder", source, source / "out")
    assert {
        split: [(u.audio.path.suffix, u.text, u.start, u.end) for u in result.utterances(split)]
        for split in ("train", "dev", "test")
    } == {
        "train": [(".wav", "雪が 降る", 0, None), (".wav", "霧", 0.25, 1), (".wav", "雲", 1.5, 2)],
        "dev": [(".WAV", "雨", 0.5, 1)],
        "test": [(".flac", "風", 1, 2)],
    }
    assert list(result.rejected.values()) == ["not speech", "missing audio", "missing transcript"]


@pytest.mark.parametrize(("name", "text"), [("a.txt", "雨"), ("a.srt", SRT)])
def test_shift_jis_needs_the_option_and_the_error_says_so(tmp_path, name, text):
    write(tmp_path / "a.wav", "")
    write(tmp_path / name, text, "cp932")
    assert next(read(tmp_path, encoding="shift_jis")).text == "雨"
    with pytest.raises(InputError, match=f"{name}: .*--encoding shift_jis"):
        list(read(tmp_path))


def test_a_name_from_a_windows_zip_is_rejected_and_listed(tmp_path):
    for stem in ("a", os.fsdecode("雨".encode("cp932"))):
        write_tone(tmp_path / "new.wav").rename(tmp_path / f"{stem}.wav")
        write(tmp_path / f"{stem}.txt", "雨")
    result = prepared("folder", tmp_path, tmp_path / "out")
    assert (result.report["kept"], list(result.rejected.values())) == (1, ["not Unicode"])


def test_a_folder_with_no_pair_says_what_it_holds(tmp_path):
    write(tmp_path / "wav" / "a.wav", "")
    write(tmp_path / "txt" / "a.txt", "雨")
    with pytest.raises(InputError, match="1 recordings and 1 transcripts, but no pair"):
        list(read(tmp_path))


def test_a_recording_too_long_to_train_on_is_pointed_out(tmp_path, caplog):
    for split in ("train", "dev", "test"):
        write_tone(tmp_path / split / "a.wav", seconds=31, rate=1000)
        write(tmp_path / split / "a.txt", "雨")
    assert prepared("folder", tmp_path, tmp_path / "out").report["kept"] == 3
    assert "1 train and 1 dev clips last over 30 s" in caplog.text


def test_no_held_out_folder_slips_into_training(tmp_path):
    for folder in ("train", "Valid", "テスト"):
        write(write_tone(tmp_path / folder / "a.wav").with_suffix(".txt"), "雨")
    assert [row.split for row in read(tmp_path)] == ["dev", "train", "test"]
    (tmp_path / "Valid").rename(tmp_path / "held out")
    with pytest.raises(InputError, match="held out lies beside"):
        list(read(tmp_path))


@pytest.mark.parametrize(
    ("name", "content", "found"),
    [
        ("a.txt", "0\t1.5\tはい\n2.0 3 いいえ\nそう", ["はい", "いいえ", "malformed row"]),
        ("a.txt", "1 2 3", ["1 2 3"]),
        ("a.srt", "00:01,000 --> 00:02,000\nはし\n\n" * 3, ["はし"] * 3),
    ],
)
def test_no_line_of_a_transcript_is_lost(tmp_path, name, content, found):
    write_tone(tmp_path / "a.wav")
    write(tmp_path / name, content)
    assert [getattr(row, "reason", None) or row.text for row in read(tmp_path)] == found
