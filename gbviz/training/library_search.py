"""The gain of one parting, also as another library scored it, as far as its model shows."""

from dataclasses import replace
from math import isclose
from weakref import WeakKeyDictionary

import numpy as np

from gbviz.model.features import Feature, Kind
from gbviz.model.losses.loss import Slope
from gbviz.training.candidates import candidates_of
from gbviz.training.levels import rank_rows
from gbviz.training.problem import Goal
from gbviz.training.replay import TreeProblem, tree_problem

_LEAST_HESSIAN = 1e-12
_XGBOOST_L2 = 1.0  # its default; models do not record it
_SAME_GAIN = 1e-3  # relative; XGBoost's gradients are float32
_SIDE = Feature("side", Kind.CATEGORY, ("right", "left"))
_SEARCHED: WeakKeyDictionary[TreeProblem, TreeProblem] = WeakKeyDictionary()


class NewtonProblem(TreeProblem):
    """The second-order gain is the usual gain of gradient / hessian, weighted by the hessian."""


def as_searched(problem: TreeProblem) -> TreeProblem:
    """For scoring candidates only; leaves are still refitted from `problem` itself."""
    origin = problem.model.origin
    if problem.model.settings is not None or origin is None:
        return problem
    if problem not in _SEARCHED:
        l2 = _xgboost_l2(problem) if origin.library == "XGBoost" else 0.0
        _SEARCHED[problem] = _with_rules(problem, _smallest_leaf(problem), l2)
    return _SEARCHED[problem]


def parting_gain(problem: TreeProblem, rows: np.ndarray, left: np.ndarray) -> float:
    """The trainer's gain for sending just these of the rows left; both sides must have some."""
    levels = rank_rows(left[:, None], (_SIDE,), None)
    goal = Goal.of(Slope(problem.targets[None, rows]), problem.weights[rows], problem.n_classes)
    cuts = candidates_of(levels, 0, np.arange(len(rows), dtype=np.uint32), goal, problem.rules)
    return float(cuts.gains[0, 0])


def held_out_weights(problem: TreeProblem, rows: np.ndarray) -> np.ndarray | float:
    hessian = problem.slope.hessian
    return hessian[0, rows] if isinstance(problem, NewtonProblem) and hessian is not None else 1.0


def _with_rules(problem: TreeProblem, min_leaf: int, l2: float) -> TreeProblem:
    model, slope, rules = problem.model, problem.slope, problem.rules
    rules, origin = rules._replace(min_leaf=min_leaf, l2=l2), model.origin
    assert origin is not None
    is_newton = origin.library in ("XGBoost", "LightGBM") or origin.description.startswith("Hist")
    if not is_newton or slope.hessian is None:
        return replace(problem, rules=rules)
    hessian = np.maximum(slope.hessian, _LEAST_HESSIAN)
    steps = replace(slope, gradient=slope.gradient / hessian, hessian=hessian)
    weights = problem.weights * hessian[0]
    return NewtonProblem(model, problem.data, problem.index, steps, weights, rules)


def _smallest_leaf(problem: TreeProblem) -> int:
    """In rows, and smaller in proportion if these are fewer than the model was trained on."""
    trees = problem.model.trees
    is_own_leaf = trees.nodes.left < 0
    for _, tree, _ in problem.model.edited_nodes:
        is_own_leaf[trees.starts[tree] : trees.starts[tree + 1]] = False
    if not is_own_leaf.any() or (total := problem.tree.rows[0]) <= 0:
        return 1
    return max(1, int(trees.nodes.rows[is_own_leaf].min() * min(1, problem.data.n_train / total)))


def _xgboost_l2(problem: TreeProblem) -> float:
    """Its default, if that gives the gain recorded at the first root; otherwise none."""
    first = _with_rules(tree_problem(problem.model, problem.data, 0), 1, _XGBOOST_L2)
    tree, rows = first.tree, first.rows_at(0)
    if tree.is_leaf(0):
        return 0.0
    left = tree.subtree(tree.left[0])[first.leaves[rows]]
    if left.all() or not left.any():
        return 0.0
    return _XGBOOST_L2 * isclose(parting_gain(first, rows, left), tree.gain[0], rel_tol=_SAME_GAIN)
