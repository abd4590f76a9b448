"""Exponential loss for two classes, which imported models may have been trained with."""

import numpy as np

from gbviz.model.losses.base import Gradients, Loss


class Exponential(Loss):
    name = "exponential"
    formula = "exponential loss"

    def gradients(self, y: np.ndarray, raw: np.ndarray) -> Gradients:
        sign = 2 * y - 1
        loss = np.exp(-sign * raw)
        return Gradients(-sign * loss, loss)

    def values(self, y: np.ndarray, raw: np.ndarray) -> np.ndarray:
        return np.exp((1 - 2 * y) * raw[0])
