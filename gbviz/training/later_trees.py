"""Refitting the leaves of an imported model's later trees, after an edit has changed the scores.

The trees keep their splits. Each leaf moves by as much as its fitted value does, from the
imported model's gradients to the edited one's. Where the library saw these very rows, that gives
the new fitted value itself. Where it saw a sample, what the edit does not reach stays as it was.
"""

from dataclasses import replace

import numpy as np

from gbviz.model.data.dataset import Dataset
from gbviz.model.data.target_transforms import fitted_target
from gbviz.model.ensemble import Ensemble
from gbviz.model.losses.base import Gradients
from gbviz.model.predict import add_rounds, residual_sign, start_sums
from gbviz.model.tree import Tree, Trees, summed_upwards
from gbviz.training.leaf_order import in_monotonic_order
from gbviz.training.leaf_scale import LeafScale, exact_factor, fitted_values
from gbviz.training.monotonicity import monotonic_signs, signs_held
from gbviz.training.replay.imported_gain import as_library_searched
from gbviz.training.replay.libraries.problem import LibraryProblem
from gbviz.training.replay.targets import loss_of, tree_targets
from gbviz.training.replay.tree_problem import of_output, tree_problem
from gbviz.utils.progress import Progress


def has_later_trees(model: Ensemble) -> bool:
    """Whether its trees were fitted to what the earlier ones left, by gradients that we know."""
    is_plain = model.trees.nodes.values.shape[1] == 1
    return model.n_rounds > 1 and is_plain and loss_of(model) is not None


class LaterTrees:
    """Goes through the rounds once, pausing wherever another edit is to be made."""

    def __init__(
        self, imported: Ensemble, data: Dataset, stage: int, scale: LeafScale, progress: Progress
    ) -> None:
        """The scores first differ at `stage`. `scale` serves a tree that does not show its own."""
        self._imported, self._data, self._scale, self._progress = imported, data, scale, progress
        self._problem = tree_problem(imported, data, 0)
        self._rows = np.flatnonzero(self._problem.weights > 0)
        self._refitted = stage
        self._stage = 0  # of the two models' scores
        self._old, self._new = start_sums(imported, data.X), start_sums(imported, data.X)

    def refit(self, model: Ensemble, stop: int) -> Ensemble:
        """The edited model, with its leaves refitted up to stage `stop`."""
        first, per_round = self._refitted, model.trees_per_round
        if stop <= first:
            return model
        for each, scores in ((self._imported, self._old), (model, self._new)):
            add_rounds(each, scores, self._data.X, self._stage, first)
        trees = []
        for round in range(first, stop):
            self._progress(round / model.n_rounds)
            gradients = self._gradients(self._old), self._gradients(self._new)
            for index in range(round * per_round, (round + 1) * per_round):
                tree, output = model.trees[index], int(model.outputs[index])
                leaves = tree.apply(self._data.X)
                old, new = (of_output(each, output) for each in gradients)
                trees.append(self._shifted(index, tree, leaves, old, new))
                if round < stop - 1:  # an edit may yet change the last round
                    self._old[:, output] += model.weights[index] * tree.value[leaves]
                    self._new[:, output] += model.weights[index] * trees[-1].value[leaves]
        self._stage, self._refitted = stop - 1, stop
        parts = model.trees[: first * per_round], *trees, model.trees[stop * per_round :]
        return replace(model, trees=Trees.join(parts))

    def _gradients(self, scores: np.ndarray) -> Gradients:
        model, y, loss = self._imported, self._data.actual, loss_of(self._imported)
        assert loss is not None
        loss = loss.for_round(fitted_target(model, y), scores.T, self._rows, self._problem.weights)
        return tree_targets(model, loss, scores, y)

    def _shifted(
        self, index: int, tree: Tree, leaves: np.ndarray, old: Gradients, new: Gradients
    ) -> Tree:
        more_l2 = self._category_l2(tree)
        (reached, before, _), (_, after, _) = (
            fitted_values(
                replace(self._problem, gradients=each), self._rows, leaves, self._scale, more_l2
            )
            for each in (old, new)
        )
        factor = exact_factor(before[:, 0], tree.value[reached])  # rates can change in training
        if factor is None or factor * residual_sign(self._imported) < 0:
            factor = self._scale.factor
        shifts = np.zeros(tree.n_nodes)
        shifts[reached] = factor * (after - before)[:, 0]
        if not shifts.any():
            return tree
        shifted = _with_shifts(tree, shifts)
        signs = monotonic_signs(self._imported)
        if (signs_held(self._imported, index, shifted, signs) == signs).all():
            return shifted
        turned = signs * int(np.sign(self._imported.weights[index]))
        values = in_monotonic_order(shifted, turned, self._imported.features)
        return _with_shifts(tree, values - tree.value)

    def _category_l2(self, tree: Tree) -> np.ndarray | None:
        """(nodes,) what LightGBM adds to λ for the sides of a split into two groups."""
        searched = as_library_searched(self._problem)
        return searched.node_l2(tree) if isinstance(searched, LibraryProblem) else None


def _with_shifts(tree: Tree, shifts: np.ndarray) -> Tree:
    """Leaves move by their entries, and each split by the mean of its leaves'."""
    is_leaf = tree.left < 0
    moved, cover = summed_upwards(tree, np.column_stack([shifts * tree.cover, tree.cover])).T
    means = np.divide(moved, cover, out=np.zeros(len(cover)), where=cover > 0)
    return replace(tree, values=tree.values + np.where(is_leaf, shifts, means)[:, None])
