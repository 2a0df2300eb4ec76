import io
import tarfile
import tracemalloc

import numpy as np
import pytest

from nemo_ext.audio import load_audio
from nemo_ext.corpora.reazonspeech import read
from nemo_ext.errors import InputError
from tests.support import prepared, write, write_tone


def write_tar(root, shard, members, format=tarfile.PAX_FORMAT):
    path = root / "data" / f"{shard}.tar"
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, "w", format=format) as archive:
        folder = tarfile.TarInfo(shard)
        folder.type = tarfile.DIRTYPE
        archive.addfile(folder)
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size, member.mtime = len(content), 1.5  # a fraction needs a PAX header
            archive.addfile(member, io.BytesIO(content))
    return path


def write_tsv(root, texts, size="tiny"):
    lines = (f"{name}.flac\t{text}\n" for name, text in texts.items())
    return write(root / "tsv" / f"{size}.tsv", "".join(lines))


@pytest.fixture
def flac(tmp_path):
    return write_tone(tmp_path / "tone.flac").read_bytes()


@pytest.mark.parametrize("format", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_clips_are_read_in_place_with_their_raw_text(tmp_path, flac, format):
    root = tmp_path / "reazonspeech-v2"
    other = write_tone(tmp_path / "other.flac", hertz=440)
    members = {"000/a.flac": flac, "000/unlisted.flac": flac, "./000/b.flac": other.read_bytes()}
    write_tar(root, "000", members, format)
    write_tar(root, "00b", {"00b/a.flac": flac}, format)
    write_tsv(root, {"000/a": '"３時、15分。', "00b/a": "雨", "000/b": '雪だ!"'})
    result = prepared("reazonspeech", tmp_path, tmp_path / "out")
    assert result.texts("train") == {"000-a": '"３時、15分。', "000-b": '雪だ!"', "00b-a": "雨"}
    assert np.array_equal(load_audio(result.utterances("train")[1].audio), load_audio(other))


def test_damage_is_counted_by_cause(tmp_path, flac):
    write_tar(tmp_path, "000", {"000/good.flac": flac, "000/bad.flac": flac[:30] + bytes(900)})
    cut = write_tar(tmp_path, "001", {f"001/{name}.flac": flac for name in ("good", "cut", "x")})
    with tarfile.open(cut) as archive:
        length = archive.getmember("001/cut.flac").offset_data + 10
    cut.write_bytes(cut.read_bytes()[:length])
    write(tmp_path / "data" / "003.tar", "<html>Forbidden</html>" * 99)
    names = ["000/good", "000/bad", "000/gone", "001/good", "001/cut", "001/x", "002/a", "003/a"]
    write_tsv(tmp_path, dict.fromkeys([*names, "no shard"], "雨"))
    result = prepared("reazonspeech", tmp_path, tmp_path / "out")
    assert list(result.texts("train")) == ["000-good", "001-good"]
    assert result.rejected == {
        "000-bad": "corrupt audio",
        "000-gone": "not in its archive",
        "002-a": "missing archive",
        **dict.fromkeys(["001-cut", "001-x", "003-a"], "truncated or damaged archive"),
        "tiny.tsv, line 9": "malformed row",
    }


def test_splits_depend_on_neither_row_order_nor_size(tmp_path):
    names = [f"{n % 4:03x}/{n:013x}" for n in range(8000)]
    write_tsv(tmp_path, dict.fromkeys(names[::4], "雨"), "tiny")
    write_tsv(tmp_path, dict.fromkeys(names, "雨"), "small")
    write_tsv(tmp_path, dict.fromkeys(reversed(names), "雨"), "medium")
    tiny, small, medium = (list(read(tmp_path, size, 0.05)) for size in ("tiny", "small", "medium"))
    assert small == medium
    assert set(tiny) < set(small)
    assert sum(row.split == "dev" for row in small) == pytest.approx(400, abs=60)


def test_memory_does_not_grow_with_the_rows(tmp_path):
    def peak(n_shards):
        names = (f"{n % n_shards:03x}/{n:013x}" for n in range(200 * n_shards))
        write_tsv(tmp_path, dict.fromkeys(names, "雨"))
        tracemalloc.start()
        try:
            assert sum(1 for _ in read(tmp_path)) == 200 * n_shards
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(50) < 1.5 * peak(5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "sizes tiny, all; choose one"),
        ({"size": "small"}, "sizes found: tiny, all"),
        ({"size": "tiny"}, "expected members like 000/name.flac; found audio/a.flac"),
        ({"dev_fraction": 5}, "below 1"),
    ],
)
def test_errors_say_what_was_found(tmp_path, options, message):
    write_tar(tmp_path, "000", {"audio/a.flac": b"x"})
    for size in ("tiny", "all"):
        write_tsv(tmp_path, {"000/a": "雨"}, size)
    with pytest.raises(InputError, match=message):
        list(read(tmp_path, **options))
