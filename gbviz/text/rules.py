"""A split as words, with a threshold that separates the rows as the model does."""

import math
from collections.abc import Iterable, Iterator
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from gbviz.model.data.dataset import Dataset
from gbviz.model.data.features import Feature, Kind
from gbviz.model.ensemble import Ensemble
from gbviz.model.origin import shown_threshold
from gbviz.model.settings import METHODS
from gbviz.model.tree import Tree
from gbviz.text.numbers import (
    compact,
    date_text,
    decimals_for,
    exact,
    missing_marker,
    missing_text,
)
from gbviz.utils.caching import cached_per_object

IS_NO = "is no"  # the rule for a column of 0 and 1
_MOST_SORTED_CELLS = 200_000  # for longer columns, printing every digit is cheaper than sorting
_SHORT_DIGITS, _FEWEST_DIGITS = 4, 3  # of a threshold that is kept whole, and of a rounded one
_MOST_DECIMALS, _ROWLESS_DIGITS = 2, 6  # for the threshold of a folded pipeline
_MOST_LISTED = 60  # of CatBoost's categories, whose sets may hold thousands
_TELLING_ROWS = 100
_NEAR_ZERO = 1.1e-35  # LightGBM cuts at ±1e-35 to set 0 apart
NEAR_INFINITY = 3e38  # libraries cut at the ends of float32 to set missing values apart


class _Column(NamedTuple):
    """The values that are present in one feature."""

    lowest: float
    highest: float
    tells_gaps: bool  # whether some are missing, and enough are present to show their range
    is_binary: bool  # whether all are 0 or 1
    ordered: np.ndarray | None  # None if there are too many to sort


def rule_text(model: Ensemble, tree: Tree, node: int, data: Dataset | None = None) -> str:
    """The question that sends a row left, such as "x0 ≤ 0.42" or "island in {Biscoe, Dream}"."""
    return " ".join(rule_parts(model, tree, node, data))


def rule_parts(
    model: Ensemble, tree: Tree, node: int, data: Dataset | None, typed: np.ndarray | None = None
) -> tuple[str, str]:
    """The feature's name, and the rest of the rule, which holds for `data` and a `typed` row.

    A number that counts as missing is named where it does not go the way that its size suggests.
    """
    index = int(tree.feature[node])
    feature, also = model.features[index], np.nan if typed is None else float(typed[index])
    if feature.kind is Kind.NUMBER and (words := _in_words(model, tree, node, data, also)):
        return feature.name, words
    is_by_category = tree.category_start[node] >= 0 and tree.missing_left[node]
    if is_by_category and not len(tree.left_categories(node, len(feature.categories))):
        return feature.name, "is missing"
    name, test = comparison(model, tree, node, data, also)
    if feature.missing_range is None:
        return name, test
    if (feature.missing_range[0] <= tree.threshold[node]) == tree.missing_left[node]:
        return name, test
    return name, f"{test}{' or' if tree.missing_left[node] else ', not'} {missing_marker(feature)}"


def _in_words(model: Ensemble, tree: Tree, node: int, data: Dataset | None, also: float) -> str:
    """Such as "is 0" or "is missing", where the threshold is only a way of asking that."""
    index, threshold = int(tree.feature[node]), float(tree.threshold[node])
    feature, missing_left = model.features[index], tree.missing_left[node]
    column = _column(data, index) if data is not None and data.n_rows else None
    is_known = column is not None and not np.isnan(column.lowest)
    lowest, highest = (column.lowest, column.highest) if column and is_known else (0.0, 0.0)
    lowest, highest = np.fmin(lowest, also), np.fmax(highest, also)
    # XGBoost cuts just past the last value instead.
    may_part_gaps = model.origin is not None and column is not None and column.tells_gaps
    is_far = may_part_gaps or abs(threshold) >= NEAR_INFINITY
    if is_far and missing_left and threshold < lowest:
        return f"is {missing_text(feature)}"
    if is_far and not missing_left and threshold >= highest:
        return "is present" if feature.missing_range is None else f"is not {missing_text(feature)}"
    if column is None or not is_known or feature.missing_range is not None:
        return ""
    if column.is_binary and (np.isnan(also) or also in (0, 1)) and 0 <= threshold < 1:
        return IS_NO
    is_at_zero = threshold == 0 or (model.origin is not None and 0 < threshold <= _NEAR_ZERO)
    return "is 0" if is_at_zero and lowest == 0 else ""


def marker_note(features: Iterable[Feature]) -> str:
    """Such as "0 counts as missing"; empty if no number does."""
    markers = sorted({marker for feature in features if (marker := missing_marker(feature))})
    return f"{' or '.join(markers)} counts as missing" if markers else ""


