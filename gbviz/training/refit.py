"""Changing one split of a finished tree, without growing anything again.

The node's rows are sent down the changed tree, and each leaf that gained or lost a row gets the
value that the trainer would give it. This serves the preview while a threshold is dragged, and
edits of imported models, which cannot be trained again. Their leaves have the learning rate folded
in, so `leaf_scale` first finds how their numbers relate to ours.

Our own trees get their monotonic bounds again, as in training. Imported ones do not, so any edit of
theirs may break a constraint, which `Refit.breach` then names.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gbviz.model.data.dataset import Dataset
from gbviz.model.data.features import Feature
from gbviz.model.edits import Edit, Split, fingerprint
from gbviz.model.ensemble import Ensemble
from gbviz.model.predict import residual_sign
from gbviz.model.tree import NODE_ARRAYS, Tree, Trees, summed_upwards
from gbviz.training.later_trees import LaterTrees, has_later_trees
from gbviz.training.leaf_scale import (
    LeafScale,
    exact_factor,
    fitted_values,
    library_penalties,
    recorded_rate,
)
from gbviz.training.monotonicity import Breach, breach_by, monotonic_signs, signs_held
from gbviz.training.replay.imported_gain import as_library_searched
from gbviz.training.replay.tree_problem import TreeProblem, tree_problem
from gbviz.training.tree.bounds import bound_children
from gbviz.training.tree.workspace import NODE
from gbviz.utils.errors import GbvizError
from gbviz.utils.progress import Progress, no_progress

_LEAF = {"feature": -1, "threshold": np.nan, "left": -1, "right": -1, "category_start": -1}


class Refit(NamedTuple):
    tree: Tree
    leaves: np.ndarray  # (rows,) for all rows of the data
    moved: np.ndarray  # (rows,) whether a row now takes another way out of the node
    breach: Breach | None = None


def apply_edits(
    imported: Ensemble,
    data: Dataset,
    edits: tuple[Edit, ...],
    break_constraints: bool = False,
    refit_later: bool = False,
    progress: Progress = no_progress,
) -> Ensemble:
    """Change splits of a finished model. All other splits stay as they are.

    Args:
        imported: The model.
        data: The rows that the changed leaves are refitted to.
        edits: From `Edit.at`. One that does not fit the model or the rows is skipped.
        break_constraints: Also apply an edit that breaks a monotonic constraint, which is
            otherwise an error.
        refit_later: Also refit the leaves of a boosted model's later trees, in turn, to the
            gradients that the edits leave.
        progress: Called with the share of the rounds that have been refitted.

    Returns:
        The changed model. Its `edited_nodes` has an (edit, tree, node) for each edit applied.

    Example:
        >>> from gbviz.io.builtin import load_builtin
        >>> data = load_builtin("demo").dataset
        >>> model = gbviz.train(data.X[data.train], data.y[data.train], n_estimators=2)
        >>> edit = Edit.at(model, data, tree=1, node=0, feature=0, threshold=0.5)
        >>> apply_edits(model, data, (edit,)).edited_nodes
        ((0, 1, 0),)
    """
    if not edits or data.y is None:
        return imported
    model, features, applied = imported, imported.features, {}
    later, refit_later = None, refit_later and has_later_trees(imported)
    made_here = (imported.method, fingerprint(data))
    # From the top, since an edit opens or closes the paths of those below it.
    for position, edit in sorted(enumerate(edits), key=lambda e: (e[1].tree, len(e[1].path))):
        if (edit.method, edit.rows) != made_here or not 0 <= edit.tree < len(model.trees):
            continue
        node = edit.node_in(model.trees[edit.tree], features)
        if node is None or (edit.split and edit.split.column(features) is None):
            continue
        stage = edit.tree // model.trees_per_round + 1
        model = later.refit(model, stage) if later else model
        problem, scale = tree_problem(model, data, edit.tree), leaf_scale(imported, data, edit.tree)
        if (refit := refitted(problem, node, edit.split, scale)) is not None:
            if refit.breach and not break_constraints:
                raise GbvizError(
                    f"The edit of tree {edit.tree}, node {node} would break {refit.breach}. "
                    "To apply it anyway, pass break_constraints=True."
                )
            model = with_tree(model, edit.tree, refit.tree)
            applied[edit.tree, edit.path] = position
            if refit_later and later is None:
                usual = leaf_scale(imported, data, model.trees_per_round)
                later = LaterTrees(imported, data, stage, usual, progress)
    model = later.refit(model, model.n_rounds) if later else model
    places = (
        (position, tree, edits[position].node_in(model.trees[tree], features) or 0)
        for (tree, _), position in applied.items()
    )
    return replace(model, edited_nodes=tuple(sorted(places)))


def stump(split: Split, features: tuple[Feature, ...]) -> Tree:
    """A tree of this one question, to route rows by or to print; its left leaf is node 1."""
    leaf = Tree(**dict.fromkeys(NODE_ARRAYS, np.full(1, -1)), category_left=np.zeros(0))
    return reshaped(leaf, 0, split, features)[0]


def with_tree(model: Ensemble, index: int, tree: Tree) -> Ensemble:
    return replace(model, trees=Trees.join([model.trees[:index], tree, model.trees[index + 1 :]]))


def leaf_scale(model: Ensemble, data: Dataset, tree: int) -> LeafScale:
    """The learning rate is measured in the second round, or else taken as recorded.

    That round has the strongest signal; the first may also hold the library's initial guess.
    """
    averages_targets = model.link == "identity" or model.trees.nodes.values.shape[1] > 1
    if model.settings is not None or (not model.is_additive and averages_targets):
        return LeafScale()
    round, part = divmod(tree, model.trees_per_round)
    is_correction = model.is_additive and round > 0
    problem = tree_problem(model, data, model.trees_per_round + part if is_correction else tree)
    rows, penalties = problem.rows_at(0), library_penalties(model)
    leaves, ours, weights = fitted_values(problem, rows, problem.leaves, penalties)
    pairs = np.array([ours[:, 0], problem.tree.values[leaves, 0]])
    centres = np.zeros(2) if is_correction else np.average(pairs, 1, weights)
    our_size, their_size = np.sqrt((pairs - centres[:, None]) ** 2 @ weights)
    sign = residual_sign(model) if model.is_additive else 1.0
    factor = float(sign * (their_size / our_size if our_size else 1.0))
    rate = recorded_rate(model, tree) if model.is_additive else None
    if rate is not None and exact_factor(pairs[0] - centres[0], pairs[1] - centres[1]) is None:
        factor, centres = sign * rate, centres * (not model.base.any())
    gain = _gain_at(problem, problem.tree, problem.leaves, 0, rows) or np.nan
    offset = float(centres[1] - factor * centres[0])
    return penalties._replace(
        factor=factor, offset=offset, gain_factor=float(problem.tree.gain[0] / gain)
    )


def refitted(
    problem: TreeProblem, node: int, split: Split | None, scale: LeafScale
) -> Refit | None:
    """The tree with another split at `node`, or a leaf. None if a side would have no rows."""
    old, X = problem.tree, problem.data.X
    if Split.at(old, node, problem.model.features) == split:
        return Refit(old, problem.leaves, np.zeros(len(X), bool))
    tree, renumbered = reshaped(old, node, split, problem.model.features)
    leaves, rows = tree.apply(X), problem.rows_at(node)
    moved = renumbered[problem.leaves] != leaves
    gain = _gain_at(problem, tree, leaves, node, rows) if split else 0.0
    if gain is None or not len(rows):
        return None
    reached, fitted, weights = fitted_values(problem, rows, leaves, scale)
    fitted = fitted.clip(-problem.params.largest_value, problem.params.largest_value)
    affected = np.zeros(tree.n_nodes, bool)
    movers = rows[moved[rows]]
    affected[leaves[movers]] = affected[renumbered[problem.leaves[movers]]] = True
    affected[node] |= split is None
    values = tree.values.copy()
    values[reached[affected[reached]]] = scale.offset + scale.factor * fitted[affected[reached]]
    shares = np.zeros((tree.n_nodes, 2))
    shares[reached, 0] = weights / weights.sum()
    shares[:, 1] = np.bincount(leaves[rows], minlength=tree.n_nodes) / len(rows)
    gains = tree.gain.copy()
    if problem.model.settings is not None:  # unknown until the splits below have been regrown
        gains[tree.subtree(node) & (tree.left >= 0)] = np.nan
    gains[node] = gain and gain * scale.gain_factor
    tree = _recounted(replace(tree, values=values, gain=gains), node, shares)
    if len(problem.params.constraints):
        tree, breach = _bounded(problem, tree, node, rows, leaves)
    else:
        breach = breach_by(problem.model, problem.index, tree, guarded_signs(problem))
    return Refit(tree, leaves, moved, breach)


def guarded_signs(problem: TreeProblem) -> np.ndarray:
    """(features,) the model's monotonicity, as far as this tree still has it."""
    return signs_held(problem.model, problem.index, problem.tree, monotonic_signs(problem.model))


