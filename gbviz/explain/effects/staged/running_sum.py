"""Explanations that are sums over trees, moved from stage to stage by the trees in between.

SHAP values and raw partial dependence add up over the trees. So the result for a new stage is the
nearest known one, plus or minus that of the few trees between them.
"""

from collections.abc import Callable

import numpy as np

from gbviz.model.ensemble import Ensemble, select_trees, sum_of_trees
from gbviz.model.predict import round_weights
from gbviz.utils.progress import Progress


class RunningSum:
    """Keeps a sum over trees, and moves it to any stage.

    `measure` must be linear in the trees. It is given a few of them, with no base, offset or link.

    Later calls may bring a model that has grown, but never other trees.
    """

    def __init__(self, measure: Callable[[Ensemble, Progress], np.ndarray]) -> None:
        self._measure = measure
        self._totals: dict[int, np.ndarray] = {}  # at the latest stage and at the furthest

    def at(self, model: Ensemble, stage: int, progress: Progress) -> np.ndarray:
        """The trees' part at this stage: their sum for boosting, else their weighted mean."""
        start = min([0, *self._totals], key=lambda known: abs(known - stage))
        low, high = sorted((start, stage))
        between = select_trees(model, low * model.trees_per_round, high * model.trees_per_round)
        total = self._measure(sum_of_trees(between), progress)
        if start:
            total = self._totals[start] + (total if start < stage else -total)
        kept = {**self._totals, stage: total}
        self._totals = {known: kept[known] for known in (stage, max(kept))}
        return total if model.is_additive or stage == 0 else total / round_weights(model)[stage]


def start_of(model: Ensemble, stage: int) -> np.ndarray:
    """(outputs,) what the raw score has besides the trees' part and any offset."""
    return model.base * (model.is_additive or stage == 0)
