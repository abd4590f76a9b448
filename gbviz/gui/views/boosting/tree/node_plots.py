"""The pictures inside nodes: a scatter for a split, a strip for a leaf."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from gbviz.explain.stages.history import History
from gbviz.explain.stages.magnification import magnification
from gbviz.gui import theme
from gbviz.gui.plotting.canvas import Axes, Canvas, Limits
from gbviz.gui.plotting.dots import (
    UPRIGHT,
    class_colors,
    dot_size,
    draw_rows,
    jitter,
    sign_colors,
    weight_growth,
)
from gbviz.gui.plotting.feature_scale import FeatureScale
from gbviz.gui.plotting.text import draw_text, text_height, text_width
from gbviz.gui.plotting.ticks import limits_of, number_ticks, with_short_names
from gbviz.model.data.features import Kind
from gbviz.state.snapshot import Snapshot
from gbviz.text.rules import NEAR_INFINITY
from gbviz.utils.caching import cached_per_object

_TICK_TEXT = 0.8
_MOST_STRIP_DOTS, _MOST_SMALL_PLOT_DOTS = 150, 300
_LEAST_HEIGHT_FOR_TICKS = 44  # pixels
_EDGE = 0.02  # of an axis
_MOST_NAMES = 60  # of categories; those that have no room are left out


@cached_per_object
def _known_limits(history: History) -> dict[int, Limits]:
    return {}


def _feature_limits(history: History, feature: int) -> Limits:
    if feature not in (known := _known_limits(history)):
        known[feature] = limits_of(history.sample_X[:, feature], trim=0.01, pad=0.04)
    return known[feature]


class NodePlots:
    """Draws the sample's training rows that the shown tree saw."""

    def __init__(self, snapshot: Snapshot, fixed_axes: bool) -> None:
        self._snapshot, self._tree, self._fixed_axes = snapshot, snapshot.tree, fixed_axes
        history, display = snapshot.history, snapshot.display
        weights = history.sample_weights[snapshot.stage - 1]
        seen = np.arange(history.n_sample_train) if weights is None else np.flatnonzero(weights > 0)
        self._rows, self._X = history.sample[seen], snapshot.sample_X
        self._across = jitter(self._rows)
        self._followed = snapshot.followed.row or 0
        self._seen, self._leaves = seen, snapshot.sample_leaves[seen]
        self._heights = snapshot.sample_fitted[seen]
        among = None if history.tree_weights is None else weights
        self._growth = None if weights is None else weight_growth(weights[seen], among)
        selected = snapshot.focus.trial.moved if snapshot.focus.trial else snapshot.sample_selected
        self._selected = None if selected is None else selected[seen]
        self._by_class = bool(display.class_names) and not display.is_boosted
        self.magnification = 1.0  # of the vertical axis, against the first tree's
        if self._by_class:
            self._groups, self._colors = self._heights, class_colors(len(display.class_names))
            self._heights = self._heights + 0.6 * jitter(self._rows, UPRIGHT)
            self.y_limits: Limits = (-0.5, len(self._colors) - 0.5)
        elif display.is_boosted:
            self._groups, self._colors = self._heights > 0, sign_colors()
            whole_run = (-1, 1) if display.fits_chances else snapshot.sign * history.fitted_range
            self.y_limits = limits_of(whole_run, 0)
            if not fixed_axes:
                self.magnification, reach = magnification(
                    history, snapshot.tree_index or 0, snapshot.sample_fitted, display.fits_chances
                )
                self.y_limits = limits_of([-reach, reach], pad=0.04)
        else:
            self._groups, self._colors = np.zeros(len(seen)), [theme.colors.muted]
            self.y_limits = limits_of(self._heights, trim=0 if fixed_axes else 0.01)
        self.axes: dict[int, Axes] = {}  # of the splits drawn so far, for dragging thresholds
        self.fixed_x: dict[int, Limits] = {}  # an axis stays put while its threshold is dragged

    def _inside(self, node: int) -> np.ndarray:
        is_leaf = self._tree.is_leaf(node)
        return np.flatnonzero(
            self._leaves == node if is_leaf else self._tree.subtree(node)[self._leaves]
        )

    def _dots(
        self, canvas: Canvas, rows: np.ndarray, places: np.ndarray, size: float, flat: bool = False
    ) -> None:
        """The rows at these places along the other axis. Those beyond the edge are hollow."""
        true = self._heights[rows]
        heights = np.minimum(np.maximum(true, self.y_limits[0]), self.y_limits[1])
        x, y = (heights, places) if flat else (places, heights)
        beyond = heights != true
        parts = [(~beyond, False), (beyond, True)] if beyond.any() else [(slice(None), False)]
        for which, hollow in parts:
            some = rows[which]
            selected = None if self._selected is None else self._selected[some]
            sizes = size if self._growth is None else size * self._growth[some]
            draw_rows(
                canvas,
                x[which],
                y[which],
                self._groups[some],
                self._colors,
                selected,
                sizes,
                hollow,
            )

    def _followed_height(self, node: int) -> float | None:
        """The marker is jittered as the row's own dot is, so that it covers that dot."""
        height = self._snapshot.followed_fitted
        if height is None or node not in self._snapshot.path:
            return None
        return self._within(height + 0.6 * jitter(self._followed, UPRIGHT) * self._by_class)

    def _level(self, node: int) -> float:
        """The mean of a node's dots; for a leaf that holds a shrunken mean, that."""
        snapshot = self._snapshot
        if snapshot.display.leaves_are_shrunken_means and self._tree.is_leaf(node):
            return snapshot.sign * snapshot.display.as_residuals(self._tree.values[node, 0])
        return snapshot.fitted_sign * snapshot.node_moments.mean[node]

    def _within(self, height: float) -> float:
        return min(max(height, self.y_limits[0]), self.y_limits[1])

    def draw_split(
        self, painter: QPainter, area: QRectF, node: int, tints: list[str], is_yes_or_no: bool
    ) -> None:
        """The node's rows against its feature. `tints` are for the left and the right side."""
        colors, snapshot, tree = theme.colors, self._snapshot, self._tree
        index, rows = int(tree.feature[node]), self._inside(node)
        values = np.append(self._X[self._seen[rows], index], snapshot.followed.x[index])
        by_category = tree.category_start[node] >= 0
        if is_yes_or_no:
            scale, cut = (
                FeatureScale(snapshot.model.features[index], (-0.5, 1.5), is_count=True),
                0.5,
            )
        else:
            scale, cut = (self._by_category if by_category else self._by_number)(node, values)
        has_missing, missing_left = bool(np.isnan(values).any()), bool(tree.missing_left[node])
        scale = replace(scale, has_missing=has_missing, missing_first=missing_left)
        x, limits = scale.place(values, np.append(self._rows[rows], self._followed)), scale.limits
        canvas = Canvas(painter, area, limits, self.y_limits)
        if area.height() >= theme.px(_LEAST_HEIGHT_FOR_TICKS):
            canvas = self._with_ticks(canvas, scale, _MOST_NAMES if by_category else 4)
        children = [tree.left[node], tree.right[node]]
        means = snapshot.fitted_sign * snapshot.node_moments.mean[children]
        for end, tint in zip(limits, tints, strict=True):
            canvas.box(end, self.y_limits[0], cut, self.y_limits[1], tint)
        if snapshot.display.is_boosted:
            canvas.hline(0, colors.outline)
        is_low = canvas.rect.height() < theme.px(_LEAST_HEIGHT_FOR_TICKS)
        drawn = slice(None, None, len(rows) // _MOST_SMALL_PLOT_DOTS + 1 if is_low else 1)
        size = dot_size(len(rows)) * (0.65 if is_low else 0.88)
        self._dots(canvas, rows[drawn], x[:-1][drawn], size)
        canvas.vline(cut, colors.text, 1, "--")
        if not self._by_class:
            means = np.clip(means, *self.y_limits)
            levels = np.clip([self._level(child) for child in children], *self.y_limits)
            if snapshot.display.leaves_are_shrunken_means:
                for end, mean in zip(limits, means, strict=True):
                    canvas.line([end, cut], [mean, mean], colors.muted, 1, "--")
            canvas.segments(np.array(limits), levels, cut, levels, colors.text, 1.8)
        if (height := self._followed_height(node)) is not None:
            canvas.marker(x[-1], height, colors.followed)
        if not (by_category or is_yes_or_no):
            self.axes[node] = Axes(canvas.rect, limits, self.y_limits)

    def _by_number(self, node: int, values: np.ndarray) -> tuple[FeatureScale, float]:
        index, cut = int(self._tree.feature[node]), float(self._tree.threshold[node])
        if self._fixed_axes or np.isnan(values[:-1]).all():
            low, high = _feature_limits(self._snapshot.history, index)
        else:
            low, high = limits_of(values[:-1], pad=0.04, trim=0.01)
        edge = (high - low) * _EDGE  # where far rows stand, which must be on their own side
        if abs(cut) >= NEAR_INFINITY and not low <= cut <= high:
            cut = high if cut > 0 else low
        elif not low + edge <= cut <= high - edge:
            low, high = limits_of([low, high, cut])
        span = self.fixed_x.setdefault(node, (low, high))
        return FeatureScale(self._snapshot.model.features[index], span), cut

    def _by_category(self, node: int, values: np.ndarray) -> tuple[FeatureScale, float]:
        """A column per category that is here, those that go left first."""
        feature = self._snapshot.model.features[self._tree.feature[node]]
        assert feature.kind is Kind.CATEGORY
        left = self._tree.left_categories(node, len(feature.categories))
        codes = np.concatenate([left, np.setdiff1d(values[~np.isnan(values)], left)]).astype(int)
        span = -0.5, max(len(codes), len(left) + 1) - 0.5  # the right side has room, even if empty
        return replace(FeatureScale.of_categories(feature, codes), span=span), len(left) - 0.5

    def _with_ticks(self, whole: Canvas, scale: FeatureScale, most: int) -> Canvas:
        """Label both axes within the canvas; returns one for the room that is left."""
        area, line = whole.rect, text_height(_TICK_TEXT)
        y_ticks = [] if self._by_class else self._y_ticks((area.height() - line) / line)
        margin = max((text_width(text, _TICK_TEXT) for _, text in y_ticks), default=0) + 4
        inside = area.adjusted(margin, 0, 0, -line)
        canvas = Canvas(whole.painter, inside, whole.x_limits, whole.y_limits)
        for value, text in y_ticks:
            place = QRectF(area.left(), canvas.py(value) - line / 2, margin - 4, line)
            draw_text(canvas.painter, place, text, theme.colors.muted, "right", _TICK_TEXT)
        ticks, (low, high) = scale.ticks(*scale.limits, most), scale.span
        self._draw_x_ticks(canvas, sorted(ticks, key=lambda tick: low <= tick[0] <= high))
        return canvas

    def _y_ticks(self, lines: float) -> list[tuple[float, str]]:
        """For an axis that is so many lines of text high. The outermost are dropped last."""
        low, high = self.y_limits
        inset = (high - low) * min(0.3 / lines, 0.1)
        ticks = number_ticks(low + inset, high - inset, 5)
        for kept in (ticks, [t for t in ticks if t in (ticks[0], ticks[-1]) or not t[0]]):
            if len(kept) < 3 or min(b[0] - a[0] for a, b in pairwise(kept)) * lines >= 0.85 * (
                high - low
            ):
                return kept
        return [ticks[0], ticks[-1]]

    def _draw_x_ticks(self, canvas: Canvas, ticks: list[tuple[float, str]]) -> None:
        """A label that has no room beside the earlier ones is left out."""
        taken: list[QRectF] = []
        for value, text in with_short_names(ticks, _TICK_TEXT, canvas.px(1) - canvas.px(0)):
            width = text_width(text, _TICK_TEXT) + 4
            left = min(
                max(canvas.px(value) - width / 2, canvas.rect.left() - 4),
                canvas.rect.right() + 4 - width,
            )
            place = QRectF(left, canvas.rect.bottom() + 1, width, text_height(_TICK_TEXT))
            if width <= canvas.rect.width() + 8 and not any(map(place.intersects, taken)):
                taken.append(place)
                draw_text(canvas.painter, place, text, theme.colors.muted, "center", _TICK_TEXT)

    def draw_leaf(self, painter: QPainter, area: QRectF, node: int) -> None:
        """The leaf's rows along the splits' vertical axis, laid flat."""
        rows = self._inside(node)
        rows = rows[:: len(rows) // _MOST_STRIP_DOTS + 1]
        canvas = Canvas(painter, area, self.y_limits, (-0.62, 0.62))
        if self._snapshot.display.is_boosted:
            canvas.vline(0, theme.colors.faint)
        size = min(dot_size(len(rows)) * 0.8, area.height() / theme.scale / 3)
        self._dots(canvas, rows, self._across[rows], round(size, 1), flat=True)
        mean = self._snapshot.fitted_sign * self._snapshot.node_moments.mean[node]
        if not self._by_class and np.isfinite(mean):
            if self._snapshot.display.leaves_are_shrunken_means:
                canvas.vline(self._within(mean), theme.colors.muted, 1, "--")
            canvas.vline(self._within(self._level(node)), theme.colors.text, 1.8)
        if (height := self._followed_height(node)) is not None:
            canvas.marker(height, jitter(self._followed), theme.colors.followed)
