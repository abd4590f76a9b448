"""The table of all steps. Clicking a line goes to its tree."""

from PySide6.QtGui import QKeyEvent, QKeySequence

from gbviz.gui.controller import Controller
from gbviz.gui.views.boosting.stepper.line_table import Cell, LineTable
from gbviz.gui.widgets.item_views import copy_cells
from gbviz.state.snapshot import Snapshot
from gbviz.text.numbers import counted
from gbviz.text.step_table import TraceText


class StepTable(LineTable):
    def __init__(self, controller: Controller) -> None:
        super().__init__("Steps of this prediction")
        self._controller = controller
        self._text: TraceText | None = None
        self.tip = self._tip
        self.picked.connect(self._go_to)

    def show_run(self, snapshot: Snapshot) -> None:
        followed = snapshot.followed
        text = TraceText(followed.trace, followed.actual, snapshot.display.decimals, snapshot.sign)
        # A round and its tree's place in it say the same, and width is scarce.
        columns = [place for place, key in enumerate(text.keys) if key != "round"]

        def line(tree: int) -> list[Cell]:
            cells = [Cell(text.cell(tree, column)) for column in columns]
            return [*cells, Cell("away" if text.away[tree] else "", "problem")]

        self._text = text
        headers = [text.headers[column] for column in columns]
        if len(headers) > 4:
            headers = [
                header.replace("predicted ", "").replace("tree prediction", "answer")
                for header in headers
            ]
        self.set_lines([*headers, " " * 9], len(text), line)

    def show_tree(self, tree: int | None) -> None:
        self.set_current(tree)

    def copy_all(self) -> None:
        if self._text is not None:
            copy_cells(self._text.lines())
            self._controller.say(f"Copied {counted(len(self._text), 'step')}.")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy_all()
        else:
            super().keyPressEvent(event)

    def _tip(self, tree: int) -> str | None:
        away = self._text is not None and self._text.away[tree]
        return (
            "This step moved away from the truth: a leaf serves all its rows, not one."
            if away
            else None
        )

    def _go_to(self, tree: int) -> None:
        self._controller.playback.play(False)
        self._controller.session.look_at_tree(tree)
