"""Every split of a model in one table, with flags on those that deserve a second look.

A split is flagged if it cuts off very few rows, separates only missing values, or raises the error
on test rows by more than three standard errors. `leakage` adds flags for its feature, and `row`
looks at the splits on one row's paths.
"""

from dataclasses import dataclass
from enum import IntFlag
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gbviz.explain.audit.leakage import SuspectFeatures, suspect_features
from gbviz.explain.effects.substitution import given_behind, used_features
from gbviz.explain.stages.fitted import fitted_values
from gbviz.explain.stages.history import History
from gbviz.explain.stages.node_moments import NodeMoments
from gbviz.model.ensemble import Ensemble
from gbviz.model.predict import add_rounds, start_sums
from gbviz.model.tree import Tree
from gbviz.training.replay.imported_gain import as_library_searched
from gbviz.training.replay.libraries.gain import LibraryGain
from gbviz.training.replay.libraries.problem import LibraryProblem
from gbviz.training.replay.targets import loss_of
from gbviz.training.replay.tree_problem import tree_problem
from gbviz.utils.arrays import frozen
from gbviz.utils.jit import kernel
from gbviz.utils.progress import Progress, no_progress

FEW_ROWS = 3
_TINY_SHARE = 0.005  # of the node's rows; a full-depth tree's last splits are small by design
_OUTLIER_SPREADS = 5
_LEAST_BULK_ROWS = 30  # fewer give no spread to judge an outlier by
_HURT_STANDARD_ERRORS = 3
_LEAST_TEST_ROWS = 20
_MISSING_SHARE = 0.9  # of a side; the search often adds a few extreme rows to the missing ones


class Flag(IntFlag):
    """Reasons to look at a split again, from the least to the most serious."""

    TINY = 1
    MISSING = 2
    OUTLIER = 4
    HURTS = 8
    ID = 16
    LEAK = 32


class FeatureCuts(NamedTuple):
    """One feature's distinct thresholds. Splits are given as positions in `Audit`."""

    feature: int
    n_splits: int
    strongest: int
    span: np.ndarray  # values that an axis should cover
    thresholds: np.ndarray
    shares: np.ndarray  # the gain summed over all trees, as a share of the feature's largest
    flagged: np.ndarray
    splits: np.ndarray  # the strongest at each threshold


@dataclass(frozen=True, eq=False)
class Audit:
    """The audit's table. Each array has one entry per split, in the model's order."""

    tree: np.ndarray
    node: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    rows: np.ndarray  # -1 if unknown
    gain: np.ndarray
    test_gain: np.ndarray  # NaN where no test row arrives
    flags: np.ndarray
    suspicions: tuple[SuspectFeatures, ...]
    cuts: list[FeatureCuts]  # the feature with the most gain first

    def ordered(
        self, field: str, descending: bool, flags: Flag | None = None, feature: int | None = None
    ) -> np.ndarray:
        """The splits that have any of the flags and the feature, sorted by a field; NaN last."""
        kept = np.ones(len(self.flags), bool) if flags is None else self.flags & flags > 0
        splits = np.flatnonzero(kept if feature is None else kept & (self.feature == feature))
        if field == "feature":
            splits = splits[np.argsort(self.threshold[splits], kind="stable")]
        elif field == "flags":  # of equal flags, what shaped the model most comes first
            splits = splits[np.argsort(-self.gain[splits], kind="stable")]
        keys = getattr(self, field)[splits].astype(np.float64)
        return splits[np.argsort(-keys if descending else keys, kind="stable")]

    @cached_property
    def counts(self) -> dict[Flag, int]:
        """How many splits carry each flag that occurs, the most serious first."""
        counts = {flag: int(np.count_nonzero(self.flags & flag)) for flag in reversed(Flag)}
        return {flag: count for flag, count in counts.items() if count}


