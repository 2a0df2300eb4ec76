import json

import pytest

from nemo_ext.corpora.nemo_manifest import read
from nemo_ext.errors import InputError
from tests.support import prepared, write, write_tone

ROW = {"audio_filepath": "wav/a.wav", "text": "雨が3回。"}


def manifest(folder, *rows):
    return write(folder / "manifest.json", "\n\n".join(map(json.dumps, rows)))


def test_segments_and_whole_files(tmp_path):
    write_tone(tmp_path / "wav" / "a.wav", seconds=3)
    other = write_tone(tmp_path / "a.wav")
    source = manifest(
        tmp_path,
        ROW | {"offset": 0, "duration": 1.5, "speaker": 0},
        ROW | {"audio_filepath": str(other), "duration": 9.0},
        ROW | {"offset": 2, "duration": 0},
        ROW | {"audio_filepath": "a.wav", "id": 7, "split": "test"},
    )
    result = prepared("nemo", source, tmp_path / "out", split="dev")
    assert [(u.start, u.end, u.speaker) for u in result.utterances("dev")] == [
        (0, 1.5, "0"),
        (2, 3, None),
        (0, None, None),
    ]
    assert result.texts("test") == {"7": "雨が3回。"}


@pytest.mark.parametrize(
    "row", [{"text": "雨"}, ROW | {"text": None}, ROW | {"audio_filepath": []}]
)
def test_an_incomplete_row_is_rejected(tmp_path, row):
    rejection = list(read(manifest(tmp_path, ROW, row)))[1]
    assert (rejection.id, rejection.reason) == ("manifest.json, line 3", "malformed row")


@pytest.mark.parametrize("row", [[ROW], ROW | {"offset": "soon"}, ROW | {"split": "../up"}])
def test_a_wrong_value_names_its_line(tmp_path, row):
    with pytest.raises(InputError, match="line 3: "):
        list(read(manifest(tmp_path, ROW, row)))


def test_a_line_cut_short_is_named(tmp_path):
    with pytest.raises(InputError, match="line 1: expected one JSON object per line"):
        list(read(write(tmp_path / "manifest.json", json.dumps(ROW)[:-5])))
