"""Squared error: trees are fitted to the residuals themselves."""

import numpy as np

from gbviz.model.losses.loss import Slope, TrainableLoss


class SquaredError(TrainableLoss):
    name = "squared_error"
    label = "Squared"
    measure = "RMSE"

    def start(self, y: np.ndarray, n_classes: int) -> np.ndarray:
        return np.array([y[0] + np.mean(y - y[0])])  # exact for a constant target

    def slope(self, y: np.ndarray, raw: np.ndarray, fitted: np.ndarray | slice) -> Slope:
        return Slope(raw - y)

    def error(self, y: np.ndarray, raw: np.ndarray, slope: Slope) -> float:
        return float(np.sqrt(np.mean((raw - y) ** 2)))
