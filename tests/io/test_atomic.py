import errno
import os
import subprocess
import sys

import pytest

from gbviz.io.atomic import Destination, FileChangedError, atomic_write, version_of
from gbviz.utils.errors import GbvizError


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


@pytest.mark.parametrize("way", ["name", "symbolic link", "hard link", "linked folder", "folder"])
def test_an_input_is_never_replaced(tmp_path, way):
    rows = tmp_path / "data" / "rows.csv"
    rows.parent.mkdir()
    rows.write_text("a,b")
    (tmp_path / "symbolic link").symlink_to(rows)
    (tmp_path / "hard link").hardlink_to(rows)
    (tmp_path / "other").symlink_to(rows.parent)
    paths = {"name": rows, "folder": rows, "linked folder": tmp_path / "other" / "rows.csv"}
    path = paths.get(way, tmp_path / way)
    for to, read in ((path, rows.parent if way == "folder" else rows), (rows, path)):
        with pytest.raises(GbvizError, match="is an input"), atomic_write(to, [read]):
            pytest.fail("The block must not run.")
    assert rows.read_text() == "a,b"


def test_a_change_is_noticed_before_and_while_writing(tmp_path):
    path = tmp_path / "file"
    path.write_text("first")
    as_opened = Destination(path, opened=version_of(path))
    with pytest.raises(FileChangedError), atomic_write(as_opened) as file:
        file.write(b"mine")
        with atomic_write(path) as other:
            other.write(b"other")
    with pytest.raises(FileChangedError), atomic_write(as_opened):
        pytest.fail("The block must not run.")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["other"]
    path.unlink()  # then there is nothing to lose
    with atomic_write(as_opened) as file:
        file.write(b"mine")
    assert path.read_text() == "mine"


_WRITER = """
import sys
from gbviz.io.atomic import atomic_write
with atomic_write(sys.argv[1]) as file:
    file.write(b"done")
    print(flush=True)
    sys.stdin.readline()
"""


def test_a_killed_writers_draft_is_cleared_and_a_living_ones_is_kept(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        subprocess.Popen([sys.executable, "-c", _WRITER, tmp_path / "killed"], **pipes) as killed,
        subprocess.Popen([sys.executable, "-c", _WRITER, tmp_path / "slow"], **pipes) as slow,
    ):
        assert killed.stdout.readline() and slow.stdout.readline()
        killed.kill()
        killed.wait()
        assert len(list(tmp_path.glob(".gbviz-*.tmp"))) == 2
        with atomic_write(tmp_path / "next") as file:
            file.write(b"done")
        assert len(list(tmp_path.glob(".gbviz-*.tmp"))) == 1
    assert {f.name: f.read_text() for f in tmp_path.iterdir()} == {"slow": "done", "next": "done"}
