"""Links: from an ensemble's raw score (rows, outputs) to values or probabilities."""

from collections.abc import Callable

import numpy as np


def logistic(raw: np.ndarray) -> np.ndarray:
    small = np.exp(-np.abs(raw))  # never overflows
    return np.where(raw >= 0, 1.0, small) / (1.0 + small)


def softmax(raw: np.ndarray) -> np.ndarray:
    odds = np.subtract(raw, raw.max(axis=1, keepdims=True), dtype=np.float64)
    np.exp(odds, out=odds)
    odds /= odds.sum(axis=1, keepdims=True)
    return odds


LINKS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "identity": np.asarray,
    "logistic": logistic,
    "softmax": softmax,
    "exp": np.exp,
    "softplus": lambda raw: np.logaddexp(0.0, raw),
    "square": lambda raw: raw * np.abs(raw),  # undoes a signed square root of the target
    "step": lambda raw: (raw > 0).astype(np.float64),
}
