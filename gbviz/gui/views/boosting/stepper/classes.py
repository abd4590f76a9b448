"""Every class's running score becoming its probability."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from gbviz.gui import theme
from gbviz.gui.plotting.text import draw_text
from gbviz.gui.view import View
from gbviz.state.snapshot import Snapshot
from gbviz.text.numbers import fixed, percent


class ClassBars(QWidget):
    def __init__(self, view: View) -> None:
        super().__init__()
        self._view = view
        self.setAccessibleName("Classes")

    def lines(self, snapshot: Snapshot) -> list[tuple[int, str, str, float]]:
        """(class, name, score, share), for each class after the shown stage."""
        model, actual = snapshot.model, snapshot.followed.actual
        shares = snapshot.display.answers_by_stage(snapshot.followed.trace)[snapshot.stage]
        raw = snapshot.followed.trace.raw[snapshot.stage * model.trees_per_round]
        scores = snapshot.display.class_scores(raw)
        return [
            (
                index,
                name + " ✓" * (index == actual),
                "" if scores is None else f"{fixed(scores[index], 2, signed=True)} →",
                shares[index],
            )
            for index, name in enumerate(snapshot.display.class_names)
        ]

    def paintEvent(self, event: QPaintEvent) -> None:
        snapshot, colors = self._view.snapshot, theme.colors
        if snapshot is None or not snapshot.display.class_names:
            return
        lines, per_column = self.lines(snapshot), max(1, self.height() // theme.px(16))
        if len(lines) > 2 * per_column:  # no room for all, so show the likeliest
            lines = sorted(sorted(lines, key=lambda line: -line[3])[: 2 * per_column])
        columns = 1 if len(lines) <= per_column else 2
        per_column = -(-len(lines) // columns)
        width, height = self.width() / columns, min(self.height() / per_column, theme.px(26))
        with QPainter(self) as painter:
            for place, (index, name, score, share) in enumerate(lines):
                left, top = place // per_column * width, place % per_column * height
                area = QRectF(left, top + 1, width - 6, height - 2)
                painter.fillRect(area, theme.color(colors.window))
                filled = QRectF(left, area.top(), area.width() * share, area.height())
                painter.fillRect(filled, theme.color(theme.series(index), 0.4))
                painter.fillRect(
                    QRectF(left, area.top(), 3, area.height()), theme.color(theme.series(index))
                )
                share_left = area.width() - theme.px(50)
                name_end = -theme.px(104 if score else 52)
                draw_text(painter, area.adjusted(7, 0, name_end, 0), name, colors.text)
                draw_text(
                    painter, area.adjusted(0, 0, -theme.px(50), 0), score, colors.muted, "right"
                )
                draw_text(
                    painter,
                    area.adjusted(share_left, 0, -3, 0),
                    percent(share),
                    colors.text,
                    "right",
                )
