"""Exponential loss for two classes, which imported models may have been trained with."""

import numpy as np

from gbviz.model.losses.loss import Loss, Slope


class Exponential(Loss):
    name = "exponential"

    def slope(self, y: np.ndarray, raw: np.ndarray, fitted: np.ndarray | slice) -> Slope:
        sign = 2 * y - 1
        loss = np.exp(-sign * raw)
        return Slope(-sign * loss, loss)
