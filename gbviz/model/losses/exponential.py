"""Exponential loss for two classes, which imported models may have been trained with."""

import numpy as np

from gbviz.model.losses.base import Gradients, Loss


class Exponential(Loss):
    name = "exponential"

    def gradients(self, y: np.ndarray, raw: np.ndarray) -> Gradients:
        sign = 2 * y - 1
        loss = np.exp(-sign * raw)
        return Gradients(-sign * loss, loss)
