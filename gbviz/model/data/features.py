"""Columns as a model sees them, and the encoding of tables into one float matrix."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

import numpy as np
import pandas as pd

from gbviz.model.data.category_hashes import category_hash, stand_in_name
from gbviz.model.data.columns import holds_measurements, is_plain_number
from gbviz.model.data.containers import table_of_row
from gbviz.model.data.formulas import Formula, evaluate
from gbviz.model.data.inputs import as_frame, select_features
from gbviz.utils.arrays import frozen
from gbviz.utils.errors import GbvizError

OTHER = "(any other)"  # a category that stands for every value that the others do not name
_TRUTH = {"0": "False", "1": "True", "False": "0", "True": "1"}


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
    is_offset: bool = False  # a number that is added to the raw score, and that no tree asks about
    only_for_offset: bool = False  # its logarithm is the offset, and training never saw it
    # For a computed column. These come last, and read only the columns that the user gives.
    formula: Formula | None = None
    # CatBoost's, one for each category before `OTHER`. A value that no name matches goes by them.
    hashes: tuple[int, ...] = ()
    holds_values: bool = False  # its categories are the user's own, even if they look like codes
    # Closed ranges of encoded values for which a folded pipeline's splits do not hold.
    excluded: tuple[tuple[float, float], ...] = ()
    # A pipeline's value for an empty cell, so that only `missing_range` is missing.
    fill: float | None = None

    @property
    def is_learnable(self) -> bool:
        """Whether a tree could have asked about it."""
        return not (self.is_offset or self.only_for_offset)


def given_features(features: Sequence[Feature]) -> Sequence[Feature]:
    """Those that a user's table holds: all but the computed ones."""
    count = len(features)
    while count and features[count - 1].formula is not None:
        count -= 1
    return features[:count]


def with_computed(features: Sequence[Feature], X: np.ndarray) -> np.ndarray:
    """(rows, features) whose computed columns follow from the given ones, which X begins with."""
    formulas = [feature.formula for feature in features if feature.formula is not None]
    if not formulas:
        return X
    return np.hstack([X[:, : len(features) - len(formulas)], evaluate(formulas, X)])


def takes_marker(feature: Feature) -> bool:
    """Whether a number could have stood for its missing values, or the other way round."""
    is_plain = feature.formula is None and feature.missing_range is None and not feature.is_offset
    return is_plain and feature.kind is Kind.NUMBER


def with_blanks_filled(features: Sequence[Feature], X: np.ndarray, value: float) -> np.ndarray:
    """Encoded rows with this number wherever a column of numbers has none."""
    return np.where(np.isnan(X) & np.array([*map(takes_marker, features)]), value, X)


def offset_position(features: Sequence[Feature]) -> int | None:
    """Where the offset stands among the features, if there is one."""
    return next((at for at, feature in enumerate(features) if feature.is_offset), None)


def with_offset(features: Sequence[Feature], name: str) -> tuple[Feature, ...]:
    """The features, with the one of this name as the offset."""
    named = [feature for feature in features if feature.name == name]
    if not named:
        raise GbvizError(f"There is no column {name!r} to take the offset from.")
    if named[0].kind is not Kind.NUMBER:
        raise GbvizError(f"The offset {name!r} must hold numbers.")
    if len(features) == 1:
        raise GbvizError(f"There is no column to split on beside the offset {name!r}.")
    return tuple(replace(feature, is_offset=feature.name == name) for feature in features)


def check_offsets(name: str, offsets: np.ndarray, rows: Any = None) -> None:
    """Refuse an offset that is missing or infinite. `rows` numbers them for the message."""
    for at in np.flatnonzero(~np.isfinite(offsets))[:1]:
        problem = "missing" if np.isnan(offsets[at]) else f"{offsets[at]}"
        raise GbvizError(
            f"The offset {name!r} is {problem} in row {at if rows is None else rows[at]}. "
            "It is added to the score, so every row needs a finite one."
        )


