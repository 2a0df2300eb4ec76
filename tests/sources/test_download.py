import hashlib
import random
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier
from types import SimpleNamespace

import pytest

from nemo_ext.audio import open_bytes
from nemo_ext.corpora import CORPORA, reader
from nemo_ext.errors import InputError
from nemo_ext.files import write_document
from nemo_ext.sources.catalogue import SOURCES, Download, File
from nemo_ext.sources.download import CONNECTIONS, download
from nemo_ext.sources.receipts import verify_download
from nemo_ext.sources.transfer import bytes_received
from tests.sources.mirror import archive

CHUNK = 1 << 16
SHARD = archive("a.tar", {"000/a.flac": random.Random(0).randbytes(6 * CHUNK)})
REVISED = archive("a.tar", {"000/a.flac": random.Random(1).randbytes(6 * CHUNK)})
PAGE = b"\n<!DOCTYPE html><title>Under maintenance</title>"


@pytest.fixture(autouse=True)
def free_space(monkeypatch):
    disk = SimpleNamespace(free=10**13)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: disk)
    return disk


@pytest.fixture
def offer(mirror, monkeypatch, tmp_path):
    """Put one file on the mirror and in the catalogue, and return a function that downloads it."""

    def offer(content=SHARD, path="a.tar", **fields):
        mirror.files[path] = content
        plan = Download(base_url=mirror.url, files=[File(path=path, **fields)])
        monkeypatch.setitem(SOURCES, "one", SOURCES["pjs"].model_copy(update={"download": plan}))
        return lambda: download("one", tmp_path)

    return offer


def interrupt(mirror, run):
    """Leave two chunks of the file on disk."""
    mirror.drop_after = 2 * CHUNK
    mirror.on_request = lambda _: len(mirror.requests) == 2 and mirror.statuses.append(404)
    with pytest.raises(InputError, match="404"):
        run()
    mirror.drop_after, mirror.requests, mirror.on_request = None, [], lambda _: None


def reazonspeech(mirror, out, size):
    mirror.files = {f"data/{n:03x}.tar": SHARD for n in range(12)}
    mirror.files |= {"tsv/tiny.tsv": b"a\tb\n", "tsv/small.tsv": b"a\tb\n"}
    return download("reazonspeech", out, size=size, base_url=f"{mirror.url}/", accept_terms=True)


def visible(folder):
    return sorted(path.name for path in folder.glob("[!.]*"))


def test_a_larger_size_fetches_only_what_is_new(mirror, tmp_path):
    assert reazonspeech(mirror, tmp_path, "tiny") == tmp_path
    assert visible(tmp_path / "data") == ["000.tar"]
    for _ in range(2):
        reazonspeech(mirror, tmp_path, "small")
    assert sorted(path for path, _ in mirror.requests) == sorted(mirror.files)
    assert (tmp_path / "data/00b.tar").read_bytes() == SHARD
    assert verify_download(tmp_path) == 14


def test_shards_come_over_several_connections(mirror, tmp_path):
    together = Barrier(CONNECTIONS, timeout=5)
    mirror.on_request = lambda path: path.endswith(".tar") and together.wait()
    reazonspeech(mirror, tmp_path, "small")
    assert not together.broken


def test_two_runs_at_once_fetch_each_file_once(mirror, offer, tmp_path):
    run = offer()
    mirror.on_request = lambda _: time.sleep(0.2)
    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(run) for _ in range(2)]
    assert [future.result() for future in runs] == [tmp_path] * 2
    assert len(mirror.requests) == 1


def test_a_killed_process_is_resumed(mirror, tmp_path):
    name = "SPREDS-D1.ver1.3.ja.tar.xz"
    mirror.files[name] = archive(name, {"ver1.3/a.wav": SHARD})
    mirror.stall_after = 2 * CHUNK
    script = (
        "import pathlib, sys; from nemo_ext.sources.download import download;"
        "download('spreds', pathlib.Path(sys.argv[1]), base_url=sys.argv[2])"
    )
    with subprocess.Popen([sys.executable, "-c", script, tmp_path, mirror.url]) as process:
        while bytes_received(tmp_path / name) < 2 * CHUNK and process.poll() is None:
            time.sleep(0.02)
        process.kill()
    assert visible(tmp_path) == []
    mirror.stall_after = None
    assert (download("spreds", tmp_path, base_url=mirror.url) / "a.wav").read_bytes() == SHARD
    assert mirror.requests[-1] == (name, f"bytes={2 * CHUNK}-")


@pytest.mark.parametrize("validator", ["ETag", "Last-Modified"])
def test_a_connection_that_keeps_dropping_still_finishes(mirror, offer, validator):
    mirror.drop_after, mirror.validator = CHUNK, validator
    assert (offer()() / "a.tar").read_bytes() == SHARD
    assert [span for _, span in mirror.requests[1:]] == [f"bytes={n * CHUNK}-" for n in range(1, 7)]


