"""All trees side by side. The colour and height of each tell the feature at its root."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from gbviz.gui import theme
from gbviz.gui.plotting.canvas import Canvas
from gbviz.gui.plotting.text import draw_text, text_width
from gbviz.gui.view import View
from gbviz.gui.widgets.labels import show_tip
from gbviz.state.snapshot import Snapshot
from gbviz.text.rules import rule_text

_NAMED_FEATURES = 5
_BAR, _LEGEND = 17, 18  # heights in pixels
_LOWEST = 0.14  # of the full height, for the features that are not named
_TEXT = 0.88


class RootFeature(NamedTuple):
    name: str
    color: str
    height: float
    trees: np.ndarray


class TreeStrip(QWidget):
    def __init__(self, view: View) -> None:
        super().__init__(mouseTracking=True)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName("All trees")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._view = view
        self.features: list[RootFeature] = []  # the most frequent first

    def sizeHint(self) -> QSize:
        return QSize(100, theme.px(_BAR + _LEGEND))

    def show_run(self, snapshot: Snapshot) -> None:
        model = snapshot.model
        roots = model.trees.nodes.feature[model.trees.roots]
        features, counts = np.unique(roots[roots >= 0], return_counts=True)
        named = features[np.argsort(-counts, kind="stable")[:_NAMED_FEATURES]].tolist()
        few = len(model.features) <= len(theme.colors.series)  # then each keeps its colour
        self.features = [
            RootFeature(
                model.features[feature].name,
                theme.series(feature if few else place),
                1 - (1 - _LOWEST) * place / len(named),
                np.flatnonzero(roots == feature),
            )
            for place, feature in enumerate(named)
        ]
        if len(others := np.flatnonzero(~np.isin(roots, named))):
            self.features.append(RootFeature("others", theme.colors.faint, _LOWEST, others))
        self.updateGeometry()
        self.update()

    def show_stage(self) -> None:
        self.update(0, 0, self.width(), theme.px(_BAR) + 1)

    def _trees_planned(self, snapshot: Snapshot) -> int:
        return max(snapshot.run.planned_rounds * snapshot.model.trees_per_round, 1)

    def _tree_at(self, snapshot: Snapshot, event: QMouseEvent) -> int:
        tree = int(event.position().x() / self.width() * self._trees_planned(snapshot))
        return min(max(tree, 0), len(snapshot.model.trees) - 1)

    def paintEvent(self, event: QPaintEvent) -> None:
        if (snapshot := self._view.snapshot) is None:
            return
        colors, planned = theme.colors, self._trees_planned(snapshot)
        added = snapshot.stage * snapshot.model.trees_per_round
        with QPainter(self) as painter:
            canvas = Canvas(painter, QRectF(0, 0, self.width(), theme.px(_BAR)), (0, planned))
            every = planned // self.width() + 1  # there is no room for more than a tree a pixel
            width = every * (0.75 if 3 * planned < self.width() else 1)
            for _, color, height, trees in self.features:
                canvas.bars(trees[trees % every == 0] + 0.5, height, color, width)
            canvas.box(added, 0, planned, 1, colors.card, 0.6)
            for _, tree, _ in snapshot.model.edited_nodes:
                canvas.vline(tree + 0.5, colors.edited, 3)
            if snapshot.tree_index is not None:
                canvas.vline(snapshot.tree_index + 0.5, colors.text, 2)
            if event.rect().bottom() > theme.px(_BAR):
                self._draw_legend(painter)

    def _draw_legend(self, painter: QPainter) -> None:
        top, line, swatch = theme.px(_BAR + 1), theme.px(_LEGEND - 1), theme.px(6)
        heading = "What each tree asks first:"
        left = text_width(heading, _TEXT) + theme.px(10)
        draw_text(painter, QRectF(0, top, left, line), heading, theme.colors.muted, size=_TEXT)
        room = (self.width() - left) / max(len(self.features), 1) - swatch - theme.px(13)
        for name, color, height, _ in self.features:
            tall = (line - 3) * height
            painter.fillRect(QRectF(left, top + line - 1 - tall, swatch, tall), theme.color(color))
            width = min(text_width(name, _TEXT) + 2, room)
            area = QRectF(left + swatch + theme.px(3), top, width, line)
            draw_text(painter, area, name, theme.colors.muted, size=_TEXT)
            left = area.right() + theme.px(10)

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
            show_tip(self, event, f"{snapshot.display.tree_title(index)}: {rule}")
