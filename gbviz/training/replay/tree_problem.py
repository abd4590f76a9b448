"""The problem that any one tree was fitted to, rebuilt from the model and its data.

Nothing of it is stored in training. The targets follow from the scores before the tree's round.
The rows that it saw, their weights and each node's sampled features follow from the seed, since
every random choice is a function of a key (see `training.randomness`).
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gbviz.model.data.dataset import Dataset
from gbviz.model.data.features import Feature
from gbviz.model.data.target_transforms import fitted_target
from gbviz.model.data.weights import of_rows
from gbviz.model.ensemble import Ensemble
from gbviz.model.losses.base import Gradients
from gbviz.model.origin import FoldedColumns
from gbviz.model.predict import Combine, raw_scores
from gbviz.model.row_weights import fitted_weights, row_weights
from gbviz.model.settings import Settings
from gbviz.model.tree import Tree
from gbviz.training.methods.base import bins_in_use
from gbviz.training.methods.boosting import with_step_limit
from gbviz.training.methods.sampling import RowSampling
from gbviz.training.randomness import LEFT, RIGHT, derive_key, next_feature
from gbviz.training.replay.cut_gains import NO_BOUNDS, Candidates, Refusal, candidates_of
from gbviz.training.replay.held_out import grown_weights
from gbviz.training.replay.precision import as_library_held
from gbviz.training.replay.targets import loss_of, tree_targets
from gbviz.training.tree.binning import BinnedData, bin_rows, binned_data
from gbviz.training.tree.bounds import bound_children
from gbviz.training.tree.params import GrowthParams, TreeTargets
from gbviz.training.tree.workspace import NODE
from gbviz.utils.arrays import frozen
from gbviz.utils.errors import GbvizError
from gbviz.utils.progress import Progress, no_progress

_LEAST_HESSIAN = 1e-30  # so that a row's own step is finite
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
    scores: np.ndarray  # (rows, outputs) before the tree's round; no rows unless it is boosted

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

    @property
    def is_newton(self) -> bool:
        """Whether its splits go by hessians that differ from row to row."""
        return self.params.newton and self.gradients.hessian is not None

    @cached_property
    def hessians(self) -> np.ndarray:
        """(rows,) those that the search uses, before the rows' weights: 1, unless `is_newton`."""
        if self.params.newton and self.gradients.hessian is not None:
            return np.maximum(self.gradients.hessian[0], _LEAST_HESSIAN)
        return np.broadcast_to(1.0, len(self.targets))

    @cached_property
    def steps(self) -> np.ndarray:
        """(rows,) `targets` ÷ `hessians`. A gain is a drop in the squared error of these, with
        each row counted by its weight times its hessian.
        """
        return self.targets / self.hessians if self.is_newton else self.targets

    @cached_property
    def row_weights(self) -> np.ndarray:
        """(rows,) as `weights`, but before any sampling, and for test rows too."""
        weights = fitted_weights(self.data, self.model)
        return np.broadcast_to(1.0, self.data.n_rows) if weights is None else weights

    @property
    def folded(self) -> FoldedColumns:
        return (self.model.origin and self.model.origin.search.folded) or FoldedColumns()

    @property
    def binned(self) -> BinnedData:
        return binned_data(self.data, self.bins, row_weights(self.data, self.model.settings))

    @cached_property
    def bins(self) -> int | None:
        settings = self.model.settings
        return bins_in_use(settings, self.params, self.data.n_train) if settings else None

    @cached_property
    def leaves(self) -> np.ndarray:
        """(rows,) the leaf of every row."""
        return self.tree.apply(self.data.X)

    def prepare(self, progress: Progress = no_progress) -> None:
        """Work out what all features' candidates share, before threads ask for it."""
        _ = self.binned

    def rows_at(self, node: int, held_out: bool = False) -> np.ndarray:
        """The rows that the node was fitted to, or else the other rows that reach it."""
        return np.flatnonzero(self.tree.subtree(node)[self.leaves] & (self._is_fitted != held_out))

    def sampled_features(self, node: int) -> np.ndarray:
        """The features that the search tried, in order; of equal gains, the last one wins.

        It draws more than `max_features` only while it has found no split at all. In a node
        of two rows all splits are the same split, and it stops at the first.
        """
        features = self.params.features.copy()
        if self.model.settings is None:
            return features[~np.isin(features, self.folded.unseen)]
        if not self.params.shuffled:
            return features
        key = self._key(node)
        for visited in range(len(features)):
            next_feature(features, key, visited)
        count, rows = self.params.max_features, self.rows_at(node)
        if count < len(features) and self.tree.feature[node] not in features[:count]:
            splittable = (
                at for at, f in enumerate(features) if self._can_split(int(f), rows, node)
            )
            count = max(count, 1 + next(splittable, len(features)))
        return features[:count]

    def bounds_at(self, node: int) -> tuple[float, float]:
        """The least and greatest G / (H + λ) that monotonic constraints left the node's search."""
        tree, signs = self.tree, self.params.constraints
        if not len(signs):
            return NO_BOUNDS
        nodes, edited = np.zeros(tree.n_nodes, NODE), self.model.edited_nodes
        nodes["lower"], nodes["upper"] = NO_BOUNDS
        nodes["is_forced"][[at for _, index, at in edited if index == self.index]] = True
        for parent in tree.path_to(node)[:-1]:
            children = int(tree.left[parent]), int(tree.right[parent])
            sign = signs[tree.feature[parent]]
            left, right = (
                self.value_of(self.rows_at(child)) if sign else 0.0 for child in children
            )
            bound_children(nodes, parent, children, (left, right), sign)
        return float(nodes["lower"][node]), float(nodes["upper"][node])

    def sums_of(self, rows: np.ndarray) -> tuple[float, float]:
        """G and H, the weighted sums of some rows' `targets` and `hessians`."""
        weights = self.weights[rows]
        return float(weights @ self.targets[rows]), float(weights @ self.hessians[rows])

    def value_of(self, rows: np.ndarray) -> float:
        """G / (H + λ) of some rows."""
        gradient, hessian = self.sums_of(rows)
        return gradient / (hessian + self.params.l2) if hessian else 0.0

    def candidates(
        self,
        feature: int,
        rows: np.ndarray,
        weights: np.ndarray | None = None,
        exact: bool = False,
        bounds: tuple[float, float] = NO_BOUNDS,
    ) -> Candidates:
        """Every cut of `feature` among `rows`: those that the trainer has, or if `exact`, all.

        `weights` (len(rows),) replaces the rows' own, as for a bootstrap or for held-out rows.
        Test rows lie in no bins, so with any of them the cuts are always exact. `bounds` are those
        of `bounds_at`.
        """
        rows, targets = self._targets(rows, weights)
        if not len(rows):
            return Candidates.none()
        if rows.max() < self.data.n_train and not (exact and self.bins):
            cuts = candidates_of(self.binned, feature, rows, targets, self.params, bounds)
            return self._as_imputed(cuts, feature)
        own = targets.weights[rows] if len(targets.weights) else None
        return self.cuts_of(self.data.X[rows, feature], feature, rows, own, bounds)

    def cuts_of(
        self,
        column: np.ndarray,
        feature: int | None,
        rows: np.ndarray,
        weights: np.ndarray | None,
        bounds: tuple[float, float],
    ) -> Candidates:
        """Every exact cut of the rows' values of a feature, or for None, of any numbers."""
        described = Feature("") if feature is None else self.data.features[feature]
        signs, hessian = self.params.constraints, self.gradients.hessian
        if len(signs):
            signs = frozen([0 if feature is None else signs[feature]], np.int64)
        own = Gradients(self.targets[None, rows], None if hessian is None else hessian[:, rows])
        return candidates_of(
            bin_rows(column[:, None], (described,), None),
            0,
            np.arange(len(rows), dtype=np.uint32),
            TreeTargets.of(own, weights, self.n_classes),
            self.params._replace(constraints=signs),
            bounds,
        )

    def gain_of(
        self,
        rows: np.ndarray,
        left: np.ndarray,
        bounds: tuple[float, float] = NO_BOUNDS,
        feature: int | None = None,
    ) -> float:
        """The trainer's gain for sending just these of the rows left; both sides must have some.

        Another library's gain may depend on the `feature` that parts them.
        """
        return float(self.cuts_of(~left, None, rows, self.weights[rows], bounds).gains[0, 0])

    def _as_imputed(self, cuts: Candidates, feature: int) -> Candidates:
        """Behind an imputer, missing rows could go only where the number in their place goes."""
        fill = dict(self.folded.fills).get(feature)
        if fill is None or not cuts.n_missing or self.data.features[feature].categories:
            return cuts
        is_barred = np.column_stack([cuts.values >= fill, np.r_[cuts.values[1:], np.inf] <= fill])
        is_barred[-1:, 0] &= fill >= cuts.values[:1]  # below all others, they can be set apart too
        return replace(
            cuts, refusals=np.where(is_barred, Refusal.NOT_TRIED, cuts.refusals).astype(np.int8)
        )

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

    def _can_split(self, feature: int, rows: np.ndarray, node: int) -> bool:
        return bool(self.candidates(feature, rows, bounds=self.bounds_at(node)).allowed.any())