@pytest.mark.parametrize("content", [SHARD, REVISED, SHARD[:CHUNK]], ids=["same", "new", "shorter"])
@pytest.mark.parametrize(
    "server",
    [{}, {"honours": set()}, {"honours": {"Range"}}, {"validator": None, "honours": {"Range"}}],
    ids=["correct", "ignores Range", "ignores If-Range", "no validator"],
)
def test_two_versions_are_never_spliced(mirror, offer, server, content):
    vars(mirror).update(server)
    interrupt(mirror, offer())
    assert (offer(content)() / "a.tar").read_bytes() == content


def test_a_run_killed_after_the_last_byte_fetches_no_more(mirror, offer, tmp_path):
    interrupt(mirror, run := offer())
    (tmp_path / ".a.tar.partial").write_bytes(SHARD)
    assert (run() / "a.tar").read_bytes() == SHARD
    assert mirror.requests == [("a.tar", f"bytes={len(SHARD)}-")]


def test_a_busy_server_is_tried_again_but_not_for_ever(mirror, offer, tmp_path):
    mirror.statuses = [503, 429, 503, 500]
    with pytest.raises(InputError, match=r"503.*Run again to resume"):
        offer()()
    assert visible(tmp_path) == []
    assert (offer()() / "a.tar").read_bytes() == SHARD


@pytest.mark.parametrize("path", ["a.tar", "a.zip", "a.tar.gz", "a.tar.xz", "a.tsv"])
@pytest.mark.parametrize("content", [PAGE, b""], ids=["page", "empty"])
def test_a_maintenance_page_is_not_taken_for_the_file(offer, tmp_path, path, content):
    with pytest.raises(InputError, match="under maintenance"):
        offer(content, path)()
    assert visible(tmp_path) == []


def test_a_maintenance_page_does_not_undo_progress(mirror, offer, tmp_path):
    interrupt(mirror, offer())
    with pytest.raises(InputError, match="under maintenance"):
        offer(PAGE)()
    assert bytes_received(tmp_path / "a.tar") == 2 * CHUNK


def test_a_pinned_checksum_is_enforced(offer, tmp_path):
    pin = hashlib.sha256(SHARD).hexdigest()
    with pytest.raises(InputError, match=f"not {pin}"):
        offer(REVISED, sha256=pin)()
    assert visible(tmp_path) == []
    assert (offer(sha256=pin)() / "a.tar").read_bytes() == SHARD


def test_a_pinned_archive_saved_by_hand_is_used(mirror, offer, tmp_path):
    (tmp_path / "a.tar").write_bytes(SHARD)
    offer(sha256=hashlib.sha256(SHARD).hexdigest(), unpack_to="a")()
    assert (visible(tmp_path / "a"), mirror.requests) == (["a.flac"], [])


def test_a_file_must_match_its_first_download(offer, tmp_path):
    offer()()
    (tmp_path / "a.tar").write_bytes(SHARD[:100])
    with pytest.raises(InputError, match="differs from the first download"):
        offer(REVISED)()
    assert (offer()() / "a.tar").read_bytes() == SHARD


def test_a_new_address_in_the_catalogue_is_fetched(mirror, offer):
    offer()()
    mirror.files["v2.tar"] = REVISED
    assert (offer(url=f"{mirror.url}/v2.tar")() / "a.tar").read_bytes() == REVISED


@pytest.mark.parametrize(("folder", "file"), [(None, "a.tar"), ("a", "a/a.flac")])
def test_verification_finds_a_changed_file(offer, tmp_path, folder, file):
    path = offer(unpack_to=folder)() / file
    assert verify_download(tmp_path) == 1
    path.write_bytes(path.read_bytes()[::-1])
    with pytest.raises(InputError, match=f"{folder or file} has changed"):
        verify_download(tmp_path)


def test_verification_needs_a_download(tmp_path):
    with pytest.raises(InputError, match="nothing was downloaded"):
        verify_download(tmp_path)


def test_either_an_archive_or_its_folder_may_be_deleted(mirror, offer, tmp_path):
    (run := offer(unpack_to="a"))()
    shutil.rmtree(tmp_path / "a")
    with pytest.raises(InputError, match="a is missing"):
        verify_download(tmp_path)
    (run() / "a.tar").unlink()
    assert (verify_download(run()), len(mirror.requests)) == (1, 1)


def test_a_damaged_archive_is_not_remembered_as_right(offer):
    with pytest.raises(InputError, match="damaged archive"):
        offer(SHARD[:CHUNK], unpack_to="a")()
    assert visible(offer(unpack_to="a")() / "a") == ["a.flac"]


def test_a_folder_of_the_users_is_left_alone(offer, tmp_path):
    (tmp_path / "a/mine").mkdir(parents=True)
    with pytest.raises(InputError, match="did not come from this download"):
        offer(unpack_to="a")()
    assert visible(tmp_path / "a") == ["mine"]


