"""Train and test scores at this stage and at the end."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from gbviz.explain.stages.history import Summary
from gbviz.explain.stages.metrics import TOLERANCE
from gbviz.gui import theme
from gbviz.gui.controller import Controller
from gbviz.gui.plotting.canvas import draw_text, text_width
from gbviz.gui.widgets.fields import Field
from gbviz.gui.widgets.labels import label
from gbviz.gui.widgets.layout import STRETCH, column, holding, row
from gbviz.state.snapshot import Snapshot
from gbviz.text.numbers import counted, score_text

_LINE_PIXELS, _GAP = 17, 6


class ScoreBlock(QWidget):
    """A heading line and a line per score, each as (label, train, test)."""

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[tuple[str, ...]] = []

    def show_scores(self, heading: str, summary: Summary, snapshot: Snapshot) -> None:
        assert summary.train is not None
        tolerance = snapshot.focus.tolerance
        train = summary.train.named(tolerance)
        test = summary.test.named(tolerance) if summary.test else {}
        labels = snapshot.display.score_labels(tolerance)
        lines: list[tuple[str, ...]] = [(heading, "train", "test")] + [
            (labels[key], *(score_text(key, s[key]) if key in s else "–" for s in (train, test)))
            for key in train
        ]
        self.setFixedHeight(theme.px(_LINE_PIXELS) * len(lines))
        if lines != self.lines:
            self.lines = lines
            self.setAccessibleName(". ".join(" ".join(line) for line in lines))
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colors, height = theme.colors, theme.px(_LINE_PIXELS)
        with QPainter(self) as painter:
            cell = max(
                [theme.px(56), *(text_width(t) + 11 for line in self.lines for t in line[1:])]
            )
            cell = min(cell, self.width() * 0.38)
            for index, (name, *values) in enumerate(self.lines):
                first = index == 0
                room = self.width() - (cell + text_width(values[0]) + 4)
                area = QRectF(0, index * height, room, height)
                draw_text(painter, area, name, colors.text if first else colors.muted, bold=first)
                for place, text, tint in zip(
                    (2, 1), values, (colors.muted, colors.test), strict=True
                ):
                    left = self.width() - place * cell + _GAP
                    area = QRectF(left, index * height, cell - _GAP, height)
                    draw_text(painter, area, text, tint if first else colors.text, "right")


class ScoreTable(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._session = controller.session
        self.now, self.final = ScoreBlock(), ScoreBlock()
        tip = "A prediction counts as right when it is within this percentage of the actual value"
        self.tolerance = Field(controller, "Accuracy within", self._set_tolerance, tip, 40)
        self._tolerance_row = holding(
            row(
                label("Count as right within", "muted"),
                STRETCH,
                self.tolerance,
                label("%", "muted"),
            )
        )
        self.setLayout(column(self.now, self.final, self._tolerance_row))
        self.hide()
        controller.changed.connect(self._refresh)
        controller.restyled.connect(self._refresh)

    def _set_tolerance(self, text: str) -> None:
        self._session.look(tolerance=TOLERANCE.parse(text.rstrip("% ")))

    def _refresh(self) -> None:
        snapshot = self._session.snapshot
        self.setVisible(snapshot is not None and snapshot.summary.train is not None)
        if snapshot is None or snapshot.summary.train is None:
            return
        history, noun, tolerance = (
            snapshot.history,
            snapshot.display.round_noun,
            snapshot.focus.tolerance,
        )
        now = f"With {counted(snapshot.stage, noun)}" if snapshot.stage else "First guess"
        final = f"{'All' if snapshot.run.finished else 'First'} {counted(history.last_stage, noun)}"
        self.now.show_scores(now, snapshot.summary, snapshot)
        self.final.show_scores(final, history.summaries[-1], snapshot)
        self.tolerance.show_text(str(tolerance))
        self._tolerance_row.setVisible(snapshot.display.has_tolerance)
