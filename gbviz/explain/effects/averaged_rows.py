"""The rows that an explanation averages over, and how much each of them counts."""

from dataclasses import dataclass

import numpy as np

from gbviz.model.data.dataset import Dataset
from gbviz.model.data.weights import are_whole, of_rows
from gbviz.model.ensemble import Ensemble
from gbviz.model.row_weights import row_weights
from gbviz.utils.errors import GbvizError


def sampled(count: int, most: int) -> np.ndarray:
    """All of `range(count)`, or a fixed random `most` of it, ascending."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))


@dataclass(frozen=True, eq=False)
class AveragedRows:
    X: np.ndarray  # encoded
    weights: np.ndarray | None = None  # all above 0

    @classmethod
    def of(cls, X: np.ndarray, weights: np.ndarray | None) -> AveragedRows:
        """Without the rows of weight 0."""
        if weights is None or weights.all():
            return cls(X, weights)
        if not weights.any():
            raise GbvizError("There is nothing to average: every row has a weight of 0.")
        return cls(X[weights > 0], weights[weights > 0])

    @classmethod
    def of_data(cls, data: Dataset, model: Ensemble) -> AveragedRows:
        """The training rows, or all rows for a model that was trained elsewhere."""
        rows = slice(data.n_train or data.n_rows)
        return cls.of(data.X[rows], of_rows(row_weights(data, model.settings), rows))

    def __len__(self) -> int:
        return len(self.X)

    def at_most(self, most: int) -> AveragedRows:
        """All the rows if they are few enough, or else so many draws."""
        return self if len(self) <= most else self.drawn(most)

    def drawn(self, count: int) -> AveragedRows:
        """A fixed sample, drawn by weight, so that no heavy row is missed.

        With whole-number weights, it is the sample that the repeated rows would give.
        """
        if self.weights is None:
            return AveragedRows(self.X[sampled(len(self), count)])
        reached = np.cumsum(self.weights)
        if are_whole(self.weights):
            draws = sampled(int(reached[-1]), count)
        elif len(self) <= count:
            return self
        else:
            draws = (
                (np.arange(count) + np.random.default_rng(0).random(count)) / count * reached[-1]
            )
        rows, times = np.unique(reached[:-1].searchsorted(draws, "right"), return_counts=True)
        return AveragedRows(self.X[rows], times.astype(np.float64))

    def mean(self, values: np.ndarray) -> np.ndarray:
        """Of (rows, ...) values."""
        return np.average(values, axis=0, weights=self.weights)
