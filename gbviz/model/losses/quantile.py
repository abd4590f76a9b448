"""Quantile loss: predicts the value that a chosen share of the rows stays under."""

import numpy as np

from gbviz.model.losses.base import Gradients, TrainableLoss


class Quantile(TrainableLoss):
    name = "quantile"
    label = "Quantile"
    measure = "Quantile loss"
    takes_alpha = True
    baseline_name = "quantile"
    leaf_statistic = "a quantile"

    @property
    def leaf_formula(self) -> str:
        return f"the residual at the {self.parameter:g} quantile of actual − prediction"

    def baseline(self, y: np.ndarray, n_classes: int) -> np.ndarray:
        return np.array([np.quantile(y, self.parameter)])

    def gradients(self, y: np.ndarray, raw: np.ndarray) -> Gradients:
        residual = raw - y
        return Gradients(
            (residual > 0) - self.parameter, residual=residual, quantile=self.parameter
        )

    def error(self, y: np.ndarray, raw: np.ndarray) -> float:
        residual = raw - y
        return float(np.mean(residual * ((residual > 0) - self.parameter)))
