import unicodedata

import pytest

from nemo_ext.corpora.tofugu import read
from nemo_ext.errors import InputError
from tests.support import prepared, write, write_tone


def repository(folder, *names):
    for name in names:
        write_tone(folder / "lib" / "mp3" / f"{name}.mp3")
    return folder


@pytest.mark.parametrize(
    ("name", "text", "reading"),
    [
        ("東京【とうきょう】", "東京", "トウキョウ"),
        ("〜枚【まい】", "枚", "マイ"),
        ("超〜【ちょう】", "超", "チョウ"),
        ("ビール瓶【びーるびん】", "ビール瓶", "ビールビン"),
        (unicodedata.normalize("NFD", "泳ぐ【およぐ】"), "泳ぐ", "オヨグ"),
    ],
)
def test_word_and_reading_come_from_the_file_name(tmp_path, name, text, reading):
    (word,) = read(repository(tmp_path, name))
    assert (word.id, word.split) == (unicodedata.normalize("NFC", name), "train")
    assert (word.text, word.custom) == (text, {"reading": reading})
    assert word.audio.path.is_file()


def test_each_recording_is_read_once_and_odd_names_are_counted(tmp_path):
    source = repository(tmp_path / "in", "人【ひと】", "〜人【にん】", "人", "犬【inu】")
    write_tone(source / "lib/ogg/人【ひと】.ogg")
    write(source / "lib/mp3/._人【ひと】.mp3", "a resource fork")
    result = prepared("tofugu", source, tmp_path / "out")
    assert result.texts("train") == {"〜人【にん】": "人", "人【ひと】": "人"}
    assert result.rejected == {"人": "malformed name", "犬【inu】": "malformed name"}


def test_another_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="expected lib/mp3/"):
        list(read(tmp_path))
