"""Predictions beside actual values, and the sums that several scores share.

Everything is worked out for a block of stages at once, which spares Python's cost per call.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gbviz.explain.scores.kernels import MAX_TOLERANCE, add_ranking, sum_guesses, sum_misses
from gbviz.model.data.dataset import Dataset
from gbviz.model.data.weights import of_rows, weighted_mean
from gbviz.model.losses.tweedie import deviances
from gbviz.utils.arrays import frozen

SMALLEST_CHANCE = float(np.finfo(np.float64).eps)  # as scikit-learn clips a log loss
PARTS = ("train", "test")
_ALL_ONE = frozen([])


@dataclass(frozen=True, eq=False)
class ScoredRows:
    """The rows of a data set that a score is taken over. None has a weight of 0."""

    index: slice | np.ndarray  # into the data set
    y: np.ndarray
    weights: np.ndarray | None
    n_classes: int

    @classmethod
    def of(
        cls, data: Dataset, weights: np.ndarray | None, index: slice | np.ndarray
    ) -> ScoredRows | None:
        """None if there are no actual values, or no row that counts."""
        if weights is not None and not weights[index].all():
            index = np.arange(data.n_rows)[index][weights[index] > 0]
        if data.y is None or not len(y := data.y[index]):
            return None
        return cls(index, frozen(y), of_rows(weights, index), len(data.target.classes))

    @cached_property
    def total(self) -> float:
        return len(self.y) if self.weights is None else float(self.weights.sum())

    @cached_property
    def variance(self) -> float:
        """NaN if the actual values are all the same, so that R² is undefined."""
        centred = self.y - weighted_mean(self.y, self.weights)
        return float(self.mean(centred**2)) or np.nan

    @cached_property
    def kernel_weights(self) -> np.ndarray:
        return _ALL_ONE if self.weights is None else frozen(self.weights)

    def mean(self, values: np.ndarray) -> np.ndarray:
        """Over the last axis, which goes by row."""
        return (values if self.weights is None else values * self.weights).sum(-1) / self.total


def scored_parts(data: Dataset, weights: np.ndarray | None) -> list[ScoredRows | None]:
    """For each of `PARTS`."""
    return [ScoredRows.of(data, weights, rows) for rows in (data.train, data.test)]


class Misses(NamedTuple):
    squared: np.ndarray  # (stages,) means
    absolute: np.ndarray
    first_within: np.ndarray  # entry p weighs the rows that are within p%, but not (p − 1)%


class Guesses(NamedTuple):
    chances: np.ndarray  # (stages, rows) of the actual class
    confusion: np.ndarray  # (stages, actual, predicted) the weight of the rows
    brier: np.ndarray


class Ranking(NamedTuple):
    auc: np.ndarray
    average_precision: np.ndarray


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Scores come as (stages,), with NaN where one is undefined."""

    rows: ScoredRows
    responses: np.ndarray  # (stages, rows, outputs)

    @cached_property
    def misses(self) -> Misses:
        rows, stages = self.rows, len(self.responses)
        sums, within = np.empty((2, stages)), np.zeros((stages, MAX_TOLERANCE + 2))
        sum_misses(frozen(self.responses[:, :, 0]), rows.y, rows.kernel_weights, sums, within)
        return Misses(sums[0] / rows.total, sums[1] / rows.total, within)

    @cached_property
    def guesses(self) -> Guesses:
        rows, stages, classes = self.rows, len(self.responses), self.rows.n_classes
        found = np.empty(self.responses.shape[:2]), np.zeros((stages, classes, classes))
        squared = np.empty(stages)
        sum_guesses(frozen(self.responses), rows.y, rows.kernel_weights, *found, squared)
        return Guesses(*found, squared / rows.total / (2 if classes == 2 else 1))

    @cached_property
    def ranking(self) -> Ranking:
        """For the second of two classes. With more, the mean over each class against the rest."""
        rows, sums = self.rows, np.zeros((2, len(self.responses)))
        classes = range(rows.n_classes == 2, rows.n_classes)
        for wanted in classes:
            chances = frozen(self.responses[:, :, min(wanted, self.responses.shape[2] - 1)])
            order = frozen(chances.argsort(), np.int64)
            add_ranking(chances, order, rows.y, float(wanted), rows.kernel_weights, sums)
        return Ranking(sums[0] / len(classes), sums[1] / len(classes))

    def share_within(self, percent: float) -> np.ndarray:
        return share_within(self.misses.first_within, percent)

    def share(self, right: bool) -> np.ndarray:
        """Of the rows whose predicted class is right, or wrong."""
        confusion = self.guesses.confusion
        cells = np.eye(self.rows.n_classes, dtype=bool) == right
        return confusion[:, cells].sum(axis=1) / confusion.sum(axis=(1, 2))

    def log_loss(self, least_chance: float) -> np.ndarray:
        return -self.rows.mean(np.log(np.maximum(self.guesses.chances, least_chance)))

    def deviance(self, power: float) -> np.ndarray:
        y, predicted = self.rows.y, self.responses[:, :, 0]
        with np.errstate(all="ignore"):
            means = self.rows.mean(deviances(y, predicted, power))
        is_defined = (predicted.min(axis=1) > 0) & np.isfinite(means) & (y.min() >= 0)
        return np.where(is_defined, np.maximum(means, 0), np.nan)

    def pinball_loss(self, quantile: float) -> np.ndarray:
        residuals = self.responses[:, :, 0] - self.rows.y
        return self.rows.mean(residuals * ((residuals > 0) - quantile))


def share_within(first_within: np.ndarray, percent: float) -> np.ndarray:
    """The share of rows with |prediction − actual| < a whole percentage of |actual|."""
    return first_within[..., : int(percent) + 1].sum(-1) / first_within.sum(-1)
