"""The container of a project: a versioned zip with a JSON manifest, tables and models."""

import json
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gbviz.io.atomic import Writable, atomic_write
from gbviz.utils.errors import CancelledError, GbvizError
from gbviz.utils.typed_json import to_json

FORMAT = 3
SUFFIX = ".gbviz"
MAX_UNPACKED_BYTES = 4 << 30
MAX_MANIFEST_BYTES = 256 << 20
MAX_REPEATED_BYTES = 256 << 20  # in entries that are packed more tightly than real data is

_REPEATED_RATIO = 100
_MANIFEST = "gbviz.json"


def is_project_file(path: Path) -> bool:
    """Whether it is a project: by its name, so that a damaged one counts, or by its content."""
    return path.suffix.lower() == SUFFIX or bool(entries(path))


def entries(path: Path) -> list[str]:
    """The names of what a container holds; none if the file is not one."""
    try:
        if not path.is_file():  # looking into a pipe would use it up
            return []
        with zipfile.ZipFile(path) as archive:
            return names if _MANIFEST in (names := archive.namelist()) else []
    except OSError, ValueError, NotImplementedError, zipfile.BadZipFile:
        return []


@contextmanager
def writing(
    to: Writable, inputs: Iterable[Path], compressed: bool
) -> Iterator[tuple[zipfile.ZipFile, dict[str, Any]]]:
    """An archive, and a manifest to fill in. They become the file once the block has ended."""
    manifest: dict[str, Any] = {"format": FORMAT}
    method = zipfile.ZIP_DEFLATED if compressed else zipfile.ZIP_STORED
    with atomic_write(to, inputs) as file, zipfile.ZipFile(file, "w", method) as archive:
        yield archive, manifest
        archive.writestr(_MANIFEST, to_json(manifest))
        _check_size(archive)  # never write what could not be opened


@contextmanager
def reading(path: Path) -> Iterator[tuple[zipfile.ZipFile, dict[str, Any]]]:
    """The archive and its manifest. Whatever goes wrong in the block is the file's fault."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise GbvizError(f"Cannot open {path}: {error.strerror}.") from error
    try:
        with file, zipfile.ZipFile(file) as archive:
            _check_size(archive)
            manifest = json.loads(archive.read(_MANIFEST))
            if manifest["format"] > FORMAT:
                raise GbvizError(
                    f"it has format {manifest['format']}, from a newer gbviz than this one, "
                    f"which reads up to format {FORMAT}. Update gbviz."
                )
            yield archive, manifest
    except CancelledError:
        raise
    except GbvizError as error:
        raise GbvizError(f"Cannot open {path.name}: {error}") from error
    except MemoryError as error:
        raise GbvizError(f"There is not enough memory to open {path.name}.") from error
    except Exception as error:  # zipfile, zlib, json, numpy and pandas each have their own kinds
        cause = f"{type(error).__name__}: {error}".splitlines()[0][:120]
        raise GbvizError(f"{path.name} is damaged, or not a gbviz project ({cause}).") from error


def _check_size(archive: zipfile.ZipFile) -> None:
    if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise GbvizError(f"A project may hold up to {MAX_UNPACKED_BYTES >> 30} GB, unpacked.")
    repeated = (e for e in archive.infolist() if e.file_size > _REPEATED_RATIO * e.compress_size)
    if sum(entry.file_size for entry in repeated) > MAX_REPEATED_BYTES:
        raise GbvizError(f"A project may unpack to {MAX_REPEATED_BYTES >> 20} MB of repeated text.")
    if archive.getinfo(_MANIFEST).file_size > MAX_MANIFEST_BYTES:
        raise GbvizError(f"A project's description may have up to {MAX_MANIFEST_BYTES >> 20} MB.")
