import pytest

from nemo_ext.corpora.kaldi import read
from nemo_ext.errors import InputError
from tests.support import prepared, write, write_tone


def test_unsorted_files_are_joined_by_id(tmp_path):
    write_tone(tmp_path / "my wav" / "a.wav", seconds=3, channels=2)
    write_tone(tmp_path / "b.wav")
    write(tmp_path / "wav.scp", f"b\t{tmp_path / 'b.wav'}\r\n\r\na my wav/a.wav\r\n")
    write(tmp_path / "text", "\ufeff3 雨 が 3 回\n2 雪\n1 風\n1 風\nlone 雲\nlost 霧\n")
    write(tmp_path / "segments", "1 a 0 1\n1 a 0 1\n2 b 0 .5\n3 a 2 -1 1\nlost c 0 1\nmute a 1 2\n")
    write(tmp_path / "utt2spk", "3 hana\n")
    result = prepared("kaldi", tmp_path, tmp_path / "out", split="dev")
    assert [(u.text, u.speaker, u.start, u.end, u.channel) for u in result.utterances("dev")] == [
        ("雪", None, 0, 0.5, None),
        ("風", None, 0, 1, None),
        ("雨 が 3 回", "hana", 2, 3, 1),
    ]
    assert result.rejected == {
        "1": "repeated id",
        "lone": "no recording",
        "lost": "no recording",
        "mute": "no text",
    }


def test_without_segments_each_recording_is_an_utterance(tmp_path):
    folder = tmp_path / "data" / "train"
    write(folder / "wav.scp", "a wav/a.wav\n")
    write(folder / "text", "a 雨\n", "euc_jp")
    [u] = read(folder, encoding="euc_jp", audio_root=tmp_path)
    assert (u.split, u.audio.path, u.text, u.end) == ("train", tmp_path / "wav/a.wav", "雨", None)


def test_a_command_is_never_run(tmp_path):
    write(tmp_path / "wav.scp", f"a touch {tmp_path / 'ran'} |\n")
    write(tmp_path / "text", "a 雨\n")
    with pytest.raises(InputError, match=r"wav\.scp, line 1: .*never run"):
        prepared("kaldi", tmp_path, tmp_path / "out")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("wav.scp", "a audio.ark:17", "line 1: expected an id and the path"),
        ("wav.scp", "a a.wav\na b.wav", "line 2: an earlier line"),
        ("segments", "a a 0", "line 1: expected a recording, start and end"),
        ("segments", "a a 0 soon", "line 1: 'soon' is not a time"),
        ("utt2spk", "a hana", r"found no wav\.scp"),
    ],
)
def test_errors_name_the_place(tmp_path, name, text, message):
    write(tmp_path / "text", "a 雨\n")
    if name == "segments":
        write(tmp_path / "wav.scp", "a a.wav\n")
    write(tmp_path / name, text)
    with pytest.raises(InputError, match=message):
        list(read(tmp_path))