def _bounded(
    problem: TreeProblem, tree: Tree, node: int, rows: np.ndarray, leaves: np.ndarray
) -> tuple[Tree, Breach | None]:
    """Fit the values from `node` down, and hold them as the trainer's `bound_values` does.

    The trainer regrows the rest, so only the edited split itself can be a breach.
    """
    values, below, breach = tree.values.copy(), tree.subtree(node), None
    owners = np.arange(tree.n_nodes)
    for level in tree.levels[::-1]:
        if len(inside := rows[np.isin(owners[leaves[rows]], level[below[level]])]):
            reached, fitted, _ = fitted_values(problem, inside, owners[leaves])
            values[reached] = fitted
        owners = np.where(np.isin(owners, level), tree.parent[owners], owners)
    nodes, largest = np.zeros(tree.n_nodes, NODE), problem.params.largest_value
    nodes["lower"], nodes["upper"] = -largest, largest
    edited = (at for _, index, at in problem.model.edited_nodes if index == problem.index)
    nodes["is_forced"][[node, *set(edited).intersection(tree.path_to(node))]] = True
    values[node] = problem.tree.values[node]  # held values above give the same bounds again
    for at in (*tree.path_to(node)[:-1], *np.flatnonzero(below).tolist()):
        values[at] = values[at].clip(nodes["lower"][at], nodes["upper"][at])
        if not tree.is_leaf(at):
            children = int(tree.left[at]), int(tree.right[at])
            left, right = values[children, 0].clip(nodes["lower"][at], nodes["upper"][at])
            sign = problem.params.constraints[tree.feature[at]]
            bound_children(nodes, at, children, (left, right), sign)
            if at == node and sign * (right - left) < 0:
                breach = Breach.of(problem.model, int(tree.feature[at]))
    return replace(tree, values=values), breach


