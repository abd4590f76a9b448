"""Paints a placed tree: edges, boxes and their text, with less detail in smaller boxes."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath

from gbviz.gui import theme
from gbviz.gui.plotting.canvas import draw_text, elided, pen, text_height, text_width
from gbviz.gui.views.boosting.tree.layout import Placed, edge_points
from gbviz.gui.views.boosting.tree.node_plots import NodePlots
from gbviz.gui.views.boosting.tree.node_text import NodeText
from gbviz.model.data.features import Feature
from gbviz.state.snapshot import Snapshot
from gbviz.text.numbers import missing_text

_SMALL = 0.88


def edge_path(placed: dict[int, Placed], parent: int, child: int, is_left: bool) -> QPainterPath:
    start, *rest = edge_points(placed[parent].box, placed[child].box, is_left)
    path = QPainterPath(start)
    path.cubicTo(*rest)
    return path


class TreeDrawing:
    def __init__(self, snapshot: Snapshot, fit_axes: bool) -> None:
        self._snapshot, self._tree, self._path = snapshot, snapshot.tree, set(snapshot.path)
        self.words = NodeText(snapshot)
        has_points = snapshot.summary.train is not None
        self.pictures = NodePlots(snapshot, fit_axes) if has_points else None
        self._edited = {
            n for _, tree, n in snapshot.model.edited_nodes if tree == snapshot.tree_index
        }
        first = self._tree.values[:, 0]
        self._lowest, self._highest = float(first.min()), float(first.max())
        self._sizes = snapshot.node_moments.rows if snapshot.data.n_train else self._tree.cover

    def paint(self, painter: QPainter, placed: dict[int, Placed], view: QRectF) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for child in sorted(placed, key=self._path.__contains__):
            if child:
                self._draw_edge(painter, placed, child)
        for node, (box, closed) in placed.items():
            if box.adjusted(0, 0, 0, 20).intersects(view):
                self._draw_node(painter, node, box, closed)

    def _draw_edge(self, painter: QPainter, placed: dict[int, Placed], child: int) -> None:
        colors, parent = theme.colors, int(self._tree.parent[child])
        is_left, lit = self._tree.left[parent] == child, child in self._path
        share = self._sizes[child] / max(self._sizes[0], 1e-300)
        color = colors.followed if lit else theme.tint(colors.faint, 0.7)
        stroke = pen(color, round(1 + 7 * float(share), 1))
        box = placed[child].box
        if box.width() < 24 and not lit:  # a hairline needs no curve, and there are hundreds
            start, *_, end = edge_points(placed[parent].box, box, is_left)
            painter.setPen(pen(color, 1))
            painter.drawLine(start, end)
            return
        painter.strokePath(edge_path(placed, parent, child, is_left), stroke)
        if box.width() >= theme.px(60) and box.height() >= theme.px(24):
            answer = "yes" if is_left else "no"
            if box.width() >= theme.px(130) and self._takes_missing(parent, is_left):
                answer += f", or {missing_text(self._feature(parent))}"
            width, height = text_width(answer, _SMALL) + 2, text_height(_SMALL)
            left = box.center().x() + (-width - 7 if is_left else 7)
            area = QRectF(left, box.top() - height - 1, width, height)
            color = colors.followed if lit else colors.muted
            draw_text(painter, area, answer, color, "right" if is_left else "left", _SMALL)

    def _feature(self, node: int) -> Feature:
        return self._snapshot.model.features[self._tree.feature[node]]

    def _takes_missing(self, node: int, is_left: bool) -> bool:
        """Said only of features that have gaps, or a number that counts as one."""
        feature, snapshot = self._tree.feature[node], self._snapshot
        values = np.append(snapshot.sample_X[:, feature], snapshot.followed.x[feature])
        has_gaps = self._feature(node).missing_range is not None or bool(np.isnan(values).any())
        return self._tree.missing_left[node] == is_left and has_gaps

    def _fill(self, node: int, strength: float) -> str:
        if (top := self.words.top_class(node)) is not None:
            color, size = theme.series(top), self._tree.values[node, top]
        elif self._snapshot.display.is_boosted:
            residual = self.words.residual_side(node)
            color, size = (
                theme.signed(residual),
                abs(residual) / (max(-self._lowest, self._highest) or 1),
            )
        else:
            share = (self._tree.values[node, 0] - self._lowest) / (
                (self._highest - self._lowest) or 1
            )
            color, size = theme.ramp_color(round(share, 2)), 1.0
        return theme.tint(color, round(strength * (0.35 + 0.65 * float(size)), 2))

    def _draw_node(self, painter: QPainter, node: int, box: QRectF, closed: bool) -> None:
        colors, is_leaf = theme.colors, self._tree.is_leaf(node)
        tiny = box.width() < theme.px(40) or box.height() < theme.px(14)
        fill = self._fill(node, 0.7 if tiny else 0.26) if is_leaf or tiny else colors.card
        if closed:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.color(colors.followed if node in self._path else colors.outline))
            reach, foot = (
                min(box.width() / 2, theme.px(12)),
                QPointF(box.center().x(), box.bottom()),
            )
            drop = min(12, box.height())
            painter.drawPolygon([foot, foot + QPointF(-reach, drop), foot + QPointF(reach, drop)])
        if node == self._snapshot.focus.node:
            painter.setPen(pen(colors.text, 2.4))
        elif node in self._edited:
            painter.setPen(pen(colors.edited, 2.2, "--"))
        elif node in self._path:
            painter.setPen(pen(colors.followed, 1.8))
        elif tiny:
            painter.fillRect(box, theme.color(fill))
            return
        else:
            painter.setPen(pen(colors.outline, 1))
        painter.setBrush(theme.color(fill))
        radius = min(theme.px(6), box.width() / 4)
        painter.drawRoundedRect(box, radius, radius)
        if not tiny:
            pad = theme.px(7) if box.width() > theme.px(90) else 2
            (self._draw_leaf if is_leaf else self._draw_split)(
                painter, node, box.adjusted(pad, 3, -pad, -3)
            )

    def _draw_split(self, painter: QPainter, node: int, inner: QRectF) -> None:
        colors, words, line = theme.colors, self.words, text_height()
        name, test = words.rule(node)
        if text_width(test, _SMALL, True) > inner.width():
            test = words.short_test(node)
        color = colors.edited if node in self._edited else colors.text
        facts = " · ".join(filter(None, [words.rows(node), words.gain(node)]))
        roomy = inner.width() >= theme.px(96) and inner.height() >= theme.px(62)
        if not roomy or self.pictures is None:
            fits = text_width(f"{name} {test}", _SMALL, True) <= inner.width()
            rule = [f"{name} {test}"] if fits else [name, test]
            lines = [(text, color, True) for text in rule]
            lines += [
                (text, colors.muted, False) for text in (words.rows(node), words.gain(node)) if text
            ]
            _draw_lines(painter, inner, lines, 1.0 if roomy else _SMALL)
            return
        rule_text = elided(f"{name} {test}", inner.width(), bold=True)
        head = QRectF(inner.left(), inner.top(), inner.width(), line)
        draw_text(painter, head, rule_text, color, bold=True)
        if text_width(rule_text, bold=True) + text_width(facts, _SMALL) + 6 <= inner.width():
            draw_text(painter, head, facts, colors.muted, "right", _SMALL)
        else:
            head.translate(0, line - 2)
            if text_width(facts, _SMALL) > inner.width():
                facts = words.rows(node)
            draw_text(painter, head, facts, colors.muted, "left", _SMALL)
        area = QRectF(QPointF(inner.left() - 2, head.bottom() + 3), inner.bottomRight())
        self.pictures.draw_split(painter, area, node)

    def _draw_leaf(self, painter: QPainter, node: int, inner: QRectF) -> None:
        colors, words, line = theme.colors, self.words, text_height(_SMALL)
        noun, value = words.value(node)
        title = words.title(node)
        rows = " · ".join(filter(None, [words.rows(node), words.spread(node)]))
        if text_width(title, bold=True) > inner.width():
            title = value if words.top_class(node) is None else noun
        if text_width(title, _SMALL, True) > inner.width() and words.top_class(node) is None:
            title = words.short_value(node)
        if text_width(rows, _SMALL) > inner.width():
            rows = words.rows(node)
        step = words.step(node) if text_width(words.step(node), _SMALL) <= inner.width() else ""
        color = colors.edited if node in self._edited else colors.text
        below = [(text, colors.text, False) for text in (step, rows) if text]
        strip = inner.adjusted(0, text_height() + 1, 0, -len(below) * line - 1)
        if self.pictures is None or strip.height() < theme.px(11) or inner.width() < theme.px(60):
            _draw_lines(painter, inner, [(title, color, True), *below], _SMALL)
            return
        _draw_lines(painter, QRectF(inner.topLeft(), strip.topRight()), [(title, color, True)], 1.0)
        _draw_lines(painter, QRectF(strip.bottomLeft(), inner.bottomRight()), below, _SMALL)
        painter.fillRect(strip, theme.color(colors.card, 0.75))
        self.pictures.draw_leaf(painter, strip.adjusted(3, 0, -3, 0), node)


def _draw_lines(
    painter: QPainter, area: QRectF, lines: list[tuple[str, str, bool]], size: float
) -> None:
    """As many (text, colour, bold) as fit, centred. Only bold lines are ever shortened."""
    height = text_height(size) - 1
    lines = [line for line in lines if line[2] or text_width(line[0], size) <= area.width()]
    lines = lines[: max(1, int(np.floor(area.height() / height + 0.2)))]
    top = area.center().y() - height * len(lines) / 2
    for place, (text, color, bold) in enumerate(lines):
        draw_text(
            painter,
            QRectF(area.left(), top + place * height, area.width(), height),
            text,
            color,
            "center",
            size,
            bold,
        )
