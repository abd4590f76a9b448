"""The one function that writes a file, and the checks that keep it from destroying another.

The bytes go to a hidden draft, which takes the file's place only when it is complete. A failure
at any moment therefore leaves the earlier file whole.
"""

import errno
import os
import secrets
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO, NamedTuple

from gbviz.utils.errors import GbvizError

if sys.platform != "win32":
    import fcntl

_DRAFT = ".gbviz-{}.tmp"


class FileChangedError(GbvizError):
    """Something else has written the file since it was opened or saved here."""


class Version(NamedTuple):
    """Tells one state of a file from the next, without reading it."""

    size: int
    modified: int
    inode: int


def version_of(path: Path) -> Version | None:
    """What identifies the file's present content; None if there is no such file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return Version(status.st_size, status.st_mtime_ns, status.st_ino)


def same_file(first: Path, second: Path) -> bool:
    """Whether two paths name one file, also through links or where case is ignored."""
    try:
        return first.samefile(second)
    except OSError:
        return os.path.realpath(first) == os.path.realpath(second)


@dataclass(frozen=True)
class Destination:
    """A path to write to, and what must not be lost there."""

    path: Path
    inputs: tuple[Path, ...] = ()  # files, or folders of them, that the content was made from
    opened: Version | None = None  # if given, any other version of the file is kept
    check_existing: Callable[[Path], None] | None = None  # raises to keep a file that is there

    def check(self) -> None:
        """Raises `GbvizError` unless the path may be written now."""
        path = self.path
        if any(same_file(path, file) for file in _files(self.inputs)):
            raise GbvizError(f"{path} is an input, so it is never replaced. Choose another name.")
        folder = Path(os.path.realpath(path)).parent
        try:
            if not folder.is_dir():
                raise OSError(errno.ENOENT, "its folder does not exist")
            if (found := version_of(path)) is None:
                return
            if not (path.is_file() and os.access(path, os.W_OK)):
                raise OSError(errno.EACCES, "it is read-only, or not a file")
            if self.opened not in (None, found):
                raise FileChangedError(f"{path.name} has changed since it was opened.")
            if self.check_existing is not None and found.size:
                self.check_existing(path)
        except OSError as error:
            raise _cannot_write(path, error) from error


Writable = Destination | str | os.PathLike[str]


@contextmanager
def atomic_write(to: Writable, inputs: Iterable[Path] = ()) -> Iterator[BinaryIO]:
    """A binary file that takes the destination's place once the block has ended without an error.

    `inputs` are protected along with the destination's own.
    """
    destination = to if isinstance(to, Destination) else Destination(Path(to))
    destination = replace(destination, inputs=(*destination.inputs, *inputs))
    destination.check()
    final = Path(os.path.realpath(destination.path))  # writes through a link, and keeps it
    try:
        _remove_abandoned_drafts(final.parent)
        with _new_draft(final.parent) as (draft, file):
            if final.exists():
                shutil.copymode(final, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
            destination.check()  # writing may have taken minutes
            if sys.platform == "win32":  # it cannot rename an open file
                file.close()
            draft.replace(final)
    except OSError as error:
        raise _cannot_write(destination.path, error) from error


def _cannot_write(path: Path, error: OSError) -> GbvizError:
    return GbvizError(f"Cannot write {path}: {error.strerror or error}.")


def _files(inputs: Iterable[Path]) -> Iterator[Path]:
    for path in inputs:
        yield path
        if os.path.isdir(path):  # noqa: PTH112 - `Path` raises for a name that is too long
            yield from path.rglob("*")


@contextmanager
def _new_draft(folder: Path) -> Iterator[tuple[Path, BinaryIO]]:
    """Locked for as long as it is open, which tells other writers that it is not abandoned."""
    while True:
        draft = folder / _DRAFT.format(secrets.token_hex(6))
        try:
            with draft.open("xb") as file:
                if sys.platform != "win32":
                    with suppress(OSError):  # some network drives have no locks
                        fcntl.flock(file, fcntl.LOCK_EX)
                if draft.exists():  # or else another writer found it before it was locked
                    yield draft, file
                    return
        finally:
            with suppress(OSError):
                draft.unlink()


def _remove_abandoned_drafts(folder: Path) -> None:
    """A writer that was killed leaves its draft behind, but not its lock."""
    for draft in filter(Path.is_file, folder.glob(_DRAFT.format("*"))):
        with suppress(OSError):
            if sys.platform == "win32":  # it refuses to delete a file that is open
                draft.unlink()
            else:
                with draft.open("rb") as file:
                    fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                    draft.unlink()
