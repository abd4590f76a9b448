"""The table of all steps. Clicking a line goes to its tree."""

from PySide6.QtGui import QKeyEvent, QKeySequence

from gbviz.explain.digits import counted
from gbviz.explain.trace_text import TraceText
from gbviz.gui.hub import Hub
from gbviz.gui.item_views import copy_cells
from gbviz.gui.views.stepper.line_table import Cell, LineTable
from gbviz.state.moment import Moment


class StepTable(LineTable):
    def __init__(self, hub: Hub) -> None:
        super().__init__("Steps of this prediction")
        self._hub = hub
        self._text: TraceText | None = None
        self.tip = self._tip
        self.picked.connect(self._go_to)

    def show_run(self, moment: Moment) -> None:
        followed = moment.followed
        text = TraceText(followed.trace, followed.actual, moment.history.decimals, moment.sign)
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
            self._hub.say(f"Copied {counted(len(self._text), 'step')}.")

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
        self._hub.play(False)
        self._hub.session.look_at_tree(tree)
