"""Why this split: every candidate at one node, scored by the trainer's own code, and ranked.

The node's rows and targets are rebuilt by `training.replay`. Each feature then gives a `Curve` of
gain against threshold, with the cuts that the settings allow marked. Ties are ranked as the trainer
settles them, so that for our own models the top of the ranking is the split in the tree.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from gbviz.explain.splits.breaches import BreachCheck
from gbviz.explain.splits.record import Record, record_at
from gbviz.explain.stages.fitted import denoised, fitted_noise
from gbviz.explain.stages.history import History
from gbviz.model.data.features import Feature, Kind
from gbviz.model.data.weights import weighted_mean
from gbviz.model.edits import Split
from gbviz.model.row_weights import fitted_weights
from gbviz.training.replay.cut_gains import Candidates, Refusal
from gbviz.training.replay.imported_gain import as_library_searched
from gbviz.training.replay.libraries.problem import LibraryProblem
from gbviz.training.replay.tree_problem import TreeProblem, tree_problem
from gbviz.utils.caching import cached_per_object
from gbviz.utils.errors import GbvizError
from gbviz.utils.parallel import in_shards
from gbviz.utils.progress import Progress, no_progress

TOO_FEW_ROWS, NOT_SAMPLED, BETWEEN_BINS = "too few rows", "feature not sampled", "between bins"
TOO_LIGHT, AGAINST_CONSTRAINT = "under min_child_weight", "breaks monotonic_cst"
NOT_TRIED, NO_INTERACTION = "not tried", "breaks an interaction constraint"
GIVEN_UP, NOT_PASSED_ON = "no gain higher up", "not passed on by the pipeline"
REFUSALS = ("", TOO_FEW_ROWS, TOO_LIGHT, AGAINST_CONSTRAINT, NOT_TRIED)  # by `Refusal`

_TIE = 1e-12  # relative; gains this close differ only by rounding
_ROWS_PER_THREAD = 100_000  # rows × features
# Checks for breaches, per feature and missing side: by a sweep, and by refitting.
_MOST_SWEPT, _MOST_REFITTED = 500, 16
_PROBLEMS: WeakKeyDictionary[History, TreeProblem] = WeakKeyDictionary()


class Side(NamedTuple):
    rows: int
    mean: np.ndarray  # (1,) of what the tree is fitted to, or (classes,) shares
    error: float  # weighted squared error about the mean, with the L2 penalty; or weight × Gini
    weight: float = 0.0
    gradient: float = 0.0  # G
    hessian: float = 0.0  # H


@dataclass(frozen=True, eq=False)
class Curve:
    """One feature's cuts at one node. Cut i sends `cuts.values[: i + 1]` left."""

    index: int
    feature: Feature
    cuts: Candidates
    allowed: np.ndarray  # (cuts, 2) as `cuts.gains`: whether the settings allow it
    sampled: bool = True
    highest_wins: bool = False  # of equal gains; otherwise the lowest threshold does
    own: Split | None = None  # stands for its mirror image too, which would swap the subtrees
    chosen: tuple[int, int] | None = None  # the cut and missing side of another library's split
    why_unoffered: str = NOT_SAMPLED  # unless it is `sampled`

    @classmethod
    def of(cls, problem: TreeProblem, index: int, cuts: Candidates, sampled: bool = True) -> Curve:
        highest_wins = problem.params.newton and not cuts.n_missing
        return cls(index, problem.data.features[index], cuts, cuts.allowed, sampled, highest_wins)

    @cached_property
    def best(self) -> tuple[int, int] | None:
        """The allowed cut and missing side with the most gain; of equals, the trainer's choice."""
        if not self.allowed.any():
            return None
        by_side = np.where(self.allowed.T, self.cuts.gains.T, -np.inf)
        if self.chosen and by_side[self.chosen[::-1]] == by_side.max():
            return self.chosen
        if self.highest_wins:
            return len(self.allowed) - 1 - int(by_side[0, ::-1].argmax()), 0
        side, cut = divmod(int(by_side.argmax()), len(self.allowed))
        return cut, side

    @property
    def gain(self) -> float:
        return np.nan if self.best is None else float(self.cuts.gains[self.best])

    @cached_property
    def possible(self) -> np.ndarray:
        """The cuts that part the rows at all."""
        return np.flatnonzero(~np.isnan(self.cuts.gains[:, 0]))

    @property
    def best_split(self) -> Split | None:
        return self.best and self.split(*self.best)

    def parts_alike(self, first: Split, second: Split | None) -> bool:
        """Whether two splits by number send every row of the node the same way."""
        if second is None or second.feature != first.feature or second.threshold is None:
            return False
        cuts = self.cuts.values.searchsorted(np.array([first.threshold, second.threshold]), "right")
        same_side = first.missing_left == second.missing_left or not self.cuts.n_missing
        return bool(cuts[0] == cuts[1] and same_side)

    def _is_same_parting(self, first: Split, second: Split) -> bool:
        """Whether two splits by category make the same two groups, on whichever sides."""
        same = (first.flags(self.feature) == second.flags(self.feature))[
            self.cuts.values.astype(int)
        ]
        missing = [first.missing_left == second.missing_left] * bool(self.cuts.n_missing)
        return len({*same.tolist(), *missing}) == 1

    def cut_of(self, split: Split, x: np.ndarray, left: np.ndarray) -> tuple[int, int] | None:
        """The cut and missing side that part the node's values `x` as `left` does, if any does."""
        cuts, is_missing = self.cuts, np.isnan(x)
        side = int(split.missing_left and cuts.n_missing > 0)
        if not len(cuts.values) or left.all() or not left.any():
            return None
        if np.array_equal(left, is_missing) or np.array_equal(left, ~is_missing):
            if cuts.is_one_hot and len(cuts.values) > 1:
                return None if cuts.rows_left[-1] else (len(cuts.values) - 1, 1)
            return len(cuts.values) - 1, 0
        if split.threshold is not None:
            cut = int(cuts.values.searchsorted(split.threshold, "right")) - 1
            is_same = cut >= 0 and cuts.rows_left[cut] == np.count_nonzero(left & ~is_missing)
            return (cut, side) if is_same else None
        flags, found = split.flags(self.feature)[cuts.values.astype(int)], []
        for group, missing in (flags, side), (~flags, int(cuts.n_missing > 0) - side):
            cut = int(group.argmax()) if cuts.is_one_hot else int(group.sum()) - 1
            if cut >= 0 and np.array_equal(cuts.going_left(cut), group):
                found.append((cut, missing))
        return max(found, key=lambda at: self.allowed[at], default=None)

    def better_side(self, cut: int) -> int:
        right, left = zip(self.allowed[cut], np.nan_to_num(self.cuts.gains[cut]), strict=True)
        return int(left > right)

    def split(self, cut: int, side: int) -> Split:
        """As the trainer would write it."""
        cuts, feature = self.cuts, self.feature
        missing_left = bool(side if cuts.n_missing else cuts.left_is_heavier[cut])
        if feature.kind is Kind.CATEGORY:  # mirrored if need be, so that missing values go right
            codes = np.sort(cuts.values[cuts.going_left(cut) != missing_left])
            split = Split(feature.name, None, tuple(feature.categories[int(c)] for c in codes))
            return self.own if self.own and self._is_same_parting(split, self.own) else split
        if self.own and (cut, side) == self.chosen:
            return self.own
        return Split(feature.name, float(cuts.thresholds[cut]), (), missing_left)


