"""Scoring an imported model's splits as its own library did, as far as the model shows how.

XGBoost, LightGBM and scikit-learn's histogram boosting choose splits by the second-order gain,
G² / (H + λ), which is our Newton gain. The smallest leaf is not recorded, and λ is not always, so
the trees suggest them.
"""

from dataclasses import replace
from math import isclose
from weakref import WeakKeyDictionary

from gbviz.model.ensemble import Ensemble
from gbviz.training.replay.tree_problem import TreeProblem, tree_problem

_SAME_GAIN = 1e-3  # relative; XGBoost's gradients are float32
_SEARCHED: WeakKeyDictionary[TreeProblem, TreeProblem] = WeakKeyDictionary()


def as_library_searched(problem: TreeProblem) -> TreeProblem:
    """The problem as the model's own library searched it.

    For scoring candidates only; leaves are still refitted from `problem` itself.
    """
    origin = problem.model.origin
    if problem.model.settings is not None or origin is None:
        return problem
    if problem not in _SEARCHED:
        if (l2 := recorded_l2(problem.model)) is None:
            l2 = _library_l2(problem, 1.0) if origin.library == "XGBoost" else 0.0
        _SEARCHED[problem] = _with_params(problem, _smallest_leaf(problem), l2)
    return _SEARCHED[problem]


def recorded_l2(model: Ensemble) -> float | None:
    """The λ of an imported model's Newton gain, if its library recorded it."""
    if model.origin is None or not model.origin.second_order_gain:
        return None
    return model.origin.search.l2


def _with_params(problem: TreeProblem, min_leaf: int, l2: float) -> TreeProblem:
    origin = problem.model.origin
    newton = origin is not None and origin.second_order_gain
    return replace(problem, params=problem.params._replace(min_leaf=min_leaf, l2=l2, newton=newton))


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
    return default * isclose(first.gain_of(rows, left), tree.gain[0], rel_tol=_SAME_GAIN)
