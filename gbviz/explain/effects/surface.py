"""A model's answers along one or two features, with the others held at one row's values.

A tree cuts such a slice into boxes. Filling those costs far less than routing every cell, and
does not grow with the number of features. Only a tree that asks about a column computed from those
features has every cell routed through it.
"""

from collections.abc import Callable, Sequence
from functools import partial
from math import isqrt, prod

import numpy as np

from gbviz.explain.effects.substitution import Substitution
from gbviz.explain.stages.checkpoints import Checkpoints
from gbviz.model.data.features import Kind
from gbviz.model.ensemble import Ensemble
from gbviz.model.predict import (
    Combine,
    raw_from_sums,
    scored_values,
    shown_answers,
    start_sums,
    weighted_median,
)
from gbviz.model.routing import Routes, add_trees, goes_left
from gbviz.model.tree import leaves_under, routes_of
from gbviz.utils.arrays import frozen
from gbviz.utils.jit import kernel
from gbviz.utils.progress import Progress, no_progress

Limits = tuple[float, float]

_MOST_STEPS = 1500  # along one feature
_MAP_SIDES = (24, 240)
_ROUTED_SIDE = 100  # of a map whose cells are routed one by one
_MOST_ROUTED_CELLS = 200_000
_MOST_NUMBERS = 400_000  # cells × numbers per cell, so that many classes get a coarser map
_CHECKPOINTS = 16


