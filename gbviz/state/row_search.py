"""Finding rows by what their cells hold, in every column of the table, used or not."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gbviz.io.preparation.roles import Role, default_role
from gbviz.io.preparation.source import Source
from gbviz.model.data.features import category_name
from gbviz.text.numbers import plain
from gbviz.utils.progress import Progress, no_progress

_NO_MATCH, _PARTIAL, _EXACT = range(3)
_DECIMAL = re.compile(r"[+-]?(?:\d+\.?|\d*\.(\d+))")


@dataclass(frozen=True, eq=False)
class Matches:
    rows: np.ndarray  # of the data set; exact matches come first
    columns: np.ndarray  # for each, the position in the table of the column that matched; or −1


def cell_text(source: Source, column: str, row: int) -> str:
    """One cell of a data set's row as the table has it; empty if it is missing."""
    position, parts = int(source.table_rows[row]), _parts(source, column)
    is_test = position >= len(source.table)
    cells = parts[is_test]
    return "" if cells is None else _text(cells.iloc[position - len(source.table) * is_test])


def find_rows(
    source: Source, text: str, column: str | None = None, progress: Progress = no_progress
) -> Matches:
    """The rows that hold `text` in one column, or in any. No text finds every row.

    Text and dates match in part, whatever their case. Numbers match to the digits that are typed.
    """
    count, text, names = source.dataset.n_rows, text.strip(), list(source.table.columns)
    if not text:
        return Matches(np.arange(count), np.full(count, -1))
    used = set(source.columns_in_use)
    best, places = np.zeros(count, np.int8), np.full(count, -1)
    for place, name in enumerate(names):
        if column in (None, name):
            progress(place / len(names))
            tables = source.table, source.test_table
            grades = [
                np.zeros(len(table), np.int8) if cells is None else _grades(cells, text)
                for table, cells in zip(tables, _parts(source, name), strict=True)
                if table is not None
            ]
            own = np.concatenate(grades)[source.table_rows]
            own = 2 * own + (own > 0) * (name not in used)  # an ID wins over an equal measurement
            places[own > best], best = place, np.maximum(best, own)
    rows = np.flatnonzero(best)
    rows = rows[np.argsort(-best[rows], stable=True)]
    return Matches(rows, places[rows])


def names_rows(source: Source, column: str) -> bool:
    """Whether a column's cells can stand for their rows, as IDs and names can."""
    cells = source.table[column]
    if column in source.columns_in_use:
        return False
    return default_role(cells).role is Role.IGNORED or (cells.dtype.kind != "f" and cells.is_unique)


def _parts(source: Source, column: str) -> list[pd.Series | None]:
    """A column of the table and of the test table, as written where that was kept."""
    pairs = (source.written, source.table), (source.test_written, source.test_table)
    return [
        next((t[column] for t in pair if t is not None and column in t), None) for pair in pairs
    ]


def _text(cell: object) -> str:
    if pd.isna(cell):
        return ""
    is_time = isinstance(cell, pd.Timestamp)
    return str(cell).removesuffix(" 00:00:00") if is_time else category_name(cell)


def _grades(cells: pd.Series, text: str) -> np.ndarray:
    if cells.dtype.kind in "fiu":
        return _number_grades(cells, plain(text))
    codes, levels = pd.factorize(cells)
    spelled = pd.Series(levels).astype(str).str.lower()
    grades = spelled.str.contains(text.lower(), regex=False).to_numpy(np.int8)
    grades = grades + (spelled == text.lower()).to_numpy(np.int8)
    return np.append(grades, np.int8(_NO_MATCH))[codes]  # code −1 is a missing cell


def _number_grades(cells: pd.Series, text: str) -> np.ndarray:
    try:
        number = int(text) if text.lstrip("+-").isdecimal() else float(text)
        equal = (cells == number).to_numpy(bool, na_value=False)
    except ValueError, OverflowError:
        return np.zeros(len(cells), np.int8)
    near = np.zeros(len(cells), bool)
    if (typed := _DECIMAL.fullmatch(text)) and typed[1]:
        values = cells.to_numpy(np.float64, na_value=np.nan)
        near = np.abs(values - number) <= 0.5 * 10.0 ** -len(typed[1])
    return np.where(equal, _EXACT, near * _PARTIAL).astype(np.int8)
