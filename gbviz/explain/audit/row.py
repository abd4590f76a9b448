"""One row's weak spots: the trees that moved it most, and the thresholds it only just passed."""

from typing import NamedTuple

import numpy as np

from gbviz.explain.effects.substitution import Substitution
from gbviz.model.data.dataset import Dataset
from gbviz.model.ensemble import Ensemble
from gbviz.model.predict import apply_link, class_probabilities, decide, raw_scores
from gbviz.model.trace import Trace


class TreeContribution(NamedTuple):
    tree: int
    leaf: int
    change: float  # in the followed quantity


class NearbyThreshold(NamedTuple):
    tree: int  # the first tree that asks this question
    node: int
    trees: int  # how many ask it on the row's path
    rows_between: int  # training rows that are closer to the threshold, on the same side
    change: float  # in the followed quantity, were the value just across


def followed_class(trace: Trace) -> int | None:
    """The predicted class, whose chance changes are measured in; None if they are of a number."""
    model = trace.model
    return int(decide(model, trace.response[-1:])[0]) if model.target.classes else None


def largest_contributions(trace: Trace, count: int = 30) -> list[TreeContribution]:
    """The trees that changed the row's prediction most, largest first."""
    changes = np.diff(_quantity(trace, trace.response))
    trees = np.argsort(-np.abs(changes), kind="stable")[:count].tolist()
    return [TreeContribution(tree, int(trace.leaves[tree]), float(changes[tree])) for tree in trees]


def nearby_thresholds(
    trace: Trace, x: np.ndarray, data: Dataset, count: int = 30
) -> list[NearbyThreshold]:
    """For each feature, the nearest threshold on either side of the row's value; closest first."""
    model, nodes = trace.model, trace.model.trees.nodes
    asked = _splits_on_paths(model, trace.leaves)
    asked = asked[np.isfinite(nodes.threshold[asked] - x[nodes.feature[asked]])]
    nearest, counted = (
        [],
        data.train if data.weights is None else data.weights[data.train].nonzero()[0],
    )
    for feature in np.unique(nodes.feature[asked]).tolist():
        splits, value = asked[nodes.feature[asked] == feature], x[feature]
        cuts, column = nodes.threshold[splits], np.ascontiguousarray(data.X[counted, feature])
        if (value <= cuts).any():
            cut = cuts[value <= cuts].min()
            between = np.count_nonzero((value < column) & (column <= cut))
            nearest.append((between, feature, np.nextafter(cut, np.inf), splits[cuts == cut]))
        if (cuts < value).any():
            cut = cuts[cuts < value].max()
            between = np.count_nonzero((cut < column) & (column < value))
            nearest.append((between, feature, cut, splits[cuts == cut]))
    nearest = sorted(nearest, key=lambda entry: entry[0])[:count]
    across = np.tile(x, (len(nearest), 1))
    for moved, (_, feature, value, _) in zip(across, nearest, strict=True):
        Substitution(model, [feature]).put(moved[None], np.array([[value]]))
    after = _quantity(trace, apply_link(model, raw_scores(model, across, model.n_rounds)))
    changes, misses = after - _quantity(trace, trace.response[-1:])[0], []
    for (between, _, _, splits), change in zip(nearest, changes.tolist(), strict=True):
        trees = np.searchsorted(model.trees.starts, splits, "right") - 1
        node = int(splits[0] - model.trees.starts[trees[0]])
        misses.append(NearbyThreshold(int(trees[0]), node, len(set(trees)), int(between), change))
    return sorted(misses, key=lambda miss: (miss.rows_between, -abs(miss.change)))


def _quantity(trace: Trace, response: np.ndarray) -> np.ndarray:
    predicted = followed_class(trace)
    if predicted is None:
        return response[:, 0]
    return class_probabilities(trace.model, response)[:, predicted]


def _splits_on_paths(model: Ensemble, leaves: np.ndarray) -> np.ndarray:
    """The splits above one leaf per tree, as ascending positions in the model's node arrays."""
    trees = model.trees
    splits, left, right = trees.splits_and_children()
    parent = np.full(trees.nodes.n_nodes, -1)
    parent[left] = parent[right] = splits
    levels = [parent[trees.roots + leaves]]
    while len(above := levels[-1][levels[-1] >= 0]):
        levels[-1:] = [above, parent[above]]
    return np.sort(np.concatenate([np.zeros(0, int), *levels[:-1]]))
