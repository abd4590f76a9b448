"""Poisson, gamma and Tweedie deviance, for counts and amounts. Scores are logs of predictions.

They are one family, in which a target's variance grows as its mean to some power: 1 for Poisson, 2
for gamma, and in between for amounts that are often exactly 0.
"""

from typing import ClassVar

import numpy as np

from gbviz.model.links import Link
from gbviz.model.losses.base import Gradients, TrainableLoss
from gbviz.utils.errors import GbvizError
from gbviz.utils.exponential import exp


def deviances(y: np.ndarray, mean: np.ndarray, power: float) -> np.ndarray:
    """Each row's deviance, for predictions above 0 and a `power` from 1 to 2."""
    if power == 1:
        return 2 * (y * np.log(np.where(y > 0, y / mean, 1.0)) - y + mean)
    if power == 2:
        return 2 * (np.log(mean / y) + y / mean - 1)
    low, high = 1 - power, 2 - power
    return 2 * (y**high / (low * high) - y * mean**low / low + mean**high / high)


class Tweedie(TrainableLoss):
    name = "tweedie"
    label = "Tweedie"
    measure = "deviance"
    setting: ClassVar[str | None] = "tweedie_variance_power"
    formula = "loss: ½ deviance"
    link = Link("exp", np.exp)
    # A Newton step on a log scale can overshoot without limit, from which boosting never recovers.
    largest_step = 2.0

    @property
    def power(self) -> float:
        return self.parameter

    def check_target(self, name: str, y: np.ndarray) -> None:
        least, needs = float(y.min()), f"The {self.label} loss needs"
        if self.power == 2 and least <= 0:
            advice = " For amounts that can be 0, use the Tweedie loss." * (least == 0)
            raise GbvizError(f"{needs} targets above 0, but {name!r} has {least:g}.{advice}")
        if least < 0:
            raise GbvizError(f"{needs} targets of 0 or more, but {name!r} has {least:g}.")

    def baseline(
        self, y: np.ndarray, n_classes: int, weights: np.ndarray | None, offset: np.ndarray | float
    ) -> np.ndarray:
        centre = np.max(offset)  # so that no power of an offset overflows
        actual, predicted = self._terms(y, np.broadcast_to(offset - centre, y.shape))
        ratio = np.average(actual, weights=weights) / np.average(predicted, weights=weights)
        if ratio == 0:
            raise GbvizError(f"The {self.label} loss needs a target above 0 in some training row.")
        return np.array([np.log(ratio) - centre])

    def gradients(self, y: np.ndarray, raw: np.ndarray) -> Gradients:
        actual, predicted = self._terms(y, raw)
        hessian = (2 - self.power) * predicted + (self.power - 1) * actual
        return Gradients(predicted - actual, hessian)

    def row_errors(self, y: np.ndarray, raw: np.ndarray) -> np.ndarray:
        return deviances(y, np.exp(raw[0]), self.power)

    def values(self, y: np.ndarray, raw: np.ndarray) -> np.ndarray:
        return self.row_errors(y, raw) / 2

    def _terms(self, y: np.ndarray, raw: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The target and the prediction, each times the prediction to the power 1 − `power`."""
        return y * exp(raw, 1 - self.power), exp(raw, 2 - self.power)


class Poisson(Tweedie):
    name = "poisson"
    label = "Poisson"
    setting = None
    gradient_name = "residual"
    hessian_name = "prediction"
    in_target_units = True
    power = 1.0

    def gradients(self, y: np.ndarray, raw: np.ndarray) -> Gradients:
        predicted = exp(raw)
        return Gradients(predicted - y, predicted)


class Gamma(Tweedie):
    name = "gamma"
    label = "Gamma"
    setting = None
    hessian_name = "actual ÷ prediction"
    power = 2.0

    def gradients(self, y: np.ndarray, raw: np.ndarray) -> Gradients:
        ratio = y * exp(raw, -1)
        return Gradients(1 - ratio, ratio)
