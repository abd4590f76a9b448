"""Where the nodes go. Zooming gives nodes more room; their text keeps its size.

Each node has a stretch of the width, which its children share. Given a path, the layout keeps a
wide column for it, and the subtrees that branch off share what is left.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from gbviz.gui import theme
from gbviz.model.tree import Tree

READABLE_LEVELS = 4  # with more, not every node can be drawn in full

_LEAST_SPAN = 9  # pixels; a narrower subtree is drawn as a wedge
_READABLE_SPAN = 170
_LEAST_PITCH, _ZOOMED_PITCH, _MOST_PITCH = 31, 140, 290
_EVEN_LEAVES = 32  # past this, large subtrees yield room to small ones
_LEAF_SHARE = 0.62  # of a split's pitch, for the bottom level
_COLUMN = 0.46  # of the width, for a path
_WIDEST_ON_PATH, _TALLEST_BESIDE_PATH = 520, 34  # pixels


class Placed(NamedTuple):
    box: QRectF
    closed: bool  # a split whose children are not drawn
    in_column: bool = False


@dataclass
class Viewport:
    zoom: float = 1.0
    left: float = 0.0  # the share of the tree's width that is scrolled out of sight
    top: float = 0.0  # in levels


class TreeLayout:
    """With no `path`, all levels are squeezed in, however small they get."""

    def __init__(self, tree: Tree, collapsed: set[int], path: Sequence[int] = ()) -> None:
        self.tree, self._collapsed = tree, collapsed
        leaves, heights = np.ones(tree.n_nodes), np.ones(tree.n_nodes, int)
        for level in tree.levels[:0:-1]:
            left, right, parents = level[::2], level[1::2], tree.parent[level[::2]]
            is_open = ~np.isin(parents, list(collapsed)) if collapsed else True
            leaves[parents] = np.where(is_open, leaves[left] + leaves[right], 1)
            heights[parents] = np.where(is_open, np.maximum(heights[left], heights[right]) + 1, 1)
        self.n_levels = self._fitted_levels = int(heights[0])
        self._weights = leaves.copy() if leaves[0] <= _EVEN_LEAVES else leaves**0.7
        ends = (place + 1 for place, node in enumerate(path) if node in collapsed)
        self._path = list(path[: next(ends, len(path))]) if self.n_levels > READABLE_LEVELS else []
        if self._path:
            self._fitted_levels = max(len(self._path), READABLE_LEVELS + 1)
            self._widen_path(leaves)

    def _widen_path(self, leaves: np.ndarray) -> None:
        tree, path = self.tree, np.array(self._path)
        siblings = tree.left[path[:-1]] + tree.right[path[:-1]] - path[1:]
        shares = leaves[siblings] ** 0.25
        shares *= (1 - _COLUMN) / (shares.sum() or 1)
        self._weights[siblings], self._weights[path[1:]] = shares, 1 - np.cumsum(shares)

    def left_share(self, node: int) -> float:
        left, right = self._weights[self.tree.left[node]], self._weights[self.tree.right[node]]
        return float(left / (left + right))

    def span_of(self, node: int) -> tuple[float, float]:
        """The node's stretch of the tree's width, from 0 to 1."""
        low, high, path = 0.0, 1.0, self.tree.path_to(node)
        for parent, child in pairwise(path):
            middle = low + (high - low) * self.left_share(parent)
            low, high = (low, middle) if child == self.tree.left[parent] else (middle, high)
        return low, high

    def readable_zoom(self, node: int, width: float) -> float:
        low, high = self.span_of(node)
        return max(1.0, theme.px(_READABLE_SPAN) / max((high - low) * width, 1e-9))

    def most_zoom(self, width: float) -> float:
        """Enough to read the narrowest leaf."""
        shares = np.ones(self.tree.n_nodes)
        for level in self.tree.levels[1:]:
            siblings = np.repeat(self._weights[level].reshape(-1, 2).sum(axis=1), 2)
            shares[level] = shares[self.tree.parent[level]] * self._weights[level] / siblings
        return 1.5 * theme.px(_READABLE_SPAN) / (float(shares.min()) * width)

    @property
    def _last_level(self) -> float:
        """The height of a leaf, in levels. On a path it has as much to say as any split."""
        return 1.0 if self._path else _LEAF_SHARE

    def pitch(self, viewport: Viewport, height: float) -> float:
        """The pixels from one level to the next."""
        fitting = min(height / (self._fitted_levels - 1 + self._last_level), theme.px(_MOST_PITCH))
        fitting = max(fitting, theme.px(_LEAST_PITCH) if self._path else 1)
        return max(fitting, min(fitting * viewport.zoom**0.6, theme.px(_ZOOMED_PITCH)))

    def keep_in_view(self, viewport: Viewport, height: float) -> None:
        viewport.zoom = min(max(viewport.zoom, 1.0), 1e9)
        viewport.left = min(max(viewport.left, 0.0), 1 - 1 / viewport.zoom)
        spare = self.n_levels - 1 + self._last_level - height / self.pitch(viewport, height)
        viewport.top = min(max(viewport.top, 0.0), max(spare, 0.0))

    def place(self, viewport: Viewport, width: float, height: float) -> dict[int, Placed]:
        """The nodes in view and their children, parents first."""
        pitch, tree, placed = self.pitch(viewport, height), self.tree, {}
        gap = min(max(pitch * 0.18, theme.px(12)), theme.px(44), pitch * 0.45)
        full, on_path = width * viewport.zoom, set(self._path)
        column = [(x - viewport.left) * full for x in self.span_of((self._path or [0])[-1])]
        waiting = [(0, 0, -viewport.left * full, (1 - viewport.left) * full)]
        for node, level, low, high in waiting:
            top, span, is_leaf = (level - viewport.top) * pitch + 1, high - low, tree.is_leaf(node)
            is_last = is_leaf or level == self.n_levels - 1
            tall = pitch * self._last_level - 3 if is_last else pitch - gap
            if node in on_path:
                wide = min(column[1] - column[0] - theme.px(8), theme.px(_WIDEST_ON_PATH))
                centre, tall = sum(column) / 2, min(tall, theme.px(130)) if is_leaf else tall
            else:
                wide, tall = self._size(span, tall, is_leaf)
                # A node slides along its stretch to stay in sight.
                centre = (max(low, 0) + min(high, width)) / 2
                centre = min(max(centre, low + wide / 2), high - wide / 2)
            centre = min(max(centre, -2 * width), 3 * width)
            closed = not is_leaf and (node in self._collapsed or span < 2 * _LEAST_SPAN)
            box = QRectF(centre - wide / 2, top, wide, tall)
            placed[node] = Placed(box, closed, node in on_path)
            if not (is_leaf or closed) and high > 0 and low < width and top < height:
                middle = low + span * self.left_share(node)
                waiting.append((int(tree.left[node]), level + 1, low, middle))
                waiting.append((int(tree.right[node]), level + 1, middle, high))
        return placed

    def _size(self, span: float, tall: float, is_leaf: bool) -> tuple[float, float]:
        """The box of a node that is not in the column, within this much room."""
        widest = (
            max(theme.px(190), tall * 2)
            if is_leaf
            else min(tall * 4.4, max(tall * 2.7, theme.px(330)))
        )
        wide = min(span - min(span * 0.12, theme.px(12)), widest)
        if self._path and wide < theme.px(_READABLE_SPAN - 14):
            return wide, min(tall, theme.px(_TALLEST_BESIDE_PATH), max(wide, theme.px(14)))
        if is_leaf or wide < theme.px(104):
            tall = min(tall, theme.px(130) if wide >= theme.px(70) else theme.px(36))
        return wide, tall


def edge_points(parent: Placed, child: Placed, is_left: bool) -> list[QPointF]:
    """The four points of the curve from a node to its child."""
    box, end = parent.box, QPointF(child.box.center().x(), child.box.top())
    if parent.in_column and not box.left() <= end.x() <= box.right():
        start = QPointF(box.left() if is_left else box.right(), box.center().y())
        corner = QPointF(end.x(), start.y())
        return [start, start * 0.25 + corner * 0.75, corner, end]
    side = 0 if child.in_column else -0.16 if is_left else 0.16
    start = QPointF(box.center().x() + box.width() * side, box.bottom())
    bend = (end.y() - start.y()) * 0.6
    return [start, start + QPointF(0, bend), end - QPointF(0, bend), end]
