"""A split as words, with a threshold that separates the rows as the model does."""

from collections.abc import Iterable
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from weakref import WeakKeyDictionary

import numpy as np

from gbviz.model.data.dataset import Dataset
from gbviz.model.data.features import Feature, Kind
from gbviz.model.ensemble import Ensemble
from gbviz.model.origin import shown_threshold
from gbviz.model.settings import METHODS
from gbviz.model.tree import Tree
from gbviz.text.numbers import compact, date_text, decimals_for, exact, missing_marker

_SORTED_COLUMNS: WeakKeyDictionary[Dataset, dict[int, np.ndarray]] = WeakKeyDictionary()
_MOST_SORTED_CELLS = 200_000  # for longer columns, printing every digit is cheaper than sorting


def rule_text(model: Ensemble, tree: Tree, node: int, data: Dataset | None = None) -> str:
    """The question that sends a row left, such as "x0 ≤ 0.42" or "island in {Biscoe, Dream}"."""
    return " ".join(rule_parts(model, tree, node, data))


def rule_parts(model: Ensemble, tree: Tree, node: int, data: Dataset | None) -> tuple[str, str]:
    """The feature's name, and the rest of the rule.

    A number that counts as missing is named where it does not go the way that its size suggests.
    """
    name, test = comparison(model, tree, node, data)
    feature = model.features[tree.feature[node]]
    if feature.missing_range is None:
        return name, test
    if (feature.missing_range[0] <= tree.threshold[node]) == tree.missing_left[node]:
        return name, test
    return name, f"{test}{' or' if tree.missing_left[node] else ', not'} {missing_marker(feature)}"


def marker_note(features: Iterable[Feature]) -> str:
    """Such as "0 counts as missing"; empty if no number does."""
    markers = sorted({marker for feature in features if (marker := missing_marker(feature))})
    return f"{' or '.join(markers)} counts as missing" if markers else ""


def comparison(model: Ensemble, tree: Tree, node: int, data: Dataset | None) -> tuple[str, str]:
    """As `rule_parts`, for values that are present."""
    index, threshold = int(tree.feature[node]), float(tree.threshold[node])
    feature = model.features[index]
    if tree.category_start[node] >= 0:
        codes = tree.left_categories(node, len(feature.categories))
        return feature.name, f"in {{{', '.join(feature.categories[code] for code in codes)}}}"
    if threshold == np.inf and not tree.missing_left[node]:
        return feature.name, "is present"
    sign = "<" if model.origin and model.origin.strict else "≤"
    if feature.kind is Kind.DATE:
        return feature.name, f"{sign} {date_text(threshold)}"
    shown = shown_threshold(model.origin, threshold)
    if model.origin and not model.origin.float32 and data is not None and not data.n_rows:
        shown = float(f"{shown:.15g}")  # LightGBM adds a last bit, and there is no row to misplace
    if sign == "<" or data is None or not data.n_rows:
        return feature.name, f"{sign} {exact(shown)}"
    return feature.name, f"≤ {min(exact(shown), threshold_text(data, index, threshold), key=len)}"


def threshold_text(data: Dataset, feature: int, threshold: float) -> str:
    """The fewest digits, four at least, that put every row of the data on the same side."""
    if np.isfinite(threshold) and 0 < data.n_rows <= _MOST_SORTED_CELLS:
        columns = _SORTED_COLUMNS.setdefault(data, {})
        if feature not in columns:
            columns[feature] = np.sort(data.X[:, feature])
        rows_left = columns[feature].searchsorted(threshold, "right")
        for digits in range(4, 17):
            ways = (Context(digits, way) for way in (ROUND_CEILING, ROUND_FLOOR))
            neighbours = (float(way.create_decimal(repr(threshold))) for way in ways)
            for rounded in (float(f"{threshold:.{digits}g}"), *neighbours):
                if columns[feature].searchsorted(rounded, "right") == rows_left:
                    ends_in_zeros = decimals_for(rounded, digits) < 0
                    return compact(rounded, digits) if ends_in_zeros else exact(rounded)
    return exact(threshold)


def class_label(name: str) -> str:
    """A class's name for a sentence. A bare number would look like a score, so it gets a word."""
    return name if name[:1].isalpha() else f"class {name}"


def method_noun(method: str) -> str:
    """A method's name within a sentence; a proper name keeps its capitals."""
    name = METHODS.get(method, method)
    return name.lower() if name.istitle() or " " in name else name
