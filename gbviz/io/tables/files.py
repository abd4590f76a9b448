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

from gbviz.io.tables import formats, limits
from gbviz.io.tables.parquet import Part, parts_in, read_parquet
from gbviz.io.tables.precedent import Precedent
from gbviz.io.tables.reading import Reading, ReadOptions, UnclearTableError
from gbviz.io.tables.stata import read_stata
from gbviz.io.tables.text import Stream, read_delimited
from gbviz.io.tables.workbook import read_workbook
from gbviz.model.errors import GbvizError
from gbviz.model.progress import Progress, no_progress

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
    like: Reading | None = None,
    categories: Mapping[str, Sequence[str]] = {},
    preview: bool = False,
    progress: Progress = no_progress,
) -> Reading:
    """The table with what was detected. A preview reads only the start of a long file.

    `like` is the reading of the training table: its conventions hold unless this file proves
    others, and its columns keep their kinds. `categories` has those of a model, by column: a cell
    that matches one as written, or else as a number or truth value, gets its name.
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
            with BufferedReader(FileIO(path), formats.START_BYTES) as file:
                if _PICKLE_SUFFIXES & {suffix.lower() for suffix in path.suffixes[-2:]}:
                    raise GbvizError(formats.PICKLES)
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
    formats.refuse_other_formats(data[: formats.START_BYTES])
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
    packed = formats.unpacked(stream.file, options.sheet)
    if packed:
        stream = replace(stream, file=packed.file, path=None)
        options = replace(options, sheet=None) if packed.tables else options
    file, start = stream.file, stream.file.peek(formats.START_BYTES)
    formats.refuse_other_formats(start)

    def content() -> bytes:
        limit = min(stream.limit, limits.MAX_WORKBOOK_BYTES)
        limits.check_unpacked_size(len(data := file.read(limit + 1)), limit)
        return data

    if start.startswith((formats.ZIP, formats.OLD_WORKBOOK)):
        reading = read_workbook(BytesIO(content()), options, precedent, preview, progress)
    elif start.startswith(formats.PARQUET):
        part = Part(BytesIO(content()) if packed else file)
        reading = read_parquet([part], options, precedent, preview, progress)
    elif formats.STATA.match(start):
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
