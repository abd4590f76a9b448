"""Huber loss: squared for small residuals, absolute beyond a quantile of their sizes."""

import math
from dataclasses import dataclass, replace

import numpy as np

from gbviz.model.losses.base import Gradients, TrainableLoss


@dataclass(frozen=True)
class Huber(TrainableLoss):
    delta: float = math.inf  # the size beyond which a residual counts as an outlier

    name = "huber"
    label = "Huber"
    measure = "Huber loss"
    takes_alpha = True
    gradient_name = "clipped residual"
    baseline_name = "median"
    in_target_units = True
    clips_residuals = True

    def baseline(self, y: np.ndarray, n_classes: int) -> np.ndarray:
        return np.array([np.median(y)])

    def for_round(self, y: np.ndarray, raw: np.ndarray, rows: np.ndarray | slice) -> Huber:
        """With `delta` at the `parameter` quantile of these rows' absolute residuals."""
        sizes = np.abs((raw[0] - y)[rows])
        if not len(sizes):
            return self
        rank = math.ceil(self.parameter * len(sizes)) - 1
        sizes.partition(rank)
        return replace(self, delta=float(sizes[rank]))

    def gradients(self, y: np.ndarray, raw: np.ndarray) -> Gradients:
        residual = raw - y
        clipped = np.minimum(np.maximum(residual, -self.delta), self.delta)
        return Gradients(clipped, residual=residual, clip=self.delta)

    def error(self, y: np.ndarray, raw: np.ndarray) -> float:
        sizes = np.abs(raw - y)
        inner = np.minimum(sizes, self.delta)
        return float(np.mean(inner * (sizes - inner / 2)))
