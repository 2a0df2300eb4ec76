import pytest

from nemo_ext.files import text_writer, write_text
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
