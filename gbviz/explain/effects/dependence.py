"""Partial dependence: the mean prediction when all rows get the same value of a feature or two.

It is exact, and the same as predicting every row at every point of the grid. `dependence_kernels`
gets there in one walk per tree. Without a link, a leaf needs only the weight of its rows. With one,
each row's own scores are kept, since the link applies before the mean. Rows keep their own offsets.
A tree that asks about a column computed from the feature does predict every row at every point.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from gbviz.explain.effects.additive import kernel_trees
from gbviz.explain.effects.averaged_rows import AveragedRows
from gbviz.explain.effects.dependence_kernels import add_steps
from gbviz.explain.effects.substitution import Substitution
from gbviz.explain.inputs import encode_rows
from gbviz.model.data.features import Feature, Kind, encode_column
from gbviz.model.data.inputs import feature_position, select_features, weights_apart
from gbviz.model.data.weights import of_rows, weighted_quantile
from gbviz.model.ensemble import Ensemble, as_sum
from gbviz.model.predict import Combine, apply_link, raw_scores, start_sums
from gbviz.model.routing import add_trees
from gbviz.utils.arrays import frozen
from gbviz.utils.errors import GbvizError
from gbviz.utils.parallel import in_blocks
from gbviz.utils.progress import Progress, no_progress

MAX_GRID_POINTS = 1_000_000
_BLOCK_ROWS = 2048
_BLOCK_CELLS = 250_000  # rows × grid points × outputs held at once
_GRID_SHARES = (0.005, 0.995)  # a few outliers would squeeze the rest into one cell


def partial_dependence(
    model: Ensemble, X: Any, feature: Any, grid: Any = None, sample_weight: Any = None
) -> Any:
    """The mean prediction over the rows of X, with a feature set to each value of a grid in turn.

    Each row keeps its own offset, if the model has one. Columns that the model computes from the
    feature follow it; a computed column that is named here is set as it is, and its parts stay.

    Args:
        model: An `Ensemble`, another library's fitted model, or the path of a model file.
        X: (rows, features) table or array, with columns matched to the model's by name.
        feature: A column's name or position, or a pair of them.
        grid: The values, or for a pair of features a pair of lists. NaN or None is a missing value.
            By default a grid is chosen from X, and ends in NaN if the feature has missing values.
        sample_weight: How many times each row counts: (rows,) numbers, or the name of a column
            of X. By default, each counts once, whatever the model was trained with.

    Returns:
        With a grid, an array of (points,), or (points, points) for a pair. Two classes give the
        second one's probability, and more add a last axis of classes. Without a grid, a Series
        indexed by the chosen one, or a DataFrame with a column for each class.

    Example:
        >>> X = {"size": [1, 2, 3, 4], "floor": [0, 1, 0, 1]}
        >>> y = [10.0, 10.0, 30.0, 30.0]
        >>> model = gbviz.train(X, y, n_estimators=1, learning_rate=1)
        >>> gbviz.partial_dependence(model, X, "size", [1, 4])
        array([10., 30.])
    """
    X, weights, _ = weights_apart(X, sample_weight)
    is_list = isinstance(feature, tuple | list)
    features = [feature_position(model, X, one) for one in (feature if is_list else [feature])]
    if len(features) not in (1, 2) or len(set(features)) < len(features):
        raise GbvizError("Partial dependence takes one feature, or a pair of different features.")
    if model.offset in features:
        raise GbvizError(
            f"{model.features[model.offset].name!r} is the offset. It is added to the score as it "
            "is, so the model has learnt no dependence on it."
        )
    rows = AveragedRows.of(encode_rows(model, X), weights)
    described = [model.features[one] for one in features]
    if grid is None:
        grids = [
            grid_for(model.features[one], rows.X[:, one], weights=rows.weights) for one in features
        ]
    elif len(features) == 1:
        grids = [_encode_grid(described[0], grid)]
    elif pd.api.types.is_list_like(grid) and len(grid) == 2:
        grids = list(map(_encode_grid, described, grid, strict=True))
    else:
        raise GbvizError("A pair of features needs a pair of grids, one for each.")
    if (points := np.prod([len(axis) for axis in grids])) > MAX_GRID_POINTS:
        raise GbvizError(f"The grid has {points:,} points; the limit is {MAX_GRID_POINTS:,}.")
    response = mean_response(model, rows.X, features, grids, weights=rows.weights)
    is_single = model.n_outputs == 1 or len(model.target.classes) == 2
    if grid is not None:
        return response[..., -1] if is_single else response
    axes = list(map(_decode_grid, described, grids, strict=True))
    index = axes[0] if len(axes) == 1 else pd.MultiIndex.from_product(axes)
    if is_single:
        return pd.Series(response[..., -1].ravel(), index, name=model.target.name)
    return pd.DataFrame(response.reshape(len(index), -1), index, list(model.target.classes))


def _encode_grid(feature: Feature, grid: Any) -> np.ndarray:
    if np.asarray(grid, dtype=object).ndim != 1 or len(grid) == 0:
        raise GbvizError(f"The grid for {feature.name!r} must be a list of one value or more.")
    column = select_features([feature], {feature.name: grid})[feature.name]
    encoded = encode_column(feature, column)
    if feature.kind is Kind.CATEGORY:
        for unknown in column[np.isnan(encoded) & column.notna()]:
            raise GbvizError(f"{feature.name!r} has no category {unknown!r}.")
    return encoded


def _decode_grid(feature: Feature, grid: np.ndarray) -> pd.Index:
    values: Any = grid
    if feature.kind is Kind.CATEGORY:
        values = [np.nan if np.isnan(code) else feature.categories[int(code)] for code in grid]
    elif feature.kind is Kind.DATE:
        values = pd.to_datetime(grid, unit="s")
    return pd.Index(values, name=feature.name)


def grid_for(
    feature: Feature, column: np.ndarray, size: int = 50, weights: np.ndarray | None = None
) -> np.ndarray:
    """Encoded points to draw over: the categories, a few distinct values, or an even spread.

    If the column has missing values, NaN follows as the last point.
    """
    if feature.kind is Kind.CATEGORY:
        points = np.arange(len(feature.categories), dtype=np.float64)
    else:
        points = _number_grid(column, size, weights)
    return np.append(points, np.nan) if np.isnan(column).any() or not len(points) else points


def _number_grid(column: np.ndarray, size: int, weights: np.ndarray | None) -> np.ndarray:
    is_known = np.isfinite(column)
    known = column[is_known]
    if len(distinct := np.unique(known)) <= size:
        return distinct
    low, high = weighted_quantile(known, _GRID_SHARES, of_rows(weights, is_known))
    if low == high:
        low, high = distinct[0], distinct[-1]
    return np.linspace(low, high, size)


def mean_response(
    model: Ensemble,
    X: np.ndarray,
    features: Sequence[int],
    grids: Sequence[np.ndarray],
    progress: Progress = no_progress,
    weights: np.ndarray | None = None,
) -> np.ndarray:
    """(*grid sizes, outputs) after the link, averaged over encoded rows."""
    model, total = as_sum(model), len(X) if weights is None else weights.sum()
    if model.link == "identity" and model.combine is Combine.SUM:
        return _summed_raw(model, X, features, grids, progress, weights) * model.link_scale / total
    summed, done = np.zeros(1), 0
    for curves in _curves(model, X, features, grids, progress):
        own, done = of_rows(weights, slice(done, done + len(curves))), done + len(curves)
        summed = summed + (curves.sum(axis=0) if own is None else np.einsum("r,r...", own, curves))
    return summed / total


def row_curves(
    model: Ensemble,
    X: np.ndarray,
    feature: int,
    grid: np.ndarray,
    progress: Progress = no_progress,
) -> np.ndarray:
    """(rows, grid, outputs): each encoded row's own curve, after the link."""
    none = np.empty((0, len(grid), model.n_outputs))
    return np.concatenate([none, *_curves(as_sum(model), X, [feature], [grid], progress)])