def tree_problem(
    model: Ensemble,
    data: Dataset,
    tree: int,
    raw: np.ndarray | None = None,
    sampling: RowSampling | None = None,
    as_held: bool = False,
) -> TreeProblem:
    """Rebuild the problem of the tree at a position of `model.trees`.

    Pass `raw`, all rows' (rows, outputs) score before the tree's round, if it is at hand.
    With `as_held`, scores and actual values are rounded as another library held them.

    For an imported model, all training rows and features count; see `as_library_searched`.
    """
    if not 0 <= tree < len(model.trees):
        raise GbvizError(f"There is no tree {tree}: the model has {len(model.trees):,} trees.")
    if model.weight_name is not None and data.weights is None:
        raise GbvizError(
            f"gbviz cannot recompute splits without the weights {model.weight_name!r}, "
            "with which the model was trained."
        )
    round, settings = tree // model.trees_per_round, model.settings
    weights = np.zeros(data.n_rows)
    sampling = sampling or RowSampling(data, settings or _IMPORTED)
    drawn = sampling.as_fitted(model, round)
    if settings is None and (by_library := grown_weights(data, model)) is not data.weights:
        drawn = of_rows(by_library, data.train)
    weights[data.train] = 1 if drawn is None else drawn
    loss, scores, actual = loss_of(model), np.empty((0, model.n_outputs)), data.actual
    if model.is_additive:
        if loss is None:
            raise GbvizError(f"gbviz cannot recompute splits under the {model.loss} loss.")
        if model.trees.nodes.values.shape[1] > 1:
            raise GbvizError("gbviz cannot recompute the splits of trees with several outputs.")
        scores = raw_scores(model, data.X, round) if raw is None else raw
        if as_held:
            scores, actual = as_library_held(model, data, round, scores)
        y = fitted_target(model, actual)
        loss = loss.for_round(y, scores.T, sampling.fitted, sampling.weights)
    gradients = of_output(tree_targets(model, loss, scores, actual), int(model.outputs[tree]))
    params = GrowthParams.of(settings or _IMPORTED, data)
    if settings and loss:
        params = with_step_limit(params, loss, settings)
    return TreeProblem(model, data, tree, gradients, weights, params, scores)


def of_output(gradients: Gradients, output: int) -> Gradients:
    """Those of one score alone."""
    arrays = {name: getattr(gradients, name) for name in ("gradient", "hessian", "residual")}
    return replace(gradients, **{name: a[[output]] for name, a in arrays.items() if a is not None})
