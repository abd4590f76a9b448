"""Which candidates would cost an imported tree its monotonicity, if they were applied.

Such an edit keeps the splits below it and refits leaves, so a cut of any feature can break a
constraint. To check many cuts, one sweep moves the node's rows from right to left in the feature's
order, and keeps each leaf's sums up to date. Categories, and leaves that hold quantiles, are
refitted cut by cut instead.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gbviz.model.edits import Split
from gbviz.model.routing import Routes
from gbviz.model.tree import Tree, routes_of
from gbviz.training.leaf_scale import LeafScale
from gbviz.training.monotonicity import Breach, category_counts, clear_broken
from gbviz.training.refit import guarded_signs, leaf_scale, refitted, reshaped
from gbviz.training.replay.tree_problem import TreeProblem
from gbviz.utils.arrays import frozen
from gbviz.utils.jit import int64, kernel

_ROWS, _GRADIENT, _HESSIAN, _MOVERS = range(4)


@dataclass(frozen=True, eq=False)
class BreachCheck:
    """Tries edits of one node against the monotonicity that its tree has."""

    problem: TreeProblem  # as leaves are refitted to it
    node: int

    @cached_property
    def signs(self) -> np.ndarray:
        return guarded_signs(self.problem)

    @cached_property
    def scale(self) -> LeafScale:
        return leaf_scale(self.problem.model, self.problem.data, self.problem.index)

    def breach_by(self, split: Split) -> Breach | None:
        refit = refitted(self.problem, self.node, split, self.scale) if self.signs.any() else None
        return None if refit is None else refit.breach

    def can_sweep(self, feature: int) -> bool:
        has_means = self.problem.gradients.residual is None
        return has_means and not category_counts(self.problem.model)[feature]

    def sweep(
        self, feature: int, thresholds: np.ndarray, missing_left: Sequence[bool] | np.ndarray
    ) -> np.ndarray:
        """Whether each of these rising thresholds is a breach.

        If any of the node's rows lack the feature, `missing_left` must be the same throughout.
        """
        problem, node, (tree, rows, leaves, sums) = self.problem, self.node, self._rerouted
        x = problem.data.X[rows, feature]
        if missing_left[0]:
            x[np.isnan(x)] = -np.inf
        order, features = np.argsort(x), tree.feature.copy()
        cuts, missing, features[node] = tree.threshold.copy(), tree.missing_left.copy(), feature
        changed = replace(tree, feature=features, threshold=cuts, missing_left=missing)
        turn, scale = float(np.sign(problem.model.weights[problem.index])), self.scale
        return _sweep(
            (routes_of(changed), cuts[node:], missing[node:]),
            (frozen(thresholds), frozen(missing_left, np.bool_)),
            (x[order], leaves[order], sums[order]),
            (turn * tree.values[:, -1], turn * scale.offset, turn * scale.factor),
            (float(scale.l2), float(scale.l1), float(scale.largest)),
            category_counts(problem.model),
            self.signs,
        )

    @cached_property
    def _rerouted(self) -> tuple[Tree, np.ndarray, np.ndarray, np.ndarray]:
        """The tree with a split by number at the node, the node's rows, and for each of those:
        its leaves by way of the left, of the right and as it is, and its gradient and hessian.
        """
        problem, node, features = self.problem, self.node, self.problem.model.features
        rows, leaves = problem.rows_at(node), []
        at = next(at for at, feature in enumerate(features) if not feature.categories)
        tree, _ = reshaped(problem.tree, node, Split(features[at].name, 0.0), features)
        for child in tree.left[node], tree.right[node]:
            left, right = tree.left.copy(), tree.right.copy()
            left[node] = right[node] = child
            leaves.append(replace(tree, left=left, right=right).apply(problem.data.X[rows]))
        gradients, targets = problem.gradients, problem.targets[rows]
        hessians = np.ones(len(rows)) if gradients.hessian is None else gradients.hessian[0, rows]
        sums = np.column_stack([gradients.factor * targets, hessians]) * problem.weights[rows, None]
        return tree, rows, np.column_stack([*leaves, problem.leaves[rows]]), sums


@kernel
def _enter(totals: np.ndarray, leaves: np.ndarray, sums: np.ndarray, side: int, sign: int) -> None:
    """Add a row to its leaf on one side, or take it away. A row that moves affects two leaves."""
    leaf = leaves[side]
    totals[leaf, _ROWS] += sign
    totals[leaf, _GRADIENT] += sign * sums[0]
    totals[leaf, _HESSIAN] += sign * sums[1]
    if leaf != leaves[2]:
        totals[leaf, _MOVERS] += sign
        totals[leaves[2], _MOVERS] += sign


@kernel
def _sweep(
    tree: tuple[Routes, np.ndarray, np.ndarray],
    cuts: tuple[np.ndarray, np.ndarray],
    rows: tuple[np.ndarray, np.ndarray, np.ndarray],
    scaled: tuple[np.ndarray, float, float],
    penalties: tuple[float, float, float],
    n_categories: np.ndarray,
    signs: np.ndarray,
) -> np.ndarray:
    """The first entries of `tree`'s two arrays are the node's threshold and missing side."""
    (routes, threshold, missing_left), (x, leaves, sums), (old, offset, factor) = tree, rows, scaled
    l2, l1, largest = penalties
    totals, values, moved = np.zeros((len(old), 4)), old.copy(), 0
    breaks, left, right = np.zeros(len(cuts[0]), np.bool_), int64(0), int64(1)
    for row in range(len(x)):
        _enter(totals, leaves[row], sums[row], right, right)
    for cut in range(len(breaks)):
        threshold[0], missing_left[0] = cuts[0][cut], cuts[1][cut]
        while moved < len(x) and x[moved] <= threshold[0]:
            _enter(totals, leaves[moved], sums[moved], right, -right)
            _enter(totals, leaves[moved], sums[moved], left, right)
            moved += 1
        for node in range(len(old)):
            values[node], total = old[node], totals[node]
            if total[_ROWS] and total[_MOVERS] and total[_HESSIAN] > 0:
                size = max(abs(total[_GRADIENT]) - l1, 0.0) / (total[_HESSIAN] + l2)
                values[node] = offset + factor * np.sign(total[_GRADIENT]) * min(size, largest)
        breaks[cut] = clear_broken(routes, values, n_categories, signs.copy(), right > 0)
    return breaks
