"""Absolute error: trees are fitted to the residuals' signs, and leaves hold medians."""

import numpy as np

from gbviz.model.losses.base import Gradients, TrainableLoss


class AbsoluteError(TrainableLoss):
    name = "absolute_error"
    label = "Absolute"
    measure = "MAE"
    gradient_name = "sign of the residual"
    baseline_name = "median"
    leaf_statistic = "the median"

    def baseline(self, y: np.ndarray, n_classes: int) -> np.ndarray:
        return np.array([np.median(y)])

    def gradients(self, y: np.ndarray, raw: np.ndarray) -> Gradients:
        residual = raw - y
        return Gradients(2.0 * (residual > 0) - 1.0, residual=residual)

    def error(self, y: np.ndarray, raw: np.ndarray) -> float:
        return float(np.mean(np.abs(raw - y)))
