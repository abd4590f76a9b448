"""Quantile loss: predicts the value that a chosen share of the rows stays under."""

import numpy as np

from gbviz.model.data.weights import weighted_quantile
from gbviz.model.losses.base import Gradients, TrainableLoss


class Quantile(TrainableLoss):
    name = "quantile"
    label = "Quantile"
    measure = "Quantile loss"
    setting = "alpha"
    formula = "quantile loss"
    baseline_name = "quantile"
    leaf_statistic = "a quantile"

    @property
    def leaf_formula(self) -> str:
        return f"the residual at the {self.parameter:g} quantile of actual − prediction"

    def baseline(
        self, y: np.ndarray, n_classes: int, weights: np.ndarray | None, offset: np.ndarray | float
    ) -> np.ndarray:
        return np.array([weighted_quantile(y - offset, self.parameter, weights)])

    def gradients(self, y: np.ndarray, raw: np.ndarray) -> Gradients:
        residual = raw - y
        return Gradients(
            (residual > 0) - self.parameter, residual=residual, quantile=self.parameter
        )

    def row_errors(self, y: np.ndarray, raw: np.ndarray) -> np.ndarray:
        residual = raw[0] - y
        return residual * ((residual > 0) - self.parameter)
