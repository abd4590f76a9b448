"""Quantile loss: predicts the value that a chosen share of the rows stays under."""

import numpy as np

from gbviz.model.losses.loss import Slope, TrainableLoss


class Quantile(TrainableLoss):
    name = "quantile"
    label = "Quantile"
    measure = "Quantile loss"
    takes_alpha = True

    def start(self, y: np.ndarray, n_classes: int) -> np.ndarray:
        return np.array([np.quantile(y, self.parameter)])

    def slope(self, y: np.ndarray, raw: np.ndarray, fitted: np.ndarray | slice) -> Slope:
        residual = raw - y
        return Slope((residual > 0) - self.parameter, residual=residual, quantile=self.parameter)

    def error(self, y: np.ndarray, raw: np.ndarray, slope: Slope) -> float:
        residual = raw - y
        return float(np.mean(residual * ((residual > 0) - self.parameter)))
