"""Absolute error: trees are fitted to the residuals' signs, and leaves hold medians."""

import numpy as np

from gbviz.model.losses.loss import Slope, TrainableLoss


class AbsoluteError(TrainableLoss):
    name = "absolute_error"
    label = "Absolute"
    measure = "MAE"

    def start(self, y: np.ndarray, n_classes: int) -> np.ndarray:
        return np.array([np.median(y)])

    def slope(self, y: np.ndarray, raw: np.ndarray, fitted: np.ndarray | slice) -> Slope:
        residual = raw - y
        return Slope(2.0 * (residual > 0) - 1.0, residual=residual)

    def error(self, y: np.ndarray, raw: np.ndarray, slope: Slope) -> float:
        return float(np.mean(np.abs(raw - y)))
