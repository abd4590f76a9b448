"""What some rows add up to at the nodes of a few trees, beside what the model recorded there."""

from dataclasses import dataclass, replace

import numpy as np

from gbviz.model.data.dataset import Dataset
from gbviz.model.data.target_transforms import fitted_target
from gbviz.model.ensemble import Ensemble
from gbviz.model.losses.base import Gradients, Loss
from gbviz.model.predict import add_rounds, raw_from_sums, start_sums
from gbviz.model.row_weights import fitted_weights
from gbviz.model.tree import Tree, Trees, leaves_under
from gbviz.training.replay.targets import loss_of, tree_targets
from gbviz.utils.arrays import frozen
from gbviz.utils.jit import kernel

FIRST_TREES = 6  # that are always checked, where the model has so many for its first output
_MOST_LATER_TREES = 24
_TREES_PER_LATER_TREE = 16  # checking a tree takes about as long as predicting with ten
_KEPT_ROWS = 5000
_LARGEST_HESSIAN = {"logistic": 0.25, "softmax": 0.5}  # by link, as XGBoost has them
_SUMS = np.dtype(
    [(name, np.float64) for name in ("rows", "weight", "gradient", "hessian", "mass", "square")]
)


@dataclass(frozen=True, eq=False)
class RecordSums:
    """A row's mass is what the model's record would count it as: 1, its weight, or its hessian."""

    trees: Trees  # those that were checked; the arrays have an entry for each of their nodes
    n_first: int  # so many of them follow each other from the start of training
    recorded: np.ndarray  # the mass of the training rows
    found: np.ndarray  # records with the rows' count and sums; "square" is that of their masses
    leaves: np.ndarray  # (some rows, trees) among all these nodes
    counts_rows: bool  # whether every row's mass is 1, whatever its weight
    knows_mass: bool  # False if it takes a target or a hessian that gbviz lacks
    has_gradients: bool
    # How many times the chance in the record exceeds that of these rows, if it shuffled weights.
    extra_variance: float
    heaviest: np.ndarray  # the most mass that one row of a class can have, or 0


