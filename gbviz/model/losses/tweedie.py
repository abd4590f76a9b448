"""Deviances under a log link, which imported models may have been trained with."""

import numpy as np

from gbviz.model.losses.base import Gradients, Loss


class Tweedie(Loss):
    name = "tweedie"

    @property
    def power(self) -> float:
        return self.parameter

    def gradients(self, y: np.ndarray, raw: np.ndarray) -> Gradients:
        predicted, actual = np.exp((2 - self.power) * raw), y * np.exp((1 - self.power) * raw)
        return Gradients(
            predicted - actual, (2 - self.power) * predicted - (1 - self.power) * actual
        )


class Poisson(Tweedie):
    name = "poisson"
    gradient_name = "residual"
    in_target_units = True
    power = 1.0


class Gamma(Tweedie):
    name = "gamma"
    power = 2.0
