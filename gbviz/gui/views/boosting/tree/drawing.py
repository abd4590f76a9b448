"""Paints a placed tree: edges, boxes and their text, with less detail in smaller boxes."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath

from gbviz.gui import theme
from gbviz.gui.plotting.canvas import pen
from gbviz.gui.plotting.text import draw_text, elided, text_height, text_width
from gbviz.gui.views.boosting.tree.layout import Placed, edge_points
from gbviz.gui.views.boosting.tree.node_plots import NodePlots
from gbviz.gui.views.boosting.tree.node_text import NodeText
from gbviz.state.snapshot import Snapshot
from gbviz.text.rules import IS_NO

_SMALL = 0.88
_WIDE = 240  # pixels; from here, a low box has its picture beside its text
_TINT = 0.16  # of the two sides of a split

TextLine = tuple[str, str, bool]  # with its colour, and whether it is bold


def edge_path(placed: dict[int, Placed], parent: int, child: int, is_left: bool) -> QPainterPath:
    start, *rest = edge_points(placed[parent], placed[child], is_left)
    path = QPainterPath(start)
    path.cubicTo(*rest)
    return path


class TreeDrawing:
    def __init__(self, snapshot: Snapshot, fixed_axes: bool) -> None:
        self._snapshot, self._tree, self._path = snapshot, snapshot.tree, set(snapshot.path)
        self.words = NodeText(snapshot)
        has_points = snapshot.summary.train is not None
        self.pictures = NodePlots(snapshot, fixed_axes) if has_points else None
        self._edited = {
            n for _, tree, n in snapshot.model.edited_nodes if tree == snapshot.tree_index
        }
        first = self._tree.values[:, 0]
        self._lowest, self._highest = float(first.min()), float(first.max())
        self._sizes = self._tree.cover
        if snapshot.data.n_train:
            moments = snapshot.node_moments
            self._sizes = moments.weight if self.words.is_weighted else moments.rows

    def paint(self, painter: QPainter, placed: dict[int, Placed], view: QRectF) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for child in sorted(placed, key=self._path.__contains__):
            if child:
                self._draw_edge(painter, placed, child)
        for node, (box, closed, _) in placed.items():
            if box.adjusted(0, 0, 0, 20).intersects(view):
                self._draw_node(painter, node, box, closed)

    def _draw_edge(self, painter: QPainter, placed: dict[int, Placed], child: int) -> None:
        colors, parent = theme.colors, int(self._tree.parent[child])
        is_left, lit = self._tree.left[parent] == child, child in self._path
        share = self._sizes[child] / max(self._sizes[0], 1e-300)
        color = colors.followed if lit else theme.tint(colors.faint, 0.7)
        stroke = pen(color, round(1 + 7 * float(share), 1))
        box = placed[child].box
        if (
            box.width() < 24 and not placed[parent].in_column and not lit
        ):  # a hairline needs no curve, and there are hundreds
            start, *_, end = edge_points(placed[parent], placed[child], is_left)
            painter.setPen(pen(color, 1))
            painter.drawLine(start, end)
            return
        painter.strokePath(edge_path(placed, parent, child, is_left), stroke)
        is_readable = box.width() >= theme.px(60) and box.height() >= theme.px(24)
        if is_readable or placed[child].in_column:
            answer = "yes" if is_left else "no"
            if box.width() >= theme.px(130) and not is_left:
                answer += self.words.missing_on_right(parent)
            width, height = text_width(answer, _SMALL) + 2, text_height(_SMALL)
            left = box.center().x() + (-width - 7 if is_left else 7)
            area = QRectF(left, box.top() - height + 1, width, height)
            color = colors.followed if lit else colors.muted
            draw_text(painter, area, answer, color, "right" if is_left else "left", _SMALL)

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
        color = colors.edited if node in self._edited else colors.text
        facts, similarity = words.facts(node), words.arithmetic.similarity(node)
        roomy = inner.width() >= theme.px(96) and inner.height() >= theme.px(62)
        if inner.width() >= theme.px(_WIDE) and not roomy:
            text_area, area = self._side_by_side(inner)
            if inner.height() < 2 * text_height(_SMALL) - 4:
                _draw_heading(painter, text_area, f"{name} {test}", color, words.rows(node))
            else:
                lines = [(f"{name} {test}", color, True)]
                below = (_fullest(text_area.width(), *forms) for forms in (facts, similarity))
                lines += [(text, colors.muted, False) for text in below if text]
                _draw_lines(painter, text_area, lines, 0.92, "left")
        elif roomy and self.pictures is not None:
            head = QRectF(inner.left(), inner.top(), inner.width(), line)
            has_facts = _draw_heading(painter, head, f"{name} {test}", color, facts[0])
            for forms in [facts] * (not has_facts) + [similarity] * bool(similarity):
                head.translate(0, line - 2)
                text = _fullest(inner.width(), *forms, size=_SMALL)
                draw_text(painter, head, text, colors.muted, "left", _SMALL)
            area = QRectF(QPointF(inner.left() - 2, head.bottom() + 3), inner.bottomRight())
        else:
            if text_width(test, _SMALL, True) > inner.width():
                test = words.short_test(node)
            fits = text_width(f"{name} {test}", _SMALL, True) <= inner.width()
            lines = [(text, color, True) for text in ([f"{name} {test}"] if fits else [name, test])]
            texts = [words.rows(node), words.gain(node), _fullest(inner.width(), *similarity)]
            lines += [(text, colors.muted, False) for text in texts if text]
            _draw_lines(painter, inner, lines, 1.0 if roomy else _SMALL)
            return
        if self.pictures is not None:
            sides = self._tree.left[node], self._tree.right[node]
            tints = [self._fill(side, _TINT) for side in sides]
            self.pictures.draw_split(
                painter, area, node, tints, test.removesuffix(" or missing") == IS_NO
            )

    def _side_by_side(self, inner: QRectF) -> tuple[QRectF, QRectF]:
        """A wide and low box, as room for its text and room for its picture."""
        picture = (
            0
            if self.pictures is None
            else inner.width() * (0.5 if inner.height() > theme.px(30) else 0.4)
        )
        text = inner.adjusted(0, -2, -picture - theme.px(6) * bool(picture), 2)
        return text, inner.adjusted(inner.width() - picture, 0, 0, 0)

    def _draw_leaf(self, painter: QPainter, node: int, inner: QRectF) -> None:
        line = text_height(_SMALL) - 1
        if inner.width() >= theme.px(_WIDE) and inner.height() < theme.px(62):
            text_area, strip = self._side_by_side(inner)
            title, *below = self._leaf_lines(node, text_area.width())
            if inner.height() < 3 * line - 4 and len(below) > 1:
                title = f"{title[0]} · {self.words.rows(node)}", *title[1:]
            _draw_lines(painter, text_area, [title, *below], 0.92, "left")
        else:
            title, *below = self._leaf_lines(node, inner.width())
            strip = inner.adjusted(0, text_height(), 0, -len(below) * line - 2)
            is_roomy = strip.height() >= theme.px(11) and inner.width() >= theme.px(60)
            if self.pictures is None or not is_roomy:
                _draw_lines(painter, inner, [title, *below], _SMALL)
                return
            fits = text_width(title[0], bold=True) <= inner.width()
            head = QRectF(inner.topLeft(), strip.topRight())
            _draw_lines(painter, head, [title], 1.0 if fits else _SMALL)
            _draw_lines(painter, QRectF(strip.bottomLeft(), inner.bottomRight()), below, _SMALL)
        if self.pictures is not None:
            painter.fillRect(strip, theme.color(self._fill(node, 0.05)))
            self.pictures.draw_leaf(painter, strip.adjusted(3, 0, -3, 0), node)

    def _leaf_lines(self, node: int, width: float) -> list[TextLine]:
        """A leaf's value, its effect and its rows, each in the fullest form that fits."""
        words, colors = self.words, theme.colors

        def fullest(*forms: str, bold: bool = False) -> str:
            return _fullest(width, *forms, bold=bold)

        (noun, value), is_class = words.value(node), words.top_class(node) is not None
        title = fullest(words.title(node), noun if is_class else value, bold=True)
        title = title or (noun if is_class else words.short_value(node))
        rows = words.rows(node)
        with_spread = " · ".join(filter(None, [rows, words.weight(node) or words.spread(node)]))
        alone = words.arithmetic.similarity(node)
        similarities = [*(f"{rows} · {form}" for form in alone), *alone]
        below = [
            (fullest(words.division(node)), colors.text, False),
            (fullest(words.effect(node), words.effect(node, brief=True)), colors.text, False),
            (fullest(*similarities, *words.listed(node), with_spread, rows), colors.muted, False),
        ]
        color = colors.edited if node in self._edited else colors.text
        return [(title, color, True), *(line for line in below if line[0])]


