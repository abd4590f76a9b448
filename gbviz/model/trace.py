"""One row's way through an ensemble."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from gbviz.model.ensemble import Ensemble


@dataclass(frozen=True, eq=False)
class Trace:
    model: "Ensemble"
    leaves: np.ndarray  # (trees,)
    values: np.ndarray  # (trees, width) what each tree answers
    raw: np.ndarray  # (trees + 1, outputs) the score before any tree, then after each

    @cached_property
    def response(self) -> np.ndarray:
        """(trees + 1, outputs) `raw` through the link."""
        return self.model.respond(self.raw)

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
        if model.is_additive and self.values.shape[1] == 1:
            # Our leaves hold residuals, under a negative weight; other libraries' hold steps.
            columns["predicted_residual"] = -np.sign(weights) * self.values[:, 0]
            columns["step"] = weights * self.values[:, 0]
            if model.link != "identity":
                columns["score"] = self.raw[trees + 1, outputs]
        elif self.values.shape[1] > 1:
            columns["tree_prediction"] = labels[self.values.argmax(axis=1)]
        else:
            columns["tree_prediction"] = self.values[:, 0]
        if model.method == "adaboost":
            columns["weight"] = weights
        decided = model.decide(self.after_round)
        if not model.target.classes:
            return {**columns, "prediction": decided}
        shown = model.probabilities(self.after_round)[trees, decided]
        return {**columns, "prediction": labels[decided], "probability": shown}
