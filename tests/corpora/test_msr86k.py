import json

import pytest

from nemo_ext.corpora import msr86k
from nemo_ext.errors import InputError
from tests.support import prepared, write, write_tone

VIDEO = "AbC-dEf_123"


def recording(aid="ja1", video=VIDEO, end=1.5):
    segment = {"sid": f"{aid}_0", "begin_time": "0.5", "end_time": end, "text_tn": "雨 です"}
    return {"aid": aid, "url": f"https://www.youtube.com/watch?v={video}", "segments": [segment]}


def document(*recordings):
    return json.dumps({"language": "ja", "audios": recordings})


def test_test_talks_and_lost_hours_are_counted(tmp_path, monkeypatch):
    messages = []
    monkeypatch.setattr(msr86k.log, "info", messages.append)
    items = recording(), recording("ja2", "-6K2nN9aWsg"), recording("ja3", "z" * 11, 1800.5)
    write(tmp_path / "ja.json", document(*items))
    write(tmp_path / "ja1.info.json", "{}")
    for name in ("ja1", "ja2"):
        write_tone(tmp_path / "audio" / f"{name}.flac", seconds=2, rate=44_100, channels=2)
    result = prepared("msr86k", tmp_path, tmp_path / "out")
    [u] = result.utterances("train")
    assert (u.id, u.talk, u.start, u.end, u.text) == ("ja1_0", VIDEO, 0.5, 1.5, "雨 です")
    assert result.rejected == {"ja2_0": "talk is in TEDxJP-10K", "ja3_0": "missing audio"}
    assert "0.50 of 0.50 h lost" in messages[0]


def test_keys_and_the_audio_folder_are_options(tmp_path):
    text = document(recording()).replace("text_tn", "words").replace("audios", "videos")
    source = write(tmp_path / "meta" / "ja.json", text.replace("ja1_0", "0"))
    audio = write(tmp_path / "audio" / f"Title [{VIDEO}].opus", "")
    [u] = msr86k.read(source, audio.parent, recordings_key="videos", text_key="words")
    assert (u.id, u.audio.path, u.text) == ("ja1-0", audio, "雨 です")


def test_audio_is_found_in_a_linked_folder(tmp_path):
    source = write(tmp_path / "meta" / "ja.json", document(recording()))
    (source.parent / "audio").symlink_to(write(tmp_path / "disk" / "ja1.wav", "").parent)
    assert [u.audio.path for u in msr86k.read(source)] == [source.parent / "audio" / "ja1.wav"]


def test_the_document_is_streamed(tmp_path):
    text = document(*(recording(f"ja{n}") for n in range(2000)))
    rows = msr86k.read(write(tmp_path / "ja.json", text[:-50]))
    assert next(rows).id == "ja0_0"
    with pytest.raises(InputError, match="not one valid JSON document"):
        list(rows)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("audios", "videos", r"under 'audios'.*videos.*recordings_key"),
        ("text_tn", "words", r"'text_tn'; found sid, begin_time, end_time, words.*text_key"),
        ('"url"', '"link"', r"found the keys aid, link, segments.*url_key"),
        ('"0.5"', '"00:01"', "expected a time in seconds; found '00:01'"),
        ('"segments": [', '"segments": [7, ', "expected an object"),
        ('"segments"', '"segments": 7, "other"', "expected a list"),
    ],
)
def test_another_layout_is_described(tmp_path, old, new, message):
    write(tmp_path / "ja.json", document(recording()).replace(old, new))
    with pytest.raises(InputError, match=message):
        list(msr86k.read(tmp_path))
