"""What boosting needs to know of a loss, and what the views say about it."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from gbviz.model.links import IDENTITY, Link


@dataclass(frozen=True, eq=False)
class Gradients:
    """A loss's derivatives at each row's score. Arrays are (outputs, rows).

    Trees are fitted to `gradient`, which is signed as prediction − actual. A node's value is
    `factor` × Σ gradient ÷ Σ hessian. Where `residual` is given, it is instead the residual of the
    row at `quantile` of actual − prediction, plus the mean distance of the node's residuals from
    it, each limited to ±`clip`. Rows' weights come on top of all this.
    """

    gradient: np.ndarray
    hessian: np.ndarray | None = None  # None counts every row as 1
    factor: float = 1.0
    residual: np.ndarray | None = None
    quantile: float = 0.5
    clip: float = 0.0


@dataclass(frozen=True)
class Loss(ABC):
    """Enough to explain a model. `y` is (rows,), and `raw` is its score as (outputs, rows)."""

    parameter: float = 0.0  # for the losses that have one
    link_scale: float = 1.0  # as `Ensemble.link_scale`
    newton: bool = False  # whether splits are chosen by Newton's gain

    name: ClassVar[str]
    link: ClassVar[Link] = IDENTITY  # from a score to a prediction
    largest_step: ClassVar[float] = math.inf  # by which one of our trees may move a score
    formula: ClassVar[str] = "loss"  # what `values` are, along an axis
    gradient_name: ClassVar[str] = "gradient"  # or a plainer word, such as "residual"
    baseline_name: ClassVar[str] = "mean"  # what the initial guess is, of the targets
    leaf_statistic: ClassVar[str] = ""  # what leaves hold, if splits see only residuals' signs
    hessian_name: ClassVar[str] = "hessian"
    in_target_units: ClassVar[bool] = False  # whether the gradient has the target's scale
    clips_residuals: ClassVar[bool] = False  # if so, a leaf can lie beyond all its gradients

    @property
    def leaf_formula(self) -> str:
        """What a leaf holds, for a loss whose `Gradients` have a `residual`."""
        return "the median residual"

    def hessian_name_for(self, n_outputs: int) -> str:
        """What a row's hessian is, in a model with so many scores."""
        return self.hessian_name

    def for_round(
        self, y: np.ndarray, raw: np.ndarray, rows: np.ndarray | slice, weights: np.ndarray | None
    ) -> Self:
        """The loss of a round that is fitted to these rows, for one that adapts to them.

        `weights` goes row for row with `y`.
        """
        return self

    @abstractmethod
    def gradients(self, y: np.ndarray, raw: np.ndarray) -> Gradients:
        """The derivatives by the score, for any rows."""

    @abstractmethod
    def values(self, y: np.ndarray, raw: np.ndarray) -> np.ndarray:
        """(rows,) each row's loss, at the scale at which `gradients` are its derivatives."""


class TrainableLoss(Loss):
    """A loss that gbviz can also train with."""

    label: ClassVar[str]  # in the training panel
    measure: ClassVar[str]  # what `error` is called
    setting: ClassVar[str | None] = None  # the one that holds its `parameter`

    def link_for(self, n_classes: int) -> Link:
        return self.link

    def check_target(self, name: str, y: np.ndarray) -> None:
        """Refuse targets that this loss has no value for."""

    @abstractmethod
    def baseline(
        self, y: np.ndarray, n_classes: int, weights: np.ndarray | None, offset: np.ndarray | float
    ) -> np.ndarray:
        """(outputs,) the best constant to add to the rows' `offset`, or to 0 if they have none."""

    @abstractmethod
    def row_errors(self, y: np.ndarray, raw: np.ndarray) -> np.ndarray:
        """(rows,) the loss of each row."""

    def values(self, y: np.ndarray, raw: np.ndarray) -> np.ndarray:
        return self.row_errors(y, raw)

    def error(self, y: np.ndarray, raw: np.ndarray, weights: np.ndarray | None) -> float:
        """What early stopping watches."""
        return float(np.average(self.row_errors(y, raw), weights=weights))
