"""Data and a naive oracle for the training tests."""

from itertools import combinations

import numpy as np
import pandas as pd

from gbviz.model.data.dataset import Dataset
from gbviz.model.settings import Settings
from gbviz.model.tree import NODE_ARRAYS
from gbviz.training.fit import fit_all


def smooth(rows=300, classes=0, seed=0):
    """Values that float32 holds exactly, since scikit-learn's trees round to it."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 4)).astype(np.float32).astype(np.float64)
    y = np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] + 0.3 * random.normal(size=rows)
    if classes:
        y = np.searchsorted(np.quantile(y, np.arange(1, classes) / classes), y)
    return X, y


def messy(rows=150, classes=0, seed=0):
    """Missing values, categories, infinities and repeated values; the last fifth is test rows."""
    X, y = smooth(rows, classes, seed)
    random = np.random.default_rng(seed + 1)
    X[:, 1] = X[:, 1].round()
    X[random.random(rows) < 0.2, 0] = np.nan
    X[:6, 2] = [np.inf, -np.inf] * 3
    colour = np.array([*"abcde", None])[(np.argsort(np.argsort(y)) // 9 + (X[:, 3] > 1)) % 6]
    whole = Dataset.from_arrays(pd.DataFrame(X).assign(colour=colour), y)
    return Dataset(whole.features, whole.target, whole.X, whole.y, rows * 4 // 5)


def trained(data, edits=(), resume=None, **chosen):
    if isinstance(data, tuple):
        data = Dataset.from_arrays(*data)
    return fit_all(data, Settings.of(data.target.task, **chosen), edits, resume)


def assert_same(one, other):
    for name in (*NODE_ARRAYS, "category_left"):
        ours, theirs = getattr(one.trees.nodes, name), getattr(other.trees.nodes, name)
        np.testing.assert_array_equal(ours, theirs, name)
    np.testing.assert_array_equal(one.weights, other.weights)
    assert (one.held_out, one.notes) == (other.held_out, other.notes)


def summed_error(targets, weights, l2=0.0):
    """Of (rows, columns) targets about the leaf's value, with the L2 penalty."""
    value = weights @ targets / (weights.sum() + l2)
    return (weights @ (targets - value) ** 2).sum() + l2 * (value**2).sum()


def naive_gain(left, targets, weights, l2=0.0):
    sides = (summed_error(targets[side], weights[side], l2) for side in (left, ~left))
    return summed_error(targets, weights, l2) - sum(sides)


def all_partitions(x, by_category):
    """Flags for the rows that go left, under every split of `x` that has two sides."""
    missing, values = np.isnan(x), np.unique(x[~np.isnan(x)])
    if by_category:
        subsets = (s for size in range(len(values)) for s in combinations(values, size + 1))
        lefts = [np.isin(x, subset) for subset in subsets]
    else:
        lefts = [x <= value for value in values]
    both_ways = [side for left in lefts for side in (left, left | missing)]
    return [left for left in both_ways if 0 < left.sum() < len(x)]


def targets_of(problem, rows):
    targets = problem.steps[rows]
    return np.eye(problem.n_classes)[targets.astype(int)] if problem.n_classes else targets[:, None]


def naive_value(problem, rows):
    gradients, weights, l2 = problem.gradients, problem.weights[rows], problem.params.l2
    if gradients.residual is not None:
        misses = gradients.residual[0, rows]
        centre = -np.quantile(-misses, gradients.quantile, method="inverted_cdf")
        pull = np.clip(misses - centre, -gradients.clip, gradients.clip).mean()
        return (centre + pull) * len(rows) / (len(rows) + l2)
    curvature = weights.sum() if gradients.hessian is None else weights @ gradients.hessian[0, rows]
    weights = weights * problem.hessians[rows]
    return gradients.factor * (weights @ targets_of(problem, rows)) / (curvature + l2)


def bin_edges(problem, feature):
    """The greatest training value in each bin."""
    binned = problem.binned
    return binned.highest[binned.offsets[feature] : binned.offsets[feature + 1] - 1]


# Each method, with every source of randomness that it has: (classes, settings).
VARIANTS = [
    (0, {"max_depth": 3}),
    (0, {"max_depth": 3, "subsample": 0.6, "max_features": 2, "min_samples_leaf": 4}),
    (0, {"max_depth": 4, "l2_regularization": 3.0, "threshold": "midpoint"}),
    (0, {"loss": "huber", "n_iter_no_change": 20, "subsample": 0.8}),
    (0, {"loss": "quantile", "alpha": 0.3}),
    (2, {"subsample": 0.7}),
    (3, {"max_features": 0.5, "l2_regularization": 1.0}),
    (2, {"gain": "newton", "max_depth": 3, "min_child_weight": 0, "class_weight": {1: 2.5}}),
    (3, {"gain": "newton", "l2_regularization": 1, "min_child_weight": 0, "min_samples_leaf": 3}),
    (2, {"method": "random_forest", "class_weight": "balanced", "min_samples_leaf": 2}),
    (0, {"method": "random_forest", "max_features": 1}),
    (2, {"method": "random_forest"}),
    (2, {"method": "bagging", "bootstrap": False, "max_depth": 3}),
    (0, {"method": "adaboost"}),
    (2, {"method": "adaboost", "max_depth": 2}),
]