def _fullest(width: float, *forms: str, size: float = 0.92, bold: bool = False) -> str:
    """The first that fits; empty if none does."""
    return next((form for form in forms if form and text_width(form, size, bold) <= width), "")


def _draw_heading(painter: QPainter, area: QRectF, rule: str, color: str, facts: str) -> bool:
    """A rule, and at the right its facts if they fit; returns whether they did."""
    rule = elided(rule, area.width(), bold=True)
    draw_text(painter, area, rule, color, bold=True)
    if fits := text_width(rule, bold=True) + text_width(facts, _SMALL) + 6 <= area.width():
        draw_text(painter, area, facts, theme.colors.muted, "right", _SMALL)
    return fits


def _draw_lines(
    painter: QPainter, area: QRectF, lines: list[TextLine], size: float, align: str = "center"
) -> None:
    """As many lines as fit, around the middle. Only bold ones are ever shortened."""
    height = text_height(size) - 1
    lines = [line for line in lines if line[2] or text_width(line[0], size) <= area.width()]
    lines = lines[: max(1, int(np.floor(area.height() / height + 0.2)))]
    top = area.center().y() - height * len(lines) / 2
    for place, (text, color, bold) in enumerate(lines):
        line = QRectF(area.left(), top + place * height, area.width(), height)
        draw_text(painter, line, text, color, align, size, bold)
