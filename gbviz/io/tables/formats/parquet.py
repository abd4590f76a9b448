"""Parquet files, alone or as a folder of parts."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from io import BufferedIOBase
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import pandas as pd

from gbviz.io.tables import limits
from gbviz.io.tables.formats.typed import BATCH_CELLS, read_typed
from gbviz.io.tables.precedent import Precedent
from gbviz.io.tables.reading import Reading, ReadOptions, listed, quoted
from gbviz.io.tables.structure.layout import unique_names
from gbviz.io.tables.values.numbers import MAX_EXACT
from gbviz.utils.errors import GbvizError
from gbviz.utils.progress import Progress

_MAX_OTHER_FILES = 100  # a folder with more is not a table's
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


class Part(NamedTuple):
    file: BufferedIOBase | Path
    name: str = ""
    keys: tuple[tuple[str, str], ...] = ()  # the columns that folders such as year=2024 stand for


def parts_in(folder: Path) -> list[Part]:
    """In the order of their names, with part-2 before part-10."""
    if (folder / "_delta_log").exists():
        raise GbvizError("This is a Delta table, whose parts may hold deleted rows; export it.")
    found, others = list[Path](), 0
    for root, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name[0] not in "._" or "=" in name]
        paths = [Path(root, name) for name in names if name[0] not in "._"]
        parts = [p for p in paths if p.suffix.lower() in (".parquet", ".parq", ".pq")]
        found, others = found + parts, others + len(paths) - len(parts)
        if others > _MAX_OTHER_FILES:
            break
    if not found or others > _MAX_OTHER_FILES:
        raise GbvizError(f"Cannot read {folder}: it is a folder, but not one of Parquet parts.")
    found.sort(key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path)))
    return [_part(path, path.relative_to(folder)) for path in found]


def _part(path: Path, relative: Path) -> Part:
    pairs = (name.replace(_HIVE_NULL, "").partition("=") for name in relative.parts[:-1])
    return Part(
        path, relative.as_posix(), tuple((unquote(k), unquote(v)) for k, s, v in pairs if s)
    )


def read_parquet(
    parts: Sequence[Part],
    options: ReadOptions,
    precedent: Precedent,
    preview: bool,
    progress: Progress,
) -> Reading:
    try:
        import pyarrow.parquet
    except ImportError as error:
        raise GbvizError("Reading Parquet needs one more package: pip install pyarrow") from error
    try:
        abouts = [pyarrow.parquet.read_metadata(part.file) for part in parts]
        rows, width = _checked_shape(parts, abouts, is_whole=not (preview or options.sample_rows))
        budget, done = limits.TextBudget(options.sample_rows), 0

        def frames() -> Iterator[pd.DataFrame]:
            nonlocal done
            for part, about in zip(parts, abouts, strict=True):
                coded = _dictionary_columns(about)  # left coded until their size is known
                with pyarrow.parquet.ParquetFile(part.file, read_dictionary=coded) as parquet:
                    for batch in parquet.iter_batches(max(1, BATCH_CELLS // width)):
                        progress(min(1, done / max(1, rows)))
                        budget.spend(sum(map(_decoded_size, batch.columns)))
                        done += len(batch)
                        yield _frame(batch, part)

        keys = [key for key, _ in parts[0].keys]
        chosen = islice(frames(), 1 if preview else None)
        reading = read_typed(chosen, width, options, precedent, untyped=keys)
    except (pyarrow.ArrowException, UnicodeError) as error:
        cause = str(error).partition("\n")[0]
        raise GbvizError(f"This is not a Parquet file that can be read: {cause}") from error
    names = [part.name for part in parts]
    notes = (f"The table joins the parts {listed(names, 3)}.",) if len(parts) > 1 else ()
    return replace(reading, notes=notes + reading.notes, complete=not preview or done >= rows)


def _chunks(about: Any) -> list[Any]:
    groups = map(about.row_group, range(about.num_row_groups))
    return [group.column(column) for group in groups for column in range(group.num_columns)]


def _checked_shape(parts: Sequence[Part], abouts: list[Any], is_whole: bool) -> tuple[int, int]:
    names = [
        {*about.schema.to_arrow_schema().names, *dict(part.keys)}
        for part, about in zip(parts, abouts, strict=True)
    ]
    for part, own in zip(parts, names, strict=True):
        if differing := sorted(name for name in own ^ names[0] if not _is_index(name)):
            raise GbvizError(
                f"The parts {quoted(parts[0].name)} and {quoted(part.name)} are not of one table: "
                f"only one has {listed(differing, 3)}."
            )
    rows, width = sum(about.num_rows for about in abouts), max(1, len(names[0]))
    limits.check_shape(rows if is_whole else 0, width)
    size = listed_values = 0
    for about in abouts:
        for position, chunk in enumerate(_chunks(about)):
            column = about.schema.column(position % about.num_columns)
            size += max(chunk.total_uncompressed_size, chunk.num_values * column.length)
            listed_values += chunk.num_values * bool(column.max_repetition_level)
    limits.check_unpacked_size(size, limits.MAX_TEXT_BYTES)
    if listed_values > limits.MAX_CELLS:
        raise GbvizError(f"The table's lists hold more than {limits.MAX_CELLS:,} values.")
    return rows, width


def _dictionary_columns(about: Any) -> list[str]:
    texts = [chunk for chunk in _chunks(about) if chunk.physical_type == "BYTE_ARRAY"]
    deltas = {c.path_in_schema for c in texts if any("DELTA" in name for name in c.encodings)}
    coded = {c.path_in_schema for c in texts if any("DICTIONARY" in name for name in c.encodings)}
    return sorted(coded - deltas)


def _decoded_size(array: Any) -> int:
    """Of its text, in bytes."""
    from pyarrow import compute, types

    if types.is_dictionary(array.type) and _is_text(array.type.value_type):
        return compute.sum(compute.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    if types.is_struct(array.type):
        return sum(map(_decoded_size, array.flatten()))
    if types.is_nested(array.type):
        return _decoded_size(array.values)
    return array.nbytes if _is_text(array.type) else 0


def _is_text(kind: Any) -> bool:
    return str(kind).removeprefix("large_") in ("string", "binary")


def _is_index(name: str) -> bool:
    """The unnamed index of a saved DataFrame."""
    return name.startswith("__index_level_")


def _frame(batch: Any, part: Part) -> pd.DataFrame:
    arrays = zip(unique_names(batch.schema.names), batch.columns, strict=True)
    columns = {name: _column(array) for name, array in arrays if not _is_index(name)}
    return pd.DataFrame(columns | {key: value for key, value in part.keys if key not in columns})


def _column(array: Any) -> pd.Series:
    from pyarrow import types

    if types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if types.is_null(array.type):
        array = array.cast("float64")
    column = array.to_pandas(date_as_object=False)
    is_decimal = types.is_decimal(array.type)
    if is_decimal:
        column = column.astype(float)
    is_whole = array.type.scale == 0 if is_decimal else types.is_integer(array.type)
    if is_whole and column.dtype.kind == "f" and column.abs().max() >= MAX_EXACT:
        return array.cast("string").to_pandas()  # floats would merge long IDs
    is_plain = types.is_boolean(array.type) or str(array.type).endswith("string")
    return (
        column.map(str, na_action="ignore")
        if column.dtype.kind in "Om" and not is_plain
        else column
    )
