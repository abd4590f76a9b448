import errno
import os

import pytest

from gbviz.io.atomic import atomic_write
from gbviz.model.errors import GbvizError


def test_the_file_changes_only_at_the_end_and_keeps_its_mode_and_links(tmp_path):
    path, link = tmp_path / "file", tmp_path / "link"
    path.write_text("earlier")
    path.chmod(0o600)
    link.symlink_to(path)
    with atomic_write(link) as file:
        file.write(b"later")
        file.flush()
        assert path.read_text() == "earlier"
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("later", 0o600)
    assert link.is_symlink()


def test_a_full_disk_leaves_the_earlier_file_and_no_draft(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / "file"
    path.write_text("earlier")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(GbvizError, match="No space left"), atomic_write(path) as file:
        file.write(b"later")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("name", [".", "absent/file"])
def test_a_path_that_cannot_be_a_file(tmp_path, name):
    with pytest.raises(GbvizError, match="Cannot write"), atomic_write(tmp_path / name):
        pytest.fail("The block must not run.")
