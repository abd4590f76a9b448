"""What the grower is given, in forms that kernels accept."""

import math
from typing import NamedTuple

import numpy as np

from gbviz.model.kernels import frozen
from gbviz.model.losses.loss import Slope
from gbviz.model.settings import Settings
from gbviz.model.target import Task

# Sums are whole numbers below this, so that they are exact in any order.
FULL_SCALE = 2.0**61
_NO_NUMBERS = np.empty((0, 0))


class Goal(NamedTuple):
    """What one round's trees are fitted to. See `Slope` for how nodes get their values."""

    targets: np.ndarray  # (outputs, rows) gradients, values or class codes
    weights: np.ndarray  # (rows,) whole multiples of `weight_unit`; empty if all are 1
    weight_unit: float
    n_classes: int  # 0 unless nodes hold class shares
    hessian: np.ndarray  # as `targets`, or empty
    residual: np.ndarray  # as `targets`, or empty
    factor: float
    quantile: float
    clip: float

    @classmethod
    def of(cls, slope: Slope, weights: np.ndarray | None = None, n_classes: int = 0) -> "Goal":
        unit = 1.0
        if weights is None:
            weights = np.empty(0, np.int64)
        elif weights.dtype.kind == "f":
            unit = power_of_two(weights.sum()) / FULL_SCALE
            weights = np.ceil(weights / unit)
        hessian, residual = (
            _NO_NUMBERS if values is None else np.ascontiguousarray(values)
            for values in (slope.hessian, slope.residual)
        )
        return cls(
            np.require(slope.gradient, np.float64, ["C", "W"]),
            frozen(weights, np.int64),
            unit,
            n_classes,
            hessian,
            residual,
            slope.factor,
            slope.quantile,
            slope.clip,
        )


def power_of_two(number: float) -> float:
    """The next one above `number`; scaling by it rounds nothing."""
    return math.ldexp(1.0, math.frexp(number)[1])


class Rules(NamedTuple):
    max_depth: int
    min_split: int
    min_leaf: int
    max_features: int
    l2: float
    shuffled: bool  # features are visited in random order, which also settles ties
    random_threshold: bool
    midpoint: bool
    carried_unit: float = 0.0  # if not 0, see `carry`

    @classmethod
    def of(cls, settings: Settings, task: Task, n_features: int) -> "Rules":
        sampled = _feature_count(settings.max_features, n_features)
        is_forest = settings.applies("splitter", task)
        return cls(
            settings.max_depth or 2**31,
            max(settings.min_samples_split, 2 * settings.min_samples_leaf),
            settings.min_samples_leaf,
            sampled,
            settings.l2_regularization * settings.applies("l2_regularization", task),
            is_forest or sampled < n_features,
            is_forest and settings.splitter == "random",
            settings.threshold == "midpoint",
        )


def _feature_count(wanted: int | float | str | None, available: int) -> int:
    if isinstance(wanted, str):
        wanted = int({"sqrt": math.sqrt, "log2": math.log2}[wanted](available))
    elif isinstance(wanted, float):
        wanted = int(wanted * available)
    return available if wanted is None else min(max(wanted, 1), available)


class Forced(NamedTuple):
    """Splits that overrule the search, by rising node number. Feature -1 makes a leaf."""

    node: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    missing_left: np.ndarray
    category_left: np.ndarray  # (splits, most categories)


UNFORCED = Forced(
    np.empty(0, np.int64),
    np.empty(0, np.int64),
    np.empty(0),
    np.empty(0, np.bool_),
    np.empty((0, 0), np.bool_),
)
