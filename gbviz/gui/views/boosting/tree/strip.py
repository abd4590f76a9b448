"""All trees side by side, coloured by the feature at their root."""

import numpy as np
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from gbviz.gui import theme
from gbviz.gui.plotting.canvas import Canvas, draw_text, text_width
from gbviz.gui.view import View
from gbviz.gui.widgets.labels import show_tip
from gbviz.state.snapshot import Snapshot
from gbviz.text.rules import rule_text

_NAMED_FEATURES = 8
_BAR, _LEGEND = 16, 17  # heights in pixels
_TEXT = 0.88


class TreeStrip(QWidget):
    def __init__(self, view: View) -> None:
        super().__init__(mouseTracking=True)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName("All trees")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._view = view
        self._pixels = np.zeros((1, 1, 3), np.uint8)
        self.legend: list[tuple[str, str]] = []

    def sizeHint(self) -> QSize:
        return QSize(100, theme.px(_BAR + _LEGEND))

    def show_run(self, snapshot: Snapshot) -> None:
        model = snapshot.model
        roots = model.trees.nodes.feature[model.trees.roots]
        features, counts = np.unique(roots[roots >= 0], return_counts=True)
        named = np.sort(features[np.argsort(-counts, kind="stable")[:_NAMED_FEATURES]])
        few = len(model.features) <= _NAMED_FEATURES  # then a feature keeps its colour in every run
        colors = {int(f): theme.series(int(f) if few else place) for place, f in enumerate(named)}
        self.legend = [(model.features[f].name, color) for f, color in colors.items()]
        if len(features) > len(named):
            self.legend.append(("others", theme.colors.outline))
        self._pixels = np.full((1, len(roots), 3), theme.rgb(theme.colors.outline), np.uint8)
        for feature, color in colors.items():
            self._pixels[0, roots == feature] = theme.rgb(color)
        self.updateGeometry()

    def _trees_planned(self, snapshot: Snapshot) -> int:
        return max(snapshot.run.planned_rounds * snapshot.model.trees_per_round, 1)

    def _tree_at(self, snapshot: Snapshot, event: QMouseEvent) -> int:
        tree = int(event.position().x() / self.width() * self._trees_planned(snapshot))
        return min(max(tree, 0), len(snapshot.model.trees) - 1)

    def paintEvent(self, event: QPaintEvent) -> None:
        if (snapshot := self._view.snapshot) is None:
            return
        colors, bar, grown = theme.colors, theme.px(_BAR), self._pixels.shape[1]
        with QPainter(self) as painter:
            planned = self._trees_planned(snapshot)
            canvas = Canvas(painter, QRectF(0, 0, self.width(), bar), (0, planned))
            canvas.box(0, 0.2, planned, 0.8, colors.window)
            canvas.image(self._pixels, (0, grown), (0.2, 0.8))
            added = snapshot.stage * snapshot.model.trees_per_round
            canvas.box(added, 0.15, planned, 0.85, colors.card, 0.55)
            for _, tree, _ in snapshot.model.edited_nodes:
                canvas.vline(tree + 0.5, colors.edited, 3)
            if snapshot.tree_index is not None:
                canvas.vline(snapshot.tree_index + 0.5, colors.text, 2.5)
            left = 0.0
            for name, color in [("Root feature of each tree:", ""), *self.legend]:
                if color:
                    painter.fillRect(
                        QRectF(left, bar + theme.px(5), theme.px(8), theme.px(8)),
                        theme.color(color),
                    )
                    left += theme.px(11)
                width = min(text_width(name, _TEXT) + 2, theme.px(150))
                draw_text(
                    painter,
                    QRectF(left, bar, width, theme.px(_LEGEND)),
                    name,
                    colors.muted,
                    size=_TEXT,
                )
                left += width + theme.px(8)
                if left > self.width() - theme.px(90):
                    break

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if (snapshot := self._view.snapshot) is None:
            return
        index, model = self._tree_at(snapshot, event), snapshot.model
        if event.buttons() & Qt.MouseButton.LeftButton:
            self._view.controller.playback.play(False)
            self._view.session.look_at_tree(index)
        else:
            tree = model.trees[index]
            rule = "a single leaf" if tree.is_leaf(0) else rule_text(model, tree, 0, snapshot.data)
            show_tip(self, event, f"{snapshot.display.tree_name(index)}: {rule}")
