"""Thresholds for libraries that do not see every float64, and the proof on the user's rows."""

from dataclasses import replace

import numpy as np

from gbviz.io.exporters.format import some_names
from gbviz.model.data.features import Kind
from gbviz.model.ensemble import Ensemble
from gbviz.model.predict import raw_scores

LARGEST_FLOAT32 = np.finfo(np.float32).max
_LARGEST_WHOLE_FLOAT32 = 2**24  # beyond it, whole numbers share a float32
_ROUNDING = 1e-12  # the share by which two sums for one midpoint may differ


def has_observed_thresholds(model: Ensemble) -> bool:
    """Whether they are training values, rather than lying between those."""
    if model.settings is not None:
        return model.settings.threshold == "observed" and not _has_random_thresholds(model)
    return model.origin is None or model.origin.library == "gbviz"


def float32_conditions(model: Ensemble, X: np.ndarray | None) -> np.ndarray:
    """(nodes,) for each threshold, the first float32 that goes right.

    All float64 values that round to the threshold's own float32 go one way. That is left, where
    the threshold itself goes, since it is often a training value. It is right if the rows have
    only larger values there. Without such rows, a midpoint goes right if it lies at the lower
    edge of those values, or just under a round number, as 0.09999999999999998 does. A folded
    pipeline's thresholds, and random ones, can lie further under it.
    """
    nodes = model.trees.nodes
    threshold = np.nan_to_num(nodes.threshold, posinf=np.inf, neginf=-np.inf)
    cell = _float32(threshold)
    goes_right = np.zeros(nodes.n_nodes, bool)
    if not has_observed_thresholds(model) and not (model.origin and model.origin.float32):
        cells, which = np.unique(cell, return_inverse=True)
        roundest = cells.astype(str).astype(np.float64)[which]
        with np.errstate(invalid="ignore"):
            slack = _ROUNDING * np.abs(threshold)
            is_folded = model.origin is not None and bool(model.origin.pipeline)
            reach = np.inf if is_folded or _has_random_thresholds(model) else threshold + slack
            goes_right = (_float32(threshold - slack) < cell) | (
                (threshold < roundest) & (roundest <= reach)
            )
    for feature, splits in _splits_by_number(model).items() if X is not None else ():
        assert X is not None
        values = np.concatenate([[np.nan], np.unique(X[:, feature]), [np.nan]])
        above = np.searchsorted(values[1:-1], threshold[splits], side="right") + 1
        has_lower, has_higher = (_float32(values[at]) == cell[splits] for at in (above - 1, above))
        goes_right[splits] = ~has_lower & (has_higher | goes_right[splits])
    with np.errstate(over="ignore"):
        conditions = np.where(goes_right, cell, np.nextafter(cell, np.float32(np.inf)))
    return conditions.clip(-LARGEST_FLOAT32, LARGEST_FLOAT32)  # JSON has no infinity


def finer_than_float32(model: Ensemble) -> str:
    """The features whose thresholds alone show that float32 cannot tell their values apart."""
    names, origin = [], model.origin

    def hugs_values(thresholds: np.ndarray) -> bool:
        """XGBoost cuts at training values, and folding leaves the cuts just beside them."""
        if origin is None or not origin.pipeline or origin.library != "XGBoost":
            return False
        return bool((_float32(thresholds) == _float32(np.nextafter(thresholds, np.inf))).any())

    for feature, splits in _splits_by_number(model).items():
        thresholds = np.unique(model.trees.nodes.threshold[splits])
        thresholds = thresholds[np.abs(thresholds) < 1e300]  # these only set missing values apart
        large = thresholds[np.abs(thresholds) >= _LARGEST_WHOLE_FLOAT32]
        is_date = model.features[feature].kind is Kind.DATE
        is_counted = len(large) and (is_date or (np.round(2 * large, 4) % 1 == 0).any())
        if _has_random_thresholds(model):  # two of them may lie close by chance
            names += [model.features[feature].name] * bool(len(large))
            continue
        least = 0 if has_observed_thresholds(model) else _ROUNDING * np.abs(thresholds[1:])
        cells = _float32(thresholds)
        if (
            is_counted
            or hugs_values(thresholds)
            or ((cells[1:] == cells[:-1]) & (np.diff(thresholds) > least)).any()
        ):
            names.append(model.features[feature].name)
    return some_names(names)


def rows_sent_astray(model: Ensemble, thresholds: np.ndarray, X: np.ndarray) -> tuple[int, str]:
    """How many rows get other scores with these thresholds, and the features to blame."""
    nodes, suspects = model.trees.nodes, {}
    for feature, splits in _splits_by_number(model).items():
        low, high = np.sort([nodes.threshold[splits], thresholds[splits]], axis=0)
        passed = [np.searchsorted(np.sort(ends), X[:, feature]) for ends in (low, high)]
        if len(between := np.flatnonzero(passed[0] != passed[1])):
            suspects[model.features[feature].name] = between
    if not suspects:
        return 0, ""
    rows = np.unique(np.concatenate(list(suspects.values())))
    moved = replace(model, trees=replace(model.trees, nodes=replace(nodes, threshold=thresholds)))
    astray = rows[(raw_scores(model, X[rows]) != raw_scores(moved, X[rows])).any(axis=1)]
    blamed = (name for name, between in suspects.items() if np.isin(between, astray).any())
    return len(astray), some_names(blamed)


def _has_random_thresholds(model: Ensemble) -> bool:
    settings = model.settings
    if settings is None or not settings.applies("splitter", model.target.task):
        return False
    return settings.splitter == "random"


def _splits_by_number(model: Ensemble) -> dict[int, np.ndarray]:
    nodes = model.trees.nodes
    splits = np.flatnonzero((nodes.left >= 0) & (nodes.category_start < 0))
    splits = splits[np.argsort(nodes.feature[splits], kind="stable")]
    features, starts = np.unique(nodes.feature[splits], return_index=True)
    return dict(zip(features.tolist(), np.split(splits, starts)[1:], strict=True))


def _float32(values: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return values.astype(np.float32)