@dataclass(frozen=True, eq=False)
class NodeSearch:
    """All candidate splits of one node, by feature."""

    problem: TreeProblem
    node: int
    rows: np.ndarray  # those that the node was fitted to
    test_rows: np.ndarray
    whole: Side
    bounds: tuple[float, float]  # as `TreeProblem.bounds_at`
    curves: tuple[Curve, ...]  # best first; of equals, the node's own feature first
    check: BreachCheck
    record: Record | None  # None for one of our own models

    @cached_property
    def ahead(self) -> list[Curve]:
        """The other features that gain more than the node's own."""
        gain = self.curve_of(self.own_feature).gain if self.own else np.inf
        if self.record is not None:  # another library's split need not be among the cuts
            gain = np.fmax(gain, self.record.ours)
        return [c for c in self.eligible_curves if c.gain > gain and not is_tie(c.gain, gain)]

    @cached_property
    def own(self) -> Split | None:
        """The model's split; None at a leaf."""
        return Split.at(self.problem.tree, self.node, self.problem.model.features)

    @property
    def own_feature(self) -> int:
        return int(self.problem.tree.feature[self.node])

    @cached_property
    def is_edited(self) -> bool:
        place = (self.problem.index, self.node)
        return any(entry[1:] == place for entry in self.problem.model.edited_nodes)

    @cached_property
    def is_weighted(self) -> bool:
        return bool((self.problem.weights[self.rows] != 1).any())

    @cached_property
    def has_row_weights(self) -> bool:
        """Whether the user weights rows or classes. `is_weighted` also goes by a method's own."""
        return fitted_weights(self.problem.data, self.problem.model) is not None

    @cached_property
    def eligible_curves(self) -> list[Curve]:
        """The curves that had an allowed cut, best first."""
        return [curve for curve in self.curves if curve.sampled and curve.best is not None]

    @cached_property
    def tied(self) -> list[Curve]:
        """The eligible curves that share the top gain, if several do."""
        top = [
            curve
            for curve in self.eligible_curves
            if is_tie(curve.gain, self.eligible_curves[0].gain)
        ]
        return top if len(top) > 1 else []

    @cached_property
    def top_gain(self) -> float:
        """The largest gain of any cut, allowed or not, which is the scale of all curves."""
        return max(float(np.fmax.reduce(c.cuts.gains, None, initial=0)) for c in self.curves)

    def curve_of(self, feature: int) -> Curve:
        return next(curve for curve in self.curves if curve.index == feature)

    def table(self, refused: bool = False) -> pd.DataFrame:
        """See `split_candidates`."""
        table = pd.concat([self._lines_of(curve) for curve in self.curves], ignore_index=True)
        table = table.sort_values("gain", ascending=False, kind="stable")
        if not refused:
            table = table[table.pop("refused") == ""]
        is_own = table.pop("own") & is_tie(table["gain"], table["gain"].max())
        table = pd.concat([table[is_own], table[~is_own]], ignore_index=True)
        unused = ["categories"] * bool(table["categories"].isna().all())
        unused += ["missing_left"] * (not any(curve.cuts.n_missing for curve in self.curves))
        return table.drop(columns=unused)

    def _lines_of(self, curve: Curve) -> pd.DataFrame:
        side, cut = np.nonzero(~np.isnan(curve.cuts.gains.T))
        gains, thresholds = curve.cuts.gains[cut, side], curve.cuts.thresholds[cut]
        categories: Any = None
        if by_category := curve.feature.kind is Kind.CATEGORY:
            categories = [
                curve.split(*at).categories for at in np.column_stack([cut, side]).tolist()
            ]
        reason = np.array(REFUSALS)[curve.cuts.refusals[cut, side]]
        own = np.zeros(len(cut), bool)
        if curve.index == self.own_feature and curve.best is not None:
            own = (cut == curve.best[0]) & (side == curve.best[1])
        columns = {
            "feature": np.full(len(cut), curve.feature.name, object),
            "threshold": thresholds,
            "gain": gains,
            "categories": pd.Series(categories, range(len(cut)), object),
            "missing_left": (side == 1) & (not by_category),
            "refused": (reason if curve.sampled else np.full(len(cut), curve.why_unoffered)).astype(
                object
            ),
            "own": own,
        }
        return pd.DataFrame(columns)


