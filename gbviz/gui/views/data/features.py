"""Every feature against the target, as small scatter plots. Only those in sight are drawn."""

from math import ceil

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QApplication, QFrame

from gbviz.gui import theme
from gbviz.gui.controller import Controller
from gbviz.gui.plotting.canvas import Axes, Canvas, pen
from gbviz.gui.plotting.dots import (
    UPRIGHT,
    class_colors,
    dot_size,
    draw_rows,
    weighted_size,
    within,
)
from gbviz.gui.plotting.feature_scale import FeatureScale
from gbviz.gui.plotting.text import draw_text, text_height, text_width
from gbviz.gui.plotting.ticks import with_short_names
from gbviz.gui.view import View
from gbviz.gui.views.data.map_picture import NO_ROWS
from gbviz.gui.widgets.labels import show_tip
from gbviz.model.predict import raw_scores
from gbviz.state.snapshot import Snapshot
from gbviz.text.display import column_name
from gbviz.text.display.unscored import why_unscored
from gbviz.text.numbers import counted

_LEAST_WIDTH, _LEAST_HEIGHT = 150, 108
_TICK_TEXT = 0.85


class FeaturesView(View):
    name = "features"

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller, "Features")
        self.grid = ScatterGrid(self)
        self.set_body(self.grid)

    def why_empty(self, snapshot: Snapshot) -> str | None:
        if not snapshot.data.n_rows:
            return NO_ROWS
        if snapshot.data.y is None and snapshot.display.predicts_target:
            needs = "These plots need actual values.\nOpen a table that has the target column."
            return why_unscored(snapshot.data, needs)
        return None

    def refresh(self, snapshot: Snapshot) -> None:
        history, focus = snapshot.history, snapshot.focus
        sampled = f" · {counted(len(history.sample), 'row')} drawn" if history.is_sampled else ""
        sized = " · sized by weight" * (history.weights is not None)
        display = snapshot.display
        against = (
            display.target.name if display.predicts_target else f"the final {display.spread_name}"
        )
        self.caption.setText(f"against {against}{sampled}{sized} · drag to highlight")
        if self.is_new("data", snapshot.data, display.predicts_target or snapshot.run):
            self.grid.show_data(snapshot)
        if self.is_new(
            "marks", focus.selection, snapshot.followed.row, focus.feature, snapshot.weighting
        ):
            self.grid.viewport().update()