def category_name(value: Any) -> str:
    """One spelling per level, so that 3 and 3.0 are the same category."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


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
    """The features to train on, for a table from Python."""
    frame = as_frame(X)
    if _is_numeric(frame):
        return tuple(map(Feature, frame.columns))
    return tuple(
        describe_column(name, column, Kind.NUMBER if holds_measurements(column) else None)
        for name, column in frame.items()
    )


def _is_numeric(frame: pd.DataFrame) -> bool:
    """Then it can be taken whole; pandas is slow to hand out thousands of columns."""
    return all(map(is_plain_number, frame.dtypes))


def encode(features: Sequence[Feature], X: Any, absent: float = 0.0) -> np.ndarray:
    """(rows, features) float64, NaN where missing. Columns are found as by `inputs.frame_for`."""
    encoded = frozen(with_computed(features, _encoded(given_features(features), X, absent)))
    if (offset := offset_position(features)) is not None:
        check_offsets(features[offset].name, encoded[:, offset])
    return encoded


def _encoded(features: Sequence[Feature], X: Any, absent: float) -> np.ndarray:
    plain = all(
        f.kind is Kind.NUMBER and f.missing_range is None and not f.excluded for f in features
    )
    is_numeric = type(X) is np.ndarray and is_plain_number(X.dtype)
    if plain and is_numeric and X.shape[1:] == (len(features),):
        return frozen(X)
    frame = select_features(features, X, absent)
    if plain and _is_numeric(frame):
        return frozen(frame.to_numpy(np.float64))
    by_column = np.empty((len(features), len(frame)))
    for index, feature in enumerate(features):
        column = frame[feature.name]
        if feature.kind is Kind.DATE and _are_numbers(column):
            raise GbvizError(f"Column {feature.name!r} should hold dates, but has numbers.")
        if feature.kind is Kind.NUMBER and column.dtype.kind == "M":  # as the window reads them
            column = pd.Series(encode_column(Feature(feature.name, Kind.DATE), column))
        by_column[index] = encode_column(feature, column)
        if feature.categories and _are_numbers(column) and not _may_be_numbers(feature):
            raise GbvizError(
                f"The model knows the categories of {feature.name!r} by name, such as "
                f"{feature.categories[0]!r}, but the data has numbers. Give that column the names."
            )
    return frozen(by_column.T)


def _are_numbers(column: pd.Series) -> bool:
    return column.infer_objects().dtype.kind in "fiu" and bool(column.notna().any())


def _may_be_numbers(feature: Feature) -> bool:
    if feature.categories == (OTHER,) or count_unnamed(feature):
        return True
    if feature.holds_values and _TRUTH.keys() & feature.categories:
        return True
    return bool(pd.to_numeric(pd.Series(feature.categories), errors="coerce").notna().any())


def count_unnamed(feature: Feature) -> int:
    """How many of its categories are known by their hashes alone."""
    pairs = zip(feature.categories, feature.hashes, strict=False)
    return sum(name == stand_in_name(hashed) for name, hashed in pairs)


def require_codes(feature: Feature, column: pd.Series) -> None:
    """Refuse a column of names, for a feature whose categories the model knows by number."""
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


def encode_row(features: Sequence[Feature], row: Any, absent: float = 0.0) -> np.ndarray:
    """(features,) from a sequence, a Series, a mapping or a one-row table."""
    encoded = encode(features, table_of_row(row), absent)
    if len(encoded) != 1:
        raise GbvizError(f"Expected one row, but got {len(encoded)}.")
    return encoded[0]


def encode_column(feature: Feature, column: pd.Series) -> np.ndarray:
    values = _encoded_column(feature, column)
    for low, high in feature.excluded:
        for row in np.flatnonzero((low <= values) & (values <= high))[:1]:
            raise GbvizError(
                f"Column {feature.name!r} has {column.iloc[row]} in row {row}, a value that gbviz "
                "did not follow through the model's pipeline. Open the pipeline with these rows "
                "among its X."
            )
    return values


def _encoded_column(feature: Feature, column: pd.Series) -> np.ndarray:
    if feature.kind is Kind.CATEGORY:
        positions, levels = pd.factorize(column)
        code_of = {name: code for code, name in enumerate(feature.categories)}
        unseen = code_of.get(OTHER, np.nan)
        names = list(map(category_name, levels))
        if feature.hashes:
            by_hash = {hashed: code for code, hashed in enumerate(feature.hashes)}
            for level, name in zip(levels, names, strict=True):
                if name not in code_of:  # to CatBoost, True is 1
                    text = str(int(level)) if isinstance(level, bool | np.bool_) else name
                    code_of[name] = by_hash.get(category_hash(text), len(feature.hashes))
        elif feature.holds_values:  # among numbers, a pipeline takes True for 1
            code_of = {_TRUTH[name]: code_of[name] for name in _TRUTH.keys() & code_of} | code_of
        elif OTHER in feature.categories[1:] and all(
            name.isdigit() for name in feature.categories[:-1]
        ):
            require_codes(feature, column)
        codes = [code_of.get(name, unseen) for name in names]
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
    if feature.fill is not None:
        values = np.where(np.isnan(values), feature.fill, values)
    if feature.missing_range is not None:
        low, high = feature.missing_range
        values = np.where((low <= values) & (values <= high), np.nan, values)
    return values
