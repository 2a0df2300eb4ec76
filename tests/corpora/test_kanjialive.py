import csv
import json

import pytest

from nemo_ext.corpora.kanjialive import AUDIO, TABLE, read
from nemo_ext.errors import InputError
from tests.support import prepared, write, write_tone


def release(folder, **examples):
    (folder / AUDIO).mkdir(parents=True)
    with write(folder / TABLE, "").open("w", encoding="utf-8", newline="") as table:
        rows = csv.writer(table)
        rows.writerow(["kanji", "kname", "kmeaning", "examples", "radical"])
        for name, words in examples.items():
            pairs = [[word, 'a "meaning", or two'] for word in words]
            cell = words if isinstance(words, str) else json.dumps(pairs, ensure_ascii=False)
            rows.writerow(["字", name, "one, other", cell, ""])
    return folder


def test_a_rejected_word_does_not_shift_the_recordings_after_it(tmp_path):
    words = [
        "四季（しき）",
        "四十（しじゅう/よんじゅう）",
        "四",
        "四つ（よっつ）",
        "四日（よっか）",
    ]
    source = release(tmp_path / "in", **{"yo(tsu)": words})
    for letter in "abcd":
        write_tone(source / AUDIO / f"yo(tsu)_06_{letter}.opus", format="OGG", subtype="OPUS")
    result = prepared("kanjialive", source, tmp_path / "out")
    assert result.texts("test") == {"yo(tsu)_06_a": "四季", "yo(tsu)_06_d": "四つ"}
    assert result.rejected == {
        "yo(tsu)_06_b": "several readings",
        "yo(tsu)_06_c": "malformed example",
        "yo(tsu)_06_e": "missing audio",
    }


@pytest.mark.parametrize("example", ["缶ビール（かんビール）", "*缶ビール （かん びーる） "])
def test_the_reading_is_katakana_and_marks_are_dropped(tmp_path, example):
    (word,) = read(release(tmp_path, kan=[example]))
    assert (word.text, word.custom) == ("缶ビール", {"reading": "カンビール"})


def test_a_broken_row_costs_only_itself(tmp_path):
    broken, word = read(release(tmp_path, yama='[ [ "山（やま）"', kawa=["川（かわ）"]))
    assert (broken.id, broken.reason, word.id) == ("yama", "malformed row", "kawa_06_a")


def test_the_repository_alone_has_no_audio(tmp_path):
    write(tmp_path / TABLE, "kname,examples\n")
    with pytest.raises(InputError, match="found no audio-opus"):
        list(read(tmp_path))
