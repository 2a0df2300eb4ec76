import json

import pytest

from nemo_ext.corpora.cuts import read_clips
from nemo_ext.corpora.lhotse_manifest import read
from nemo_ext.errors import InputError
from tests.support import prepared, write, write_tone

SOURCE = {"type": "file", "channels": [0], "source": "a.wav"}
RECORDING = {"id": "a", "sources": [SOURCE], "duration": 1.0}
SUPERVISION = {"id": "a", "recording_id": "a", "start": 0, "duration": 1.0, "text": "雨"}
CUT = {"id": "a", "start": 0, "recording": RECORDING, "supervisions": [SUPERVISION]}


def test_what_lhotse_writes_is_read(tmp_path):
    from lhotse import CutSet, Recording, SupervisionSegment

    recording = Recording.from_file(write_tone(tmp_path / "a.wav", 4, rate=8000, channels=2))
    cut = recording.to_cut()
    cut.supervisions = [
        SupervisionSegment("left", "a", 1.5, 1, channel=0, text="雨", speaker="hana"),
        SupervisionSegment("both", "a", 3, 1, channel=[0, 1], text="雪"),
        SupervisionSegment("mute", "a", 2, 1, channel=1),
    ]
    CutSet([cut.truncate(offset=1).resample(16_000)]).to_file(tmp_path / "cuts.jsonl.gz")
    result = prepared("lhotse", tmp_path / "cuts.jsonl.gz", tmp_path / "out", split="dev")
    assert [(u.text, u.speaker, u.start, u.end, u.channel) for u in result.utterances("dev")] == [
        ("雨", "hana", 1.5, 2.5, 0),
        ("雪", None, 3, 4, None),
    ]
    assert result.rejected == {"mute": "no text"}


@pytest.mark.parametrize(
    "change",
    [
        {"sources": [SOURCE | {"type": "command", "source": "touch ran"}]},
        {"sources": [SOURCE | {"type": "url"}]},
        {"transforms": [{"name": "Speed", "kwargs": {"factor": 1.1}}]},
    ],
)
def test_commands_urls_and_transforms_are_refused(tmp_path, monkeypatch, change):
    monkeypatch.chdir(tmp_path)
    manifest = write(tmp_path / "a.jsonl", json.dumps(CUT))
    assert [u.text for u in read(manifest)] == [c.utterance.text for c in read_clips(manifest)]
    write(manifest, json.dumps(CUT | {"recording": RECORDING | change}))
    with pytest.raises(InputError, match="line 1: expected a cut of audio files"):
        list(read(manifest))
    with pytest.raises(InputError, match="cut 1: expected a Lhotse cut with one audio file"):
        list(read_clips(manifest))
    assert list(tmp_path.iterdir()) == [manifest]


@pytest.mark.parametrize("row", [RECORDING, SUPERVISION])
def test_other_manifests_get_the_command_that_makes_cuts(tmp_path, row):
    with pytest.raises(InputError, match="lhotse cut simple"):
        list(read(write(tmp_path / "a.jsonl", json.dumps(row))))
