"""Scoring an imported model's splits as its own library did, as far as the model shows how.

XGBoost, LightGBM and scikit-learn's histogram boosting choose splits by the second-order gain,
G² / (H + λ). That equals our gain on gradient / hessian with the hessian as each row's weight, so
the same code computes it. The smallest leaf and λ are not recorded, so the trees suggest them.
"""

from dataclasses import replace
from math import isclose
from weakref import WeakKeyDictionary

import numpy as np

from gbviz.model.data.features import Feature, Kind
from gbviz.model.losses.base import Gradients
from gbviz.training.replay.cut_gains import candidates_of
from gbviz.training.replay.tree_problem import TreeProblem, tree_problem
from gbviz.training.tree.binning import bin_rows
from gbviz.training.tree.params import TreeTargets

_LEAST_HESSIAN = 1e-12
_SAME_GAIN = 1e-3  # relative; XGBoost's gradients are float32
_SIDE = Feature("side", Kind.CATEGORY, ("right", "left"))
_SEARCHED: WeakKeyDictionary[TreeProblem, TreeProblem] = WeakKeyDictionary()


class NewtonProblem(TreeProblem):
    """A problem whose targets are gradient / hessian, and whose weights are the hessians."""


def as_library_searched(problem: TreeProblem) -> TreeProblem:
    """The problem as the model's own library searched it.

    For scoring candidates only; leaves are still refitted from `problem` itself.
    """
    origin = problem.model.origin
    if problem.model.settings is not None or origin is None:
        return problem
    if problem not in _SEARCHED:
        l2 = _library_l2(problem, origin.default_l2) if origin.default_l2 else 0.0
        _SEARCHED[problem] = _with_params(problem, _smallest_leaf(problem), l2)
    return _SEARCHED[problem]


def split_gain(problem: TreeProblem, rows: np.ndarray, left: np.ndarray) -> float:
    """The trainer's gain for sending just these of the rows left; both sides must have some."""
    binned = bin_rows(left[:, None], (_SIDE,), None)
    targets = TreeTargets.of(
        Gradients(problem.targets[None, rows]), problem.weights[rows], problem.n_classes
    )
    cuts = candidates_of(binned, 0, np.arange(len(rows), dtype=np.uint32), targets, problem.params)
    return float(cuts.gains[0, 0])


def held_out_weights(problem: TreeProblem, rows: np.ndarray) -> np.ndarray | float:
    hessian = problem.gradients.hessian
    return hessian[0, rows] if isinstance(problem, NewtonProblem) and hessian is not None else 1.0


def _with_params(problem: TreeProblem, min_leaf: int, l2: float) -> TreeProblem:
    model, gradients, params = problem.model, problem.gradients, problem.params
    params, origin = params._replace(min_leaf=min_leaf, l2=l2), model.origin
    assert origin is not None
    if not origin.second_order_gain or gradients.hessian is None:
        return replace(problem, params=params)
    hessian = np.maximum(gradients.hessian, _LEAST_HESSIAN)
    steps = replace(gradients, gradient=gradients.gradient / hessian, hessian=hessian)
    weights = problem.weights * hessian[0]
    return NewtonProblem(model, problem.data, problem.index, steps, weights, params)


def _smallest_leaf(problem: TreeProblem) -> int:
    """In rows, and smaller in proportion if these are fewer than the model was trained on."""
    trees = problem.model.trees
    is_own_leaf = trees.nodes.left < 0
    for _, tree, _ in problem.model.edited_nodes:
        is_own_leaf[trees.starts[tree] : trees.starts[tree + 1]] = False
    if not is_own_leaf.any() or (total := problem.tree.rows[0]) <= 0:
        return 1
    return max(1, int(trees.nodes.rows[is_own_leaf].min() * min(1, problem.data.n_train / total)))


def _library_l2(problem: TreeProblem, default: float) -> float:
    """The library's default, if that gives the gain recorded at the first root; otherwise none."""
    first = _with_params(tree_problem(problem.model, problem.data, 0), 1, default)
    tree, rows = first.tree, first.rows_at(0)
    if tree.is_leaf(0):
        return 0.0
    left = tree.subtree(tree.left[0])[first.leaves[rows]]
    if left.all() or not left.any():
        return 0.0
    return default * isclose(split_gain(first, rows, left), tree.gain[0], rel_tol=_SAME_GAIN)
