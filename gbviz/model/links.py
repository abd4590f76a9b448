"""Links: from an ensemble's raw score (rows, outputs) to values or probabilities.

These are the ones that several losses or importers share. A loss may also define its own.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Link(NamedTuple):
    name: str  # as `Ensemble.link` holds it
    function: Callable[[np.ndarray], np.ndarray]


def logistic(raw: np.ndarray) -> np.ndarray:
    small = np.exp(-np.abs(raw))  # never overflows
    return np.where(raw >= 0, 1.0, small) / (1.0 + small)


def softmax(raw: np.ndarray) -> np.ndarray:
    odds = np.subtract(raw, raw.max(axis=1, keepdims=True), dtype=np.float64)
    np.exp(odds, out=odds)
    odds /= odds.sum(axis=1, keepdims=True)
    return odds


IDENTITY = Link("identity", np.asarray)
LOGISTIC = Link("logistic", logistic)
SOFTMAX = Link("softmax", softmax)
SHARED_LINKS = (
    IDENTITY,
    LOGISTIC,
    SOFTMAX,
    Link("expm1", np.expm1),
    Link("softplus", lambda raw: np.logaddexp(0.0, raw)),
    Link("square", lambda raw: raw * np.abs(raw)),  # undoes a signed square root of the target
    Link("unsigned_square", np.square),
    Link("step", lambda raw: (raw > 0).astype(np.float64)),
)
