"""Is the split real? How often each feature and threshold wins when the node's rows are redrawn."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gbviz.explain.candidates import Curve, NodeSearch, is_tie
from gbviz.model.progress import Progress, no_progress
from gbviz.training.candidates import candidates_of
from gbviz.training.levels import levels_of
from gbviz.training.problem import Goal

_FEWEST_RESAMPLES, _MOST_RESAMPLES = 20, 100
_FIRST_REPORT = 10  # shares of fewer resamples say nothing
_MOST_CELLS = 100_000_000  # rows × features × resamples
_LEAST_COST_ROWS = 3000  # a feature's search costs as much as this many rows, however few it has


@dataclass(frozen=True, eq=False)
class Stability:
    done: int
    planned: int
    wins: np.ndarray  # (features,) shares of the resamples so far; a tie is shared out
    thresholds: dict[int, tuple[float, ...]]  # by feature, its threshold in each that it won


def bootstrap(search: NodeSearch, progress: Progress = no_progress) -> Iterator[Stability]:
    """Ever better results, among the features that the node was offered."""
    problem, rows, features = search.problem, search.rows, [c.index for c in search.contenders]
    if not features:
        return
    affordable = _MOST_CELLS // (max(len(rows), _LEAST_COST_ROWS) * len(features))
    planned = min(max(affordable, _FEWEST_RESAMPLES), _MOST_RESAMPLES)
    levels, random = levels_of(problem.data, problem.bins), np.random.default_rng(0)
    wins, weights = np.zeros(len(problem.data.features)), np.zeros(problem.data.n_train)
    thresholds: dict[int, tuple[float, ...]] = {}
    for done in range(1, planned + 1):
        counts = np.bincount(random.integers(0, len(rows), len(rows)), minlength=len(rows))
        weights[rows] = counts * problem.weights[rows]
        drawn, goal, curves = (
            rows[counts > 0],
            Goal.of(problem.slope, weights, problem.n_classes),
            [],
        )
        for feature in features:
            progress((done - 1) / planned)
            cuts = candidates_of(levels, feature, drawn, goal, problem.rules)
            curves.append(Curve.of(problem, feature, cuts))
        top = max((curve.gain for curve in curves if curve.best), default=0.0)
        winners = [(c, c.best[0]) for c in curves if c.best and top > 0 and is_tie(c.gain, top)]
        for curve, cut in winners:
            wins[curve.index] += 1 / len(winners)
            earlier = thresholds.get(curve.index, ())
            thresholds[curve.index] = (*earlier, float(curve.cuts.thresholds[cut]))
        if done >= _FIRST_REPORT:
            yield Stability(done, planned, wins / done, dict(thresholds))
