"""Newton's gain with the libraries' L1 penalty, limit on a step, and monotonic bounds.

A node's value is v = T / (H + λ), where T is G moved towards 0 by α. Its similarity is T v, and a
cut's gain is the similarity of its sides less that of their parent. The libraries differ only
where a value is held at a limit or a bound.
"""

from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

import numpy as np

from gbviz.model.ensemble import Ensemble
from gbviz.training.replay.cut_gains import NO_BOUNDS


class Searcher(Enum):
    XGBOOST = "XGBoost"
    LIGHTGBM = "LightGBM"
    HISTOGRAM = "scikit-learn"
    EXACT = "exact"  # scikit-learn's GradientBoosting, which tries every cut with an H of 1 a row


@dataclass(frozen=True)
class LibraryGain:
    searcher: Searcher
    l2: float
    l1: float = 0.0
    max_step: float = np.inf
    held_without_l1: bool = False  # as XGBoost before 3.4 has it, once any value can be held

    @classmethod
    def of(cls, model: Ensemble) -> LibraryGain | None:
        """None unless one of the three libraries boosted the model. An unknown λ is the default."""
        origin = model.origin
        if origin is None or model.settings or not (origin.second_order_gain and model.is_additive):
            return None
        searcher = next((each for each in Searcher if each.value == origin.library), None)
        if searcher is None:
            return None
        search, is_xgboost = origin.search, searcher is Searcher.XGBOOST
        l2 = float(is_xgboost) if search.l2 is None else search.l2
        can_hold = bool(search.max_step) or any(model.constraints)
        slips = is_xgboost and can_hold and search.version < (3, 4)
        return cls(searcher, l2, search.l1 or 0.0, search.max_step or np.inf, slips)

    def shrunk(self, gradient: Any) -> Any:
        """T"""
        return np.sign(gradient) * np.maximum(np.abs(gradient) - self.l1, 0)

    def value(self, gradient: Any, hessian: Any, bounds: tuple[float, float] = NO_BOUNDS) -> Any:
        """Signed as the gradient is."""
        with np.errstate(divide="ignore", invalid="ignore"):
            free = np.where(hessian + self.l2 > 0, self.shrunk(gradient) / (hessian + self.l2), 0)
        return free.clip(-self.max_step, self.max_step).clip(*bounds)

    def similarity(self, gradient: Any, hessian: Any, value: Any) -> Any:
        if self.searcher is Searcher.HISTOGRAM:
            return gradient * value
        if self.searcher is Searcher.LIGHTGBM:
            pull = self.shrunk(gradient)
        else:
            pull = gradient - self.l1 * np.sign(value) * (not self.held_without_l1)
        return value * (2 * pull - (hessian + self.l2) * value)

    def free_similarity(self, gradient: Any, hessian: Any) -> Any:
        """That of a node without bounds."""
        return self.similarity(gradient, hessian, self.value(gradient, hessian))

    def of_cuts(
        self,
        left: np.ndarray,
        total: np.ndarray,
        bounds: tuple[float, float],
        side_l2: float = 0.0,
        is_root: bool = False,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The cuts' gains, and by how much the value on the right exceeds that on the left.

        `left` is (2, ...) and `total` is (2,), with G and H. `side_l2` is added to the sides' λ.
        """
        sides = replace(self, l2=self.l2 + side_l2)
        right = total[0] - left[0], total[1] - left[1]
        low, high = sides.value(left[0], left[1], bounds), sides.value(*right, bounds)
        own = self.value(total[0], total[1], NO_BOUNDS if self.frees_parent else bounds)
        if is_root and self.searcher is Searcher.HISTOGRAM:  # it never works out a root's value
            own = 0.0
        gains = sides.similarity(left[0], left[1], low) + sides.similarity(*right, high)
        return gains - self.similarity(total[0], total[1], own), high - low

    @property
    def frees_parent(self) -> bool:
        """Whether a gain is measured against the parent as it would be without bounds."""
        return self.searcher is Searcher.LIGHTGBM