def comparison(
    model: Ensemble, tree: Tree, node: int, data: Dataset | None, also: float = np.nan
) -> tuple[str, str]:
    """As `rule_parts`, for values that are present, and with a number for every threshold."""
    index, threshold = int(tree.feature[node]), float(tree.threshold[node])
    feature, origin = model.features[index], model.origin
    if tree.category_start[node] >= 0:
        codes = tree.left_categories(node, len(feature.categories))
        most = _MOST_LISTED if feature.formula or feature.hashes else len(codes)
        names = [feature.categories[code] for code in codes[:most]]
        names += [f"and {len(codes) - most:,} more"] * (len(codes) > most)
        return feature.name, f"in {{{', '.join(names)}}}"
    if threshold == np.inf and not tree.missing_left[node]:
        return feature.name, "is present"
    strict = origin is not None and origin.strict
    sign = "<" if strict else "≤"
    if feature.kind is Kind.DATE:
        return feature.name, f"{sign} {date_text(threshold)}"
    if origin and not origin.float32 and 0.9 * _NEAR_ZERO <= abs(threshold) <= _NEAR_ZERO:
        return feature.name, "≤ 0" if threshold > 0 else "< 0"
    if origin and origin.pipeline and data is not None and np.isfinite(threshold):
        return feature.name, _folded_test(data, index, threshold, also)
    shown = shown_threshold(origin, threshold)
    if data is not None and data.n_rows:
        shorter = threshold_text(data, index, threshold, strict, also)
        return feature.name, f"{sign} {min(exact(shown), shorter, key=len)}"
    if origin and not origin.float32 and data is not None:
        shown = float(f"{shown:.15g}")  # LightGBM adds a last bit, and there is no row to misplace
    return feature.name, f"{sign} {exact(shown)}"


def _folded_test(data: Dataset, feature: int, threshold: float, also: float) -> str:
    """Folding leaves a threshold such as 612.99997, which for whole numbers is 612."""
    if abs(threshold) < _NEAR_ZERO:
        return "≤ 0" if threshold >= 0 else "< 0"
    if not data.n_rows:  # so there is no row to misplace, but for a typed one
        short = float(f"{threshold:.{_ROWLESS_DIGITS}g}")
        if threshold < also < short or short < also <= threshold:
            return f"≤ {exact(threshold)}"
        return f"{'<' if short > threshold else '≤'} {exact(short)}"
    if (decimals := _decimals(data, feature)) is not None:
        last = math.floor(Fraction(repr(threshold)) * 10**decimals) / 10**decimals
        if not last < also <= threshold:
            return f"≤ {exact(last)}"
    return f"≤ {threshold_text(data, feature, threshold, also=also)}"


@cached_per_object
def _known_decimals(data: Dataset) -> dict[int, int | None]:
    return {}


def _decimals(data: Dataset, feature: int) -> int | None:
    """How many a column's values have, if those are few."""
    if feature not in (known := _known_decimals(data)):
        values = data.X[:, feature]
        counts = range(_MOST_DECIMALS + 1)
        fitting = (n for n in counts if np.array_equal(values.round(n), values, equal_nan=True))
        known[feature] = next(fitting, None)
    return known[feature]


def threshold_text(
    data: Dataset, feature: int, threshold: float, strict: bool = False, also: float = np.nan
) -> str:
    """A threshold with the fewest digits that leave every row, and `also`, on its own side.

    The number is to follow "≤", or "<" if `strict`. One that is short already stays as it is.
    """
    ordered = _column(data, feature).ordered
    if ordered is None or not np.isfinite(threshold):
        return exact(threshold)
    n_left = int(ordered.searchsorted(threshold, "right"))
    below = max([-np.inf, *ordered[:n_left][-1:], *[also] * (also <= threshold)])
    above = min([np.inf, *ordered[n_left:][:1], *[also] * (also > threshold)])
    for rounded, digits in _roundings(threshold):
        if below < rounded <= above if strict else below <= rounded < above:
            return compact(rounded, digits) if decimals_for(rounded, digits) < 0 else exact(rounded)
    return exact(threshold)


def _roundings(number: float) -> Iterator[tuple[float, int]]:
    """Numbers near this one, each with its count of digits, in the order in which to try them."""
    if math.isclose(short := float(f"{number:.{_SHORT_DIGITS}g}"), number, rel_tol=1e-7):
        yield short, _SHORT_DIGITS
    for digits in range(_FEWEST_DIGITS, 17):
        yield float(f"{number:.{digits}g}"), digits
        for way in (ROUND_CEILING, ROUND_FLOOR):
            yield float(Context(digits, way).create_decimal(repr(number))), digits


@cached_per_object
def _known_columns(data: Dataset) -> dict[int, _Column]:
    return {}


def _column(data: Dataset, feature: int) -> _Column:
    if feature not in (known := _known_columns(data)):
        values = np.ascontiguousarray(data.X[:, feature])
        lowest, highest = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
        is_binary = (lowest, highest) == (0, 1) and not ((values > 0) & (values < 1)).any()
        present = values[~np.isnan(values)]
        tells_gaps = _TELLING_ROWS <= len(present) < len(values)
        ordered = np.sort(present) if len(values) <= _MOST_SORTED_CELLS else None
        known[feature] = _Column(lowest, highest, tells_gaps, is_binary, ordered)
    return known[feature]


def class_label(name: str) -> str:
    """A class's name for a sentence. A bare number would look like a score, so it gets a word."""
    return name if name[:1].isalpha() else f"class {name}"


def method_noun(method: str) -> str:
    """A method's name within a sentence; a proper name keeps its capitals."""
    name = METHODS.get(method, method)
    return name.lower() if name.istitle() or " " in name else name
