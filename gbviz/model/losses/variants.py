"""The derivatives that XGBoost and LightGBM use in the place of a loss's own.

Most only change the hessian, to keep steps small. Imported models are explained with these.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gbviz.model.data.weights import of_rows
from gbviz.model.links import logistic
from gbviz.model.losses.absolute import AbsoluteError
from gbviz.model.losses.base import Gradients, Loss
from gbviz.model.losses.huber import Huber
from gbviz.model.losses.log_loss import LogLoss, cross_entropy
from gbviz.model.losses.quantile import Quantile
from gbviz.model.losses.tweedie import Poisson, Tweedie

_SMOOTHING = 0.04  # of the residuals' scale: the width over which XGBoost rounds a quantile's kink
_LEAST_SLOPE = 3e-4


@dataclass(frozen=True)
class ScaledLogLoss(LogLoss):
    """With a hessian of `times` × p(1 − p), and LightGBM's `sigmoid` in both derivatives."""

    times: float = 1.0

    def hessian_name_for(self, n_outputs: int) -> str:
        times = self.times * self.link_scale**2
        return f"{times:.4g} {self.hessian_name}".removeprefix("1 ")

    def gradients(self, y: np.ndarray, raw: np.ndarray) -> Gradients:
        plain, scale = LogLoss(link_scale=self.link_scale).gradients(y, raw), self.link_scale
        assert plain.hessian is not None
        if scale == self.times == 1:
            return Gradients(plain.gradient, plain.hessian)
        return Gradients(plain.gradient * scale, plain.hessian * (self.times * scale**2))

    def values(self, y: np.ndarray, raw: np.ndarray) -> np.ndarray:
        return super().values(y, raw) * self.link_scale


class OneAgainstRest(ScaledLogLoss):
    """Log loss for each class by itself."""

    def gradients(self, y: np.ndarray, raw: np.ndarray) -> Gradients:
        scale = self.link_scale
        chance, is_own = logistic(raw * scale), y == np.arange(len(raw))[:, None]
        return Gradients(scale * (chance - is_own), scale**2 * chance * (1 - chance))

    def values(self, y: np.ndarray, raw: np.ndarray) -> np.ndarray:
        return cross_entropy(y == np.arange(len(raw))[:, None], raw * self.link_scale).sum(axis=0)


class DampedPoisson(Poisson):
    """With the hessian times e to the power `parameter`, which is the library's max_delta_step."""

    def hessian_name_for(self, n_outputs: int) -> str:
        return f"{np.exp(self.parameter):.4g} × prediction"

    def gradients(self, y: np.ndarray, raw: np.ndarray) -> Gradients:
        plain = super().gradients(y, raw)
        assert plain.hessian is not None
        return Gradients(plain.gradient, plain.hessian * np.exp(self.parameter))


class BlendedTweedie(Tweedie):
    """With the hessian of XGBoost 3.5, which bounds every step. It serves gamma too."""

    hessian_name = "XGBoost's hessian"

    def gradients(self, y: np.ndarray, raw: np.ndarray) -> Gradients:
        actual, predicted = self._terms(y, raw)
        hessian = ((3 - self.power) * predicted + self.power * actual) / 3
        return Gradients(predicted - actual, hessian)


class BlendedPoisson(BlendedTweedie):
    gradient_name = "residual"
    hessian_name = "(2 × prediction + actual) ÷ 3"
    in_target_units = True


class FixedHuber(Loss):
    """LightGBM's: residuals are clipped at `parameter`, and leaves hold their mean."""

    formula = Huber.formula
    gradient_name = "clipped residual"
    in_target_units = True

    def gradients(self, y: np.ndarray, raw: np.ndarray) -> Gradients:
        return Gradients((raw - y).clip(-self.parameter, self.parameter))

    def values(self, y: np.ndarray, raw: np.ndarray) -> np.ndarray:
        return Huber(delta=self.parameter).values(y, raw)


class Signs(AbsoluteError):
    """Absolute error in which a residual of 0, in single precision, has no gradient."""

    def gradients(self, y: np.ndarray, raw: np.ndarray) -> Gradients:
        return Gradients(np.sign(_in_single(raw, y)), residual=raw - y)


class QuantileSigns(Quantile):
    """Quantile loss in which a residual of 0, in single precision, counts as one above 0."""

    def gradients(self, y: np.ndarray, raw: np.ndarray) -> Gradients:
        gradient = (_in_single(raw, y) >= 0) - self.parameter
        return Gradients(gradient, residual=raw - y, quantile=self.parameter)


def _in_single(raw: np.ndarray, y: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore", invalid="ignore"):
        return (raw.astype(np.float32) - y.astype(np.float32)).astype(np.float64)


@dataclass(frozen=True)
class _Smoothed(Loss):
    """From 3.4, XGBoost rounds a loss's kink, by a scale that follows each round's residuals."""

    scale: float = 1.0

    hessian_name = "XGBoost's hessian"
    in_target_units = True

    def for_round(
        self, y: np.ndarray, raw: np.ndarray, rows: np.ndarray | slice, weights: np.ndarray | None
    ) -> Self:
        roots, weights = np.sqrt(np.abs(raw[0] - y))[rows], of_rows(weights, rows)
        if not len(roots) or (weights is not None and not weights.any()):
            return self
        return replace(self, scale=float(np.average(roots, weights=weights)) ** 2 or 1.0)


class SmoothedAbsolute(_Smoothed):
    formula = "smoothed absolute loss"

    def gradients(self, y: np.ndarray, raw: np.ndarray) -> Gradients:
        hessian = self.scale / np.hypot(self.scale, raw - y)
        return Gradients((raw - y) * hessian, hessian)

    def values(self, y: np.ndarray, raw: np.ndarray) -> np.ndarray:
        residual = raw[0] - y
        return residual**2 / (np.hypot(1, residual / self.scale) + 1)


class SmoothedQuantile(_Smoothed):
    formula = "smoothed quantile loss"

    def gradients(self, y: np.ndarray, raw: np.ndarray) -> Gradients:
        distance = (raw - y) / (_SMOOTHING * self.scale)
        side = np.tanh(distance)
        slope = np.divide(side, distance, out=np.ones_like(side), where=distance != 0)
        gradient = self.scale * ((side + 1) / 2 - self.parameter)
        return Gradients(gradient, np.maximum(slope, _LEAST_SLOPE) / (2 * _SMOOTHING))

    def values(self, y: np.ndarray, raw: np.ndarray) -> np.ndarray:
        residual, width = raw[0] - y, _SMOOTHING * self.scale / 2
        return self.scale * (width * np.logaddexp(0, residual / width) - self.parameter * residual)