class Surface:
    """Arrays over cells are (..., up, across), and one cell high for one feature.

    It remembers sums between calls, so one thread at a time may use it.
    """

    def __init__(
        self,
        model: Ensemble,
        anchor: np.ndarray,
        features: Sequence[int],
        limits: Sequence[Limits],
        rough: bool = False,
    ) -> None:
        """A `rough` map has a quarter of the cells, for a model that lasts one frame."""
        self.model, self.anchor, self.features = model, frozen(anchor), tuple(features)
        per_cell = model.n_rounds if model.combine is Combine.MEDIAN else model.n_outputs
        cells = _MOST_NUMBERS // max(per_cell, 1)
        is_map = len(features) == 2
        most = int(
            np.clip(isqrt(cells), *_MAP_SIDES) if is_map else np.clip(cells, 99, _MOST_STEPS)
        )
        self._change = Substitution(model, features)
        self.is_routed = bool(self._change.following_trees.any())
        most = min(most, _ROUTED_SIDE) if self.is_routed and is_map else most
        most //= 2 if rough and is_map else 1
        self.edges = [
            _edges(model, feature, span, most, not is_map, self.is_routed)
            for feature, span in zip(features, limits, strict=True)
        ] + [np.array([0.0, 1.0])] * (not is_map)
        self.centres = [frozen(edges[:-1] / 2 + edges[1:] / 2) for edges in self.edges]
        self.shape = (len(self.centres[1]), len(self.centres[0]))
        xs, ys = self.centres
        self._place = (self.anchor, features[0], features[1] if is_map else -1, xs, ys)
        start = np.tile(start_sums(model, self.anchor[None]).reshape(-1, 1, 1), (1, *self.shape))
        self._checkpoints = Checkpoints((start,), max(8, -(-model.n_rounds // _CHECKPOINTS)))
        self._recent = 0, start

    def answers(self, stage: int, progress: Progress = no_progress) -> np.ndarray:
        """(1, up, across) predictions, or (classes, up, across) shares, as `shown_answers`."""
        return self.answers_of(self.raw(stage, progress))

    def raw(self, stage: int, progress: Progress = no_progress) -> np.ndarray:
        """(outputs, up, across) scores before the link."""
        model = self.model
        if model.combine is Combine.MEDIAN and stage:
            each = np.zeros((stage, *self.shape))
            self._add(each, slice(stage), np.ones(stage), np.arange(stage))
            raw = weighted_median(each.reshape(stage, -1).T, model.weights[:stage])[:, None]
        else:
            sums = self._sums(stage, progress).reshape(model.n_outputs, -1).T
            raw = raw_from_sums(model, sums, self.anchor[None], stage)
        return raw.T.reshape(-1, *self.shape)

    def answers_of(self, raw: np.ndarray) -> np.ndarray:
        """As `answers`, for any scores."""
        answers = shown_answers(self.model, raw.reshape(len(raw), -1).T)
        return answers.T.reshape(-1, *self.shape)

    def added_by(self, round: int) -> np.ndarray:
        """(outputs, up, across) the round's leaves, times their trees' weights."""
        sums = np.zeros((self.model.n_outputs, *self.shape))
        self._add_rounds(sums, round, round + 1)
        return sums

    def boxes(self, tree: int) -> np.ndarray:
        """(boxes, 5): a leaf, and the cells from and up to which it reaches across, then up."""
        trees = self.model.trees
        if self._change.following_trees[tree]:
            return _runs(self._routed(partial(leaves_under, trees.nodes, trees.roots[[tree]]))[0])
        waiting, boxes = np.empty((2, self.shape[0] * self.shape[1], 5), np.int64)
        count = _find_boxes(
            routes_of(trees.nodes), trees.starts[tree], *self._place, waiting, boxes
        )
        return boxes[:count].copy()

    def filled(self, boxes: np.ndarray, per_leaf: np.ndarray) -> np.ndarray:
        """(width, up, across) from `per_leaf`, which is (nodes, width)."""
        cells = np.zeros((per_leaf.shape[1], *self.shape))
        _fill(boxes, frozen(per_leaf), 1.0, cells)
        return cells

    def passes_through(self, anchor: np.ndarray) -> bool:
        """Whether this row would give the same slice."""
        is_whole = len(self.features) == len(anchor)
        return is_whole or np.array_equal(anchor, self.anchor, equal_nan=True)

    def cell_at(self, x: float, y: float = 0.5) -> tuple[int, int]:
        """(up, across) for the nearest cell."""
        across, up = (
            int(edges[1:-1].searchsorted(at)) for edges, at in zip(self.edges, (x, y), strict=True)
        )
        return up, across

    def rows(self, centres: Sequence[np.ndarray]) -> np.ndarray:
        """Encoded rows for every pairing of values across and up, with `across` varying fastest."""
        spread = np.meshgrid(*centres[: len(self.features)])
        X = np.tile(self.anchor, (spread[0].size, 1))
        self._change.put(X, np.column_stack([values.ravel() for values in spread]))
        return X

    def _routed(self, measure: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """(width, up, across), where `measure` takes the cells' rows to (rows, width)."""
        cells = self._change.on_grid(measure, self.anchor[None], self.centres[: len(self.features)])
        return cells.reshape(*self.shape[::-1], -1).T

    def _sums(self, stage: int, progress: Progress) -> np.ndarray:
        while (due := self._checkpoints.next_stage) <= stage:
            sums = self._checkpoints.sums(due, self._add_rounds, self._recent)
            self._checkpoints = self._checkpoints.with_next(sums)
            progress(due / stage)
        self._recent = stage, self._checkpoints.sums(stage, self._add_rounds, self._recent)
        return self._recent[1]

    def _add_rounds(self, sums: np.ndarray, first: int, stop: int) -> None:
        model = self.model
        span = slice(first * model.trees_per_round, stop * model.trees_per_round)
        self._add(sums, span, model.weights[span], model.outputs[span])

    def _add(self, sums: np.ndarray, span: slice, weights: np.ndarray, outputs: np.ndarray) -> None:
        trees, follows = self.model.trees, self._change.following_trees[span]
        routes, values = routes_of(trees.nodes), scored_values(self.model)

        def chosen(flags: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
            roots = frozen(trees.roots[span][flags], np.int64)
            return roots, values, frozen(weights[flags]), frozen(outputs[flags], np.int32)

        def routed_sums(X: np.ndarray) -> np.ndarray:
            added = np.zeros((len(X), len(sums)))
            add_trees(routes, *chosen(follows), frozen(X), added)
            return added

        others = chosen(~follows)
        _add_trees(routes, others[0], *self._place, *others[1:], sums)
        if follows.any():
            sums += self._routed(routed_sums)


def _runs(leaves: np.ndarray) -> np.ndarray:
    """Boxes one cell high, for (up, across) leaves."""
    up, first = np.nonzero(np.diff(leaves, axis=1, prepend=-1))
    stop = np.roll(first, -1)
    stop[stop == 0] = leaves.shape[1]
    return np.column_stack([leaves[up, first], first, stop, up, up + 1]).astype(np.int64)


def is_too_fine(model: Ensemble, features: Sequence[int]) -> bool:
    """Whether a map would have so many categories that routing its cells took minutes."""
    cells = prod(len(model.features[at].categories) or _ROUTED_SIDE for at in features)
    return cells > _MOST_ROUTED_CELLS and bool(Substitution(model, features).followers)


def thresholds_of(model: Ensemble, feature: int) -> np.ndarray:
    """Distinct, finite and in order."""
    nodes = model.trees.nodes
    return np.unique(nodes.threshold[(nodes.feature == feature) & np.isfinite(nodes.threshold)])


def _edges(
    model: Ensemble, feature: int, limits: Limits, most: int, exact: bool, is_routed: bool
) -> np.ndarray:
    """A cell per category, or per step of the model if `exact` and few, or else even cells.

    Where a computed column makes its steps is not known, so a routed curve has both.
    """
    if model.features[feature].kind is Kind.CATEGORY:
        return np.arange(max(len(model.features[feature].categories), 1) + 1) - 0.5
    if exact:
        cuts = thresholds_of(model, feature)
        cuts = cuts[(limits[0] < cuts) & (cuts < limits[1])]
        if len(cuts) < most:
            return (
                np.union1d(cuts, np.linspace(*limits, most + 1))
                if is_routed
                else np.concatenate([limits[:1], cuts, limits[1:]])
            )
    return np.linspace(*limits, most + 1)


@kernel
def _find_boxes(
    routes: Routes,
    root: int,
    anchor: np.ndarray,
    across: int,
    up: int,
    xs: np.ndarray,
    ys: np.ndarray,
    waiting: np.ndarray,
    boxes: np.ndarray,
) -> int:
    """Boxes never overlap, so neither array needs more rows than there are cells."""
    for place, start in enumerate((0, 0, len(xs), 0, len(ys))):
        waiting[0, place] = start
    n_waiting, count = 1, 0
    while n_waiting:
        n_waiting -= 1
        for place in range(5):
            boxes[count, place] = waiting[n_waiting, place]
        node = root + boxes[count, 0]
        feature = routes.feature[node]
        if routes.left[node] < 0:
            count += 1
            continue
        low, values = (3, ys) if feature == up else (1, xs)
        first, stop = boxes[count, low], boxes[count, low + 1]
        varies = feature in (across, up)
        while first < stop:  # a box for each run of cells that go the same way
            left = goes_left(routes, node, values[first] if varies else anchor[feature])
            end = first + 1 if varies else stop
            while end < stop and goes_left(routes, node, values[end]) == left:
                end += 1
            for place in range(1, 5):
                waiting[n_waiting, place] = boxes[count, place]
            waiting[n_waiting, 0] = routes.left[node] if left else routes.right[node]
            waiting[n_waiting, low], waiting[n_waiting, low + 1] = first, end
            n_waiting, first = n_waiting + 1, end
    return count


@kernel
def _fill(boxes: np.ndarray, values: np.ndarray, weight: float, sums: np.ndarray) -> None:
    for box in range(len(boxes)):
        for column in range(values.shape[1]):
            step = weight * values[boxes[box, 0], column]
            for row in range(boxes[box, 3], boxes[box, 4]):
                cells = sums[column, row, boxes[box, 1] : boxes[box, 2]]
                for cell in range(len(cells)):
                    cells[cell] += step


@kernel
def _add_trees(
    routes: Routes,
    roots: np.ndarray,
    anchor: np.ndarray,
    across: int,
    up: int,
    xs: np.ndarray,
    ys: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray,
    outputs: np.ndarray,
    sums: np.ndarray,
) -> None:
    waiting = np.empty((len(xs) * len(ys), 5), np.int64)
    boxes = np.empty((len(xs) * len(ys), 5), np.int64)
    for tree, root in enumerate(roots):
        count = _find_boxes(routes, root, anchor, across, up, xs, ys, waiting, boxes)
        _fill(boxes[:count], values[root:], weights[tree], sums[outputs[tree] :])
