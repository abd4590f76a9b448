"""Deciding what a column from Python holds by its values, whatever type it is stored as."""

import datetime
from decimal import Decimal
from numbers import Integral, Real

import numpy as np
import pandas as pd

from gbviz.utils.errors import GbvizError

_LARGEST_EXACT_INTEGER = 2**53  # in a float
_MOST_CODES = 20  # with more distinct numbers than this, text is taken to hold measurements
_MOST_MARKERS = 3
_SAMPLED_CELLS = 100


def is_plain_number(dtype: object) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "fiub"


def settled(column: pd.Series) -> pd.Series:
    """The column with a type that says what it holds: numbers, truth values, dates or categories.

    None, NaN, NA and NaT are all missing. Durations become seconds, and periods their first day.
    """
    column = as_labels(column)
    if column.dtype == object:
        column = _typed(column)
    if column.dtype.kind == "c":
        raise GbvizError(f"Column {column.name!r} holds complex numbers, which have no order.")
    if column.dtype.kind == "m":
        return column.dt.total_seconds()
    return column.dt.to_timestamp() if isinstance(column.dtype, pd.PeriodDtype) else column


def as_labels(column: pd.Series) -> pd.Series:
    """The column with its cells as they are, stored so that they can be told apart by pandas."""
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    elif isinstance(column.dtype, pd.ArrowDtype):
        cells = column.array.__arrow_array__().to_pandas()
        column = cells.set_axis(column.index).rename(column.name)
    if column.dtype == object and pd.api.types.infer_dtype(column).startswith(("mixed", "unknown")):
        column = column.mask(np.array([cell is np.ma.masked for cell in column.to_numpy()], bool))
        for row, cell in enumerate(column.to_numpy()):
            if not pd.api.types.is_hashable(cell):
                raise GbvizError(
                    f"Column {column.name!r} has a {type(cell).__name__} in row {row}, "
                    "but a cell must hold one value."
                )
    return column


def _typed(column: pd.Series) -> pd.Series:
    """A column of Python objects, converted if they are all of one kind."""
    cells = column.to_numpy()
    if pd.api.types.infer_dtype(cells) == "string":
        return column
    is_known = ~pd.isna(cells)
    known = cells[is_known]
    types = set(map(type, known))

    def are_all(*kinds: type) -> bool:
        return all(issubclass(each, kinds) for each in types)

    if not types:
        return pd.Series(np.nan, column.index, name=column.name)
    if are_all(bool, np.bool_):
        values = pd.Series(known, dtype=bool if is_known.all() else "boolean")
    elif are_all(datetime.timedelta, np.timedelta64):  # first, as numpy's counts as an integer
        values = pd.Series(pd.to_timedelta(known))
    elif are_all(Real, Decimal, np.bool_):
        values = _numbers(column.name, known, are_all(Integral), is_known.all())
    elif are_all(datetime.date, np.datetime64):
        values = _dates(known)
    else:
        values = pd.Series(known).infer_objects()
        if values.dtype == object:
            return column
    if not is_known.all():
        values = values.set_axis(np.flatnonzero(is_known)).reindex(range(len(cells)))
    return values.set_axis(column.index).rename(column.name)


def _numbers(name: object, cells: np.ndarray, are_whole: bool, is_complete: bool) -> pd.Series:
    try:
        floats = cells.astype(np.float64)
    except OverflowError as error:
        raise GbvizError(f"Column {name!r} has a number beyond ±1.8e308.") from error
    largest = np.abs(floats).max()
    if are_whole and largest < 2**63 and (is_complete or largest >= _LARGEST_EXACT_INTEGER):
        return pd.Series(cells.astype(np.int64), dtype=np.int64 if is_complete else "Int64")
    return pd.Series(floats)


def _dates(cells: np.ndarray) -> pd.Series:
    dates = pd.Series(cells).infer_objects()
    if dates.dtype != object:
        return dates
    # Days, several time zones, or years that nanoseconds cannot reach.
    has_zone = any(getattr(cell, "tzinfo", None) for cell in cells)
    return pd.Series(pd.to_datetime(cells, utc=True)) if has_zone else dates.astype("M8[us]")


def _is_text(column: pd.Series) -> bool:
    return column.dtype == object or isinstance(column.dtype, pd.StringDtype)


def _number_in(cell: object) -> float | None:
    """NaN for blank text, and None for what is not a number."""
    try:
        return float(str(cell).strip() or "nan")
    except ValueError:
        return None


def parsed_numbers(column: pd.Series) -> pd.Series:
    """A column that should hold numbers, with any text read as such and blank text missing."""
    if not _is_text(column):
        return column
    positions, levels = pd.factorize(column)
    numbers = list(map(_number_in, levels))
    if None in numbers:
        row = int(np.argmax(positions == numbers.index(None)))
        raise GbvizError(
            f"Column {column.name!r} should hold numbers, but row {row} has {column.iloc[row]!r}."
        )
    return pd.Series(np.array([*numbers, np.nan])[positions], column.index, name=column.name)


def holds_measurements(column: pd.Series) -> bool:
    """Whether text is really many different numbers, with a marker such as "?" at most.

    Whole numbers that are written as text are codes, and so are those with a leading zero.
    """
    if not _is_text(column):
        return False
    sample = column.array[:: len(column) // _SAMPLED_CELLS + 1].tolist()
    sample = {cell for cell in sample if not pd.isna(cell)}
    if sample and all(_number_in(cell) is None for cell in sample):  # spares most text the rest
        return False
    levels = {cell: _number_in(cell) for cell in column.dropna().unique().tolist()}
    numbers = {cell: value for cell, value in levels.items() if value is not None}
    if len(numbers) <= _MOST_CODES or len(levels) - len(numbers) > _MOST_MARKERS:
        return False
    texts = [cell for cell in numbers if isinstance(cell, str) and cell.strip()]
    if any(text[0] == "0" and text[1:2].isdigit() for text in texts):
        return False
    return len(texts) < len(numbers) / 2 or any("." in text for text in texts)
