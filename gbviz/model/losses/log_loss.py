"""Log loss: one score for two classes, and one per class for more."""

import numpy as np

from gbviz.model.links import logistic, softmax
from gbviz.model.losses.base import Gradients, TrainableLoss

_LEAST_SHARE = float(np.finfo(np.float64).eps)  # for a class that no training row has


class LogLoss(TrainableLoss):
    name = "log_loss"
    label = "Log loss"
    measure = "log loss"
    gradient_name = "residual"
    hessian_name = "p(1 − p)"

    def link(self, n_classes: int) -> str:
        return "logistic" if n_classes == 2 else "softmax"

    def baseline(self, y: np.ndarray, n_classes: int) -> np.ndarray:
        shares = np.bincount(y.astype(np.intp), minlength=n_classes) / len(y)
        logs = np.log(np.maximum(shares, _LEAST_SHARE))
        return np.diff(logs) if n_classes == 2 else logs - logs.mean()

    def gradients(self, y: np.ndarray, raw: np.ndarray) -> Gradients:
        raw = raw if self.link_scale == 1 else raw * self.link_scale
        if len(raw) == 1:
            chance = logistic(raw)
            return Gradients(chance - y, chance * (1 - chance))
        chance = softmax(raw.T).T
        hessian = 1 - chance
        hessian *= chance
        chance -= y == np.arange(len(raw), dtype=np.float64)[:, None]
        return Gradients(chance, hessian, factor=1 - 1 / len(raw))

    def error(self, y: np.ndarray, raw: np.ndarray) -> float:
        scores = np.vstack([np.zeros_like(raw), raw]) if len(raw) == 1 else raw
        own = scores[y.astype(np.intp), np.arange(len(y))]
        return float(np.mean(np.logaddexp.reduce(scores, axis=0) - own))
