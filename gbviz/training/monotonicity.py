"""Whether a tree is monotonic in a feature, for any row at all, and what an edit may not break.

Two rows that differ in one feature alone part ways at a split on that feature. So the check takes
each such split, and pairs the nodes on its left with those on its right. A pair is dropped once no
two such rows can reach it, or all its leaves are in order. A pair of leaves that remains is a
counter-example. Missing values have no order, but may stand in any of the other features.
"""

from typing import NamedTuple

import numpy as np

from gbviz.model.ensemble import Ensemble
from gbviz.model.routing import Routes
from gbviz.model.tree import Tree, routes_of
from gbviz.utils.arrays import frozen
from gbviz.utils.caching import cached_per_object
from gbviz.utils.jit import int64, kernel, subroutine

_ROUNDING = 1e-10  # of a tree's largest value
_LEAST_SPLITS = 5  # on a feature; fewer are too often in one direction by chance


class Breach(NamedTuple):
    """A monotonicity that a tree has lost, or would lose."""

    feature: str
    sign: int  # 1 if the model's score only rose with the feature, −1 if it only fell
    is_recorded: bool  # as a constraint; or else it was only seen in the trees

    @classmethod
    def of(cls, model: Ensemble, feature: int) -> Breach:
        sign = int(monotonic_signs(model)[feature])
        return cls(model.features[feature].name, sign, bool(model.constraints))

    def __str__(self) -> str:
        """To follow "would break"."""
        way = f"only {'rises' if self.sign > 0 else 'falls'} with {self.feature}"
        if self.is_recorded:
            return f"the constraint that the model {way}"
        return f"a likely constraint: every tree {way}"


@cached_per_object
def monotonic_signs(model: Ensemble) -> np.ndarray:
    """(features,) the model's constraints. If they are unknown, those that all its trees obey."""
    count = len(model.features)
    if model.constraints or model.origin is None or model.origin.library == "gbviz":
        return frozen(model.constraints or np.zeros(count), np.int64)
    nodes = model.trees.nodes
    is_used = np.bincount(nodes.feature[np.isfinite(nodes.threshold)], minlength=count)
    is_used = (is_used >= _LEAST_SPLITS) & (nodes.values.shape[1] <= 2)
    rising, falling = is_used.astype(np.int64), -is_used.astype(np.int64)
    for index in range(len(model.trees)):
        if rising.any() or falling.any():
            tree = model.trees[index]
            rising, falling = (signs_held(model, index, tree, each) for each in (rising, falling))
    return frozen(rising + falling, np.int64)


def signs_held(model: Ensemble, index: int, tree: Tree, signs: np.ndarray) -> np.ndarray:
    """`signs`, with 0 for each that `tree` breaks when it stands at this index of the model."""
    held = np.array(signs, np.int64)
    if held.any():
        values = np.sign(model.weights[index]) * tree.values[:, -1]
        clear_broken(routes_of(tree), values, category_counts(model), held, False)
    return held


def breach_by(model: Ensemble, index: int, changed: Tree, signs: np.ndarray) -> Breach | None:
    """The first of these signs that a changed tree breaks."""
    broken = np.flatnonzero(signs_held(model, index, changed, signs) != signs)
    return Breach.of(model, int(broken[0])) if len(broken) else None


@cached_per_object
def category_counts(model: Ensemble) -> np.ndarray:
    return frozen([len(feature.categories) for feature in model.features], np.int64)


@subroutine
def _numbers_at(
    routes: Routes, parent: np.ndarray, node: int, feature: int
) -> tuple[float, float, bool]:
    """The values of a feature that reach a node: above, up to, and whether missing ones do."""
    low, high, missing = -np.inf, np.inf, True
    while node > 0:
        above = parent[node]
        if routes.feature[above] == feature:
            is_left = routes.left[above] == node
            missing &= routes.missing_left[above] == is_left
            if routes.category_start[above] < 0 and is_left:
                high = min(high, routes.threshold[above])
            elif routes.category_start[above] < 0:
                low = max(low, routes.threshold[above])
        node = above
    return low, high, missing


@subroutine
def _reaches(routes: Routes, parent: np.ndarray, node: int, feature: int, category: int) -> bool:
    while node > 0:
        above = parent[node]
        if routes.feature[above] == feature:
            goes_left = routes.category_left[routes.category_start[above] + category]
            if goes_left != (routes.left[above] == node):
                return False
        node = above
    return True


@kernel
def _share_a_value(
    routes: Routes, parent: np.ndarray, a: int, b: int, feature: int, n_categories: int
) -> bool:
    """Whether some value of a feature lets a row through to both nodes."""
    one, other = _numbers_at(routes, parent, a, feature), _numbers_at(routes, parent, b, feature)
    if one[2] and other[2]:
        return True
    for category in range(n_categories):
        if _reaches(routes, parent, a, feature, category) and _reaches(
            routes, parent, b, feature, category
        ):
            return True
    return n_categories == 0 and max(one[0], other[0]) < min(one[1], other[1])


@kernel
def _can_pair(
    routes: Routes, parent: np.ndarray, new: int, other: int, varied: int, n_categories: np.ndarray
) -> bool:
    """Whether two nodes still make a pair, after the question that led to the `new` one."""
    feature = int64(routes.feature[parent[new]])
    if feature != varied:
        return _share_a_value(routes, parent, new, other, feature, n_categories[feature])
    low, high, _ = _numbers_at(routes, parent, new, feature)
    return low < high


@kernel
def clear_broken(
    routes: Routes, values: np.ndarray, n_categories: np.ndarray, signs: np.ndarray, first: bool
) -> bool:
    """Set the signs that one tree breaks to 0, or only the `first`; returns whether it has any."""
    count, found = len(values), False
    parent, least, most = np.zeros(count, np.int64), values.copy(), values.copy()
    for node in range(count - 1, -1, -1):
        left, right = routes.left[node], routes.right[node]
        if left >= 0:
            parent[left] = parent[right] = node
            least[node], most[node] = min(least[left], least[right]), max(most[left], most[right])
    slack, pairs = _ROUNDING * max(most[0], -least[0]), np.empty((count + 1, 2), np.int64)
    is_reached = np.ones(count, np.bool_)  # an edit can close the way to a node
    for node in range(count):
        if node:
            asked = int64(routes.feature[parent[node]])
            is_reached[node] = is_reached[parent[node]] and _share_a_value(
                routes, parent, node, node, asked, n_categories[asked]
            )
        varied = int64(routes.feature[node])
        if routes.left[node] < 0 or not signs[varied] or not is_reached[node]:
            continue
        low, high = int64(routes.left[node]), int64(routes.right[node])
        if signs[varied] < 0:
            low, high = high, low
        pairs[0, 0], pairs[0, 1] = low, high
        waiting = int(
            _can_pair(routes, parent, low, high, varied, n_categories)
            and _can_pair(routes, parent, high, low, varied, n_categories)
        )
        while waiting:
            waiting -= 1
            low, high = pairs[waiting, 0], pairs[waiting, 1]
            if most[low] <= least[high] + slack:
                continue
            side = int(routes.left[low] < 0)
            opened, other = (high, low) if side else (low, high)
            if routes.left[opened] < 0:
                signs[varied], found = 0, True
                break
            for child in (int64(routes.left[opened]), int64(routes.right[opened])):
                if _can_pair(routes, parent, child, other, varied, n_categories):
                    pairs[waiting, side], pairs[waiting, 1 - side] = child, other
                    waiting += 1
        if found and first:
            break
    return found
