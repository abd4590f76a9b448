"""The tables and columns of numpy, scipy, polars, pyarrow and plain Python, as those of pandas.

Nothing here imports those libraries: whoever has one of their objects has done so already.
"""

import sys
from collections.abc import Mapping
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from gbviz.utils.errors import GbvizError

MAX_SPARSE_CELLS, MAX_SPARSE_COLUMNS = 50_000_000, 100_000


def is_sparse(X: Any) -> bool:
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(X)


def labelled_table(X: Any) -> pd.DataFrame | None:
    """X as a DataFrame if its columns have labels; None for an array or a list of rows."""
    if isinstance(X, pd.DataFrame):
        return X
    if isinstance(X, pd.Series):
        return X.to_frame()
    if isinstance(X, np.ndarray):
        names = X.dtype.names
        return None if names is None else _table_of({name: X[name] for name in names})
    if is_sparse(X):  # before mappings, since one sparse format is a dict
        return None
    if isinstance(X, Mapping):
        return _table_of(X)
    if isinstance(X, list | tuple):
        return pd.DataFrame(list(map(_by_name, X))) if X and all(map(_has_labels, X)) else None
    if "pyarrow" in sys.modules and isinstance(X, sys.modules["pyarrow"].RecordBatch):
        X = sys.modules["pyarrow"].Table.from_batches([X])
    if "pyarrow" in sys.modules and isinstance(X, sys.modules["pyarrow"].Table):
        check_distinct(X.column_names)
    table = nw.from_native(X, pass_through=True, allow_series=True)
    if isinstance(table, nw.LazyFrame):
        table = table.collect()
    if isinstance(table, nw.Series):
        table = table.to_frame()
    if not isinstance(table, nw.DataFrame):
        return None
    # pyarrow keeps the index of a DataFrame under such a name.
    names = tuple(name for name in table.columns if not name.startswith("__index_level_"))
    return pd.DataFrame({name: _from_narwhals(table[name]) for name in names}, copy=False)


def check_distinct(names: list[str]) -> None:
    if len(set(names)) < len(names):
        repeated = pd.Index(names)[pd.Index(names).duplicated()][0]
        raise GbvizError(f"Two columns are both named {repeated!r}; rename one.")


def unlabelled_table(X: Any, absent: float) -> pd.DataFrame:
    """An array or a list of rows. `absent` fills the cells that a sparse matrix leaves out."""
    array = _dense(X, absent) if is_sparse(X) and X.ndim == 2 else _array_of(X)
    if array.ndim != 2:
        found = f"its shape is {array.shape}" if array.ndim else f"it is a {type(X).__name__}"
        if array.ndim == 1 and len({np.size(row) for row in array[:1000]}) > 1:
            found = "its rows differ in length"
        raise GbvizError(f"X must be a table of rows and columns, but {found}.")
    table = pd.DataFrame(array, copy=False)
    return table.infer_objects() if array.dtype == object else table


def series_of(values: Any, called: str) -> pd.Series:
    """One column of values, which may come as a table of one column."""
    if isinstance(values, pd.Series):
        return values
    if isinstance(values, pd.Index | pd.api.extensions.ExtensionArray):
        return pd.Series(values)
    table = labelled_table(values)
    if table is not None and table.shape[1] == 1:
        return table.iloc[:, 0].rename(None if table.columns[0] == "" else table.columns[0])
    if table is None:
        array = _dense(values.reshape(-1, 1), 0) if _is_sparse_column(values) else _array_of(values)
        if array.ndim and array.shape[1:] in ((), (1,)):
            dtype = object if array.dtype == object else None
            return pd.Series(array.ravel(), dtype=dtype, copy=False)
    shape = getattr(values, "shape", None) or (array if table is None else table).shape
    raise GbvizError(f"{called} must be one column of values, but its shape is {shape}.")