class ScatterGrid(QAbstractScrollArea):
    picked = Signal(int)

    def __init__(self, view: View) -> None:
        super().__init__()
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAccessibleName("Every feature against the target")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setMouseTracking(True)
        self.viewport().setAutoFillBackground(False)
        self._view = view
        self._scales: dict[int | None, FeatureScale] = {}  # None is the target's
        self._count, self._columns, self._margin, self._cell = 0, 1, 0.0, (1.0, 1.0)
        self._heights = np.zeros(0)  # of the sample
        self._press: tuple[int, QPointF] | None = None
        self._brush: QRectF | None = None

    def show_data(self, snapshot: Snapshot) -> None:
        self._heights = _heights(snapshot, snapshot.history.sample)
        self._scales = {None: FeatureScale.of(snapshot.display.target, self._heights, UPRIGHT)}
        self._count, self._press, self._brush = len(snapshot.data.features), None, None
        self._arrange()
        self.viewport().update()

    def axes_of(self, feature: int) -> Axes:
        """Maps a plot's data to the viewport's pixels and back."""
        line = text_height(_TICK_TEXT)
        rect = self._frame(feature).adjusted(0, line + theme.px(4), -theme.px(10), -line - 4)
        return Axes(rect, self._scale(feature).limits, self._scales[None].limits)

    def _scale(self, feature: int) -> FeatureScale:
        if feature not in self._scales:
            snapshot = self._view.snapshot
            assert snapshot is not None
            values = snapshot.sample_X[:, feature]
            self._scales[feature] = FeatureScale.of(snapshot.data.features[feature], values)
        return self._scales[feature]

    def _arrange(self) -> None:
        if not self._count:
            return
        target, size = self._scales[None], self.viewport().size()
        widest = max(text_width(text, _TICK_TEXT) for _, text in target.ticks(*target.limits, 9))
        self._margin = min(widest, theme.px(80) if target.feature.categories else widest)
        self._margin += theme.px(7)
        width = size.width() - self._margin

        def cell(columns: int) -> tuple[float, float]:
            return width / columns, size.height() / ceil(self._count / columns)

        most = min(max(1, int(width // theme.px(_LEAST_WIDTH))), self._count)
        self._columns = max(range(1, most + 1), key=lambda n: min(cell(n)[0], 1.3 * cell(n)[1]))
        cell_width, height = cell(self._columns)
        self._cell = cell_width, max(height, theme.px(_LEAST_HEIGHT), 0.5 * cell_width * (most > 4))
        bar = self.verticalScrollBar()
        bar.setRange(0, int(ceil(self._count / self._columns) * self._cell[1]) - size.height())
        bar.setPageStep(size.height())
        bar.setSingleStep(round(self._cell[1] / 3))

    def _frame(self, feature: int) -> QRectF:
        (line, place), (width, height) = divmod(feature, self._columns), self._cell
        top = line * height - self.verticalScrollBar().value()
        return QRectF(self._margin + place * width, top, width, height)

    def _in_sight(self) -> range:
        top, height = self.verticalScrollBar().value(), self._cell[1]
        first, stop = int(top // height), ceil((top + self.viewport().height()) / height)
        return range(first * self._columns, min(stop * self._columns, self._count))

    def _feature_at(self, point: QPointF) -> int | None:
        return next((f for f in self._in_sight() if self._frame(f).contains(point)), None)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def paintEvent(self, event: QPaintEvent) -> None:
        if (snapshot := self._view.snapshot) is None:
            return
        with QPainter(self.viewport()) as painter:
            for feature in self._in_sight():
                if not event.rect().intersects(self._frame(feature).toRect()):
                    continue
                axes = self.axes_of(feature)
                canvas = Canvas(painter, axes.rect, axes.x_limits, axes.y_limits)
                self._draw_axes(canvas, feature, chosen=feature == snapshot.focus.feature)
                self._draw_points(snapshot, canvas, feature)
            if self._brush is not None:
                painter.fillRect(self._brush, theme.color(theme.colors.text, 0.12))

    def _draw_axes(self, canvas: Canvas, feature: int, chosen: bool) -> None:
        colors, painter, rect, scale = (
            theme.colors,
            canvas.painter,
            canvas.rect,
            self._scale(feature),
        )
        line = text_height(_TICK_TEXT)
        painter.setPen(pen(colors.control if chosen else colors.border, 1.6 if chosen else 1))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRoundedRect(rect, 3, 3)
        title = QRectF(rect.left(), rect.top() - line - theme.px(3), rect.width(), line + 2)
        draw_text(painter, title, column_name(scale.feature), colors.text, size=0.92, bold=True)
        free_until = rect.right() + 1
        ticks = scale.ticks(*scale.limits, int(rect.width() / theme.px(42)))
        unit = rect.width() / (scale.limits[1] - scale.limits[0])
        for value, text in with_short_names(ticks, _TICK_TEXT, unit)[::-1]:
            width = text_width(text, _TICK_TEXT) + 1
            left = min(canvas.px(value) - width / 2, rect.right() - width)
            left = max(left, rect.left())
            if left + width <= free_until:
                area = QRectF(left, rect.bottom() + 1, width, line)
                draw_text(painter, area, text, colors.muted, "center", _TICK_TEXT)
                free_until = left - theme.px(3)
        if feature % self._columns == 0:
            target = self._scales[None]
            for value, text in target.ticks(*target.limits, int(rect.height() / (2.2 * line))):
                area = QRectF(0, canvas.py(value) - line / 2, self._margin - theme.px(4), line)
                draw_text(painter, area, text, colors.muted, "right", _TICK_TEXT)

    def _draw_points(self, snapshot: Snapshot, canvas: Canvas, feature: int) -> None:
        data, rows = snapshot.data, snapshot.history.sample

        def places(rows: np.ndarray, heights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            x = self._scale(feature).place(data.X[rows, feature], rows)
            return x, self._scales[None].place(heights, rows)

        colors, groups = class_colors(len(snapshot.display.class_names)), self._heights
        if not colors:  # with no hue to fade, highlighted rows turn darker too
            colors, selected = (
                [theme.tint(theme.colors.muted, 0.85), theme.colors.text],
                snapshot.sample_selected,
            )
            groups = np.zeros(len(rows)) if selected is None else selected
        size = dot_size(len(rows)) * min(0.3 + canvas.rect.height() / theme.px(300), 1)
        sizes = weighted_size(size, snapshot.sample_own_weights)
        draw_rows(
            canvas, *places(rows, self._heights), groups, colors, snapshot.sample_selected, sizes
        )
        if (row := snapshot.followed.row) is not None:
            alone = np.array([row])
            x, y = places(alone, _heights(snapshot, alone))
            canvas.marker(x[0], y[0], theme.colors.followed, 7)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        feature = self._feature_at(event.position())
        if event.button() == Qt.MouseButton.LeftButton and feature is not None:
            self._press = feature, event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._press is None:
            feature = self._feature_at(event.position())
            name = None if feature is None else column_name(self._scale(feature).feature)
            show_tip(self, event, name and f"{name}\nClick to put it on the map")
            return
        feature, start = self._press
        if (event.position() - start).manhattanLength() >= QApplication.startDragDistance() / 2:
            box = QRectF(start, event.position()).normalized()
            self._brush = box.intersected(self.axes_of(feature).rect)
            self.viewport().update(self.axes_of(feature).rect.toAlignedRect())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        press, brush, self._press, self._brush = self._press, self._brush, None, None
        if press is None or (snapshot := self._view.snapshot) is None:
            return
        feature, data, session = press[0], snapshot.data, self._view.session
        self.viewport().update()
        if brush is None:
            if feature != data.offset:  # the other views have nothing to say about it
                session.look(feature=feature)
            self.picked.emit(feature)
            return
        axes, across, upright = self.axes_of(feature), self._scale(feature), self._scales[None]
        (x0, y0), (x1, y1) = axes.data(brush.bottomLeft()), axes.data(brush.topRight())

        def inside() -> np.ndarray:
            x, y = across.place(data.X[:, feature]), upright.place(_heights(snapshot, slice(None)))
            return within(x, y, x0, x1, y0, y1)

        session.select_later(inside, f"brushed on {across.feature.name}")


def _heights(snapshot: Snapshot, rows: np.ndarray | slice) -> np.ndarray:
    """Actual values, or the finished model's scores if it does not predict those."""
    if snapshot.display.predicts_target:
        return snapshot.data.actual[rows]
    return snapshot.display.spread_values(raw_scores(snapshot.model, snapshot.data.X[rows]))
