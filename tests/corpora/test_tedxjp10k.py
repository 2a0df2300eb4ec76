import pytest

from nemo_ext.corpora import tedxjp10k
from nemo_ext.corpora.videos import tedxjp10k_videos, video_id
from nemo_ext.errors import InputError
from nemo_ext.text.normalize import normalize_for_scoring
from tests.support import prepared, write, write_tone

A, B = "-6K2nN9aWsg", "Tc2--M7NQrA"


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "TEDxJP-10K_v1.1"
    rows = [(A, 50, 125), (B, 0, 100), (A, 200, 275)]
    ids = {f"{video}-{start:08d}-{end:08d}": (video, start, end) for video, start, end in rows}
    write(folder / "text", "".join(f"{id_} えー２０年\n" for id_ in ids))
    write(folder / "utt2spk", "".join(f"{id_} {id_[:11]}\n" for id_ in ids))
    lines = (
        f"{id_} {v} {start / 100:.2f} {end / 100:.2f}\n" for id_, (v, start, end) in ids.items()
    )
    write(folder / "segments", "".join(lines))
    write(folder / "wavlist.txt", f"{A} {A}.16k.wav\n{B} {B}.16k.wav\n")
    for video in (A, B):
        write_tone(folder / "wav" / f"{video}.16k.wav", seconds=3)
    return folder


def test_segments_keep_their_times_and_hyphenated_videos(folder, tmp_path):
    found = prepared("tedxjp10k", tmp_path, tmp_path / "out").utterances("test")
    assert [(u.talk, u.speaker, u.start, u.end) for u in found] == [
        (A, A, 0.5, 1.25),
        (A, A, 2.0, 2.75),
        (B, B, 0.0, 1.0),
    ]
    assert (found[0].text, normalize_for_scoring(found[0].text)) == ("えー２０年", "えー二十年")


def test_the_count_leaves_out_deleted_videos(folder, monkeypatch):
    warnings = []
    monkeypatch.setattr(tedxjp10k.log, "warning", warnings.append)
    (folder / "wav" / f"{B}.16k.wav").unlink()
    assert len(list(tedxjp10k.read(folder))) == 3
    assert "found 2 of 10,000" in warnings[0]


def test_another_layout_is_refused(folder):
    with pytest.raises(InputError, match="found no segments"):
        list(tedxjp10k.read(folder / "wav"))
    write(folder / "text", "utt1 雨\n")
    with pytest.raises(InputError, match="found 'utt1'"):
        list(tedxjp10k.read(folder))


def test_the_list_of_videos_is_whole():
    videos = tedxjp10k_videos()
    assert len(videos) == 273
    assert sum("-" in video for video in videos) == 40
    assert [video for video in videos if video.startswith("-")] == [A]
    assert all(video_id(video) == video for video in videos)
