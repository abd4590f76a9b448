"""The table of all steps. Clicking a line goes to its tree."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QKeySequence, QPainter, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea

from gbviz.gui import theme
from gbviz.gui.controller import Controller
from gbviz.gui.plotting.text import draw_text, text_width
from gbviz.gui.widgets.item_views import copy_cells
from gbviz.gui.widgets.labels import tip_text
from gbviz.gui.widgets.line_list import LineList
from gbviz.state.snapshot import Snapshot
from gbviz.text.glossary import explain
from gbviz.text.numbers import NUMBER, counted
from gbviz.text.step_table import TraceText

_LINE_PIXELS = 19
_TEXT_SIZES = (0.95, 0.85, 0.75)
_GAP = 7  # pixels between columns
_WORD_PIXELS = 56  # what a column of names keeps
_AWAY = "This step moved away from the truth: a leaf serves all its rows, not one."


class StepTable(LineList):
    """Right-aligned columns, the last of which marks the steps that moved away."""

    def __init__(self, controller: Controller) -> None:
        heights = _LINE_PIXELS, _LINE_PIXELS
        super().__init__("Steps of this prediction", self._draw_line, heights, self._draw_heading)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)  # for copying
        self._controller = controller
        self._text: TraceText | None = None
        self._columns: list[int] = []
        self._hides_later = False
        self.headers: list[str] = []
        self._widest: list[str] = []
        self._size, self._widths = _TEXT_SIZES[0], np.zeros(0)
        self.tip = lambda tree, _: _AWAY if self._text and self._text.away[tree] else None
        self.picked.connect(self._go_to)

    def show_run(self, snapshot: Snapshot, hides_later: bool) -> None:
        followed, decimals = snapshot.followed, snapshot.display.decimals
        self._hides_later = hides_later
        text = self._text = TraceText(followed.trace, followed.actual, decimals, snapshot.sign)
        # A round and its tree's place in it say the same, and width is scarce.
        left_out = {"round", "base", "offset"}  # the last two are the same on every line
        # Then the residual is only the step again, or on a scale that the step shows as well.
        if snapshot.display.leaves_hold_steps or snapshot.display.is_target_transformed:
            left_out.add("predicted_residual")
        if snapshot.display.multiplies:  # the factor and the prediction say it in plainer terms
            left_out.add("score")
        self._columns = [place for place, key in enumerate(text.keys) if key not in left_out]
        names = {"score": snapshot.display.raw_noun}
        if len(self._columns) > 4 and not snapshot.display.multiplies:
            names |= {"predicted_residual": "residual", "tree_prediction": "answer"}
        headers = [names.get(text.keys[column], text.headers[column]) for column in self._columns]
        spacer = " " * 9  # keeps room for the marks, though most lines have none
        self.headers, count = [*headers, spacer], len(text)
        measured = {*range(min(count, 12)), *range(0, count, count // 8 + 1)}  # early ones are wide
        lines = [[""] * len(headers) + [spacer], *map(self.line, measured | {count - 1})]
        self._widest = [max(cells, key=text_width) for cells in zip(*lines, strict=True)]
        self.show_tree(snapshot.tree_index)
        self.viewport().update()
        self.reveal_current()
        self._size, self._widths = self._fit_columns()
        self.horizontalHeader().viewport().update()
        self.horizontalHeader().setToolTip(tip_text(explain(" ".join(headers))))

    def show_tree(self, tree: int | None) -> None:
        count = len(self._text or ())
        if self._hides_later:
            count = 0 if tree is None else tree + 1
        if (count, tree) != (self.count, self.current):
            self.show_lines(count, tree)

    def line(self, tree: int) -> list[str]:
        """The cells of one step."""
        text = self._text
        assert text is not None
        return [
            *(text.cell(tree, column) for column in self._columns),
            "away" * text.away[tree].item(),
        ]

    def copy_all(self) -> None:
        if self._text is not None:
            copy_cells(self._text.lines())
            self._controller.say(f"Copied {counted(len(self._text), 'step')}.")

    def reveal_current(self, margin: int = 0) -> None:
        if self.current is None:
            self.scrollToTop()
        super().reveal_current(int(self.viewport().height() >= 4 * theme.px(_LINE_PIXELS)))

    def current_color(self) -> QColor:
        return theme.color(theme.colors.highlight)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._widest:
            self._size, self._widths = self._fit_columns()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy_all()
        else:  # the arrows scroll, and leave the timeline where it is
            QAbstractScrollArea.keyPressEvent(self, event)

    def _fit_columns(self) -> tuple[float, np.ndarray]:
        """The size of the type, and the columns' widths. Numbers get room before words do."""
        room = self.viewport().width() - 4 - _GAP * len(self.headers)
        are_numbers = np.array([bool(NUMBER.fullmatch(text.rstrip("%"))) for text in self._widest])
        for size in _TEXT_SIZES:
            cells = np.array([text_width(text, size) + 1 for text in self._widest])
            least = np.where(are_numbers, cells, np.minimum(cells, theme.px(_WORD_PIXELS)))
            if least.sum() <= room:
                break
        wanted = np.maximum(cells, [text_width(text, size) + 1 for text in self.headers])
        # Long words share what the numbers leave, so that short headers stay whole.
        widths = least
        for longest in range(0, int(wanted.max()) + 5, 4):
            if (wider := np.maximum(least, np.minimum(wanted, longest))).sum() <= room:
                widths = wider
        return size, widths * max(room, 1) / widths.sum() + _GAP

    def _draw_heading(self, painter: QPainter, area: QRectF) -> None:
        self._draw_cells(painter, area, self.headers, [theme.colors.muted] * len(self.headers))

    def _draw_line(self, painter: QPainter, area: QRectF, tree: int) -> None:
        colors = [theme.colors.text] * len(self._columns) + [theme.colors.problem]
        self._draw_cells(painter, area, self.line(tree), colors)

    def _draw_cells(
        self, painter: QPainter, area: QRectF, cells: list[str], colors: list[str]
    ) -> None:
        left = 0.0
        for text, color, width in zip(cells, colors, self._widths.tolist(), strict=True):
            place = QRectF(left + _GAP, area.top(), width - _GAP, area.height())
            draw_text(painter, place, text, color, "right", self._size)
            left = place.right()

    def _go_to(self, tree: int, _: float) -> None:
        self._controller.playback.play(False)
        self._controller.session.look_at_tree(tree)
