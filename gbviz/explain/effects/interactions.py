"""Which pairs of features do more together than the sum of what each does alone.

Only features that share a path in some tree can interact. For each such pair, the partial
dependence is taken on a grid of typical values. Subtracting its mean along each axis in turn
leaves the joint part, whose size is the strength: Friedman's H statistic, before it is normalised.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gbviz.explain.effects.averaged_rows import AveragedRows
from gbviz.explain.effects.dependence import mean_response
from gbviz.explain.effects.substitution import Substitution, given_behind, used_features
from gbviz.explain.inputs import encode_with_weights
from gbviz.model.ensemble import Ensemble, as_sum, split_gains, tree_of_nodes
from gbviz.model.predict import Combine
from gbviz.model.routing import Routes
from gbviz.model.tree import routes_of
from gbviz.utils.arrays import frozen
from gbviz.utils.jit import kernel
from gbviz.utils.parallel import in_blocks
from gbviz.utils.progress import Progress, no_progress

MAX_PAIRS = 200
_TINY = np.finfo(float).tiny
_ROWS, _POINTS = 500, 32
_FEW_ROWS, _FEW_POINTS = 100, 12  # where every row has to be predicted at every point


class Interaction(NamedTuple):
    first: int
    second: int
    strength: float


def interactions(model: Ensemble, X: Any, sample_weight: Any = None) -> pd.DataFrame:
    """Rank pairs of features by what they do together, beyond their separate effects.

    Strength is the root mean square of what a pair's partial dependence has beyond the two separate
    ones, in units of the raw score, over a fixed sample of rows. Pairs that no tree combines have
    none, and are left out; of the rest, the 200 most used are measured. The features are X's
    columns, and those that the model computes follow them.

    Args:
        model: An `Ensemble`, another library's fitted model, or the path of a model file.
        X: (rows, features) table or array, with columns matched to the model's by name.
        sample_weight: How many times each row counts: (rows,) numbers, or the name of a column
            of X.

    Returns:
        A DataFrame with the columns first, second and strength, strongest first.

    Example:
        >>> X = {"size": [1, 2, 3, 4], "floor": [0, 1, 0, 1]}
        >>> y = [10.0, 10.0, 30.0, 35.0]
        >>> model = gbviz.train(X, y, n_estimators=1, learning_rate=1)
        >>> gbviz.interactions(model, X)[["first", "second"]].values.tolist()
        [['size', 'floor']]
    """
    names = [feature.name for feature in model.features]
    rows, weights = encode_with_weights(model, X, sample_weight)
    ranked = rank_interactions(model, rows, weights=weights)
    table = [(names[first], names[second], strength) for first, second, strength in ranked]
    return pd.DataFrame(table, columns=Interaction._fields)


def rank_interactions(
    model: Ensemble,
    X: np.ndarray,
    progress: Progress = no_progress,
    weights: np.ndarray | None = None,
) -> list[Interaction]:
    """`interactions` for encoded rows, with features by position."""
    # A link would make even separate effects look joint.
    model = replace(as_sum(model), link="identity", link_scale=1.0)
    asks_computed = (used_features(model) >= len(model.given_features)).any()
    is_slow = model.combine is Combine.MEDIAN or asks_computed
    n_rows, n_points = (_FEW_ROWS, _FEW_POINTS) if is_slow else (_ROWS, _POINTS)
    rows = AveragedRows.of(X, weights)
    sample = rows.drawn(n_rows)
    pairs = _candidate_pairs(model, sample.X)
    typical = {f: _typical_values(rows.X[:, f], rows.weights, n_points) for f in np.unique(pairs)}

    def measure(span: slice) -> Interaction:
        pair = pairs[span.start]
        grids, (down, across) = zip(*(typical[feature] for feature in pair), strict=True)
        joint = mean_response(model, sample.X, pair, grids, weights=sample.weights)
        joint -= np.einsum("a,abk->bk", down, joint)
        joint -= np.einsum("b,abk->ak", across, joint)[:, None]
        variance = down @ (joint**2).mean(axis=2) @ across
        return Interaction(int(pair[0]), int(pair[1]), float(np.sqrt(variance)))

    return sorted(in_blocks(measure, len(pairs), 1, progress), key=lambda pair: -pair.strength)


def _typical_values(
    column: np.ndarray, weights: np.ndarray | None, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """At most `count` values that stand for the column, and the share of rows for each."""
    values, places = np.unique(column, return_inverse=True)
    rows = np.bincount(places, weights)
    if len(values) > count:
        ranks = (np.arange(count) + 0.5) * rows.sum() / count
        quantiles = values[np.searchsorted(np.cumsum(rows), ranks)]
        values, rows = np.unique(quantiles, return_counts=True)
    return values, rows / rows.sum()


def _candidate_pairs(model: Ensemble, X: np.ndarray) -> np.ndarray:
    """(pairs, 2): given features that share a path, by the gain of the lower split, most first."""
    nodes, used = model.trees.nodes, used_features(model)
    # Every shared path counts a little, whatever its gain.
    worth = split_gains(model) * model.weights[tree_of_nodes(model)] ** 2
    worth = np.fmax(worth, _TINY)
    shared = np.zeros((len(used), len(used)))
    slots = frozen(np.searchsorted(used, nodes.feature), np.int64)
    _add_shared_paths(routes_of(nodes), model.trees.starts, slots, frozen(worth), shared)
    if (used >= len(model.given_features)).any():
        # A split on a computed column joins its parts all by itself.
        splits = nodes.left >= 0
        shared += np.diag(np.bincount(slots[splits], worth[splits]))
        given = given_behind(model, used)
        parts = _parts_in(model, used, given, X)
        is_joined = (parts.T > 0) @ (shared > 0) @ (parts > 0)
        used, shared = given, parts.T @ shared @ parts + _TINY * is_joined
    if model.combine is Combine.MEDIAN:  # it also joins features that are in different trees
        shared += _TINY
    shared = np.triu(shared + shared.T, 1)
    pairs = np.argwhere(shared)
    return used[pairs[np.argsort(-shared[shared > 0], kind="stable")[:MAX_PAIRS]]]


def _parts_in(model: Ensemble, used: np.ndarray, given: np.ndarray, X: np.ndarray) -> np.ndarray:
    """(used, given) shares of how much a used feature moves when each given one is shuffled."""
    parts = np.equal.outer(used, given).astype(float)
    order = np.random.default_rng(0).permutation(len(X))
    for place, feature in enumerate(given.tolist()):
        change, changed = Substitution(model, [feature]), X.copy()
        change.put(changed, X[order, feature, None])
        for at in set(change.followers) - {model.offset}:
            with np.errstate(all="ignore"):
                moves = np.nan_to_num(changed[:, at] - X[:, at], posinf=0, neginf=0)
            sizes = moves != 0 if model.features[at].categories else np.abs(moves)
            parts[used.searchsorted(at), place] = max(sizes.mean(), _TINY)
    return parts / parts.sum(axis=1, keepdims=True)


@kernel
def _add_shared_paths(
    routes: Routes, starts: np.ndarray, slots: np.ndarray, worth: np.ndarray, shared: np.ndarray
) -> None:
    parent = np.empty(len(slots), np.int64)
    for tree in range(len(starts) - 1):
        root = starts[tree]
        parent[root] = -1
        for node in range(root, starts[tree + 1]):
            if routes.left[node] >= 0:
                parent[root + routes.left[node]] = parent[root + routes.right[node]] = node
                above = parent[node]
                while above >= 0:
                    shared[slots[above], slots[node]] += worth[node]
                    above = parent[above]
