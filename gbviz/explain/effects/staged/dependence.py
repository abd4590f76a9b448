"""Partial dependence on a data set's rows, for one stage after another."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from gbviz.explain.effects.averaged_rows import AveragedRows, sampled
from gbviz.explain.effects.dependence import grid_for, mean_response, row_curves
from gbviz.explain.effects.staged.running_sum import RunningSum, start_of
from gbviz.explain.effects.substitution import Substitution
from gbviz.model.data.dataset import Dataset
from gbviz.model.data.features import Kind
from gbviz.model.data.weights import of_rows
from gbviz.model.ensemble import Ensemble, sum_of_trees
from gbviz.model.predict import Combine, apply_link, raw_scores
from gbviz.utils.progress import Progress

_CURVE_POINTS, _MAP_POINTS, _COARSE_MAP_POINTS = 60, 50, 24
_MOST_CATEGORIES = 40
_OWN_CURVES = 30
_GAPS_TO_FAR = 1.5  # typical gaps between rows
_MOST_ROWS, _FEWEST_ROWS = 200_000, 200
_MOST_PREDICTIONS = 50_000_000  # where every row has to be predicted at every grid point
_MOST_HELD_SCORES = 4_000_000
_MOST_TRUE_VALUES = 20_000_000


@dataclass(frozen=True, eq=False)
class Dependence:
    features: tuple[int, ...]
    grids: tuple[np.ndarray, ...]  # encoded
    shown_class: int | None  # whose probability this is; None for regression
    average: np.ndarray  # one axis per grid
    curves: np.ndarray  # (a few rows, grid) their own curves; none for a pair
    truth: np.ndarray | None  # the same average of the function that made the data
    rows: int  # how many were averaged
    out_of: int  # how many there are with a weight above 0
    near_rows: np.ndarray  # like `average`; elsewhere the model has seen nothing of the kind


def of_class(model: Ensemble, response: np.ndarray, shown_class: int | None) -> np.ndarray:
    """(..., outputs) to (...): the prediction, or the chance of one class."""
    if model.n_outputs > 1:
        return response[..., shown_class]
    return 1 - response[..., 0] if shown_class == 0 else response[..., 0].copy()


def own_curve(model: Ensemble, stage: int, x: np.ndarray, like: Dependence) -> np.ndarray:
    """One encoded row's predictions along the grid of a one-feature dependence."""
    changed = np.tile(x, (len(like.grids[0]), 1))
    Substitution(model, like.features).put(changed, like.grids[0][:, None])
    return of_class(model, apply_link(model, raw_scores(model, changed, stage)), like.shown_class)


class StagedDependence:
    """Computes a `Dependence` for any stage.

    Call it with a model and a stage. `rounds` is how far the model will grow.
    """

    def __init__(
        self,
        model: Ensemble,
        rounds: int,
        data: Dataset,
        features: tuple[int, ...],
        shown_class: int | None = None,
        truth: Callable[[np.ndarray], np.ndarray] | None = None,
    ) -> None:
        self._features, self._class, self._true_function = features, shown_class, truth
        self._truth: np.ndarray | None = None
        rows, is_median = AveragedRows.of_data(data, model), model.combine is Combine.MEDIAN
        # The steps for each row at each point, where one walk per tree does not serve them all.
        steps = Substitution(model, features).cost + max(rounds, 1) * is_median
        map_points = _COARSE_MAP_POINTS if steps else _MAP_POINTS
        size = _CURVE_POINTS if len(features) == 1 else map_points
        self._grids = grids = tuple(_grid(model, rows, feature, size) for feature in features)
        per_row = int(np.prod([len(grid) for grid in grids])) * model.n_outputs
        self._is_linear = model.link == "identity" and not is_median
        affordable = _MOST_PREDICTIONS // (per_row * max(steps, 1))
        is_cheap = self._is_linear and not steps
        most = _MOST_ROWS if is_cheap else np.clip(affordable, _FEWEST_ROWS, _MOST_ROWS)
        self._out_of, self._rows = len(rows), rows.at_most(int(most))
        X, weights = self._rows.X, self._rows.weights
        self._near = _near_rows(model, X, features, grids)
        self._few = sampled(len(X), _OWN_CURVES)
        # A link applies to each row's own score, so these are all held if there is room.
        self._holds_all = (
            len(features) == 1
            and not (self._is_linear or is_median)
            and len(X) * per_row <= _MOST_HELD_SCORES
        )
        held = X if self._holds_all else X[self._few]
        self._mean_offset = self._held_offsets = np.zeros(1)
        if model.offset is not None:
            bare = replace(sum_of_trees(model.at_stage(0)), features=model.features)
            self._mean_offset = mean_response(bare, X, features, grids, weights=weights)
            self._held_offsets = row_curves(bare, held, features[0], grids[0])
        self._mean = RunningSum(lambda part, p: mean_response(part, X, features, grids, p, weights))
        self._scores = RunningSum(lambda part, p: row_curves(part, held, features[0], grids[0], p))

    def __call__(self, model: Ensemble, stage: int, progress: Progress) -> Dependence:
        features, grids, rows = self._features, self._grids, self._rows
        if len(features) == 2:
            curves = np.empty((0, len(grids[0]), model.n_outputs))
        elif model.combine is Combine.MEDIAN:
            few = rows.X[self._few]
            curves = row_curves(model.at_stage(stage), few, features[0], grids[0], progress)
        else:
            curves = _respond(
                model, stage, self._scores.at(model, stage, progress) + self._held_offsets
            )
        if self._is_linear:
            average = _respond(
                model, stage, self._mean.at(model, stage, progress) + self._mean_offset
            )
        elif self._holds_all:
            average, curves = rows.mean(curves), curves[self._few]
        else:
            average = mean_response(
                model.at_stage(stage), rows.X, features, grids, progress, rows.weights
            )
        if self._truth is None and self._true_function is not None:
            exact = true_dependence(
                self._true_function, rows.X, features, grids, progress, rows.weights
            )
            self._truth = 1 - exact if self._class == 0 else exact
        average, curves = (of_class(model, each, self._class) for each in (average, curves))
        truth, counts = self._truth, (len(rows), self._out_of)
        return Dependence(features, grids, self._class, average, curves, truth, *counts, self._near)