def is_tie(gain: Any, other: float) -> Any:
    return abs(gain - other) <= _TIE * abs(other)


def side_of(problem: TreeProblem, rows: np.ndarray) -> Side:
    """The count, mean and error of some of a node's rows."""
    if not len(rows):
        return Side(0, np.full(max(problem.n_classes, 1), np.nan), 0.0)
    targets, l2 = problem.steps[rows], problem.params.l2
    weights = problem.weights[rows] * problem.hessians[rows]
    total = weights.sum()
    if problem.n_classes:
        mean = np.bincount(targets.astype(np.intp), weights, problem.n_classes) / total
    else:
        mean = np.array([weighted_mean(targets, weights)])
    penalty = float(mean[0] ** 2 * total * l2 / (total + l2)) if l2 else 0.0
    error, weight = error_about(problem, rows, mean, weights) + penalty, problem.weights[rows].sum()
    gradient, hessian = problem.sums_of(rows)
    gradient = denoised(gradient, weight * noise_of(problem))
    return Side(len(rows), mean, error, float(weight), float(gradient), hessian)


def error_about(
    problem: TreeProblem, rows: np.ndarray, mean: np.ndarray, weights: np.ndarray | float = 1.0
) -> float:
    """The rows' weighted squared error, or Gini impurity, about a mean."""
    targets = problem.steps[rows]
    if problem.n_classes:
        squares = 1 - 2 * mean[targets.astype(np.intp)] + mean @ mean
    else:
        squares = (targets - mean[0]) ** 2
    return float((weights * squares).sum())


