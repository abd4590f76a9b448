"""Scoring an imported model's splits as its own library did, as far as the model shows how.

XGBoost, LightGBM and scikit-learn's histogram boosting have their rules in `libraries`. Other
models are scored by our own trainer. Where a limit on a leaf's size is not recorded, the model's
smallest leaf stands in for it.
"""

from dataclasses import replace
from math import isclose
from weakref import WeakKeyDictionary

import numpy as np

from gbviz.model.ensemble import Ensemble
from gbviz.model.origin import HIDDEN_BOUNDS, SearchSettings
from gbviz.training.monotonicity import monotonic_signs
from gbviz.training.replay.libraries.gain import LibraryGain, Searcher
from gbviz.training.replay.libraries.problem import LibraryProblem
from gbviz.training.replay.tree_problem import TreeProblem, tree_problem
from gbviz.utils.arrays import frozen

_SAME_GAIN = 1e-3  # relative; XGBoost's gradients are float32
_SEARCHED: WeakKeyDictionary[TreeProblem, TreeProblem] = WeakKeyDictionary()


def as_library_searched(problem: TreeProblem) -> TreeProblem:
    """The problem as the model's own library searched it.

    For scoring candidates only; leaves are still refitted from `problem` itself.
    """
    origin = problem.model.origin
    if problem.model.settings is not None or origin is None or isinstance(problem, LibraryProblem):
        return problem
    if problem not in _SEARCHED:
        gain = LibraryGain.of(problem.model)
        if gain is not None and None in (origin.search.l2, origin.search.l1):
            gain = _as_first_root_shows(problem, gain, origin.search)
        _SEARCHED[problem] = _searched(problem, gain)
    return _SEARCHED[problem]


def recorded_l2(model: Ensemble) -> float | None:
    """The λ of an imported model's Newton gain, if it is known."""
    if model.origin is None or not model.origin.second_order_gain:
        return None
    return model.origin.search.l2


def _searched(problem: TreeProblem, gain: LibraryGain | None) -> TreeProblem:
    model = problem.model
    assert model.origin is not None
    search, (least_rows, least_hessian) = model.origin.search, _limits(problem)
    asked = set(problem.tree.feature.tolist())  # an edit may ask about any
    offered = [
        at
        for at in problem.params.features.tolist()
        if model.features[at].is_learnable or at in asked
    ]
    params = problem.params._replace(
        features=frozen(offered, np.int64),
        min_leaf=least_rows,
        l2=gain.l2 if gain else recorded_l2(model) or 0.0,
        newton=model.origin.second_order_gain,
        max_depth=search.max_depth or problem.params.max_depth,
        min_split_gain=search.min_gain or 0.0,
    )
    if search.folded and model.is_additive and model.origin.library == "scikit-learn":
        gain = gain or LibraryGain(Searcher.EXACT, 0.0)  # our trainer knows no one-hot columns
    if gain is None:
        return replace(problem, params=params)
    signs = monotonic_signs(model) if search.obstacle == HIDDEN_BOUNDS else model.constraints
    params = params._replace(
        min_child_weight=least_hessian,
        constraints=frozen(np.negative(signs) if any(signs) else [], np.int64),
    )
    held = tree_problem(model, problem.data, problem.index, problem.scores, as_held=True)
    parts = model, problem.data, problem.index, held.gradients, problem.weights
    return LibraryProblem(*parts, params, held.scores, gain, search)


def _limits(problem: TreeProblem) -> tuple[int, float]:
    """The least rows and H of a side; less in proportion if these rows are fewer than its own."""
    model = problem.model
    assert model.origin is not None
    search, nodes, trees = model.origin.search, model.trees.nodes, model.trees
    is_own_leaf = nodes.left < 0
    is_own_leaf[trees.roots] = False
    for _, tree, _ in model.edited_nodes:
        is_own_leaf[trees.starts[tree] : trees.starts[tree + 1]] = False
    rows, hessian, total = search.min_rows, search.min_child_weight, problem.tree.rows[0]
    if rows is None and total > 0 and is_own_leaf.any():
        rows = int(nodes.rows[is_own_leaf].min())
    if hessian is None and model.origin.library == "XGBoost" and is_own_leaf.any():
        hessian = float(nodes.cover[is_own_leaf].min())
    share = min(1, problem.data.n_train / total) if total > 0 else 1
    return max(1, int((rows or 1) * share)), (hessian or 0.0) * share


def _as_first_root_shows(
    problem: TreeProblem, gain: LibraryGain, search: SearchSettings
) -> LibraryGain:
    """With the penalties that give the first root's recorded gain, where a file hides them."""
    first = tree_problem(problem.model, problem.data, 0)
    tree, rows = first.tree, first.rows_at(0)
    if tree.is_leaf(0) or not len(rows):
        return gain
    guesses, left = [gain], tree.subtree(tree.left[0])[first.leaves[rows]]
    if search.l2 is None:
        guesses.append(replace(gain, l2=0.0))
    elif search.learning_rate and tree.is_leaf(side := tree.left[0]):
        gradient = _searched(first, gain).sums_of(rows[left])[0]
        value = tree.values[side, 0] / search.learning_rate
        l1 = abs(gradient) - abs(value) * (tree.cover[side] + gain.l2)
        guesses.append(replace(gain, l1=float(f"{max(l1, 0):.4g}")))
    for guess in guesses:
        found = _searched(first, guess).gain_of(rows, left, feature=int(tree.feature[0]))
        if isclose(found, tree.gain[0], rel_tol=_SAME_GAIN):
            return guess
    return gain
