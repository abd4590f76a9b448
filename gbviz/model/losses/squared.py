"""Squared error: trees are fitted to the residuals themselves."""

import numpy as np

from gbviz.model.losses.base import Gradients, TrainableLoss


class SquaredError(TrainableLoss):
    name = "squared_error"
    label = "Squared"
    measure = "RMSE"
    gradient_name = "residual"
    in_target_units = True

    def baseline(self, y: np.ndarray, n_classes: int) -> np.ndarray:
        return np.array([y[0] + np.mean(y - y[0])])  # exact for a constant target

    def gradients(self, y: np.ndarray, raw: np.ndarray) -> Gradients:
        return Gradients(raw - y)

    def error(self, y: np.ndarray, raw: np.ndarray) -> float:
        return float(np.sqrt(np.mean((raw - y) ** 2)))
