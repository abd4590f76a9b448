"""Where the nodes go. Zooming gives nodes more room; their text keeps its size."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from gbviz.gui import theme
from gbviz.model.tree import Tree

_LEAST_SPAN = 9  # pixels; a narrower subtree is drawn as a wedge
_READABLE_SPAN = 170
_LEAST_PITCH, _ZOOMED_PITCH, _MOST_PITCH = 52, 140, 290
_EVEN_LEAVES = 32  # past this, large subtrees yield room to small ones
_LEAF_SHARE = 0.72  # of a split's pitch, for the bottom level


class Placed(NamedTuple):
    box: QRectF
    closed: bool  # a split whose children are not drawn


@dataclass
class Viewport:
    zoom: float = 1.0
    left: float = 0.0  # the share of the tree's width that is scrolled out of sight
    top: float = 0.0  # in levels
    overview: bool = False  # squeeze all levels in, however small they get


class TreeLayout:
    def __init__(self, tree: Tree, collapsed: set[int]) -> None:
        self.tree, self._collapsed = tree, collapsed
        leaves, heights = np.ones(tree.n_nodes), np.ones(tree.n_nodes, int)
        for level in tree.levels[:0:-1]:
            left, right, parents = level[::2], level[1::2], tree.parent[level[::2]]
            is_open = ~np.isin(parents, list(collapsed)) if collapsed else True
            leaves[parents] = np.where(is_open, leaves[left] + leaves[right], 1)
            heights[parents] = np.where(is_open, np.maximum(heights[left], heights[right]) + 1, 1)
        self.n_levels = int(heights[0])
        self._weights = leaves if leaves[0] <= _EVEN_LEAVES else leaves**0.7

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

    def pitch(self, viewport: Viewport, height: float) -> float:
        """The pixels from one level to the next."""
        fitting = min(height / (self.n_levels - 1 + _LEAF_SHARE * 0.8), theme.px(_MOST_PITCH))
        fitting = max(fitting, 1 if viewport.overview else theme.px(_LEAST_PITCH))
        return max(fitting, min(fitting * viewport.zoom**0.6, theme.px(_ZOOMED_PITCH)))

    def keep_in_view(self, viewport: Viewport, height: float) -> None:
        viewport.zoom = min(max(viewport.zoom, 1.0), 1e9)
        viewport.left = min(max(viewport.left, 0.0), 1 - 1 / viewport.zoom)
        spare = self.n_levels - 1 + _LEAF_SHARE * 0.8 - height / self.pitch(viewport, height)
        viewport.top = min(max(viewport.top, 0.0), max(spare, 0.0))

    def place(self, viewport: Viewport, width: float, height: float) -> dict[int, Placed]:
        """The nodes in view and their children, parents first."""
        pitch, tree, placed = self.pitch(viewport, height), self.tree, {}
        gap = min(max(pitch * 0.2, theme.px(16)), theme.px(44), pitch * 0.45)
        full = width * viewport.zoom
        waiting = [(0, 0, -viewport.left * full, (1 - viewport.left) * full)]
        for node, level, low, high in waiting:
            top, span, is_leaf = (level - viewport.top) * pitch + 1, high - low, tree.is_leaf(node)
            tall = (
                pitch * _LEAF_SHARE * 0.8 - 3
                if level == self.n_levels - 1 or is_leaf
                else pitch - gap
            )
            widest = (
                max(theme.px(150), tall * 2)
                if is_leaf
                else min(tall * 4.4, max(tall * 2.7, theme.px(310)))
            )
            wide = min(span - min(span * 0.12, theme.px(12)), widest)
            if is_leaf or wide < theme.px(104):
                tall = min(tall, theme.px(130) if wide >= theme.px(70) else theme.px(36))
            # A node slides along its stretch to stay in sight.
            centre = (max(low, 0) + min(high, width)) / 2
            centre = min(max(centre, low + wide / 2), high - wide / 2)
            centre = min(max(centre, -2 * width), 3 * width)
            small = span < 2 * _LEAST_SPAN
            closed = not is_leaf and (node in self._collapsed or small)
            placed[node] = Placed(QRectF(centre - wide / 2, top, wide, tall), closed)
            if not (is_leaf or closed) and high > 0 and low < width and top < height:
                middle = low + span * self.left_share(node)
                waiting.append((int(tree.left[node]), level + 1, low, middle))
                waiting.append((int(tree.right[node]), level + 1, middle, high))
        return placed


def edge_points(parent: QRectF, child: QRectF, is_left: bool) -> list[QPointF]:
    """The four points of the curve from a node to its child."""
    start = QPointF(
        parent.center().x() + parent.width() * (-0.16 if is_left else 0.16), parent.bottom()
    )
    end = QPointF(child.center().x(), child.top())
    bend = (end.y() - start.y()) * 0.6
    return [start, start + QPointF(0, bend), end - QPointF(0, bend), end]
