"""The one entrance for data from Python. It goes by values and names, not by types and places.

Tables may come from numpy, pandas, polars, pyarrow or scipy.sparse, or be lists or dicts.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gbviz.model.data.columns import as_labels, is_plain_number, parsed_numbers, settled
from gbviz.model.data.containers import (
    check_distinct,
    check_sparse_size,
    labelled_table,
    series_of,
    unlabelled_table,
)
from gbviz.model.data.weights import UNNAMED, checked_weights
from gbviz.utils.errors import GbvizError

if TYPE_CHECKING:
    from gbviz.model.data.features import Feature
    from gbviz.model.ensemble import Ensemble

# Columns that nobody named are numbered from 0: by gbviz, by pandas and by polars.
_DEFAULT_PREFIXES = ("x", "", "column_")
_LISTED_NAMES = 8


def as_frame(X: Any) -> pd.DataFrame:
    """X with distinct text names, and with column types that say what the values are.

    The columns of an array are named x0, x1, ... A cell that a sparse matrix leaves out is 0.
    """
    return _converted(_table(X, 0.0)[0], lambda _, column: settled(column))


def has_names(X: Any) -> bool:
    """Whether someone named the columns. An array's are not, nor those of `DataFrame(array)`."""
    table = labelled_table(X)
    return table is not None and not _are_default(list(map(str, table.columns)))


def as_column(y: Any) -> pd.Series:
    """One column, with a type that says what its values are."""
    return settled(series_of(y, "y"))


def paired(X: Any, y: Any, model: Ensemble | None = None) -> tuple[pd.DataFrame, pd.Series]:
    """X and y, checked to belong together row by row, and both indexed from 0.

    With a model, the table is that of `frame_for`.
    """
    frame, column = as_frame(X) if model is None else frame_for(model, X), as_column(y)
    _check_pairing(X, frame.index, y, column.index, "y")
    frame.index = pd.RangeIndex(len(frame))
    return frame, column.set_axis(frame.index)


def weights_apart(X: Any, sample_weight: Any) -> tuple[Any, np.ndarray | None, str | None]:
    """X without any column of weights, then the checked weights and their name, or None twice.

    `sample_weight` is None, a column of numbers, or the name of a column of X.
    """
    if sample_weight is None:
        return X, None, None
    table = _table(X, 0.0)[0]
    if isinstance(sample_weight, str):
        if sample_weight not in table:
            raise GbvizError(f"X has no column {sample_weight!r} to take the weights from.")
        name, column = sample_weight, table.pop(sample_weight)
        X = table if isinstance(X, pd.DataFrame) else table.reset_index(drop=True)
    else:
        name, column = UNNAMED, series_of(sample_weight, UNNAMED)
        _check_pairing(X, table.index, sample_weight, column.index, UNNAMED)
    return X, checked_weights(column.reset_index(drop=True), name), name


def _check_pairing(X: Any, rows: pd.Index, column: Any, its_rows: pd.Index, called: str) -> None:
    if len(rows) != len(its_rows):
        raise GbvizError(f"X has {len(rows):,} rows, but {called} has {len(its_rows):,}.")
    are_indexed = all(isinstance(each, pd.DataFrame | pd.Series) for each in (X, column))
    if are_indexed and _is_reordering(rows, its_rows):
        raise GbvizError(
            f"X and {called} have the same index in a different order. Pass {called}.loc[X.index] "
            f"to pair the rows by label, or {called}.to_numpy() to pair them by position."
        )


def frame_for(model: Ensemble, X: Any) -> pd.DataFrame:
    """The model's columns of X, in its order and under its names.

    They are found by name, or by position where the model or X has no real names. A cell that a
    sparse matrix leaves out is what the model's own library takes it for.
    """
    refuse_times(model, X)
    return select_features(model.given_features, X, absent_value(model))


def refuse_times(model: Ensemble, X: Any) -> None:
    """Another library saw dates and durations as numbers, in a unit that it did not record."""
    if model.origin is None or model.origin.library == "gbviz" or not isinstance(X, pd.DataFrame):
        return
    if times := {str(name) for name, dtype in X.dtypes.items() if dtype.kind in "mM"}:
        names, columns = [each.name for each in model.given_features], list(map(str, X.columns))
        if _are_default(names) and len(names) == len(columns):
            names = columns
        for name, feature in zip(names, model.given_features, strict=True):
            if name in times and feature.kind == "number":
                raise GbvizError(
                    f"Column {name!r} holds times, but the model takes numbers there. "
                    "Give it the numbers that it had in training."
                )


