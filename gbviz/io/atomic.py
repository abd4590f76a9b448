"""Writing a file so that a failure at any moment leaves the earlier file whole."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from gbviz.model.errors import GbvizError


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` once the block has ended without an error."""
    final = Path(os.path.realpath(path))  # writes through a link instead of replacing it
    draft = final.parent / f".gbviz-{secrets.token_hex(6)}.tmp"
    try:
        if final.exists() and not (final.is_file() and os.access(final, os.W_OK)):
            raise OSError(errno.EACCES, "it is read-only, or not a file")
        with draft.open("xb") as file:
            if final.exists():
                shutil.copymode(final, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(final)
    except OSError as error:
        raise GbvizError(f"Cannot write {os.fspath(path)}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            draft.unlink()