def true_dependence(
    truth: Callable[[np.ndarray], np.ndarray],
    X: np.ndarray,
    features: tuple[int, ...],
    grids: tuple[np.ndarray, ...],
    progress: Progress,
    weights: np.ndarray | None = None,
) -> np.ndarray:
    """The partial dependence of a function of encoded rows."""
    average = np.empty([len(grid) for grid in grids])
    rows = AveragedRows(X, weights).at_most(_MOST_TRUE_VALUES // average.size)
    changed = np.array(rows.X, order="F")
    for point in np.ndindex(average.shape):
        progress(point[0] / len(average))
        for feature, grid, index in zip(features, grids, point, strict=True):
            changed[:, feature] = grid[index]
        average[point] = rows.mean(truth(changed))
    return average


def _respond(model: Ensemble, stage: int, without_base: np.ndarray) -> np.ndarray:
    raw = without_base + start_of(model, stage)
    return apply_link(model, raw.reshape(-1, model.n_outputs)).reshape(raw.shape)


def _near_rows(
    model: Ensemble, X: np.ndarray, features: tuple[int, ...], grids: tuple[np.ndarray, ...]
) -> np.ndarray:
    """Flags for the grid points with a row within a few points, or in the same category.

    Missing values are near only to one another.
    """
    counts = np.zeros([len(grid) for grid in grids])
    counts[tuple(map(_nearest_points, grids, X[:, features].T, strict=True))] = 1
    reach = np.ceil(_GAPS_TO_FAR * (counts.size / len(X)) ** (1 / len(grids))) + 1
    for feature, grid in zip(features, grids, strict=True):
        is_named = model.features[feature].kind is Kind.CATEGORY
        apart = np.abs(np.subtract.outer(np.arange(len(grid)), np.arange(len(grid))))
        is_near = (apart <= (0 if is_named else reach)) & np.equal.outer(*[np.isnan(grid)] * 2)
        counts = np.tensordot(counts, is_near, (0, 0))
    return counts > 0


def _nearest_points(grid: np.ndarray, values: np.ndarray) -> np.ndarray:
    known = grid[~np.isnan(grid)]
    nearest = np.searchsorted(known[:-1] + np.diff(known) / 2, values)
    return np.where(np.isnan(values), len(grid) - 1, nearest)


def _grid(model: Ensemble, rows: AveragedRows, feature: int, size: int) -> np.ndarray:
    column, count = rows.X[:, feature], len(model.features[feature].categories)
    grid = grid_for(model.features[feature], column, size, rows.weights)
    if count <= _MOST_CATEGORIES:
        return grid
    known = np.isfinite(column)
    counts = np.bincount(column[known].astype(int), of_rows(rows.weights, known), count)
    commonest = np.sort(np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES])
    return np.append(commonest, grid[count:])
