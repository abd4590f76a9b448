"""The settings that scikit-learn grew its trees with, from a model's attributes."""

import math
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from gbviz.io.importers.library import class_factors
from gbviz.io.importers.sklearn.trees import category_levels, members_of
from gbviz.model.origin import BOOTSTRAP, SearchSettings

_SQUARED = ("squared_error", "friedman_mse", "gini", "deprecated", None)


def tree_search(model: Any) -> SearchSettings:
    """For a decision tree, or any ensemble of them."""
    tree, count = members_of(model)[0], int(model.n_features_in_)
    seen = len(getattr(model, "estimators_features_", [range(count)])[0])
    columns = min(int(getattr(tree, "max_features_", seen)), seen) / count
    criterion, obstacle = getattr(tree, "criterion", None), ""
    drawn = getattr(model, "max_samples", None)
    if getattr(model, "bootstrap", False):
        obstacle = BOOTSTRAP
    elif drawn is not None and (isinstance(drawn, Integral) or drawn < 1):
        obstacle = "each tree saw a random share of the rows"
    elif criterion not in _SQUARED:
        obstacle = f"it chose splits by {criterion}, and gbviz scores them by " + (
            "Gini impurity" if hasattr(model, "classes_") else "squared error"
        )
    least = getattr(tree, "min_samples_leaf", None)
    return SearchSettings(
        learning_rate=_number(getattr(model, "learning_rate", None)),
        min_rows=int(least) if isinstance(least, Integral) else None,
        max_depth=int(getattr(tree, "max_depth", 0) or 0),
        max_leaves=int(getattr(tree, "max_leaf_nodes", 0) or 0),
        row_share=None if obstacle else _number(getattr(model, "subsample", 1.0)),
        column_share=columns,
        held_out_share=_held_out(model) if getattr(model, "n_iter_no_change", None) else 0.0,
        random_thresholds=getattr(tree, "splitter", "best") == "random",
        class_weights=class_factors(model),
        max_bins=0,
        obstacle=obstacle,
    )


def histogram_search(model: Any) -> SearchSettings:
    """For HistGradientBoosting, whose own columns put the categories first."""
    count, levels = int(model.n_features_in_), category_levels(model)
    order = [*levels, *(index for index in range(count) if index not in levels)]
    edges = dict(zip(order, model._bin_mapper.bin_thresholds_, strict=True))
    search = SearchSettings(
        learning_rate=float(model.learning_rate),
        l2=float(model.l2_regularization),
        l1=0.0,
        max_step=0.0,
        min_child_weight=1e-3,
        min_rows=int(model.min_samples_leaf),
        min_gain=0.0,
        max_depth=int(model.max_depth or 0),
        max_leaves=int(model.max_leaf_nodes or 0),
        row_share=1.0,
        column_share=math.ceil(getattr(model, "max_features", 1.0) * count) / count,
        held_out_share=0.0,
        class_weights=class_factors(model),
        interactions=tuple(
            tuple(order[at] for at in group)  # it takes the user's positions for its own
            for group in _interactions(getattr(model, "interaction_cst", None), count)
        ),
        max_bins=int(model.max_bins),
        bin_edges=tuple(
            () if index in levels else tuple(np.asarray(edges[index], np.float64).tolist())
            for index in range(count)
        ),
        category_smoothing=10.0,
    )
    if not model.do_early_stopping_ or model.validation_fraction is None:
        return search
    return replace(search, held_out_share=_held_out(model), held_out_seed=int(model._random_seed))


def _number(value: Any) -> float | None:
    return float(value) if isinstance(value, Real) else None


def _held_out(model: Any) -> float:
    """A whole number counts rows, and not a share of them."""
    size = model.validation_fraction
    if isinstance(size, Integral):
        return int(size) / (int(size) + int(model._predictors[0][0].nodes["count"][0]))
    return float(size)


def _interactions(given: Any, count: int) -> tuple[tuple[int, ...], ...]:
    if given is None:
        return ()
    if given == "no_interactions":
        return tuple((index,) for index in range(count))
    if given == "pairwise":
        return tuple((a, b) for a in range(count) for b in range(a + 1, count))
    try:
        groups = [tuple(sorted(map(int, group))) for group in given]
    except TypeError:  # a set, in a skops file
        return ()
    rest = tuple(sorted(set(range(count)).difference(*groups)))
    return (*groups, rest) if rest else tuple(groups)
