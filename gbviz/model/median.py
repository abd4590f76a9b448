"""The weighted median by which AdaBoost.R2 combines its trees."""

import numpy as np


def weighted_median(answers: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(rows,) from (rows, trees): the lowest answer with half the weight at or below it."""
    order = np.argsort(answers, axis=1)
    reached = np.cumsum(weights[order], axis=1)
    middle = (reached >= 0.5 * reached[:, -1:]).argmax(axis=1)
    rows = np.arange(len(answers))
    return answers[rows, order[rows, middle]]