def checked_trees(model: Ensemble, early_only: bool) -> tuple[list[int], int]:
    """The first trees, then some spread over the rest; and how many the first ones are."""
    count = max(model.default_stage, 1) * model.trees_per_round
    if model.method == "adaboost" and model.trees.nodes.rows[0] < 0:
        return [0], 1  # later trees drew their rows by weights that the model does not keep
    first = np.flatnonzero(model.outputs[:count] == model.outputs[0])[:FIRST_TREES].tolist()
    if early_only:
        return first, len(first)
    wanted = min(count // _TREES_PER_LATER_TREE + 2, _MOST_LATER_TREES)
    spread = np.linspace(first[-1], count - 1, wanted + 1).astype(int).tolist()
    return first + sorted(set(spread) - set(first)), len(first)


class RunningScores:
    """The rows' raw scores, advanced through the model no further than is asked for."""

    def __init__(self, model: Ensemble, X: np.ndarray, offset: np.ndarray | None) -> None:
        self._model, self._X, self._stage = model, X, 0
        self._sums = start_sums(model, X)
        if offset is not None:
            self._sums += offset[:, None]

    def at(self, stage: int) -> np.ndarray:
        """(rows, outputs), valid until a later stage is asked for."""
        add_rounds(self._model, self._sums, self._X, self._stage, stage)
        self._stage = stage
        return raw_from_sums(self._model, self._sums, self._X, stage)


def record_sums(
    model: Ensemble, data: Dataset, offset: np.ndarray | None, early_only: bool = False
) -> RecordSums:
    """Send all of the data's rows through the `checked_trees`."""
    chosen, n_first = checked_trees(model, early_only)
    checked = [model.trees[index] for index in chosen]
    if model.origin is not None and model.origin.search.ordered_statistics:
        checked = [*map(_above_categories, checked)]
    trees = Trees.join(checked)
    leaves = leaves_under(trees.nodes, trees.roots, data.X)
    counts_rows = bool(trees.nodes.rows[0] >= 0)
    sums_hessians = model.origin is not None and model.origin.cover_is_hessian
    loss, scores = loss_of(model), RunningScores(model, data.X, offset)
    has_gradients = loss is not None and data.y is not None
    if counts_rows:  # gains tell nothing of rows that miss even the first tree's counts
        first = checked[0]
        counts = np.bincount(leaves[:, 0], minlength=first.n_nodes)
        has_gradients &= bool((counts == first.rows)[first.left < 0].all())
    knows_mass = counts_rows or _knows_mass(model, data, loss, sums_hessians)
    ones = frozen(np.ones(data.n_rows))
    weights = fitted_weights(data, model)
    weights = ones if weights is None else weights
    extra_variance = 1.0
    if model.origin is not None and model.origin.search.shuffled_weights and np.ptp(weights):
        extra_variance = float(np.mean(weights**2) / weights.mean() ** 2)
        weights = np.full(data.n_rows, weights.mean())
    found = np.zeros(trees.nodes.n_nodes, _SUMS)
    for place, index in enumerate(chosen):
        gradient = hessian = ones
        if loss is not None and (has_gradients or (sums_hessians and knows_mass)):
            raw, output = scores.at(index // model.trees_per_round), model.outputs[index]
            derivatives = _derivatives(model, loss, raw, ones if data.y is None else data.y)
            gradient = derivatives.gradient[output]
            if derivatives.hessian is not None:
                hessian = derivatives.hessian[output]
        tree, span = checked[place], slice(*trees.starts[place : place + 2])
        columns = frozen(weights), frozen(gradient), frozen(hessian)
        add_by_node(
            leaves,
            place,
            tree.left,
            tree.right,
            *columns,
            not counts_rows,
            sums_hessians,
            found[span],
        )
    recorded = trees.nodes.rows.astype(np.float64) if counts_rows else trees.nodes.cover
    some = leaves[:: data.n_rows // _KEPT_ROWS + 1] + trees.roots
    heaviest = np.zeros(trees.nodes.n_nodes)
    if model.target.classes and not counts_rows and found[0]["weight"]:
        later = _LARGEST_HESSIAN.get(model.link, 0) if sums_hessians else 1.0
        heaviest += later * weights.max()
        heaviest[: trees.starts[1]] = weights.max() * found[0]["mass"] / found[0]["weight"]
    known = counts_rows, knows_mass, has_gradients
    return RecordSums(trees, n_first, recorded, found, some, *known, extra_variance, heaviest)


def _above_categories(tree: Tree) -> Tree:
    """The tree down to its splits by category, which did not part the training rows by category."""
    is_cut, is_below = tree.category_start >= 0, np.zeros(tree.n_nodes, bool)
    for level in tree.levels[1:]:
        is_below[level] = (is_cut | is_below)[tree.parent[level]]
    left = np.where(is_cut | is_below, -1, tree.left)
    return replace(tree, left=left, cover=tree.cover * ~is_below, rows=tree.rows * ~is_below)


def _derivatives(model: Ensemble, loss: Loss, raw: np.ndarray, y: np.ndarray) -> Gradients:
    loss = loss.for_round(fitted_target(model, y), raw.T, slice(None), None)
    return tree_targets(model, loss, raw, y)


def _knows_mass(model: Ensemble, data: Dataset, loss: Loss | None, sums_hessians: bool) -> bool:
    """Without a target, it is known only if two rows with different targets have the same."""
    if model.method == "adaboost" or (sums_hessians and loss is None):
        return False
    if data.y is not None:
        return True
    y = np.array([0.0, 1.0, 1.0]) + (not model.target.classes)
    rows = replace(data, X=np.zeros((3, 0)), y=y, n_train=3, weights=None)
    if (weights := fitted_weights(rows, model)) is not None and np.ptp(weights):
        return False
    if loss is None or not sums_hessians:
        return True
    hessian = _derivatives(model, loss, np.full((3, model.n_outputs), 0.25), y).hessian
    return hessian is None or not np.ptp(hessian[0])


@kernel
def add_by_node(
    leaves: np.ndarray,
    tree: int,
    left: np.ndarray,
    right: np.ndarray,
    weights: np.ndarray,
    gradient: np.ndarray,
    hessian: np.ndarray,
    mass_has_weight: bool,
    mass_has_hessian: bool,
    sums: np.ndarray,
) -> None:
    """Fill `sums` for the nodes of one tree, given `leaves` (rows, trees)."""
    for row in range(len(leaves)):
        leaf, weight = sums[np.uint64(leaves[row, tree])], weights[row]
        mass = (weight if mass_has_weight else 1.0) * (hessian[row] if mass_has_hessian else 1.0)
        leaf.rows += 1
        leaf.weight += weight
        leaf.gradient += weight * gradient[row]
        leaf.hessian += weight * hessian[row]
        leaf.mass += mass
        leaf.square += mass * mass
    table = sums.view(np.float64).reshape(len(sums), -1)
    for node in range(len(sums) - 1, -1, -1):  # children come after their parents
        if left[node] >= 0:
            for column in range(table.shape[1]):
                table[node, column] = table[left[node], column] + table[right[node], column]