def audit(history: History, progress: Progress = no_progress) -> Audit:
    """List every split of a model, and flag those that deserve a second look.

    Args:
        history: The model on its data, from `stages.recorder.history_of`.
        progress: Called with the share done, from 0 to 1.

    Returns:
        An `Audit`, with an entry per split.

    Example:
        >>> from gbviz.io.builtin import load_builtin
        >>> data = load_builtin("demo").dataset
        >>> model = gbviz.train(data.X[data.train], data.y[data.train], n_estimators=2)
        >>> from gbviz.explain.stages.recorder import history_of
        >>> audit(history_of(model, data)).tree.tolist()
        [0, 0, 0, 1, 1, 1]
    """
    model, data, nodes = history.model, history.data, history.model.trees.nodes
    flags, test_gain = np.zeros(nodes.n_nodes, np.uint8), np.full(nodes.n_nodes, np.nan)
    rows, weights = nodes.rows.copy(), np.zeros(nodes.n_nodes)
    X_train, X_test = data.X[data.train], data.X[data.test]
    if history.weights is not None:
        X_train = X_train[history.weights[data.train] > 0]
    has_gaps = np.append(np.isnan(X_train).any(axis=0), False)  # the last is for a leaf's -1
    sums, library = start_sums(model, data.X[data.test]), _library_rules(history)
    for index, tree in enumerate(model.trees if data.n_train else ()):
        progress(index / len(model.trees))
        span, moments = slice(*model.trees.starts[index : index + 2]), history.moments(index)
        rows[span], weights[span] = moments.rows, moments.weight
        if data.has_training_rows:  # a leaf that few other rows reach need not be tiny
            flags[span] = _lopsided(model, tree, moments, data.y is not None)
        if has_gaps[tree.feature].any():
            flags[span] |= np.uint8(Flag.MISSING) * _isolates_missing(tree, X_train)
        if data.y is not None and data.n_test:
            stage, part = divmod(index, model.trees_per_round)
            if part == 0:
                add_rounds(model, sums, X_test, max(stage - 1, 0), stage)
            test_gain[span], hurts = _on_test_rows(history, index, sums, moments, library)
            flags[span] |= np.uint8(Flag.HURTS) * hurts
    splits = np.flatnonzero(nodes.left >= 0)
    suspicions = suspect_features(data, given_behind(model, used_features(model)), progress)
    for suspicion in suspicions:
        flag = Flag.LEAK if suspicion.is_leak else Flag.ID
        flags[np.isin(nodes.feature, suspicion.features)] |= np.uint8(flag)
    trees = np.searchsorted(model.trees.starts, splits, "right") - 1
    feature, threshold, rows, gain, test_gain, flags = (
        per_node[splits]
        for per_node in (nodes.feature, nodes.threshold, rows, nodes.gain, test_gain, flags)
    )
    is_noise = np.abs(gain) <= weights[splits] * history.noise**2
    gain, test_gain = np.where(is_noise, 0, gain), np.where(is_noise, 0 * test_gain, test_gain)
    cuts = _cuts_by_feature(feature, threshold, gain, flags, history.sample_X)
    node = splits - model.trees.starts[trees]
    return Audit(trees, node, feature, threshold, rows, gain, test_gain, flags, suspicions, cuts)


def _cuts_by_feature(
    feature: np.ndarray, threshold: np.ndarray, gain: np.ndarray, flags: np.ndarray, X: np.ndarray
) -> list[FeatureCuts]:
    strength = np.maximum(np.nan_to_num(gain, nan=1.0), 0)
    by_strength, totals, cuts = np.argsort(-strength), np.bincount(feature, strength), []
    for index in sorted(np.unique(feature).tolist(), key=lambda index: -totals[index]):
        splits = by_strength[feature[by_strength] == index]
        cut = splits[np.isfinite(threshold[splits])]
        values, first, group = np.unique(threshold[cut], return_index=True, return_inverse=True)
        gains, flagged = np.bincount(group, strength[cut]), np.bincount(group, flags[cut]) > 0
        span = np.concatenate([values[:1], values[-1:], X[:, index]])
        shares = gains / (gains.max(initial=0) or 1)
        cuts.append(
            FeatureCuts(index, len(splits), splits[0], span, values, shares, flagged, cut[first])
        )
    return cuts


def _lopsided(model: Ensemble, tree: Tree, moments: NodeMoments, has_y: bool) -> np.ndarray:
    """(nodes,) the flags for splits that cut off only a few rows."""
    left_is_small = moments.rows[tree.left] <= moments.rows[tree.right]
    small = np.where(left_is_small, tree.left, tree.right)
    bulk = np.where(left_is_small, tree.right, tree.left)
    few = (tree.left >= 0) & (moments.rows[small] > 0) & (moments.rows[small] <= FEW_ROWS)
    tiny = few & (tree.left[small] < 0) & (moments.rows[small] < _TINY_SHARE * moments.rows)
    far = np.abs(moments.mean[small] - moments.mean[bulk]) > _OUTLIER_SPREADS * moments.spread[bulk]
    # Any misclassified row lies far from the well-classified ones, so classes have no outliers.
    measurable = has_y and not model.target.classes
    outlier = few & far & measurable & (moments.rows[bulk] >= _LEAST_BULK_ROWS)
    return np.where(outlier, Flag.OUTLIER, Flag.TINY * tiny).astype(np.uint8)


def _isolates_missing(tree: Tree, X: np.ndarray) -> np.ndarray:
    """(nodes,) whether one side holds the node's missing values and hardly anything else."""
    counts = np.zeros((tree.n_nodes, 2), np.int64)
    _count_missing(frozen(tree.parent, np.int32), tree.feature, tree.apply(X), frozen(X), counts)
    sizes = counts.sum(axis=1)
    only_missing = counts[:, 1] > _MISSING_SHARE * sizes
    is_large = sizes[tree.left] + sizes[tree.right] >= _LEAST_BULK_ROWS  # among a few, it is chance
    return (tree.left >= 0) & is_large & (only_missing[tree.left] | only_missing[tree.right])


