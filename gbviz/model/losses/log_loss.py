"""Log loss: one score for two classes, and one per class for more."""

import numpy as np

from gbviz.model.links import logistic, softmax
from gbviz.model.losses.loss import Slope, TrainableLoss

_LEAST_SHARE = float(np.finfo(np.float64).eps)  # for a class that no training row has


class LogLoss(TrainableLoss):
    name = "log_loss"
    label = "Log loss"
    measure = "log loss"

    def start(self, y: np.ndarray, n_classes: int) -> np.ndarray:
        shares = np.bincount(y.astype(np.intp), minlength=n_classes) / len(y)
        logs = np.log(np.maximum(shares, _LEAST_SHARE))
        return np.diff(logs) if n_classes == 2 else logs - logs.mean()

    def slope(self, y: np.ndarray, raw: np.ndarray, fitted: np.ndarray | slice) -> Slope:
        if len(raw) == 1:
            chance = logistic(raw)
            return Slope(chance - y, chance * (1 - chance))
        chance = softmax(raw.T).T
        hessian = 1 - chance
        hessian *= chance
        chance -= y == np.arange(len(raw), dtype=np.float64)[:, None]
        return Slope(chance, hessian, factor=1 - 1 / len(raw))

    def error(self, y: np.ndarray, raw: np.ndarray, slope: Slope) -> float:
        scores = np.vstack([np.zeros_like(raw), raw]) if len(raw) == 1 else raw
        own = scores[y.astype(np.intp), np.arange(len(y))]
        return float(np.mean(np.logaddexp.reduce(scores, axis=0) - own))
