"""The ways in: a file of any supported format, or pasted text."""

import lzma
import os
import warnings
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from io import BufferedReader, BytesIO, FileIO
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import pandas as pd

from gbviz.io.tables import limits
from gbviz.io.tables.formats import detection
from gbviz.io.tables.formats.parquet import Part, parts_in, read_parquet
from gbviz.io.tables.formats.stata import read_stata
from gbviz.io.tables.formats.text import Stream, read_delimited
from gbviz.io.tables.formats.workbook import read_workbook
from gbviz.io.tables.precedent import Precedent
from gbviz.io.tables.reading import Reading, ReadOptions, UnclearTableError
from gbviz.utils.errors import GbvizError
from gbviz.utils.progress import Progress, no_progress

NOTES = "notes"  # the key in `DataFrame.attrs` under which a table carries its reading's notes

_DETECT = ReadOptions()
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
    """Read a table from delimited text, a workbook, Parquet or Stata, compressed or not.

    Whatever is None is detected. A file that could be read in two ways is refused, with the name
    of the argument that settles it.

    Args:
        path: The file, or a folder of Parquet parts.
        sheet: A workbook's sheet, by name or position.
        encoding: Of a text file, such as "cp1252".
        separator: The character between cells.
        decimal: The decimal mark, "." or ",".
        header: Whether the first row holds the columns' names.
        skip_lines: The number of lines above the table.
        day_first: Whether 01/02/2024 is in February.
        missing: Markers of missing cells, besides the usual ones.
        text_columns: Columns to keep as they are written.
        sample_rows: Read only so many rows, drawn at random.
        progress: Called with the share done, from 0 to 1.

    Returns:
        A DataFrame with numbers as numbers, dates as dates and missing cells as NaN. Cells that do
        not fit their column are named in a `TableWarning`. `attrs["notes"]` lists all notes.

    Example:
        >>> gbviz.read_table("data/penguins.csv").shape
        (344, 8)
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
    like: Reading | None = None,
    categories: Mapping[str, Sequence[str]] = {},
    preview: bool = False,
    progress: Progress = no_progress,
) -> Reading:
    """As `read_table`, but with all that was detected beside the table.

    Args:
        path: The file, or a folder of Parquet parts.
        options: What is known of the file; the fields are the arguments of `read_table`.
        like: The reading of the training table. Its conventions hold unless this file proves
            others, and its columns keep their kinds.
        categories: Those of a model, by column. A cell that matches one as written, or else as a
            number or truth value, gets its name.
        preview: Read only the start of a long file.
        progress: Called with the share done, from 0 to 1.

    Returns:
        A `Reading`, with the `table`, the `options` in force and the reader's `notes`.

    Example:
        >>> read_file("data/penguins.csv").options.separator
        ','
    """
    if not isinstance(path, str | os.PathLike):
        raise GbvizError(f"Expected the path of a file, but got a {type(path).__name__}.")
    path = Path(os.path.expanduser(path))  # noqa: PTH111 - `Path` raises for an unknown user
    precedent = Precedent(like, categories)
    options = precedent.completing(options)
    progress(0)
    try:
        if path.is_dir():
            reading = read_parquet(parts_in(path), options, precedent, preview, progress)
        else:
            with BufferedReader(FileIO(path), detection.START_BYTES) as file:
                if _PICKLE_SUFFIXES & {suffix.lower() for suffix in path.suffixes[-2:]}:
                    raise GbvizError(detection.PICKLES)
                stream = _stream(file, path.stat().st_size, path)
                reading = _read(stream, options, precedent, preview, progress)
    except (OSError, EOFError, zlib.error, lzma.LZMAError, BadZipFile) as error:
        cause = str(getattr(error, "strerror", None) or error).partition("\n")[0]
        raise GbvizError(f"Cannot read {path}: {cause}.") from error
    return _delivered(reading, progress)


def read_text(
    text: str,
    options: ReadOptions = _DETECT,
    *,
    like: Reading | None = None,
    categories: Mapping[str, Sequence[str]] = {},
    preview: bool = False,
    progress: Progress = no_progress,
) -> Reading:
    """As `read_file`, for text such as cells copied from a spreadsheet."""
    data, precedent = text.encode(errors="replace"), Precedent(like, categories)
    options = replace(precedent.completing(options), encoding="utf_8")
    progress(0)
    detection.refuse_other_formats(data[: detection.START_BYTES])
    stream = _stream(BufferedReader(BytesIO(data)), len(data), None)
    return _delivered(read_delimited(stream, options, precedent, preview, progress), progress)


def _stream(file: Any, size: int, path: Path | None) -> Stream:
    limits.check_unpacked_size(size, limits.MAX_TEXT_BYTES)
    return Stream(
        file, lambda: min(1, file.tell() / size) if size else 0, limits.most_unpacked(size), path
    )


def _read(
    stream: Stream, options: ReadOptions, precedent: Precedent, preview: bool, progress: Progress
) -> Reading:
    """A file's first bytes tell its format more truly than its name."""
    packed = detection.unpacked(stream.file, options.sheet)
    if packed:
        stream = replace(stream, file=packed.file, path=None)
        options = replace(options, sheet=None) if packed.tables else options
    file, start = stream.file, stream.file.peek(detection.START_BYTES)
    detection.refuse_other_formats(start)

    def content() -> bytes:
        limit = min(stream.limit, limits.MAX_WORKBOOK_BYTES)
        limits.check_unpacked_size(len(data := file.read(limit + 1)), limit)
        return data

    if start.startswith((detection.ZIP, detection.OLD_WORKBOOK)):
        reading = read_workbook(BytesIO(content()), options, precedent, preview, progress)
    elif start.startswith(detection.PARQUET):
        part = Part(BytesIO(content()) if packed else file)
        reading = read_parquet([part], options, precedent, preview, progress)
    elif detection.STATA.match(start):
        reading = read_stata(content(), options, precedent, preview, progress)
    else:
        reading = read_delimited(stream, options, precedent, preview, progress)
    if packed and packed.tables:
        detected = replace(reading.options, sheet=packed.name)
        return replace(reading, options=detected, sheets=packed.tables)
    return reading


def _delivered(reading: Reading, progress: Progress) -> Reading:
    if reading.notes:
        reading.table.attrs[NOTES] = reading.notes
    progress(1)
    return reading
