"""Huber loss: squared for small residuals, absolute beyond a quantile of their sizes."""

import math

import numpy as np

from gbviz.model.losses.loss import Slope, TrainableLoss


class Huber(TrainableLoss):
    name = "huber"
    label = "Huber"
    measure = "Huber loss"
    takes_alpha = True

    def start(self, y: np.ndarray, n_classes: int) -> np.ndarray:
        return np.array([np.median(y)])

    def slope(self, y: np.ndarray, raw: np.ndarray, fitted: np.ndarray | slice) -> Slope:
        residual = raw - y
        limit = self.limit(residual[0, fitted])
        return Slope(np.minimum(np.maximum(residual, -limit), limit), residual=residual, clip=limit)

    def limit(self, residuals: np.ndarray) -> float:
        """The size beyond which a residual counts as an outlier."""
        sizes = np.abs(residuals)
        rank = math.ceil(self.parameter * len(sizes)) - 1
        sizes.partition(rank)
        return float(sizes[rank])

    def error(self, y: np.ndarray, raw: np.ndarray, slope: Slope) -> float:
        sizes = np.abs(raw - y)
        inner = np.minimum(sizes, slope.clip)
        return float(np.mean(inner * (sizes - inner / 2)))
