"""Explanations that are sums over trees, moved from stage to stage by the trees in between."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gbviz.model.ensemble import Combine, Ensemble
from gbviz.model.progress import Progress


class RunningSum:
    """`measure` must be linear in the trees. It is given a few of them, with no base or link.

    Later calls may bring a model that has grown, but never other trees.
    """

    def __init__(self, measure: Callable[[Ensemble, Progress], np.ndarray]) -> None:
        self._measure = measure
        self._totals: dict[int, np.ndarray] = {}  # at the latest stage and at the furthest

    def at(self, model: Ensemble, stage: int, progress: Progress) -> np.ndarray:
        """The trees' part at this stage: their sum for boosting, else their weighted mean."""
        start = min([0, *self._totals], key=lambda known: abs(known - stage))
        low, high = sorted((start, stage))
        total = self._measure(_rounds_between(model, low, high), progress)
        if start:
            total = self._totals[start] + (total if start < stage else -total)
        kept = {**self._totals, stage: total}
        self._totals = {known: kept[known] for known in (stage, max(kept))}
        return total if model.is_additive or stage == 0 else total / model.round_weights[stage]


def start_of(model: Ensemble, stage: int) -> np.ndarray:
    """(outputs,) what the raw score has besides the trees' part."""
    return model.base * (model.is_additive or stage == 0)


def sampled(count: int, most: int) -> np.ndarray:
    """All of `range(count)`, or a fixed random `most` of it, ascending."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))


def _rounds_between(model: Ensemble, first: int, stop: int) -> Ensemble:
    span = slice(first * model.trees_per_round, stop * model.trees_per_round)
    part = replace(
        model,
        trees=model.trees[span],
        weights=model.weights[span],
        outputs=model.outputs[span],
        base=np.zeros(model.n_outputs),
        link="identity",
        link_scale=1.0,
        origin=None,
    )
    trees = replace(part.trees, nodes=replace(part.trees.nodes, values=part.scored_values))
    return replace(part, trees=trees, combine=Combine.SUM)
