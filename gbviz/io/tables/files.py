"""The ways in: a file of any supported format, or pasted text."""

import gzip
import os
import warnings
import zlib
from collections.abc import Sequence
from dataclasses import replace
from io import BufferedReader, BytesIO
from pathlib import Path

import pandas as pd

from gbviz.io.tables import limits
from gbviz.io.tables.parquet import read_parquet
from gbviz.io.tables.reading import Reading, ReadOptions, UnclearTableError
from gbviz.io.tables.text import Stream, read_delimited
from gbviz.io.tables.workbook import read_workbook
from gbviz.model.errors import GbvizError
from gbviz.model.progress import Progress, no_progress

NOTES = "notes"  # the key in `DataFrame.attrs` under which a table carries its reading's notes
SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".data", ".gz", ".xlsx", ".xls", ".ods", ".parquet")

_DETECT = ReadOptions()
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PICKLE_STARTS = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")
_PICKLE_SUFFIXES = {".pkl", ".pickle", ".joblib"}


class TableWarning(UserWarning):
    """Something about a table that its DataFrame does not show."""


def read_table(
    path: str | os.PathLike[str],
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    skip_lines: int | None = None,
    day_first: bool | None = None,
    missing: Sequence[str | float] = (),
    text_columns: Sequence[str] = (),
    sample_rows: int | None = None,
    progress: Progress = no_progress,
) -> pd.DataFrame:
    """A file's table: numbers as numbers, dates as dates and missing cells as NaN.

    Whatever is None is detected. Cells that are not the numbers or dates of their column are
    named in a `TableWarning`, and `table.attrs["notes"]` lists all that the reader had to say.
    """
    options = ReadOptions(
        sheet,
        encoding,
        separator,
        decimal,
        header,
        skip_lines,
        day_first,
        missing,
        text_columns,
        sample_rows,
    )
    try:
        reading = read_file(path, options, progress=progress)
    except UnclearTableError as error:
        error.args = (error.naming(f"the argument `{error.option}`"),)
        raise
    for odd in reading.odd_cells:
        warnings.warn(str(odd), TableWarning, stacklevel=2)
    return reading.table


def read_file(
    path: str | os.PathLike[str],
    options: ReadOptions = _DETECT,
    *,
    preview: bool = False,
    progress: Progress = no_progress,
) -> Reading:
    """The table with what was detected. A preview reads only the start of a long file."""
    if not isinstance(path, str | os.PathLike):
        raise GbvizError(f"Expected the path of a file, but got a {type(path).__name__}.")
    path = Path(os.path.expanduser(path))  # noqa: PTH111 - `Path` raises for an unknown user
    try:
        with path.open("rb") as file:
            is_named_pickle = _PICKLE_SUFFIXES & {suffix.lower() for suffix in path.suffixes[-2:]}
            if is_named_pickle or file.peek(2).startswith(_PICKLE_STARTS):
                raise GbvizError("Pickles can run code, so gbviz never opens them; save it as CSV.")
            return _read(file, path.stat().st_size, path, options, preview, progress)
    except (OSError, EOFError, zlib.error) as error:
        cause = str(getattr(error, "strerror", None) or error).partition("\n")[0]
        raise GbvizError(f"Cannot read {path}: {cause}.") from error


def read_text(
    text: str,
    options: ReadOptions = _DETECT,
    *,
    preview: bool = False,
    progress: Progress = no_progress,
) -> Reading:
    """As `read_file`, for text such as cells copied from a spreadsheet."""
    data = text.encode(errors="replace")
    options = replace(options, encoding="utf_8")
    return _read(BufferedReader(BytesIO(data)), len(data), None, options, preview, progress)


def _read(
    file: BufferedReader,
    size: int,
    path: Path | None,
    options: ReadOptions,
    preview: bool,
    progress: Progress,
) -> Reading:
    """A file's first bytes tell its format more truly than its name."""
    progress(0)
    limits.check_unpacked_size(size, limits.MAX_TEXT_BYTES)
    start = file.peek(5)
    if start.startswith(_WORKBOOK_STARTS):
        limits.check_unpacked_size(size, limits.MAX_WORKBOOK_BYTES)
        reading = read_workbook(file, options, preview, progress)
    elif start.startswith(b"PAR1\x15"):
        reading = read_parquet(file, options, preview, progress)
    else:
        stream = Stream(file, lambda: min(1, file.tell() / size) if size else 0, path)
        if start.startswith(b"\x1f\x8b"):
            stream = Stream(gzip.GzipFile(fileobj=file), stream.share_read)
        reading = read_delimited(stream, options, preview, progress)
    if reading.notes:
        reading.table.attrs[NOTES] = reading.notes
    progress(1)
    return reading
