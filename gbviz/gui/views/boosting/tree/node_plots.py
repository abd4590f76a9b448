"""The pictures inside nodes: a scatter for a split, a strip for a leaf."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from gbviz.explain.stages.history import History
from gbviz.gui import theme
from gbviz.gui.plotting.canvas import Axes, Canvas, Limits, draw_text, text_height, text_width
from gbviz.gui.plotting.dots import UPRIGHT, class_colors, dot_size, draw_rows, jitter, sign_colors
from gbviz.gui.plotting.feature_scale import FeatureScale
from gbviz.gui.plotting.ticks import limits_of, number_ticks, with_short_names
from gbviz.model.data.features import Kind
from gbviz.state.snapshot import Snapshot
from gbviz.utils.caching import cached_per_object

_TICK_TEXT = 0.8
_MOST_STRIP_DOTS = 150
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

    def __init__(self, snapshot: Snapshot, fit_axes: bool) -> None:
        self._snapshot, self._tree, self._fit_axes = snapshot, snapshot.tree, fit_axes
        history, display = snapshot.history, snapshot.display
        weights = history.sample_weights[snapshot.stage - 1]
        seen = np.arange(history.n_sample_train) if weights is None else np.flatnonzero(weights > 0)
        self._rows, self._X = history.sample[seen], snapshot.sample_X
        self._followed = snapshot.followed.row or 0
        self._seen, self._leaves = seen, self._tree.apply(self._X)[seen]
        self._heights = snapshot.sample_fitted[seen]
        self._sizes = np.full(len(seen), dot_size(len(seen)) * 0.88)
        if weights is not None:
            self._sizes *= np.sqrt(np.clip(weights[seen], 0.2, 9))
        selected = snapshot.focus.trial.moved if snapshot.focus.trial else snapshot.sample_selected
        self._selected = None if selected is None else selected[seen]
        self._by_class = bool(display.class_names) and not display.is_boosted
        if self._by_class:
            self._groups, self._colors = self._heights, class_colors(len(display.class_names))
            self._heights = self._heights + 0.6 * jitter(self._rows, UPRIGHT)
            self.y_limits: Limits = (-0.5, len(self._colors) - 0.5)
        elif display.is_boosted:
            self._groups, self._colors = self._heights > 0, sign_colors()
            whole_run = (-1, 1) if display.fits_chances else snapshot.sign * history.fitted_range
            self.y_limits = limits_of(self._heights if fit_axes else whole_run, 0)
        else:
            self._groups, self._colors = np.zeros(len(seen)), [theme.colors.muted]
            self.y_limits = limits_of(self._heights)
        self.axes: dict[int, Axes] = {}  # of the splits drawn so far, for dragging thresholds
        self.fixed_x: dict[int, Limits] = {}  # an axis stays put while its threshold is dragged

    def _inside(self, node: int) -> np.ndarray:
        return np.flatnonzero(self._tree.subtree(node)[self._leaves])

    def _dots(self, canvas: Canvas, rows: np.ndarray, x: np.ndarray, y: np.ndarray) -> None:
        selected = None if self._selected is None else self._selected[rows]
        draw_rows(canvas, x, y, self._groups[rows], self._colors, selected, self._sizes[rows])

    def _followed_height(self, node: int) -> float | None:
        """The marker is jittered as the row's own dot is, so that it covers that dot."""
        height = self._snapshot.followed_fitted
        if height is None or node not in self._snapshot.path:
            return None
        return height + 0.6 * jitter(self._followed, UPRIGHT) * self._by_class

    def draw_split(self, painter: QPainter, area: QRectF, node: int) -> None:
        colors, snapshot, tree = theme.colors, self._snapshot, self._tree
        index, rows = int(tree.feature[node]), self._inside(node)
        values = np.append(self._X[self._seen[rows], index], snapshot.followed.x[index])
        by_category = tree.category_start[node] >= 0
        scale, cut = (self._by_category if by_category else self._by_number)(node, values)
        has_missing, missing_left = bool(np.isnan(values).any()), bool(tree.missing_left[node])
        scale = replace(scale, has_missing=has_missing, missing_first=missing_left)
        x, limits = scale.place(values, np.append(self._rows[rows], self._followed)), scale.limits
        ticks = scale.ticks(*limits, _MOST_NAMES if by_category else 4)
        y_ticks = (
            []
            if self._by_class
            else number_ticks(*self.y_limits, min(max(2, int(area.height() / theme.px(19))), 6))
        )
        margin = max((text_width(text, _TICK_TEXT) for _, text in y_ticks), default=0) + 4
        line = text_height(_TICK_TEXT)
        canvas = Canvas(painter, area.adjusted(margin, 0, 0, -line), limits, self.y_limits)
        for value, text in y_ticks:
            place = QRectF(area.left(), canvas.py(value) - line / 2, margin - 4, line)
            draw_text(painter, place, text, colors.muted, "right", _TICK_TEXT)
        self._draw_x_ticks(
            canvas, sorted(ticks, key=lambda tick: scale.span[0] <= tick[0] <= scale.span[1])
        )
        if snapshot.display.is_boosted:
            canvas.hline(0, colors.border)
        heights = np.clip(self._heights[rows], *self.y_limits)
        self._dots(canvas, rows, x[:-1], heights)
        canvas.vline(cut, colors.text, 1, "--")
        if not self._by_class:
            children = [tree.left[node], tree.right[node]]
            means = np.clip(
                snapshot.fitted_sign * snapshot.node_moments.mean[children], *self.y_limits
            )
            canvas.segments(np.array(limits), means, cut, means, colors.text, 1.8)
        if (height := self._followed_height(node)) is not None:
            canvas.marker(x[-1], np.clip(height, *self.y_limits), colors.followed)
        if not by_category:
            self.axes[node] = Axes(canvas.rect, limits, self.y_limits)

    def _by_number(self, node: int, values: np.ndarray) -> tuple[FeatureScale, float]:
        index, cut = int(self._tree.feature[node]), float(self._tree.threshold[node])
        if self._fit_axes:
            low, high = limits_of(values[:-1], cut, trim=0.01)
        else:
            low, high = _feature_limits(self._snapshot.history, index)
        edge = (high - low) * _EDGE  # where far rows stand, which must be on their own side
        if not np.isfinite(cut):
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
        self._dots(
            canvas, rows, np.clip(self._heights[rows], *self.y_limits), jitter(self._rows[rows])
        )
        mean = self._snapshot.fitted_sign * self._snapshot.node_moments.mean[node]
        if not self._by_class and np.isfinite(mean):
            canvas.vline(np.clip(mean, *self.y_limits), theme.colors.text, 1.8)
        if (height := self._followed_height(node)) is not None:
            place = np.clip(height, *self.y_limits), jitter(self._followed)
            canvas.marker(*place, theme.colors.followed)
