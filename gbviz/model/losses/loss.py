"""What boosting needs to know of a loss."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np


@dataclass(frozen=True, eq=False)
class Slope:
    """One round's view of a loss. Arrays are (outputs, rows), and signed as prediction − actual.

    A node's value is factor × Σ gradient ÷ Σ hessian. Where `residual` is given, it is instead
    the residual of the row at `quantile` of actual − prediction, plus the mean distance of the
    node's residuals from it, each limited to ±`clip`.
    """

    gradient: np.ndarray
    hessian: np.ndarray | None = None  # None counts every row as 1
    factor: float = 1.0
    residual: np.ndarray | None = None
    quantile: float = 0.5
    clip: float = 0.0


@dataclass(frozen=True)
class Loss(ABC):
    """`y` is (rows,), and `raw` is the score before the link, as (outputs, rows)."""

    parameter: float = 0.0  # for the losses that have one

    name: ClassVar[str]

    @abstractmethod
    def slope(self, y: np.ndarray, raw: np.ndarray, fitted: np.ndarray | slice) -> Slope:
        """The slope at every row; `fitted` picks the rows that any statistic is taken from."""


class TrainableLoss(Loss):
    label: ClassVar[str]
    measure: ClassVar[str]  # what `error` is called
    takes_alpha: ClassVar[bool] = False

    @abstractmethod
    def start(self, y: np.ndarray, n_classes: int) -> np.ndarray:
        """(outputs,) the initial guess."""

    @abstractmethod
    def error(self, y: np.ndarray, raw: np.ndarray, slope: Slope) -> float:
        """What early stopping watches; `slope` is the one that the last round was fitted to."""
