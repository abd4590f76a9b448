"""A table inside a zip file: raw bytes for plain columns, and lines of JSON for the others."""

import json
import re
from dataclasses import dataclass
from typing import Any
from zipfile import ZipFile

import numpy as np
import pandas as pd

from gbviz.io.project.time_zones import in_named_zone, in_zone
from gbviz.io.tables import NOTES
from gbviz.io.tables.limits import MAX_CELLS, MAX_COLUMNS
from gbviz.model.data.features import category_name
from gbviz.utils.errors import GbvizError
from gbviz.utils.progress import Progress

_RAW_KINDS = "fiubM"
_PLAIN_CELLS = (str, int, float, type(None))
_RESTORED_TYPES = re.compile(r"str|string|category|boolean|(U?Int|Float)\d+")
_CELLS_PER_LINE = 10_000  # each holds the interpreter, and so the window, for a moment only


@dataclass(frozen=True)
class StoredColumn:
    name: str
    dtype: str
    raw: bool
    zone: str | None = None  # of dates, whose bytes are in UTC


@dataclass(frozen=True)
class StoredTable:
    rows: int
    columns: tuple[StoredColumn, ...]
    notes: tuple[str, ...]


def write_table(
    archive: ZipFile, prefix: str, table: pd.DataFrame, progress: Progress
) -> StoredTable:
    _check_shape(*table.shape)
    columns = []
    for index, (name, column) in enumerate(table.items()):
        progress(index / table.shape[1])
        column = in_named_zone(_without_arrow(column))
        zone = getattr(column.dtype, "tz", None)
        column = column if zone is None else column.dt.tz_convert(None)
        raw = isinstance(column.dtype, np.dtype) and column.dtype.kind in _RAW_KINDS
        with archive.open(f"{prefix}{index}", "w", force_zip64=True) as entry:
            if raw:
                entry.write(np.ascontiguousarray(column.to_numpy()).view(np.uint8).data)
            for start in () if raw else range(0, len(column), _CELLS_PER_LINE):
                cells = column.iloc[start : start + _CELLS_PER_LINE].astype(object)
                cells = cells.where(cells.notna(), None).tolist()
                line = json.dumps([c if isinstance(c, _PLAIN_CELLS) else _plain(c) for c in cells])
                entry.write(f"{line}\n".encode())
        dtype = column.dtype.str if raw else str(column.dtype)
        columns.append(StoredColumn(name, dtype, raw, zone and str(zone)))
    return StoredTable(len(table), tuple(columns), tuple(table.attrs.get(NOTES, ())))


def read_stored_table(
    archive: ZipFile, prefix: str, stored: StoredTable, progress: Progress
) -> pd.DataFrame:
    _check_shape(stored.rows, len(stored.columns))
    columns = {}
    for index, column in enumerate(stored.columns):
        progress(index / len(stored.columns))
        read = _read_raw if column.raw else _read_cells
        columns[column.name] = read(archive, f"{prefix}{index}", column)
        if len(columns[column.name]) != stored.rows or len(columns) <= index:
            raise ValueError(f"column {column.name!r} does not fit its table")
    table = pd.DataFrame(columns, pd.RangeIndex(stored.rows), copy=False)
    if stored.notes:
        table.attrs[NOTES] = stored.notes
    return table


def with_plain_cells(column: pd.Series) -> pd.Series:
    """A column of any objects as a project holds it, so that it means the same when reopened."""
    codes, levels = pd.factorize(column)
    plain = [level if type(level) in _PLAIN_CELLS else category_name(level) for level in levels]
    try:
        "".join(map(str, plain)).encode()
    except UnicodeEncodeError as error:
        raise GbvizError(f"Column {column.name!r} holds text that is not valid Unicode.") from error
    return pd.Series(np.array([*plain, np.nan], object)[codes], dtype=object, name=column.name)


def _check_shape(rows: int, columns: int) -> None:
    if rows * max(columns, 1) > MAX_CELLS or columns > MAX_COLUMNS:
        raise GbvizError(
            f"A project's table may have up to {MAX_CELLS:,} cells in {MAX_COLUMNS:,} columns."
        )


def _without_arrow(column: pd.Series) -> pd.Series:
    """Numbers and times in pandas' own types, so that opening a project needs no pyarrow."""
    if not isinstance(column.dtype, pd.ArrowDtype) or column.dtype.kind not in _RAW_KINDS:
        return column
    zone = getattr(column.dtype.pyarrow_dtype, "tz", None)
    if column.dtype.kind == "M":
        times = pd.to_datetime(column.astype(object), utc=zone is not None)
        return times if zone is None else in_zone(times, zone)
    return pd.Series(pd.array(column.astype(object).to_numpy()))


def _plain(cell: Any) -> Any:
    """Categories are matched by their text, so that is all that a rarer type needs to keep."""
    if isinstance(cell, np.floating):
        return float(str(cell))
    return cell.item() if isinstance(cell, np.generic) and cell.dtype.kind in "iub" else str(cell)


def _read_raw(archive: ZipFile, name: str, column: StoredColumn) -> pd.Series:
    dtype = np.dtype(column.dtype)
    if dtype.kind not in _RAW_KINDS:
        raise TypeError(f"column {column.name!r} has the type {column.dtype!r}")
    values = pd.Series(np.frombuffer(archive.read(name), dtype), copy=False)
    return values if column.zone is None else in_zone(values.dt.tz_localize("UTC"), column.zone)


def _read_cells(archive: ZipFile, name: str, column: StoredColumn) -> pd.Series:
    cells: list[Any] = []
    with archive.open(name) as entry:
        for line in entry:
            cells += json.loads(line)
    values = pd.Series(cells, dtype=object)
    values = values.where(values.notna(), np.nan)
    if column.dtype.endswith("[pyarrow]"):  # only in format 1
        return values.convert_dtypes()
    return values.astype(column.dtype) if _RESTORED_TYPES.fullmatch(column.dtype) else values
