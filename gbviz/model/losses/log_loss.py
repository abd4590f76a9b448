"""Log loss: one score for two classes, and one per class for more."""

import numpy as np

from gbviz.model.links import LOGISTIC, SOFTMAX, Link, logistic, softmax
from gbviz.model.losses.base import Gradients, TrainableLoss
from gbviz.utils.arrays import frozen
from gbviz.utils.exponential import exp_of
from gbviz.utils.jit import borrowing_kernel

_LEAST_SHARE = float(np.finfo(np.float64).eps)  # for a class that no training row has


@borrowing_kernel
def _fill_for_two_classes(
    y: np.ndarray, raw: np.ndarray, gradient: np.ndarray, hessian: np.ndarray
) -> None:
    for row in range(len(y)):
        chance = 1 / (1 + exp_of(-raw[row]))
        gradient[row], hessian[row] = chance - y[row], chance * (1 - chance)


def cross_entropy(share: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
    return share * np.logaddexp(0, -log_odds) + (1 - share) * np.logaddexp(0, log_odds)


class LogLoss(TrainableLoss):
    name = "log_loss"
    label = "Log loss"
    measure = "log loss"
    formula = "log loss"
    gradient_name = "residual"
    hessian_name = "p(1 − p)"
    link = LOGISTIC

    def link_for(self, n_classes: int) -> Link:
        return LOGISTIC if n_classes == 2 else SOFTMAX

    def hessian_name_for(self, n_outputs: int) -> str:
        return "|p − y|" if self.newton and n_outputs > 1 else self.hessian_name

    def baseline(
        self, y: np.ndarray, n_classes: int, weights: np.ndarray | None, offset: np.ndarray | float
    ) -> np.ndarray:
        totals = np.bincount(y.astype(np.intp), weights, n_classes)
        shares = np.maximum(totals / totals.sum(), _LEAST_SHARE)
        logs = np.log(shares)
        if n_classes > 2:
            return logs - logs.mean()
        if not isinstance(offset, np.ndarray):
            return np.diff(logs)
        # The mean chance rises with the constant, so bisection finds the one that gives the share.
        low, high = logs[1] - logs[0] - offset.max(), logs[1] - logs[0] - offset.min()
        while low < (middle := low / 2 + high / 2) < high and high - low > 1e-15:
            is_low = np.average(logistic(offset + middle), weights=weights) < shares[1]
            low, high = (middle, high) if is_low else (low, middle)
        return np.array([middle])

    def gradients(self, y: np.ndarray, raw: np.ndarray) -> Gradients:
        raw = raw if self.link_scale == 1 else raw * self.link_scale
        if len(raw) == 1:
            gradient, hessian = np.empty(raw.shape), np.empty(raw.shape)
            _fill_for_two_classes(frozen(y), frozen(raw[0]), gradient[0], hessian[0])
            return Gradients(gradient, hessian)
        chance = softmax(raw.T).T
        is_own = y == np.arange(len(raw), dtype=np.float64)[:, None]
        if self.newton:  # XGBoost's stand-in, which keeps steps small as all classes move at once
            chance -= is_own
            return Gradients(chance, np.abs(chance))
        hessian = 1 - chance
        hessian *= chance
        chance -= is_own
        return Gradients(chance, hessian, factor=1 - 1 / len(raw))

    def row_errors(self, y: np.ndarray, raw: np.ndarray) -> np.ndarray:
        scores = np.vstack([np.zeros_like(raw), raw]) if len(raw) == 1 else raw
        own = scores[y.astype(np.intp), np.arange(len(y))]
        return np.logaddexp.reduce(scores, axis=0) - own

    def values(self, y: np.ndarray, raw: np.ndarray) -> np.ndarray:
        raw = raw * self.link_scale
        if len(raw) == 1:  # another library's target may be any share from 0 to 1
            return cross_entropy(y, raw[0]) / self.link_scale
        own = raw[y.astype(np.intp), np.arange(len(y))]
        return np.logaddexp.reduce(raw - own, axis=0) / self.link_scale
