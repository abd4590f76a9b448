"""Three levels of the shown tree around the chosen node, as boxes to click."""

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from gbviz.gui import theme
from gbviz.gui.plotting.canvas import pen
from gbviz.gui.plotting.text import draw_text, text_width
from gbviz.gui.view import View
from gbviz.gui.views.splits.inspection import NodeInspection
from gbviz.gui.widgets.labels import show_tip
from gbviz.gui.widgets.line_list import SMALL
from gbviz.text.numbers import counted
from gbviz.text.rules import rule_text

_LEVELS, _LEVEL_PIXELS = 3, 23


class Navigator(QWidget):
    def __init__(self, view: View, inspection: NodeInspection) -> None:
        super().__init__(mouseTracking=True, focusPolicy=Qt.FocusPolicy.TabFocus)
        self.setAccessibleName("Nodes of this tree")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._view, self._inspection = view, inspection

    def sizeHint(self) -> QSize:
        return QSize(100, _LEVELS * theme.px(_LEVEL_PIXELS))

    @property
    def boxes(self) -> dict[int, QRectF]:
        """The nodes that are drawn. They include the chosen one's parent, as the way back up."""
        if (snapshot := self._view.snapshot) is None:
            return {}
        tree, node = snapshot.tree, snapshot.focus.node or 0
        top = tree.path_to(node)[-3 if tree.is_leaf(node) else -2 :][0]
        spans, pitch = [(top, 0, 0.0, float(self.width()))], theme.px(_LEVEL_PIXELS)
        for node, level, left, width in spans:
            if level + 1 < _LEVELS and not tree.is_leaf(node):
                spans.append((int(tree.left[node]), level + 1, left, width / 2))
                spans.append((int(tree.right[node]), level + 1, left + width / 2, width / 2))
        return {
            node: QRectF(left + 1.5, level * pitch + 1.5, width - 3, pitch - 3)
            for node, level, left, width in spans
        }

    def text_of(self, node: int) -> str:
        snapshot = self._view.snapshot
        assert snapshot is not None
        if self._inspection.guessing and snapshot.tree.subtree(snapshot.focus.node or 0)[node]:
            return "?"
        if snapshot.tree.is_leaf(node):
            return counted(int(snapshot.node_moments.rows[node]), "row")
        return rule_text(snapshot.model, snapshot.tree, node, snapshot.data)

    def paintEvent(self, event: QPaintEvent) -> None:
        if (snapshot := self._view.snapshot) is None:
            return
        colors, chosen = theme.colors, snapshot.focus.node or 0
        edited = {
            node for _, tree, node in snapshot.model.edited_nodes if tree == snapshot.tree_index
        }
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for place, (node, box) in enumerate(self.boxes.items()):
                is_leaf, is_chosen = snapshot.tree.is_leaf(node), node == chosen
                outline = colors.followed if node in snapshot.path else colors.outline
                if is_chosen:
                    outline = colors.text if self.hasFocus() else colors.control
                painter.setPen(pen(outline, 1.8 if is_chosen else 1))
                fill = colors.window if is_leaf else colors.card
                painter.setBrush(
                    theme.color(theme.tint(colors.control, 0.13) if is_chosen else fill)
                )
                radius = box.height() / 2 if is_leaf else 4
                painter.drawRoundedRect(box, radius, radius)
                text = "↑ " * (place == 0 < node) + self.text_of(node)
                color = (
                    colors.edited if node in edited else colors.muted if is_leaf else colors.text
                )
                size = SMALL if text_width(text, SMALL) < box.width() - 6 else 0.84
                draw_text(
                    painter, box.adjusted(3, 0, -3, 0), text, color, "center", size, is_chosen
                )

    def _node_at(self, point: QPointF) -> int | None:
        return next((node for node, box in self.boxes.items() if box.contains(point)), None)

    def _choose(self, node: int) -> None:
        self._view.controller.playback.play(False)
        self._view.session.look(node=node)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        node = self._node_at(event.position())
        if event.button() == Qt.MouseButton.LeftButton and node is not None:
            self._choose(node)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        node = self._node_at(event.position())
        hint = "Click to ask why. Rows that answer yes go to the left."
        show_tip(
            self, event, None if node is None else f"Node {node}: {self.text_of(node)}\n{hint}"
        )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if (snapshot := self._view.snapshot) is None:
            return
        tree, node, keys = snapshot.tree, snapshot.focus.node or 0, Qt.Key
        moves = {keys.Key_Up: tree.parent, keys.Key_Left: tree.left, keys.Key_Right: tree.right}
        if event.key() not in moves:
            super().keyPressEvent(event)
        elif (target := int(moves[keys(event.key())][node])) >= 0:
            self._choose(target)