def _library_rules(history: History) -> LibraryProblem | None:
    """What gives an imported model's nodes their values, if there are test rows to try them on."""
    model, data = history.model, history.data
    if data.y is None or not (data.n_train and data.n_test and len(model.trees)):
        return None
    if LibraryGain.of(model) is None or loss_of(model) is None or model.weight_name is not None:
        return None
    problem = as_library_searched(tree_problem(model, data, 0))
    return problem if isinstance(problem, LibraryProblem) else None


def _on_test_rows(
    history: History,
    index: int,
    raw: np.ndarray,
    moments: NodeMoments,
    library: LibraryProblem | None,
) -> tuple[np.ndarray, np.ndarray]:
    """(nodes,) each split's test gain, and whether it is significantly below zero."""
    tree, data = history.model.trees[index], history.data
    targets, hessians = _learned_targets(history, raw, data.actual[data.test], index)
    weights = (
        np.ones(data.n_test) if history.tree_weights is None else history.tree_weights[data.test]
    )
    with np.errstate(invalid="ignore", divide="ignore"):
        steps = moments.mean * (moments.weight / moments.hessian)
    means = sides = tree.values if targets.shape[1] > 1 else steps[:, None]
    if library is not None:
        means, sides = (
            np.where(moments.weight > 0, library.gain.value(moments.gradient, hessian), np.nan)[
                :, None
            ]
            for hessian in (moments.hessian, moments.hessian + library.node_l2(tree))
        )
    sums, leaves = np.zeros((tree.n_nodes, 7)), tree.apply(data.X[data.test])
    per_row = frozen(targets), frozen(hessians), frozen(weights)
    _sum_drops(frozen(tree.parent, np.int32), leaves, per_row, (frozen(means), frozen(sides)), sums)
    count, weight, total, squares, products, weight_squares, shifts = sums.T
    # A few test rows may happen to agree, so the training rows' spread sets a floor to the noise.
    variance = 1 - (means**2).sum(axis=1) if targets.shape[1] > 1 else moments.spread**2
    mean = total / np.where(count > 0, weight, 1)
    seen = squares - 2 * mean * products + mean**2 * weight_squares  # Σ (w × (drop − mean))²
    noise = np.sqrt(np.maximum(np.fmax(seen, 4 * shifts * variance), 0))
    hurts = (count >= _LEAST_TEST_ROWS) & (total < -_HURT_STANDARD_ERRORS * noise)
    return np.where(count > 0, total, np.nan), hurts


def _learned_targets(
    history: History, raw: np.ndarray, y: np.ndarray, tree: int
) -> tuple[np.ndarray, np.ndarray]:
    """(rows, width) `fitted_values`, with a column per class for a tree of class shares; and the
    hessians that its gains go by.
    """
    model, ones = history.model, np.ones(len(y))
    if (width := model.trees.nodes.values.shape[1]) > 1:
        return np.eye(width)[y.astype(np.intp)], ones
    loss, output = history.round_targets[tree // model.trees_per_round].loss, model.outputs[tree]
    fitted = fitted_values(model, loss, raw, y)
    hessian = fitted.hessian if loss and loss.newton else None
    return fitted.gradient[output][:, None], ones if hessian is None else hessian[output]


@kernel
def _count_missing(
    parent: np.ndarray, feature: np.ndarray, leaves: np.ndarray, X: np.ndarray, counts: np.ndarray
) -> None:
    """Per node, its rows that have and that lack the feature which its parent asks for."""
    for row in range(len(leaves)):
        node = leaves[row]
        while node > 0:
            counts[node, int(np.isnan(X[row, feature[parent[node]]]))] += 1
            node = parent[node]


@kernel
def _sum_drops(
    parent: np.ndarray,
    leaves: np.ndarray,
    per_row: tuple[np.ndarray, np.ndarray, np.ndarray],
    values: tuple[np.ndarray, np.ndarray],
    sums: np.ndarray,
) -> None:
    """Per split, over its rows' weights w and drops in error d: their count, and the sums of w,
    wd, (wd)², w²d, w², and w² times the squared shift of their mean. `values` has each node's mean
    as a parent and as a side.
    """
    (targets, hessians, weights), (means, sides) = per_row, values
    for row in range(len(leaves)):
        node, weight = leaves[row], weights[row]
        while node > 0 and weight > 0:
            above, drop, shift = parent[node], 0.0, 0.0
            for column in range(targets.shape[1]):
                target, old, new = targets[row, column], means[above, column], sides[node, column]
                drop += (new - old) * (2 * target - hessians[row] * (old + new))
                shift += (new - old) ** 2
            if not np.isnan(drop):  # a side that no training row reached has no mean
                sums[above, 0] += 1
                sums[above, 1] += weight
                sums[above, 2] += weight * drop
                sums[above, 3] += (weight * drop) ** 2
                sums[above, 4] += weight * weight * drop
                sums[above, 5] += weight * weight
                sums[above, 6] += weight * weight * shift
            node = above
