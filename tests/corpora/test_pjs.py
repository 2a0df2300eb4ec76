import pytest

from nemo_ext.corpora.pjs import AUDIO, SENTENCES, read
from nemo_ext.errors import InputError
from tests.support import prepared, write, write_tone

SCRIPT = """sentence_id\tsentence\tyomi\tmonophone
001\t今日は雨\tキョーワアメ\tky/o:,w/a,a,m/e
002\t空\tソラ\ts/o,r/a
003\t海
"""


def test_speech_is_paired_with_the_script_and_songs_are_left_out(tmp_path):
    source = tmp_path / "in"
    write(source / SENTENCES, SCRIPT)
    write(source / AUDIO / "pjs001/pjs001.txt", "key: C major")
    for name in ("pjs001/pjs001_speech", "pjs001/pjs001_song", "pjs002/pjs002_song"):
        write_tone(source / AUDIO / f"{name}.wav", rate=48_000, subtype="PCM_24")
    result = prepared("pjs", source, tmp_path / "out")
    (clip,) = result.utterances("train")
    assert (clip.id, clip.text, clip.speaker) == ("pjs001", "今日は雨", "pjs")
    assert clip.audio.path.name == "pjs001_speech.wav"
    assert clip.custom["reading"] == "キョーワアメ"
    assert result.rejected == {"pjs002": "missing audio", "pjs003": "malformed row"}


def test_the_archive_alone_has_no_text(tmp_path):
    (tmp_path / AUDIO).mkdir()
    with pytest.raises(InputError, match="found no balance_sentences"):
        list(read(tmp_path))