def test_an_endless_reply_is_cut_off(offer, monkeypatch, tmp_path):
    monkeypatch.setattr("nemo_ext.sources.transfer.MAX_FILE_BYTES", 2 * CHUNK)
    with pytest.raises(InputError, match="larger than any corpus's file"):
        offer()()
    assert bytes_received(tmp_path / "a.tar") == 0


@pytest.mark.parametrize(
    ("name", "change"), [("../a", {}), ("a", {"unpacked_to": "/"}), ("a", {"unpacked_to": 5})]
)
def test_a_strangers_receipts_cannot_point_outside(tmp_path, name, change):
    receipt = {"url": "", "n_bytes": 0, "sha256": "", **change}
    write_document(tmp_path / "download.json", 1, {"files": {name: receipt}})
    with pytest.raises(InputError, match="not a record of downloads"):
        verify_download(tmp_path)


def test_space_is_checked_before_the_first_request(mirror, free_space, tmp_path):
    free_space.free = 10**12
    with pytest.raises(InputError, match=r"about 2334\.72 GB are needed"):
        reazonspeech(mirror, tmp_path, "all")
    assert mirror.requests == []


def test_space_is_checked_against_the_length_that_the_server_gives(offer, free_space):
    free_space.free = len(SHARD) - 1
    with pytest.raises(InputError, match="are free"):
        offer()()


@pytest.mark.parametrize(
    ("name", "size", "message"),
    [
        ("reazonspeech", "tiny", "Article 30-4.*--accept-terms"),
        ("jsut", None, "non-commercial.*--accept-terms"),
        ("reazonspeech", None, "needs --size, one of: tiny"),
        ("reazonspeech", "huge", "needs --size, one of: tiny"),
        ("fleurs", "tiny", "one size"),
        ("csj", None, "(?s)cannot be downloaded.*Expected layout"),
    ],
)
def test_a_refusal_comes_before_any_work(mirror, tmp_path, name, size, message):
    with pytest.raises(InputError, match=message):
        download(name, tmp_path / "out", size=size, base_url=mirror.url)
    assert not mirror.requests and not (tmp_path / "out").exists()


UPSTREAM = {
    "tofugu": {"tofugu.tar.gz": {"repo-9725e0e/lib/mp3/雨【あめ】.mp3": b"x"}},
    "kanjialive": {
        "LICENSE.md": "CC BY 4.0",
        "language-data/ka_data.csv": 'kname,examples\name,"[[""雨（あめ）"", ""rain""]]"\n',
        "audio-opus.zip": {"audio-opus/ame_06_a.opus": b"x"},
    },
    "pjs": {
        "balance_sentences.txt": "sentence_id\tsentence\tyomi\n001\t雨\tアメ\n",
        "PJS_corpus_ver1.1.zip": {"PJS_corpus_ver1.1/pjs001/pjs001_speech.wav": b"x"},
    },
    "reazonspeech": {
        "tsv/tiny.tsv": "000/a.flac\t雨\n",
        "data/000.tar": {"000/a.flac": b"x"},
    },
    "fleurs": {
        **{f"data/ja_jp/{split}.tsv": "\n" for split in ("train", "dev")},
        "data/ja_jp/test.tsv": "1\t7.wav\t雨\t雨\t雨 |\t16000\tMALE\n",
        **{f"data/ja_jp/audio/{s}.tar.gz": {f"{s}/7.wav": b"x"} for s in ("train", "dev", "test")},
    },
    "jsut": {
        "jsut_ver1.1.zip": {
            "jsut_ver1.1/LICENCE.txt": b"terms",
            "jsut_ver1.1/basic5000/transcript_utf8.txt": "BASIC5000_0001:雨\n".encode(),
            "jsut_ver1.1/basic5000/wav/BASIC5000_0001.wav": b"x",
        }
    },
    "spreds": {
        "SPREDS-D1.ver1.3.ja.tar.xz": {
            "ver1.3/ja/segmented/LABEL/A-0001.label": "A-0001-1-1_1_1.wav\t雨\n".encode(),
            "ver1.3/ja/segmented/WAVE/A-0001-1-1_1_1.wav": b"x",
        }
    },
}


@pytest.mark.parametrize("name", [name for name in CORPORA if SOURCES[name].download])
def test_a_reader_takes_the_folder_given_and_the_one_returned(
    mirror, free_space, monkeypatch, tmp_path, name
):
    for path, content in UPSTREAM[name].items():
        mirror.files[path] = content.encode() if type(content) is str else archive(path, content)
    source = SOURCES[name].model_copy(deep=True)
    files = source.download.files
    files[:] = [file.model_copy(update={"sha256": None}) for file in files]
    monkeypatch.setitem(SOURCES, name, source)
    size = "tiny" if source.download.shards else None
    folder = download(name, tmp_path, size=size, base_url=mirror.url, accept_terms=True)
    (clip,) = reader(name)(folder)
    assert list(reader(name)(tmp_path)) == [clip]
    with open_bytes(clip.audio) as audio:
        assert (clip.text, audio.read()) == ("雨", b"x")
