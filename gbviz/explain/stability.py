"""Is the split real? How often each feature and threshold wins when the node's rows are redrawn."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from gbviz.explain.splits.candidates import Curve, NodeSearch, is_tie
from gbviz.training.replay.cut_gains import Refusal, candidates_of
from gbviz.training.replay.libraries.problem import LibraryProblem
from gbviz.training.tree.params import TreeTargets
from gbviz.utils.progress import Progress, no_progress

_FEWEST_RESAMPLES, _MOST_RESAMPLES = 20, 100
_FIRST_REPORT = 10  # shares of fewer resamples say nothing
_MOST_CELLS = 100_000_000  # rows × features × resamples
_MOST_IMPORTED_SEARCHES = 2500  # features × resamples; each costs several of the trainer's own
_LEAST_COST_ROWS = 3000  # a feature's search costs as much as this many rows, however few it has


@dataclass(frozen=True, eq=False)
class Stability:
    done: int
    planned: int
    wins: np.ndarray  # (features,) shares of the resamples so far; a tie is shared out
    thresholds: dict[int, tuple[float, ...]]  # by feature, its threshold in each that it won


def bootstrap(search: NodeSearch, progress: Progress = no_progress) -> Iterator[Stability]:
    """Redraw a node's rows with replacement, and count which feature and threshold win.

    Args:
        search: The node, from `splits.candidates.search_node`. Only the features that it was
            offered take part.
        progress: Called with the share done, from 0 to 1.

    Returns:
        An iterator of `Stability`, each from more resamples than the last.

    Example:
        >>> from gbviz.io.builtin import load_builtin
        >>> data = load_builtin("demo").dataset
        >>> model = gbviz.train(data.X[data.train], data.y[data.train], n_estimators=2)
        >>> from gbviz.explain.splits.candidates import search_node
        >>> from gbviz.training.replay.tree_problem import tree_problem
        >>> *_, stability = bootstrap(search_node(tree_problem(model, data, 0), 0))
        >>> stability.wins.shape
        (5,)
    """
    problem, rows, features = search.problem, search.rows, [c.index for c in search.eligible_curves]
    if not features:
        return
    affordable = _MOST_CELLS // (max(len(rows), _LEAST_COST_ROWS) * len(features))
    if problem.model.settings is None:
        affordable = min(affordable, _MOST_IMPORTED_SEARCHES // len(features))
    planned = min(max(affordable, _FEWEST_RESAMPLES), _MOST_RESAMPLES)
    binned, random = problem.binned, np.random.default_rng(0)
    wins, weights = np.zeros(len(problem.data.features)), np.zeros(problem.data.n_train)
    thresholds: dict[int, tuple[float, ...]] = {}
    for done in range(1, planned + 1):
        counts = np.bincount(random.integers(0, len(rows), len(rows)), minlength=len(rows))
        weights[rows] = counts * problem.weights[rows]
        drawn, targets, curves = (
            rows[counts > 0],
            TreeTargets.of(problem.gradients, weights, problem.n_classes),
            [],
        )
        for feature in features:
            progress((done - 1) / planned)
            if isinstance(problem, LibraryProblem):
                cuts = problem.candidates(feature, drawn, weights[drawn], bounds=search.bounds)
            else:
                cuts = candidates_of(binned, feature, drawn, targets, problem.params, search.bounds)
            curves.append(_as_guarded(Curve.of(problem, feature, cuts), search))
        top = max((curve.gain for curve in curves if curve.best), default=0.0)
        winners = [(c, c.best[0]) for c in curves if c.best and top > 0 and is_tie(c.gain, top)]
        for curve, cut in winners:
            wins[curve.index] += 1 / len(winners)
            earlier = thresholds.get(curve.index, ())
            thresholds[curve.index] = (*earlier, float(curve.cuts.thresholds[cut]))
        if done >= _FIRST_REPORT:
            yield Stability(done, planned, wins / done, dict(thresholds))


def _as_guarded(curve: Curve, search: NodeSearch) -> Curve:
    """Thresholds that would break an imported model's constraints win no resample either."""
    if search.problem.model.settings or curve.feature.categories or not search.check.signs.any():
        return curve
    cuts = search.curve_of(curve.index).cuts
    refusals = cuts.refusals[cuts.values.searchsorted(curve.cuts.values)]
    return replace(curve, allowed=curve.allowed & (refusals != Refusal.AGAINST_CONSTRAINT))
