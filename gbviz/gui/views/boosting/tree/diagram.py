"""The widget that shows the tree, and what the mouse and the keys do to it."""

import numpy as np
from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import (
    QKeyEvent,
    QMouseEvent,
    QPaintEngine,
    QPainter,
    QPaintEvent,
    QPixmap,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from gbviz.gui import theme
from gbviz.gui.plotting.canvas import Limits, pen
from gbviz.gui.plotting.text import draw_text
from gbviz.gui.view import View
from gbviz.gui.views.boosting.tree.drawing import TreeDrawing, edge_path
from gbviz.gui.views.boosting.tree.layout import Placed, TreeLayout, Viewport
from gbviz.gui.widgets.labels import show_tip
from gbviz.state.snapshot import Snapshot
from gbviz.text.steps import starting_guess

_ARRIVAL = 0.65  # of a step's motion, when the row reaches its leaf
_ZOOMED = 0.7  # likewise, when the nodes' axis has come to rest
_GRAB_PIXELS = 5


class TreeDiagram(QWidget):
    def __init__(self, view: View) -> None:
        super().__init__(mouseTracking=True, focusPolicy=Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Tree")
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)  # spares the cards beneath
        self._view, self._session = view, view.session
        self.viewport = Viewport()
        self.collapsed: set[int] = set()
        self.placed: dict[int, Placed] = {}
        self.drawing: TreeDrawing | None = None
        self._layout: TreeLayout | None = None
        self._shown_tree: object = None
        self._run: object = None
        self._path: list[int] = []
        self._is_whole = False
        self._zoom: tuple[Limits, Limits] | None = None  # the axis moves from one to the other
        self._still: QPixmap | None = None  # the picture that the travelling row moves over
        self.row_marker: QPointF | None = None
        self._hovered: int | None = None
        self._press: QPointF | None = None
        self._panned = False
        self._dragged_node: int | None = None

    @property
    def levels(self) -> int:
        return 0 if self._layout is None else len(self._layout.tree.levels)

    @property
    def magnification(self) -> float:
        """How far the nodes are zoomed in, against the first tree."""
        return self.drawing.pictures.magnification if self.drawing and self.drawing.pictures else 1

    def show_snapshot(self, snapshot: Snapshot, fixed_axes: bool) -> None:
        old, self.drawing = self.drawing and self.drawing.pictures, None
        if snapshot.stage:
            if self._shown_tree != (shown := (snapshot.run.document, snapshot.tree_index)):
                self._shown_tree, self.collapsed, self.viewport = shown, set(), Viewport()
            self.drawing = TreeDrawing(snapshot, fixed_axes)
        new = self.drawing and self.drawing.pictures
        if self._dragged_node is not None and old and new:
            new.fixed_x, new.axes = old.fixed_x, old.axes
        else:
            self._path = snapshot.path if snapshot.stage else []  # it rests during a drag
        self._zoom = None
        if old and new and old.y_limits != new.y_limits and self._run is snapshot.run:
            self._zoom = old.y_limits, new.y_limits
        self._run = snapshot.run
        self._advance_zoom()
        self._lay_out()

    def _lay_out(self) -> None:
        snapshot, self._layout = self._view.snapshot, None
        if snapshot is not None and snapshot.stage:
            tree, path = snapshot.tree, [] if self._is_whole else self._path
            if path and not (path[-1] < tree.n_nodes and tree.path_to(path[-1]) == path):
                path = snapshot.path
            self._layout = TreeLayout(tree, self.collapsed, path)
        self._place()

    def _advance_zoom(self) -> None:
        """Move the nodes' vertical axis from the last tree's towards this one's."""
        if self._zoom is None or not (self.drawing and (pictures := self.drawing.pictures)):
            return
        share = min(self._view.controller.playback.phase / _ZOOMED, 1)
        (start, end), eased = np.array(self._zoom), 1 - (1 - share) ** 2
        low, high = (start + (end - start) * eased).tolist()
        pictures.y_limits = (low, high) if share < 1 else self._zoom[1]
        self._zoom, self._still = self._zoom if share < 1 else None, None
        self.update()

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        if self._layout is None:
            return
        viewport, height = self.viewport, self.height()
        about = about or QPointF(self.width() / 2, 0)
        across = about.x() / self.width()
        x = viewport.left + across / viewport.zoom
        y = viewport.top + about.y() / self._layout.pitch(viewport, height)
        viewport.zoom = max(1.0, min(viewport.zoom * factor, self._layout.most_zoom(self.width())))
        viewport.left = x - across / viewport.zoom
        viewport.top = y - about.y() / self._layout.pitch(viewport, height)
        self._place()

    def show_whole(self, is_whole: bool) -> None:
        """Show all nodes alike, or else the followed row's path large, down to its leaf."""
        self._is_whole = is_whole
        self.reset_zoom()
        if self._layout is not None and not is_whole:
            pitch = self._layout.pitch(self.viewport, self.height())
            self.viewport.top = len(self._path) - self.height() / pitch
            self._place()

    def reset_zoom(self) -> None:
        self.viewport = Viewport()
        self._lay_out()

    def animate(self) -> None:
        self._advance_zoom()
        old, self.row_marker = self.row_marker, self._row_marker_point()
        for point in filter(None, (old, self.row_marker)):
            reach = theme.px(12)
            self.update(QRect(int(point.x()) - reach, int(point.y()) - reach, 2 * reach, 2 * reach))

    def _reveal(self, node: int) -> None:
        """Zoom and scroll until the node can be read."""
        if self._layout is None:
            return
        path = self._layout.tree.path_to(node)
        self.collapsed -= set(path[:-1])
        self._lay_out()
        layout = self._layout
        zoom, (low, high) = layout.readable_zoom(node, self.width()), layout.span_of(node)
        top = len(path) - self.height() / layout.pitch(Viewport(zoom), self.height())
        self.viewport = Viewport(zoom, (low + high - 1 / zoom) / 2, top)
        self._place()

    def _place(self) -> None:
        self.placed, self._still = {}, None
        if self._dragged_node is None and self.drawing and self.drawing.pictures:
            self.drawing.pictures.axes.clear()  # those of nodes that are no longer drawn in full
        if self._layout is not None:
            self._layout.keep_in_view(self.viewport, self.height())
            self.placed = self._layout.place(self.viewport, self.width(), self.height())
        self.row_marker = self._row_marker_point()
        self.update()

    def _row_marker_point(self) -> QPointF | None:
        snapshot, share = self._view.snapshot, self._view.controller.playback.phase / _ARRIVAL
        if snapshot is None or not self.placed or share >= 1:
            return None
        path = [node for node in snapshot.path if node in self.placed]
        if len(path) < 2:
            return None
        hop, within = divmod(share * (len(path) - 1), 1)
        parent, child = path[int(hop) : int(hop) + 2]
        edge = edge_path(self.placed, parent, child, snapshot.tree.left[parent] == child)
        if within > 0.4:
            return edge.pointAtPercent((within - 0.4) / 0.6)
        box = self.placed[parent].box  # it crosses the node, then slides down the edge
        entry = QPointF(box.center().x(), box.top())
        return entry + (edge.pointAtPercent(0) - entry) * (within / 0.4)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place()

    def paintEvent(self, event: QPaintEvent) -> None:
        snapshot, colors = self._view.snapshot, theme.colors
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), theme.color(colors.card))
            if self.drawing is None:
                if snapshot is not None:
                    self._draw_first_guess(painter, snapshot)
                return
            device = painter.deviceTransform().m11()
            if (
                painter.paintEngine().type() == QPaintEngine.Type.Raster
                and device == self.devicePixelRatioF()
            ):
                painter.drawPixmap(0, 0, self._still_picture(self.drawing))
            else:  # a figure
                self.drawing.paint(painter, self.placed, QRectF(self.rect()))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.row_marker is not None:
                painter.setPen(pen(colors.card, 2))
                painter.setBrush(theme.color(colors.followed))
                painter.drawEllipse(self.row_marker, theme.px(7), theme.px(7))
            if (handle := self._handle(self._hovered)) is not None:
                painter.setPen(pen(colors.muted, 1))
                painter.setBrush(theme.color(colors.card))
                painter.drawEllipse(handle)
                draw_text(
                    painter,
                    handle,
                    "+" if self._hovered in self.collapsed else "−",
                    colors.text,
                    "center",
                )

    def _still_picture(self, drawing: TreeDrawing) -> QPixmap:
        if self._still is None:
            self._still = QPixmap(self.size() * self.devicePixelRatioF())
            self._still.setDevicePixelRatio(self.devicePixelRatioF())
            self._still.fill(theme.color(theme.colors.card))
            with QPainter(self._still) as painter:
                drawing.paint(painter, self.placed, QRectF(self.rect()))
        return self._still

    def _draw_first_guess(self, painter: QPainter, snapshot: Snapshot) -> None:
        text, legend = starting_guess(snapshot.model, snapshot.display.decimals)
        colors, line = theme.colors, theme.px(30)
        area = QRectF(0, self.height() / 2 - 1.7 * line, self.width(), line)
        draw_text(painter, area, f"No trees yet: {text}", colors.text, "center", 1.6, True)
        draw_text(
            painter, area.translated(0, line), f"{legend.capitalize()}.", colors.muted, "center"
        )
        hint = "Press → to add the first tree, or Space to play."
        draw_text(painter, area.translated(0, 1.7 * line), hint, colors.muted, "center")

    def _handle(self, node: int | None) -> QRectF | None:
        """The button under a split that collapses it."""
        if node not in self.placed or self._layout is None or self._layout.tree.is_leaf(node):
            return None
        box, radius = self.placed[node].box, theme.px(7)
        return QRectF(box.center().x() - radius, box.bottom() - radius + 2, 2 * radius, 2 * radius)

    def _node_at(self, point: QPointF) -> int | None:
        if (handle := self._handle(self._hovered)) is not None and handle.contains(point):
            return self._hovered
        return next((node for node, at in self.placed.items() if at.box.contains(point)), None)

    def _on_threshold(self, node: int | None, point: QPointF) -> bool:
        pictures = self.drawing and self.drawing.pictures
        if not pictures or self._layout is None or node not in pictures.axes:
            return False
        axes = pictures.axes[node]
        near = abs(axes.px(self._layout.tree.threshold[node]) - point.x()) <= theme.px(_GRAB_PIXELS)
        return near and axes.rect.top() <= point.y() <= axes.rect.bottom()

    def _toggle(self, node: int) -> None:
        if self._layout is not None and not self._layout.tree.is_leaf(node):
            self.collapsed ^= {node}
            self._lay_out()

    def _choose(self, node: int | None) -> None:
        self._view.controller.playback.play(False)
        if self._session.split_editor.held:
            self._session.split_editor.abandon()
        self._session.choose_node(node)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._press, self._panned = event.position(), False
            if self._on_threshold(node := self._node_at(self._press), self._press):
                self._dragged_node = node
                self._view.controller.playback.play(False)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position()
        if self._press is None:
            self._hover(event)
        elif self._panned or (point - self._press).manhattanLength() > 3:
            self._panned = True
            if self._dragged_node is not None:
                self._drag_threshold(self._dragged_node, point)
            elif self._layout is not None:
                moved, self._press, viewport = point - self._press, point, self.viewport
                viewport.left -= moved.x() / (self.width() * viewport.zoom)
                viewport.top -= moved.y() / self._layout.pitch(viewport, self.height())
                self._place()

    def _drag_threshold(self, node: int, point: QPointF) -> None:
        pictures = self.drawing and self.drawing.pictures
        if pictures and node in pictures.axes:
            self._session.split_editor.try_threshold(node, pictures.axes[node].data(point)[0])
            self._view.controller.wake()

    def _hover(self, event: QMouseEvent) -> None:
        node = self._node_at(event.position())
        draggable = self._on_threshold(node, event.position())
        self.setCursor(Qt.CursorShape.SplitHCursor if draggable else Qt.CursorShape.ArrowCursor)
        details = self.drawing.words.details(node) if self.drawing and node is not None else None
        show_tip(self, event, "Drag to try another threshold" if draggable else details)
        if node != self._hovered:
            self._hovered = node
            self.update()

    def leaveEvent(self, event: object) -> None:
        self._hovered = None
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._dragged_node is not None and self._panned:
            self._session.split_editor.commit()
        pressed, self._press, self._dragged_node = self._press is not None, None, None
        if pressed and not self._panned:
            node = self._node_at(event.position())
            handle = self._handle(node)
            if node is not None and handle is not None and handle.contains(event.position()):
                self._toggle(node)
            else:
                self._choose(node)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if (node := self._node_at(event.position())) is not None:
            self._session.look(node=node, tab="Splits")
        else:
            self.reset_zoom()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(1.0025 ** event.angleDelta().y(), event.position())

    @property
    def _can_call_off(self) -> bool:
        return self._dragged_node is not None or self._session.split_editor.held is not None

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._layout is None:
            return super().keyPressEvent(event)
        tree, node, key, keys = self._layout.tree, self._session.focus.node, event.key(), Qt.Key
        parent = max(int(tree.parent[node or 0]), 0)
        moves = {
            keys.Key_Up: parent,
            keys.Key_Down: 0 if node is None else max(int(tree.left[node]), node),
            keys.Key_Left: max(int(tree.left[parent]), 0),
            keys.Key_Right: max(int(tree.right[parent]), 0),
        }
        if key == keys.Key_Escape and self._can_call_off:
            self._press = self._dragged_node = None
            self._session.split_editor.abandon()
        elif key in moves:
            self._choose(moves[keys(key)])
            self._reveal(moves[keys(key)])
        elif key in (keys.Key_Return, keys.Key_Enter):
            self._session.look(node=node or 0, tab="Splits")
        elif key == keys.Key_C:
            self._toggle(node or 0)
        elif key in (keys.Key_Plus, keys.Key_Equal, keys.Key_Minus):
            self.zoom_by(1 / 1.6 if key == keys.Key_Minus else 1.6)
        elif key == keys.Key_0:
            self.reset_zoom()
        else:
            super().keyPressEvent(event)
        return None
