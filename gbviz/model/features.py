"""Columns as a model sees them, and the encoding of tables into one float matrix."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np
import pandas as pd

from gbviz.model.errors import GbvizError
from gbviz.model.kernels import frozen

OTHER = "(any other)"  # a category that stands for every value that the others do not name


class Kind(StrEnum):
    NUMBER = "number"
    CATEGORY = "category"  # encoded as the position in `Feature.categories`
    DATE = "date"  # encoded as seconds since 1970


@dataclass(frozen=True)
class Feature:
    name: str
    kind: Kind = Kind.NUMBER
    categories: tuple[str, ...] = ()
    # Values in this closed range count as missing, as with LightGBM's `zero_as_missing`.
    missing_range: tuple[float, float] | None = None


def category_name(value: Any) -> str:
    """One spelling per level, so that 3 and 3.0 are the same category."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def as_frame(X: Any) -> pd.DataFrame:
    """Any table-like input as a DataFrame with distinct text names; arrays get x0, x1, ..."""
    if isinstance(X, pd.Series | Mapping):
        try:
            X = pd.DataFrame(X)
        except ValueError as error:
            raise GbvizError(f"X is not a table: {error}") from error
    if isinstance(X, pd.DataFrame):
        names = [str(name) for name in X.columns]
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise GbvizError(f"Two columns are both named {repeated[0]!r}; rename one.")
        return X.set_axis(names, axis=1)
    array = X if isinstance(X, np.ndarray) else np.asarray(X, dtype=object)
    if array.ndim != 2:
        raise GbvizError(f"X must be a table of rows and columns, but its shape is {array.shape}.")
    names = [f"x{column}" for column in range(array.shape[1])]
    return pd.DataFrame(array, columns=names, copy=False).infer_objects()


def describe_column(name: str, column: pd.Series, kind: Kind | None = None) -> Feature:
    """The feature for a column; `kind` overrules what its type suggests."""
    if kind is None:
        if pd.api.types.is_datetime64_any_dtype(column):
            kind = Kind.DATE
        elif pd.api.types.is_numeric_dtype(column) or column.isna().all():
            kind = Kind.NUMBER
        else:
            kind = Kind.CATEGORY
    if kind is not Kind.CATEGORY:
        return Feature(name, kind)
    return Feature(name, kind, tuple(dict.fromkeys(map(category_name, sorted_levels(column)))))


def sorted_levels(column: pd.Series) -> list[Any]:
    """The distinct values as plain Python objects: numbers in order, then text in order."""
    levels = pd.Series(column.dropna().unique()).tolist()
    return sorted(levels, key=lambda v: (0, v) if isinstance(v, int | float) else (1, str(v)))


def describe_columns(X: Any) -> tuple[Feature, ...]:
    frame = as_frame(X)
    if _is_numeric(frame):
        return tuple(map(Feature, frame.columns))
    return tuple(describe_column(name, column) for name, column in frame.items())


def _is_numeric(frame: pd.DataFrame) -> bool:
    """Then it can be taken whole; pandas is slow to hand out thousands of columns."""
    return all(isinstance(dtype, np.dtype) and dtype.kind in "fiub" for dtype in frame.dtypes)


def encode(features: Sequence[Feature], X: Any) -> np.ndarray:
    """(rows, features) float64, NaN where missing. DataFrames match by name, arrays by position."""
    plain = all(f.kind is Kind.NUMBER and f.missing_range is None for f in features)
    is_numeric = isinstance(X, np.ndarray) and X.dtype.kind in "fiub"
    if plain and is_numeric and X.shape[1:] == (len(features),):
        return frozen(X)
    frame = as_frame(X)
    if isinstance(X, pd.DataFrame | pd.Series | Mapping):
        if absent := [f.name for f in features if f.name not in frame.columns]:
            listed = ", ".join(map(repr, absent[:8])) + (", ..." if len(absent) > 8 else "")
            raise GbvizError(f"The data lacks columns that the model needs: {listed}.")
    elif frame.shape[1] != len(features):
        raise GbvizError(f"The model has {len(features)} features, but X has {frame.shape[1]}.")
    else:
        frame = frame.set_axis([f.name for f in features], axis=1)
    if plain and _is_numeric(frame := frame[[feature.name for feature in features]]):
        return frozen(frame.to_numpy(np.float64))
    by_column = np.empty((len(features), len(frame)))
    for index, feature in enumerate(features):
        column = frame[feature.name]
        by_column[index] = encode_column(feature, column)
        if feature.categories and _are_numbers(column) and not _any_number(feature.categories):
            raise GbvizError(
                f"The model knows the categories of {feature.name!r} by name, such as "
                f"{feature.categories[0]!r}, but the data has numbers. Give that column the names."
            )
    return frozen(by_column.T)


def _are_numbers(column: pd.Series) -> bool:
    return column.infer_objects().dtype.kind in "fiu" and bool(column.notna().any())


def _any_number(names: Sequence[str]) -> bool:
    return bool(pd.to_numeric(pd.Series(names), errors="coerce").notna().any())


def require_codes(feature: Feature, column: pd.Series) -> None:
    """For a feature whose categories the model knows by number only."""
    levels = pd.Series(column.dropna().unique(), dtype=object)
    is_coded = pd.to_numeric(levels, errors="coerce").notna().all()
    if is_coded and isinstance(column.dtype, pd.CategoricalDtype):  # its codes are positions
        names = tuple(map(category_name, column.cat.categories))
        is_coded = names in (feature.categories[:-1], tuple(map(str, range(len(names)))))
    if not is_coded:
        raise GbvizError(
            f"The model knows the categories of {feature.name!r} by number only, but the data "
            "has names. Give that column the codes that it had in training."
        )


def encode_row(features: Sequence[Feature], row: Any) -> np.ndarray:
    """(features,) from a sequence, a Series, a mapping or a one-row table."""
    if isinstance(row, pd.Series | Mapping):
        row = pd.DataFrame([dict(row)])
    elif np.ndim(np.asarray(row, dtype=object)) == 1:
        row = [list(row)]
    encoded = encode(features, row)
    if len(encoded) != 1:
        raise GbvizError(f"Expected one row, but got {len(encoded)}.")
    return encoded[0]


def encode_column(feature: Feature, column: pd.Series) -> np.ndarray:
    if feature.kind is Kind.CATEGORY:
        positions, levels = pd.factorize(column)
        code_of = {name: code for code, name in enumerate(feature.categories)}
        unseen = code_of.get(OTHER, np.nan)
        if OTHER in code_of and all(name.isdigit() for name in feature.categories[:-1]):
            require_codes(feature, column)
        codes = [code_of.get(category_name(level), unseen) for level in levels]
        return np.array([*codes, np.nan])[positions]  # position -1 is a missing cell
    if feature.kind is Kind.DATE:
        dates = pd.to_datetime(column, errors="coerce", utc=True)
        converted = (dates - pd.Timestamp(0, tz="UTC").as_unit("s")).dt.total_seconds()
    else:
        converted = pd.to_numeric(column, errors="coerce")
    values = converted.to_numpy(dtype=np.float64, na_value=np.nan)
    if converted.dtype != column.dtype:
        unreadable = np.flatnonzero(np.isnan(values) & column.notna().to_numpy())
        if len(unreadable):
            raise GbvizError(
                f"Column {feature.name!r} should hold {feature.kind}s, "
                f"but row {unreadable[0]} has {column.iloc[unreadable[0]]!r}."
            )
    if feature.missing_range is not None:
        low, high = feature.missing_range
        values = np.where((low <= values) & (values <= high), np.nan, values)
    return values
