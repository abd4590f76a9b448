"""Making a tree monotonic again by pooling the leaves that are out of order.

Two leaves have an order if two rows that differ in one constrained feature alone can reach them.
Only such leaves are touched, so a tree need not keep the stricter bounds of our own trainer.
"""

from collections.abc import Sequence

import numpy as np

from gbviz.model.data.features import Feature
from gbviz.model.tree import Tree


def in_monotonic_order(tree: Tree, signs: np.ndarray, features: Sequence[Feature]) -> np.ndarray:
    """(nodes,) values, in which leaves that broke the signs share their cover-weighted mean."""
    leaves = np.flatnonzero(tree.left < 0)
    lower, higher = _ordered_pairs(tree, leaves, signs, features)
    values, pools = tree.value[leaves], np.arange(len(leaves))
    weights = np.maximum(tree.cover[leaves], 1e-12 * max(tree.cover[0], 1))
    while (excess := values[lower] - values[higher]).max(initial=0) > 0:
        worst = excess.argmax()
        pooled = (pools == pools[lower[worst]]) | (pools == pools[higher[worst]])
        values[pooled] = np.average(values[pooled], weights=weights[pooled])
        pools[pooled] = pools[lower[worst]]
    ordered = tree.value.copy()
    ordered[leaves] = values
    return ordered


def _ordered_pairs(
    tree: Tree, leaves: np.ndarray, signs: np.ndarray, features: Sequence[Feature]
) -> tuple[np.ndarray, np.ndarray]:
    """Positions in `leaves`, of which each first must not be above the second."""
    apart = np.zeros((len(leaves), len(leaves)), np.int32)  # in how many features they are
    is_below = np.zeros(apart.shape, bool)
    for feature in np.unique(tree.feature[tree.left >= 0]).tolist():
        reach = _reach(tree, feature, len(features[feature].categories))[leaves]
        cells = reach.astype(np.float32)
        apart += cells @ cells.T == 0
        if signs[feature] and not features[feature].categories:
            first, has_numbers = reach[:, :-1].argmax(axis=1), reach[:, :-1].any(axis=1)
            is_parted = (cells @ cells.T == 0) & has_numbers & has_numbers[:, None]
            is_below |= is_parted & (signs[feature] * (first - first[:, None]) > 0)
    lower, higher = np.nonzero(is_below & (apart == 1))
    return lower, higher


def _reach(tree: Tree, feature: int, n_categories: int) -> np.ndarray:
    """(nodes, cells) which categories, or stretches between thresholds, can reach each node.

    The last cell is for missing values.
    """
    ends = np.unique(np.append(tree.threshold[tree.feature == feature], np.inf))
    reach = np.ones((tree.n_nodes, (n_categories or len(ends)) + 1), bool)
    for node in np.flatnonzero(tree.left >= 0).tolist():
        reach[tree.left[node]] = reach[tree.right[node]] = reach[node]
        if tree.feature[node] == feature:
            start = tree.category_start[node]
            flags = tree.category_left[start : start + n_categories]
            left = np.append(flags if n_categories else ends <= tree.threshold[node], False)
            left[-1] = tree.missing_left[node]
            reach[tree.left[node]] &= left
            reach[tree.right[node]] &= ~left
    return reach
