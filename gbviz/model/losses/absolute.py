"""Absolute error: trees are fitted to the residuals' signs, and leaves hold medians."""

import numpy as np

from gbviz.model.data.weights import weighted_quantile
from gbviz.model.losses.base import Gradients, TrainableLoss


class AbsoluteError(TrainableLoss):
    name = "absolute_error"
    label = "Absolute"
    measure = "MAE"
    formula = "loss: |residual|"
    gradient_name = "sign of the residual"
    baseline_name = "median"
    leaf_statistic = "the median"

    def baseline(
        self, y: np.ndarray, n_classes: int, weights: np.ndarray | None, offset: np.ndarray | float
    ) -> np.ndarray:
        return np.array([weighted_quantile(y - offset, 0.5, weights)])

    def gradients(self, y: np.ndarray, raw: np.ndarray) -> Gradients:
        residual = raw - y
        return Gradients(2.0 * (residual > 0) - 1.0, residual=residual)

    def row_errors(self, y: np.ndarray, raw: np.ndarray) -> np.ndarray:
        return np.abs(raw[0] - y)