def _gain_at(
    problem: TreeProblem, tree: Tree, leaves: np.ndarray, node: int, rows: np.ndarray
) -> float | None:
    """None unless the node sends some of its rows each way."""
    left = tree.subtree(tree.left[node])[leaves[rows]]
    if left.all() or not left.any():
        return None
    searched = as_library_searched(problem)
    return searched.gain_of(rows, left, searched.bounds_at(node), int(tree.feature[node]))


def reshaped(
    tree: Tree, node: int, split: Split | None, features: tuple[Feature, ...]
) -> tuple[Tree, np.ndarray]:
    """The new structure, and each old node's new number. What is cut off maps to `node`."""
    kept, flags = np.arange(tree.n_nodes), tree.category_left
    renumbered, changes = kept, {**_LEAF, "missing_left": False}
    if split is None:
        stays = ~tree.subtree(node) | (kept == node)
        kept, renumbered = kept[stays], np.where(stays, np.cumsum(stays) - 1, node)
    else:
        children = tree.left[node], tree.right[node]
        if tree.is_leaf(node):
            kept, children = np.append(kept, [node, node]), (tree.n_nodes, tree.n_nodes + 1)
        column = split.column(features)
        assert column is not None
        changes |= {"feature": column, "left": children[0], "right": children[1]}
        changes["missing_left"] = split.missing_left
        if split.threshold is None:
            changes["category_start"] = len(flags)
            flags = np.append(flags, split.flags(features[column]))
        else:
            changes["threshold"] = split.threshold
    arrays = {name: getattr(tree, name)[kept] for name in NODE_ARRAYS}
    for side in ("left", "right"):
        arrays[side] = np.where(arrays[side] < 0, -1, renumbered[arrays[side]])
    for name, value in changes.items():
        arrays[name][node] = value
    return Tree(**arrays, category_left=flags), renumbered


def _recounted(tree: Tree, node: int, shares: np.ndarray) -> Tree:
    """Share the node's cover and rows among its leaves, and fill in the splits above them."""
    below, is_split = tree.subtree(node), tree.left >= 0
    totals = summed_upwards(tree, np.column_stack([shares, shares[:, :1] * tree.values]))
    values, inner = tree.values.copy(), below & is_split & (totals[:, 0] > 0)
    values[inner] = totals[inner, 2:] / totals[inner, :1]
    counted = below & (tree.rows[node] >= 0)
    return replace(
        tree,
        values=values,
        cover=np.where(below, totals[:, 0] * tree.cover[node], tree.cover),
        rows=np.where(counted, np.round(totals[:, 1] * tree.rows[node]), tree.rows),
    )


def free_values(problem: TreeProblem, rows: np.ndarray) -> np.ndarray:
    """What a node of these rows would hold, but for any bounds."""
    return fitted_values(problem, rows, np.zeros(problem.data.n_rows, np.int32))[1][0]
