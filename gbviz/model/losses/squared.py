"""Squared error: trees are fitted to the residuals themselves."""

import numpy as np

from gbviz.model.data.weights import weighted_mean
from gbviz.model.losses.base import Gradients, TrainableLoss


class SquaredError(TrainableLoss):
    name = "squared_error"
    label = "Squared"
    measure = "RMSE"
    formula = "loss: ½ residual²"
    gradient_name = "residual"
    in_target_units = True

    def baseline(
        self, y: np.ndarray, n_classes: int, weights: np.ndarray | None, offset: np.ndarray | float
    ) -> np.ndarray:
        return np.array([weighted_mean(y - offset, weights)])

    def gradients(self, y: np.ndarray, raw: np.ndarray) -> Gradients:
        return Gradients(raw - y)

    def row_errors(self, y: np.ndarray, raw: np.ndarray) -> np.ndarray:
        return (raw[0] - y) ** 2

    def values(self, y: np.ndarray, raw: np.ndarray) -> np.ndarray:
        return self.row_errors(y, raw) / 2

    def error(self, y: np.ndarray, raw: np.ndarray, weights: np.ndarray | None) -> float:
        return super().error(y, raw, weights) ** 0.5
