"""One row's way through an ensemble."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gbviz.model.predict import (
    Combine,
    apply_link,
    class_probabilities,
    decide,
    residual_sign,
    round_weights,
    scored_values,
    start_sums,
    weighted_median,
)
from gbviz.model.tree import leaves_under

if TYPE_CHECKING:
    from gbviz.model.ensemble import Ensemble


@dataclass(frozen=True, eq=False)
class Trace:
    model: Ensemble
    leaves: np.ndarray  # (trees,)
    values: np.ndarray  # (trees, width) what each tree answers
    raw: np.ndarray  # (trees + 1, outputs) the score before any tree, then after each
    offset: float | None = None  # the row's own, which `raw` includes

    @cached_property
    def response(self) -> np.ndarray:
        """(trees + 1, outputs) `raw` through the link."""
        return apply_link(self.model, self.raw)

    @cached_property
    def after_round(self) -> np.ndarray:
        """(trees, outputs) the response once each tree's round is complete."""
        per_round = self.model.trees_per_round
        return np.repeat(self.response[per_round::per_round], per_round, axis=0)

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.columns)

    @cached_property
    def columns(self) -> dict[str, np.ndarray]:
        """One entry per tree, in the terms of the model's own method."""
        model, trees = self.model, np.arange(len(self.leaves))
        weights, outputs = model.weights[trees], model.outputs[trees]
        labels = np.array(model.target.classes)
        columns: dict[str, np.ndarray] = {"tree": trees}
        if model.trees_per_round > 1:
            columns["round"] = trees // model.trees_per_round
        if model.n_outputs > self.values.shape[1]:
            columns["class"] = labels[outputs]
        if self.offset is not None:
            columns["base"] = np.full(len(trees), model.base[0])
            columns["offset"] = np.full(len(trees), self.offset)
        if model.is_additive and self.values.shape[1] == 1:
            columns["predicted_residual"] = residual_sign(model) * self.values[:, 0]
            columns["step"] = weights * self.values[:, 0]
            if model.link != "identity":
                columns["score"] = self.raw[trees + 1, outputs]
            if model.link == "exp":
                columns["factor"] = np.exp(model.link_scale * columns["step"])
        elif self.values.shape[1] > 1:
            columns["tree_prediction"] = labels[self.values.argmax(axis=1)]
        else:
            columns["tree_prediction"] = self.values[:, 0]
        if model.method == "adaboost":
            columns["weight"] = weights
        decided = decide(model, self.after_round)
        if not model.target.classes:
            return {**columns, "prediction": decided}
        shown = class_probabilities(model, self.after_round)[trees, decided]
        return {**columns, "prediction": labels[decided], "probability": shown}


def follow_row(model: Ensemble, x: np.ndarray, stage: int) -> Trace:
    """One encoded row's way through the first `stage` rounds."""
    roots = model.trees.roots[: stage * model.trees_per_round]
    leaves = leaves_under(model.trees.nodes, roots, x[None])[0]
    values = scored_values(model)[roots + leaves]
    if model.combine is Combine.MEDIAN:
        medians = [weighted_median(values[:k].T, model.weights[:k]) for k in range(1, stage + 1)]
        return Trace(model, leaves, values, np.vstack([model.base, *medians]))
    steps = np.zeros((len(roots), model.n_outputs))
    columns = model.outputs[: len(roots), None] + np.arange(values.shape[1])
    np.put_along_axis(steps, columns, model.weights[: len(roots), None] * values, axis=1)
    raw = np.cumsum(np.vstack([start_sums(model, x[None]), steps]), axis=0)
    if not model.is_additive:
        raw[1:] /= np.repeat(round_weights(model)[1 : stage + 1], model.trees_per_round)[:, None]
        raw[0] = model.base
    offset = None if model.offset is None else float(x[model.offset])
    return Trace(model, leaves, values, raw, offset)