def _summed_raw(
    model: Ensemble,
    X: np.ndarray,
    features: Sequence[int],
    grids: Sequence[np.ndarray],
    progress: Progress,
    weights: np.ndarray | None,
) -> np.ndarray:
    """Without a link, a leaf needs only the weight of its rows, whatever the size of the grid."""

    change = Substitution(model, features)

    def total(span: slice) -> np.ndarray:
        return _raw_on_grid(model, X[span], change, grids, True, of_rows(weights, span))[0]

    block = _rows_per_block(model, grids, 1) if change.followers else _BLOCK_ROWS
    return sum(in_blocks(total, len(X), block, progress), np.zeros(1))


def _curves(
    model: Ensemble,
    X: np.ndarray,
    features: Sequence[int],
    grids: Sequence[np.ndarray],
    progress: Progress,
) -> Iterator[np.ndarray]:
    """Blocks of (rows, *grid sizes, outputs), after the link."""
    change = Substitution(model, features)

    def respond(span: slice) -> np.ndarray:
        if model.combine is Combine.MEDIAN:
            raw = change.on_grid(partial(raw_scores, model), X[span], grids)
        else:
            raw = _raw_on_grid(model, X[span], change, grids, pooled=False)
        return apply_link(model, raw.reshape(-1, model.n_outputs)).reshape(raw.shape)

    per_point = len(model.trees) + X.shape[1] if model.combine is Combine.MEDIAN else 1
    return in_blocks(respond, len(X), _rows_per_block(model, grids, per_point), progress)


def _rows_per_block(model: Ensemble, grids: Sequence[np.ndarray], per_point: int) -> int:
    cells = int(np.prod([len(grid) for grid in grids])) * model.n_outputs * per_point
    return min(max(_BLOCK_CELLS // cells, 1), _BLOCK_ROWS)


def _raw_on_grid(
    model: Ensemble,
    X: np.ndarray,
    change: Substitution,
    grids: Sequence[np.ndarray],
    pooled: bool,
    weights: np.ndarray | None = None,
) -> np.ndarray:
    """(rows, *grid sizes, outputs), or the rows' weighted total as a single row if `pooled`."""
    features, follows = change.features, change.following_trees
    pair = (int(features[0]), int(features[1]) if len(features) == 2 else -1)
    first, second = [*grids, np.zeros(1)][:2]
    steps = np.zeros((len(first), len(second), model.n_outputs, 1 if pooled else len(X)))
    if not change.followers:
        start = start_sums(model, X).T * (1 if weights is None else weights)
        steps[0, 0] = start.sum(axis=1, keepdims=True) if pooled else start
    grid = frozen(np.concatenate([first, second]))
    counted = frozen(np.zeros(0) if weights is None else weights)
    add_steps(*kernel_trees(model, ~follows), pair, grid, frozen(X.T), counted, steps)
    for axis in range(len(grids)):
        np.cumsum(steps, axis=axis, out=steps)
    raw = np.moveaxis(steps if len(grids) == 2 else steps[:, 0], -1, 0)
    if not change.followers:
        return raw

    def the_rest(changed: np.ndarray) -> np.ndarray:
        sums = start_sums(model, changed)
        add_trees(*kernel_trees(model, follows), frozen(changed), sums)
        return sums

    rest = change.on_grid(the_rest, X, grids)
    if pooled:
        rest = rest.sum(axis=0) if weights is None else np.einsum("r,r...", weights, rest)
    return raw + rest