def table_of_row(row: Any) -> Any:
    """A single row as a table of one row. What is a table already stays as it is."""
    if is_sparse(row):
        return row.reshape(1, -1) if row.ndim == 1 else row
    if isinstance(row, np.void):  # a record of a structured array
        return np.array([row])
    if isinstance(row, np.ndarray):
        return row[None] if row.ndim == 1 and not row.dtype.names else row
    if _has_labels(row):
        return [row]
    is_table = hasattr(row, "columns") or np.asarray(row, dtype=object).ndim != 1
    return row if is_table else [list(row)]


def _has_labels(row: Any) -> bool:
    """A named tuple has lost its labels if pandas had to put _1 for one of them."""
    if isinstance(row, tuple) and (fields := getattr(row, "_fields", ())):
        return not any(name.startswith("_") for name in fields)
    return isinstance(row, Mapping | pd.Series)


def _by_name(row: Any) -> dict[Any, Any]:
    return row._asdict() if isinstance(row, tuple) else dict(row)  # type: ignore[attr-defined]


def _is_sparse_column(values: Any) -> bool:
    return is_sparse(values) and values.shape[1:] in ((), (1,))


def _table_of(columns: Mapping[Any, Any]) -> pd.DataFrame:
    def cells(name: object, values: Any) -> Any:
        if isinstance(values, pd.Series | Mapping) or np.isscalar(values) or values is None:
            return values
        if isinstance(values, list | tuple):
            return pd.array(np.fromiter(values, object, len(values)), dtype=object, copy=False)
        return series_of(values, f"Column {name!r}").array if np.ndim(values) else values

    try:
        return pd.DataFrame({name: cells(name, values) for name, values in columns.items()})
    except ValueError as error:
        raise GbvizError(f"The given columns are not a table: {error}") from error


def _from_narwhals(column: nw.Series[Any]) -> Any:
    """Without `to_pandas`, for which polars would need pyarrow."""
    dtype = column.dtype
    if dtype.is_float() or (dtype.is_integer() and dtype not in (nw.Int128, nw.UInt128)):
        return column.to_numpy()
    if isinstance(dtype, nw.Datetime) and dtype.time_zone:
        return pd.Series(column.to_numpy()).dt.tz_localize("UTC").dt.tz_convert(dtype.time_zone)
    if dtype in (nw.String, nw.Boolean, nw.Datetime, nw.Duration):
        return column.to_numpy()
    cells = np.fromiter(column.to_list(), object, len(column))
    return pd.Categorical(cells) if dtype in (nw.Categorical, nw.Enum) else cells


def _array_of(values: Any) -> np.ndarray:
    """A plain array, in which masked cells are missing."""
    if isinstance(values, list | tuple) and np.ma.MaskedArray in set(map(type, values)):
        values = [each.tolist() if np.ma.isMaskedArray(each) else each for each in values]
    array = np.asarray(values, dtype=None if hasattr(values, "__array__") else object)
    if not array.dtype.isnative:  # which pandas refuses
        array = array.astype(array.dtype.newbyteorder())
    if not np.ma.is_masked(values):
        return array
    if array.dtype.kind in "mM":
        return np.where(values.mask, np.array("NaT", array.dtype), array)
    return np.where(
        values.mask, np.nan, array if array.dtype.kind in "fiu" else array.astype(object)
    )


def check_sparse_size(rows: int, columns: int) -> None:
    if rows * columns > MAX_SPARSE_CELLS or columns > MAX_SPARSE_COLUMNS:
        raise GbvizError(
            f"The sparse data has {rows:,} rows and {columns:,} columns. gbviz fills in every "
            f"cell, up to {MAX_SPARSE_CELLS:,} cells and {MAX_SPARSE_COLUMNS:,} columns; "
            "pass a part of it."
        )


def _dense(matrix: Any, absent: float) -> np.ndarray:
    rows, columns = map(int, matrix.shape)
    check_sparse_size(rows, columns)
    stored = matrix.tocoo(copy=True)
    stored.sum_duplicates()
    array = np.full((rows, columns), absent, np.result_type(stored.dtype, np.float64))
    array[stored.row, stored.col] = stored.data
    return array
