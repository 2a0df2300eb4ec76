import random
import tarfile
import zipfile

import pytest

from nemo_ext.errors import InputError
from nemo_ext.sources.unpack import unpacked
from tests.sources.mirror import archive

every_kind = pytest.mark.parametrize("name", ["a.zip", "a.tar.gz", "a.tar.xz"])


def saved(folder, name, members):
    (folder / name).write_bytes(archive(name, members))
    return folder / name


def unpack(path, keep=("*",)):
    target = path.parent / "target"
    with unpacked(path, target, keep):
        assert not target.exists()
    return sorted(str(file.relative_to(target)) for file in target.rglob("*") if file.is_file())


@every_kind
@pytest.mark.parametrize("top", ["", "release-1/"])
def test_wanted_members_land_in_the_target_whatever_the_top_folder(tmp_path, name, top):
    members = {f"{top}{member}": b"x" for member in ("雨.wav", "b/c.wav", "d.mid")}
    path = saved(tmp_path, name, members | {"__MACOSX/._c.wav": b"x"})
    assert unpack(path, ["*.wav"]) == ["b/c.wav", "雨.wav"]


@every_kind
@pytest.mark.parametrize("member", ["../outside", "a/../../outside", "{}/outside"])
def test_nothing_is_written_outside(tmp_path, name, member):
    path = saved(tmp_path, name, {"fine": b"x", member.format(tmp_path): b"x"})
    with pytest.raises(InputError, match="outside its folder"):
        unpack(path)
    assert list(tmp_path.iterdir()) == [path]


def test_a_top_folder_may_hold_its_namesake(tmp_path):
    assert unpack(saved(tmp_path, "a.zip", {"a/a/b": b"x", "a/c": b"x"})) == ["a/b", "c"]


def test_links_are_refused(tmp_path):
    link = tarfile.TarInfo("up")
    link.type, link.linkname = tarfile.SYMTYPE, ".."
    with tarfile.open(tmp_path / "a.tar", "w") as packed:
        packed.addfile(link)
    with pytest.raises(InputError, match="'up' is a link"):
        unpack(tmp_path / "a.tar")


@every_kind
def test_a_truncated_archive_leaves_nothing(tmp_path, name):
    path = saved(tmp_path, name, {"a": b"x", "b": random.Random(0).randbytes(50_000)})
    path.write_bytes(path.read_bytes()[:30_000])
    with pytest.raises(InputError, match="damaged archive"):
        unpack(path)
    assert list(tmp_path.iterdir()) == [path]


def test_what_a_killed_run_left_is_not_mixed_in(tmp_path):
    (tmp_path / ".target.partial").mkdir()
    (tmp_path / ".target.partial/stale").touch()
    assert unpack(saved(tmp_path, "a.zip", {"new": b"x"})) == ["new"]


def test_another_layout_is_reported(tmp_path):
    with pytest.raises(InputError, match=r"expected files like \*\.wav"):
        unpack(saved(tmp_path, "a.zip", {"a.mp3": b"x"}), ["*.wav"])


@every_kind
def test_an_archive_that_expands_without_bound_is_refused(tmp_path, name, monkeypatch):
    monkeypatch.setattr("nemo_ext.sources.unpack._SPARE_BYTES", 0)
    path = saved(tmp_path, name, {"unwanted": bytes(10**6), "a.wav": b"x"})
    with pytest.raises(InputError, match="over 100 times its size"):
        unpack(path, ["*.wav"])
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(("size", "n_headers"), [(10**9, 1), (0, 2000)])
def test_endless_tar_headers_are_refused(tmp_path, size, n_headers):
    header = tarfile.TarInfo("a")
    header.type, header.size = tarfile.XHDTYPE, size
    (tmp_path / "a.tar").write_bytes(header.tobuf(tarfile.USTAR_FORMAT) * n_headers)
    with pytest.raises(InputError, match=r"damaged archive \((a header of|maximum recursion)"):
        unpack(tmp_path / "a.tar")


def test_a_zip_that_would_be_expanded_in_memory_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_BZIP2) as packed:
        packed.writestr("a", b"x")
    with pytest.raises(InputError, match="not deflated"):
        unpack(tmp_path / "a.zip")