def select_features(features: Sequence[Feature], X: Any, absent: float = 0.0) -> pd.DataFrame:
    """`frame_for`, given only the features."""
    table, is_labelled = _table(X, absent)
    names, columns = [feature.name for feature in features], table.columns.tolist()
    if (found := _matched(names, columns, is_labelled)) != columns:
        table = table.take(table.columns.get_indexer(found), axis=1)
    if found != names:
        table.columns = names

    def convert(position: int, column: pd.Series) -> pd.Series:
        if features[position].kind == "category":  # which the model knows by their spelling
            return as_labels(column)
        column = settled(column)
        return parsed_numbers(column) if features[position].kind == "number" else column

    return _converted(table, convert)


def feature_position(model: Ensemble, X: Any, feature: Any) -> int:
    """Where a feature stands in the model, given its name in X or there, or else its position."""
    names = [each.name for each in model.features]
    spellings = [names]
    if has_names(X):
        given, columns = names[: len(model.given_features)], _table(X, 0.0)[0].columns.tolist()
        spellings.insert(0, _matched(given, columns, is_labelled=True))
    for spelling in spellings:
        if str(feature) in spelling:
            return spelling.index(str(feature))
    if pd.api.types.is_integer(feature) and 0 <= feature < len(names):
        return int(feature)
    raise GbvizError(f"The model has no feature {feature!r}.")


def _table(X: Any, absent: float) -> tuple[pd.DataFrame, bool]:
    """A frame of our own with text names, and whether X came with labels for its columns."""
    table = labelled_table(X)
    if table is None:
        table = unlabelled_table(X, absent)
        table.columns = _numbered("x", table.shape[1])
        return table, False
    table, labels = table.copy(deep=False), table.columns.tolist()
    check_distinct(names := list(map(str, labels)))
    if names != labels:
        table.columns = names
    return table, True


def _converted(table: pd.DataFrame, convert: Callable[[int, pd.Series], pd.Series]) -> pd.DataFrame:
    """Plain numbers are passed over, since pandas is slow to hand out thousands of columns."""
    changed, dtypes = {}, table.dtypes.tolist()
    check_sparse_size(len(table), sum(isinstance(dtype, pd.SparseDtype) for dtype in dtypes))
    for position, (name, dtype) in enumerate(zip(table.columns.tolist(), dtypes, strict=True)):
        if not is_plain_number(dtype):
            column = table[name]
            if (converted := convert(position, column)) is not column:
                changed[name] = converted
    if not changed:
        return table
    columns = {name: changed[name] if name in changed else table[name] for name in table.columns}
    result = pd.DataFrame(columns, copy=False)
    result.attrs = table.attrs
    return result


def _matched(names: list[str], columns: list[str], is_labelled: bool) -> list[str]:
    """The column for each of a model's features."""
    present, count = set(columns), len(names)
    if is_labelled and present.issuperset(names):
        return names
    if is_labelled and not _are_default(columns):
        # LightGBM writes the spaces in names as underscores.
        spelled = {name.replace(" ", "_"): name for name in present.difference(names)}
        found = [name if name in present else spelled.get(name, name) for name in names]
        if present.issuperset(found):
            return found
        # A shared name shows that the model's x0, x1, ... are real, unless X just counts from 1.
        is_unrelated = present.isdisjoint(names) or columns == _numbered("x", count + 1)[1:]
        if not (_are_default(names) and is_unrelated):
            absent = [repr(name) for name in found if name not in present]
            listed = ", ".join(absent[:_LISTED_NAMES]) + ", ..." * (len(absent) > _LISTED_NAMES)
            raise GbvizError(f"The data lacks columns that the model needs: {listed}.")
    if len(columns) != count:
        raise GbvizError(f"The model has {count} features, but X has {len(columns)}.")
    return columns


def _numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number}" for number in range(count)]


def _are_default(names: list[str]) -> bool:
    return any(names == _numbered(prefix, len(names)) for prefix in _DEFAULT_PREFIXES)


def _is_reordering(first: pd.Index, second: pd.Index) -> bool:
    if first.nlevels != second.nlevels or first.equals(second):
        return False
    if not (first.isin(second).all() and second.isin(first).all()):
        return False
    return first.tolist() != second.tolist()  # `equals` also tells types of index apart


def absent_value(model: Ensemble) -> float:
    """What a cell that a sparse matrix leaves out stands for, in the model's own library."""
    return np.nan if model.origin and model.origin.absent_is_missing else 0.0
