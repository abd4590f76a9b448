"""The same settings fitted to many samples, and the bias and variance of those fits."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gbviz.model.data.dataset import Dataset
from gbviz.model.data.weights import of_rows
from gbviz.model.ensemble import Ensemble
from gbviz.model.predict import raw_scores, shown_answers


class BiasVariance(NamedTuple):
    """Means over rows. The two add up to the fits' mean squared distance from the truth."""

    squared_bias: float | None  # None where the truth is not known
    variance: float


def resampled(data: Dataset, seed: int) -> Dataset:
    """A bootstrap sample of the training rows that have any weight.

    A row that is drawn twice gets twice the weight, so early stopping never tests on its copy.
    """
    weights = of_rows(data.weights, data.train)
    weights = np.ones(data.n_train) if weights is None else weights
    rows = np.flatnonzero(weights)
    drawn, counts = np.unique_counts(np.random.default_rng(seed).choice(rows, len(rows)))
    return replace(data.subset(drawn, drawn[:0]), weights=counts * weights[drawn])


def bias_and_variance(
    models: Sequence[Ensemble],
    stage: int,
    X: np.ndarray,
    truth: np.ndarray | None = None,
    weights: np.ndarray | None = None,
) -> BiasVariance:
    """Of two or more models' predictions for these rows. For classes, of their probabilities.

    A model that stopped before the stage counts as it ended. The mean of a few fits still
    wavers, by variance ÷ fits, and that is taken off the squared bias.
    """
    answers = np.array([shown_answers(m, raw_scores(m, X, min(stage, m.n_rounds))) for m in models])
    variance = float(np.average(answers.var(axis=0, ddof=1).mean(axis=1), weights=weights))
    if truth is None:
        return BiasVariance(None, variance)
    gap = np.average((answers.mean(axis=0)[:, 0] - truth) ** 2, weights=weights)
    return BiasVariance(max(float(gap) - variance / len(models), 0.0), variance)