def search_node(
    problem: TreeProblem, node: int, progress: Progress = no_progress, thorough: bool = False
) -> NodeSearch:
    """Score every cut of every feature at a node. See `_without_breaches` for `thorough`."""
    if not 0 <= node < problem.tree.n_nodes:
        last = problem.tree.n_nodes - 1
        raise GbvizError(f"Tree {problem.index} has nodes 0 to {last}, and no node {node}.")
    check, problem = BreachCheck(problem, node), as_library_searched(problem)
    is_guarded = problem.model.settings is None and check.signs.any()
    data, rows = problem.data, problem.rows_at(node).astype(np.uint32)
    problem = _without_noise(problem, rows)
    sampled = set(problem.sampled_features(node).tolist())
    features, bounds = sorted(problem.params.features.tolist()), problem.bounds_at(node)
    record = record_at(problem, node, rows, bounds)
    problem.prepare(progress)

    def curves_of(start: int, stop: int) -> list[Curve]:
        found = []
        for done, index in enumerate(features[start:stop]):
            progress(done / (stop - start))
            cuts = problem.candidates(index, rows, bounds=bounds)
            curve = Curve.of(problem, index, cuts, index in sampled)
            if record is not None and not curve.sampled:  # another library's draws are not known
                curve = replace(
                    curve,
                    why_unoffered=NOT_PASSED_ON
                    if index in problem.folded.unseen
                    else NO_INTERACTION,
                )
            if record is not None and not np.isnan(record.ours):
                curve = _beside_own(curve, problem, node, rows, record)
            found.append(_without_breaches(curve, check, thorough) if is_guarded else curve)
        return found

    shards = in_shards(curves_of, len(features), _ROWS_PER_THREAD // max(len(rows), 1))
    curves, own = [curve for shard in shards for curve in shard], problem.tree.feature[node]
    own_gain = curves[features.index(own)].gain if own >= 0 else np.nan

    def rank(curve: Curve) -> tuple[bool, float, bool]:
        gain = own_gain if is_tie(curve.gain, own_gain) else curve.gain
        return not curve.sampled, np.inf if curve.best is None else -gain, curve.index != own

    held_out = problem.rows_at(node, held_out=True)
    test_rows = held_out[(held_out >= data.n_train) & (problem.row_weights[held_out] > 0)]
    whole, ranked = side_of(problem, rows), tuple(sorted(curves, key=rank))
    return NodeSearch(problem, node, rows, test_rows, whole, bounds, ranked, check, record)


def _beside_own(
    curve: Curve, problem: TreeProblem, node: int, rows: np.ndarray, record: Record
) -> Curve:
    """An imported model's curve. Gains that its library's rounding could not tell from that of
    its own split become equal to it, and no limit that gbviz has worked out refuses that split.
    """
    cuts, tree = curve.cuts, problem.tree
    gains = np.where(np.abs(cuts.gains - record.ours) <= record.rounding, record.ours, cuts.gains)
    curve = replace(curve, cuts=replace(cuts, gains=gains))
    is_ahead = curve.sampled and curve.gain > record.ours and curve.index != tree.feature[node]
    if (
        is_ahead
        and isinstance(problem, LibraryProblem)
        and not record.doubt
        and problem.was_given_up(curve.index, node)
    ):
        return replace(curve, sampled=False, why_unoffered=GIVEN_UP)
    own = Split.at(tree, node, problem.model.features)
    is_edited = (problem.index, node) in (entry[1:] for entry in problem.model.edited_nodes)
    if own is None or curve.index != tree.feature[node] or is_edited:
        return curve
    left = tree.subtree(tree.left[node])[problem.leaves[rows]]
    if (chosen := curve.cut_of(own, problem.data.X[rows, curve.index], left)) is None:
        return curve
    refusals, thresholds = cuts.refusals.copy(), cuts.thresholds.copy()
    refusals[chosen] = Refusal.ALLOWED
    if own.threshold is not None and chosen[0] < len(thresholds) - 1:
        thresholds[chosen[0]] = own.threshold
    cuts = replace(curve.cuts, refusals=refusals, thresholds=thresholds)
    return replace(curve, cuts=cuts, allowed=cuts.allowed, own=own, chosen=chosen)


def _without_breaches(curve: Curve, check: BreachCheck, thorough: bool) -> Curve:
    """An imported model's curve, with the cuts refused that would break a constraint.

    Unless `thorough`, a long curve is checked in stretches, each by its cut with the most gain.
    So the best cut that remains has always been checked itself.
    """
    cuts, tree, can_sweep = curve.cuts, check.problem.tree, check.can_sweep(curve.index)
    refusals, most = cuts.refusals.copy(), _MOST_SWEPT if can_sweep else _MOST_REFITTED
    own = Split.at(tree, check.node, check.problem.model.features)
    own = own if curve.index == tree.feature[check.node] else None
    curve = replace(curve, own=own)
    for side in range(2):
        if not len(allowed := np.flatnonzero(curve.allowed[:, side])):
            continue
        stretch = np.arange(len(allowed))
        if not thorough and len(allowed) > most:
            stretch = stretch * most // len(allowed)
        if own and own.threshold is not None:
            own_cut = cuts.values.searchsorted(own.threshold, "right") - 1
            stretch = stretch + (allowed >= own_cut) + (allowed > own_cut)  # one of its own
        _, starts, stretch = np.unique(stretch, return_index=True, return_inverse=True)
        tried = allowed[np.lexsort((-cuts.gains[allowed, side], stretch))[starts]]
        if can_sweep:
            sides = np.full(len(tried), side) if cuts.n_missing else cuts.left_is_heavier[tried]
            breaks = check.sweep(curve.index, cuts.thresholds[tried], sides)
        else:
            breaks = np.array([bool(check.breach_by(curve.split(cut, side))) for cut in tried])
        refusals[allowed[breaks[stretch]], side] = Refusal.AGAINST_CONSTRAINT
    allowed = curve.allowed & (refusals == Refusal.ALLOWED)
    return replace(curve, cuts=replace(cuts, refusals=refusals), allowed=allowed)


@cached_per_object
def noise_of(problem: TreeProblem) -> float:
    return fitted_noise(problem.model, problem.data.actual[problem.data.train])


def _without_noise(problem: TreeProblem, rows: np.ndarray) -> TreeProblem:
    """Rows that differ by rounding alone get one target, so that no split of them has a gain."""
    targets, noise = problem.targets[rows], noise_of(problem)
    if not noise or not len(rows) or np.ptp(targets) > 2 * noise:
        return problem
    gradient = problem.gradients.gradient.copy()
    gradient[0, rows] = denoised(targets.mean(), noise)
    return replace(problem, gradients=replace(problem.gradients, gradient=gradient))


def problem_of(history: History, tree: int) -> TreeProblem:
    """`tree_problem` from the nearest checkpoint. The latest is kept, for a drag to reuse."""
    problem, model = _PROBLEMS.get(history), history.model
    if problem is None or problem.index != tree:
        raw = history.raw(tree // model.trees_per_round) if model.is_additive else None
        problem = _PROBLEMS[history] = tree_problem(model, history.data, tree, raw)
    return problem
