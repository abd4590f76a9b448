"""The pictures inside nodes: a scatter for a split, a strip for a leaf."""

from functools import lru_cache

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from gbviz.explain.checkpoints import Checkpoints
from gbviz.explain.digits import missing_text
from gbviz.explain.fitted import fits_residuals
from gbviz.gui import theme
from gbviz.gui.canvas import Axes, Canvas, Limits, draw_text, text_height, text_width
from gbviz.gui.rows import class_colors, dot_size, draw_rows, jitter, sign_colors
from gbviz.gui.ticks import Name, feature_ticks, limits_of, number_ticks, with_short_names
from gbviz.model.features import Kind
from gbviz.state.moment import Moment

_TICK_TEXT = 0.8
_MISSING_GUTTER = 0.12  # of the axis, on the side that missing values go to
_CLASS_SALT = 0.754877  # jitters a class unlike a category
_MOST_STRIP_DOTS = 150


@lru_cache(maxsize=64)
def _feature_limits(sample: Checkpoints, feature: int) -> Limits:
    return limits_of(sample.X[:, feature], trim=0.01, pad=0.04)


class NodePictures:
    """Draws the sample's training rows that the shown tree saw."""

    def __init__(self, moment: Moment, fit_axes: bool) -> None:
        self._moment, self._tree, self._fit_axes = moment, moment.tree, fit_axes
        history, model = moment.history, moment.model
        weights = history.sample_weights[moment.stage - 1]
        seen = np.arange(history.n_sample_train) if weights is None else np.flatnonzero(weights > 0)
        self._rows, self._X = history.sample[seen], moment.sample_X
        self._followed = moment.followed.row or 0
        self._seen, self._leaves = seen, self._tree.apply(self._X)[seen]
        self._heights = moment.sample_fitted[seen]
        self._sizes = np.full(len(seen), dot_size(len(seen)) * 0.88)
        if weights is not None:
            self._sizes *= np.sqrt(np.clip(weights[seen], 0.2, 9))
        selected = moment.focus.trial.moved if moment.focus.trial else moment.sample_selected
        self._selected = None if selected is None else selected[seen]
        self._by_class = bool(model.target.classes) and not model.is_additive
        if self._by_class:
            self._groups, self._colors = self._heights, class_colors(len(model.target.classes))
            self._heights = self._heights + 0.6 * jitter(self._rows, _CLASS_SALT)
            self.y_limits: Limits = (-0.5, len(self._colors) - 0.5)
        elif model.is_additive:
            self._groups, self._colors = self._heights > 0, sign_colors()
            are_chances = model.target.classes and fits_residuals(model)
            whole_run = (-1, 1) if are_chances else moment.sign * history.fitted_range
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
        height = self._moment.followed_fitted
        if height is None or node not in self._moment.path:
            return None
        return height + 0.6 * jitter(self._followed, _CLASS_SALT) * self._by_class

    def draw_split(self, painter: QPainter, area: QRectF, node: int) -> None:
        colors, moment, tree = theme.colors, self._moment, self._tree
        index, rows = int(tree.feature[node]), self._inside(node)
        values = np.append(self._X[self._seen[rows], index], moment.followed.x[index])
        by_category = tree.category_start[node] >= 0
        x, cut, limits, names = (self._by_category if by_category else self._by_number)(
            node, values
        )
        offsets = jitter(np.append(self._rows[rows], self._followed))
        if by_category:
            x += 0.7 * offsets
        if (missing := np.isnan(values)).any():
            gutter, side = (
                (limits[1] - limits[0]) * _MISSING_GUTTER,
                0 if tree.missing_left[node] else 1,
            )
            centre = limits[side] + gutter * (side - 0.5)
            x[missing] = (centre + 0.6 * gutter * offsets)[missing]
            limits = (limits[0] - gutter * (1 - side), limits[1] + gutter * side)
            names = [(centre, missing_text(moment.model.features[index])), *names]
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
        self._draw_x_ticks(canvas, names)
        if moment.model.is_additive:
            canvas.hline(0, colors.border)
        heights = np.clip(self._heights[rows], *self.y_limits)
        self._dots(canvas, rows, np.clip(x[:-1], *limits), heights)
        canvas.vline(cut, colors.text, 1, "--")
        if not self._by_class:
            children = [tree.left[node], tree.right[node]]
            means = np.clip(moment.fitted_sign * moment.node_moments.mean[children], *self.y_limits)
            canvas.segments(np.array(limits), means, cut, means, colors.text, 1.8)
        if (height := self._followed_height(node)) is not None:
            canvas.marker(np.clip(x[-1], *limits), np.clip(height, *self.y_limits), colors.followed)
        if not by_category:
            self.axes[node] = Axes(canvas.rect, limits, self.y_limits)

    def _by_number(self, node: int, values: np.ndarray) -> tuple[np.ndarray, float, Limits, list]:
        index, cut = int(self._tree.feature[node]), float(self._tree.threshold[node])
        if self._fit_axes:
            low, high = limits_of(values[:-1], cut, trim=0.01)
        else:
            low, high = _feature_limits(self._moment.history.sample_rows, index)
        cut = cut if np.isfinite(cut) else (high if cut > 0 else low)
        if not low <= cut <= high:
            low, high = limits_of([low, high, cut])
        low, high = self.fixed_x.setdefault(node, (low, high))
        ticks = feature_ticks(self._moment.model.features[index])(low, high, 4)
        return np.clip(values, low, high), cut, (low, high), ticks

    def _by_category(self, node: int, values: np.ndarray) -> tuple[np.ndarray, float, Limits, list]:
        """A column per category that is here, those that go left first."""
        feature = self._moment.model.features[self._tree.feature[node]]
        assert feature.kind is Kind.CATEGORY
        left = self._tree.left_categories(node, len(feature.categories))
        known = ~np.isnan(values)
        order = np.concatenate([left, np.setdiff1d(values[known], left)]).astype(int)
        places = np.zeros(len(feature.categories))
        places[order] = np.arange(len(order))
        x = np.where(known, places[np.where(known, values, 0).astype(int)], np.nan)
        names = [(place, Name(feature.categories[code])) for place, code in enumerate(order[:60])]
        return x, len(left) - 0.5, (-0.5, max(len(order), len(left) + 1) - 0.5), names

    def _draw_x_ticks(self, canvas: Canvas, ticks: list[tuple[float, str]]) -> None:
        """A label that has no room is left out."""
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
        if self._moment.model.is_additive:
            canvas.vline(0, theme.colors.faint)
        self._dots(
            canvas, rows, np.clip(self._heights[rows], *self.y_limits), jitter(self._rows[rows])
        )
        mean = self._moment.fitted_sign * self._moment.node_moments.mean[node]
        if not self._by_class and np.isfinite(mean):
            canvas.vline(np.clip(mean, *self.y_limits), theme.colors.text, 1.8)
        if (height := self._followed_height(node)) is not None:
            place = np.clip(height, *self.y_limits), jitter(self._followed)
            canvas.marker(*place, theme.colors.followed)
