from pathlib import Path

import pytest

from nemo_ext.errors import InputError
from nemo_ext.files import atomic_folder, result_writer, text_writer, write_text
from tests.support import write


def test_a_failed_write_leaves_the_old_file_alone(tmp_path):
    path = write(tmp_path / "a.txt", "old")
    with pytest.raises(KeyboardInterrupt), text_writer(path) as file:
        file.write("new")
        raise KeyboardInterrupt
    assert [found.read_text() for found in tmp_path.iterdir()] == ["old"]


def test_a_link_planted_at_the_temporary_name_is_not_written_through(tmp_path):
    (tmp_path / ".a.txt.partial").symlink_to(outside := write(tmp_path / "outside", "mine"))
    write_text(tmp_path / "a.txt", "new")
    assert (outside.read_text(), (tmp_path / "a.txt").read_text()) == ("mine", "new")


def test_the_longest_name_can_be_written(tmp_path):
    write_text(path := tmp_path / ("あ" * 83 + ".srt"), "new")
    assert path.read_text() == "new"


def test_a_result_never_replaces_a_file_that_appears_meanwhile(tmp_path):
    with pytest.raises(InputError, match="exists"), result_writer(tmp_path / "a.txt") as add:
        add("ours")
        write(tmp_path / "a.txt", "theirs")
    assert [found.read_text() for found in tmp_path.iterdir()] == ["theirs"]


def test_a_folder_survives_an_interruption_between_the_renames(tmp_path, monkeypatch):
    kept, rename = write(tmp_path / "out" / "a.txt", "old"), Path.rename

    def interrupted(path, target):
        if path.suffix == ".partial":
            raise KeyboardInterrupt
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt), atomic_folder(kept.parent):
        pass
    assert kept.read_text() == "old"
