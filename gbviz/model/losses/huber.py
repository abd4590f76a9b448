"""Huber loss: squared for small residuals, absolute beyond a quantile of their sizes."""

import math
from dataclasses import dataclass, replace

import numpy as np

from gbviz.model.data.weights import of_rows, weighted_quantile
from gbviz.model.losses.base import Gradients, TrainableLoss
from gbviz.utils.selection import quantile_of


@dataclass(frozen=True)
class Huber(TrainableLoss):
    delta: float = math.inf  # the size beyond which a residual counts as an outlier

    name = "huber"
    label = "Huber"
    measure = "Huber loss"
    setting = "alpha"
    formula = "Huber loss"
    gradient_name = "clipped residual"
    baseline_name = "median"
    in_target_units = True
    clips_residuals = True

    def baseline(
        self, y: np.ndarray, n_classes: int, weights: np.ndarray | None, offset: np.ndarray | float
    ) -> np.ndarray:
        return np.array([weighted_quantile(y - offset, 0.5, weights)])

    def for_round(
        self, y: np.ndarray, raw: np.ndarray, rows: np.ndarray | slice, weights: np.ndarray | None
    ) -> Huber:
        """With `delta` at the `parameter` quantile of these rows' absolute residuals."""
        sizes = np.abs(raw[0] - y)
        if isinstance(rows, slice) or len(rows) < len(y):
            sizes, weights = sizes[rows], of_rows(weights, rows)
        if not len(sizes):
            return self
        counted = np.empty(0) if weights is None else weights.copy()  # the grower's type of array
        delta = quantile_of(sizes, counted, self.parameter, np.empty((2, len(sizes))))
        return replace(self, delta=delta)

    def gradients(self, y: np.ndarray, raw: np.ndarray) -> Gradients:
        residual = raw - y
        clipped = residual.clip(-self.delta, self.delta)
        return Gradients(clipped, residual=residual, clip=self.delta)

    def row_errors(self, y: np.ndarray, raw: np.ndarray) -> np.ndarray:
        sizes = np.abs(raw[0] - y)
        inner = np.minimum(sizes, self.delta)
        return inner * (sizes - inner / 2)
