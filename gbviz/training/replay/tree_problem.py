"""The problem that any one tree was fitted to, rebuilt from the model and its data.

Nothing of it is stored in training. The targets follow from the scores before the tree's round.
The rows that it saw, their weights and each node's sampled features follow from the seed, since
every random choice is a function of a key (see `training.randomness`).
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gbviz.model.data.dataset import Dataset
from gbviz.model.ensemble import Ensemble
from gbviz.model.losses.base import Gradients
from gbviz.model.predict import Combine, raw_scores
from gbviz.model.settings import Settings
from gbviz.model.tree import Tree
from gbviz.training.methods.base import bins_in_use
from gbviz.training.methods.sampling import RowWeights
from gbviz.training.randomness import LEFT, RIGHT, derive_key, next_feature
from gbviz.training.replay.cut_gains import Candidates, candidates_of
from gbviz.training.replay.targets import loss_of, tree_targets
from gbviz.training.tree.binning import bin_rows, binned_data
from gbviz.training.tree.params import GrowthParams, TreeTargets
from gbviz.utils.errors import GbvizError

_IMPORTED = Settings(max_depth=None, threshold="midpoint")  # assumed of another library


@dataclass(frozen=True, eq=False)
class TreeProblem:
    """One tree's targets, row weights and parameters.

    Arrays cover all rows of the data, so that a split can be judged on held-out rows too.
    """

    model: Ensemble
    data: Dataset
    index: int
    gradients: Gradients  # of this tree's output only
    weights: np.ndarray  # (rows,) 0 for a row that the tree did not see, such as a test row
    params: GrowthParams

    @cached_property
    def tree(self) -> Tree:
        return self.model.trees[self.index]

    @property
    def targets(self) -> np.ndarray:
        """(rows,) gradients, signed as prediction − actual; or else values or class codes."""
        return self.gradients.gradient[0]

    @property
    def n_classes(self) -> int:
        """0 unless `targets` are class codes, and gains are drops in weight × Gini impurity."""
        width = self.tree.values.shape[1]
        return width if width > 1 and self.model.combine is not Combine.SUM else 0

    @cached_property
    def bins(self) -> int | None:
        settings = self.model.settings
        return bins_in_use(settings, self.params, self.data.n_train) if settings else None

    @cached_property
    def leaves(self) -> np.ndarray:
        """(rows,) the leaf of every row."""
        return self.tree.apply(self.data.X)

    def rows_at(self, node: int, held_out: bool = False) -> np.ndarray:
        """The rows that the node was fitted to, or else the other rows that reach it."""
        return np.flatnonzero(self.tree.subtree(node)[self.leaves] & (self._is_fitted != held_out))

    def sampled_features(self, node: int) -> np.ndarray:
        """The features that the search tried, in order; of equal gains, the last one wins.

        It draws more than `max_features` only while it has found no split at all. In a node
        of two rows all splits are the same split, and it stops at the first.
        """
        features = np.arange(len(self.data.features))
        if self.model.settings is None or not self.params.shuffled:
            return features
        key = self._key(node)
        for visited in range(len(features)):
            next_feature(features, key, visited)
        count, rows = self.params.max_features, self.rows_at(node)
        if count < len(features) and self.tree.feature[node] not in features[:count]:
            splittable = (at for at, f in enumerate(features) if self._can_split(int(f), rows))
            count = max(count, 1 + next(splittable, len(features)))
        return features[:count]

    def candidates(
        self, feature: int, rows: np.ndarray, weights: np.ndarray | None = None, exact: bool = False
    ) -> Candidates:
        """Every cut of `feature` among `rows`: those that the trainer has, or if `exact`, all.

        `weights` (len(rows),) replaces the rows' own, as for a bootstrap or for held-out rows.
        Test rows lie in no bins, so with any of them the cuts are always exact.
        """
        rows, targets = self._targets(rows, weights)
        if not len(rows):
            return Candidates(np.empty(0), np.empty(0), np.empty((0, 2)), np.empty(0, int), 0)
        if rows.max() < self.data.n_train and not (exact and self.bins):
            return candidates_of(
                binned_data(self.data, self.bins), feature, rows, targets, self.params
            )
        column = self.data.X[rows, feature, None]
        binned = bin_rows(column, self.data.features[feature : feature + 1], None)
        own = targets.weights[rows] * targets.weight_unit if len(targets.weights) else None
        targets = TreeTargets.of(Gradients(self.targets[None, rows]), own, self.n_classes)
        return candidates_of(binned, 0, np.arange(len(rows), dtype=np.uint32), targets, self.params)

    def _targets(
        self, rows: np.ndarray, weights: np.ndarray | None
    ) -> tuple[np.ndarray, TreeTargets]:
        """The rows that have any weight, and `TreeTargets` with those weights."""
        rows = np.asarray(rows, np.uint32)
        if weights is None:
            return rows[self._is_fitted[rows]], self._own_targets
        spread = np.bincount(rows, weights, self.data.n_rows)
        return np.flatnonzero(spread).astype(np.uint32), TreeTargets.of(
            self.gradients, spread, self.n_classes
        )

    @cached_property
    def _is_fitted(self) -> np.ndarray:
        return self.weights > 0

    @cached_property
    def _own_targets(self) -> TreeTargets:
        all_equal = (self.weights[self._is_fitted] == 1).all()
        return TreeTargets.of(self.gradients, None if all_equal else self.weights, self.n_classes)

    def _key(self, node: int) -> int:
        assert self.model.settings is not None
        round, output = divmod(self.index, self.model.trees_per_round)
        key = derive_key(derive_key(self.model.settings.random_state, round), output)
        for child in self.tree.path_to(node)[1:]:
            key = derive_key(
                key, LEFT if self.tree.left[self.tree.parent[child]] == child else RIGHT
            )
        return key

    def _can_split(self, feature: int, rows: np.ndarray) -> bool:
        cuts = self.candidates(feature, rows)
        left = cuts.rows_left[:, None] + np.array([0, cuts.n_missing])
        return bool((np.minimum(left, len(rows) - left) >= self.params.min_leaf).any())


def tree_problem(
    model: Ensemble,
    data: Dataset,
    tree: int,
    raw: np.ndarray | None = None,
    sampling: RowWeights | None = None,
) -> TreeProblem:
    """Rebuild the problem of the tree at a position of `model.trees`.

    Pass `raw`, all rows' (rows, outputs) score before the tree's round, if it is at hand.

    An imported model's settings are unknown: all training rows and features count, with no L2.
    """
    if not 0 <= tree < len(model.trees):
        raise GbvizError(f"There is no tree {tree}: the model has {len(model.trees):,} trees.")
    round, settings = tree // model.trees_per_round, model.settings
    weights = np.zeros(data.n_rows)
    sampling = sampling or RowWeights(data, settings or _IMPORTED)
    drawn = sampling.as_fitted(model, round)
    weights[data.train] = 1 if drawn is None else drawn
    loss, scores = loss_of(model), np.empty((0, model.n_outputs))
    if model.is_additive:
        if loss is None:
            raise GbvizError(f"gbviz cannot recompute splits under the {model.loss} loss.")
        if model.trees.nodes.values.shape[1] > 1:
            raise GbvizError("gbviz cannot recompute the splits of trees with several outputs.")
        scores = raw_scores(model, data.X, round) if raw is None else raw
        loss = loss.for_round(data.actual, scores.T, sampling.fitted)
    gradients = _of_output(tree_targets(model, loss, scores, data.actual), int(model.outputs[tree]))
    params = GrowthParams.of(settings or _IMPORTED, data.target.task, len(data.features))
    return TreeProblem(model, data, tree, gradients, weights, params)


def _of_output(gradients: Gradients, output: int) -> Gradients:
    arrays = {name: getattr(gradients, name) for name in ("gradient", "hessian", "residual")}
    return replace(gradients, **{name: a[[output]] for name, a in arrays.items() if a is not None})
