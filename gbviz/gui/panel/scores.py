"""Train and test scores at the shown stage."""

from PySide6.QtWidgets import QWidget

from gbviz.explain.stages.metrics import TOLERANCE
from gbviz.gui.controller import Controller
from gbviz.gui.panel.cell_table import CellTable
from gbviz.gui.widgets.controls import button
from gbviz.gui.widgets.fields import Field
from gbviz.gui.widgets.labels import label
from gbviz.gui.widgets.layout import STRETCH, column, holding, row
from gbviz.text.numbers import score_text


class ScoreTable(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._session = controller.session
        self._shows_all = False
        self.table = CellTable(headed=True)
        tip = "A prediction counts as right when it is within this percentage of the actual value"
        self.tolerance = Field(controller, "Accuracy within", self._set_tolerance, tip, 40)
        words = label("Count as right within", "muted")
        self._tolerance_row = holding(row(words, STRETCH, self.tolerance, label("%", "muted")))
        self.more_button = button("", self._toggle_more, "Show or hide more scores", "link")
        more = row(self.more_button, STRETCH)
        self.setLayout(column(self.table, self._tolerance_row, more, spacing=2))
        self.hide()
        controller.changed.connect(self._refresh)
        controller.restyled.connect(self._refresh)

    def _set_tolerance(self, text: str) -> None:
        self._session.look(tolerance=TOLERANCE.parse(text.rstrip("% ")))

    def _toggle_more(self) -> None:
        self._shows_all = not self._shows_all
        self._refresh()

    def _refresh(self) -> None:
        snapshot = self._session.snapshot
        self.setVisible(snapshot is not None and snapshot.summary.train is not None)
        if snapshot is None or snapshot.summary.train is None:
            return
        display, summary, tolerance = snapshot.display, snapshot.summary, snapshot.focus.tolerance
        parts = {"train": summary.train, "test": summary.test}
        scores = {name: each.named(tolerance) for name, each in parts.items() if each is not None}
        # The published demo is judged by its share of rows within 15%.
        is_demo = snapshot.run.document.source.builtin == "demo"
        usual = {*display.headline_scores, *["accuracy"] * is_demo}
        keys = [key for key in scores["train"] if self._shows_all or key in usual]
        heading = f"With {display.rounds(snapshot.stage)}" if snapshot.stage else "First guess"
        labels = display.score_labels(tolerance)
        self.table.show_lines(
            [(heading, *scores)]
            + [(labels[k], *(score_text(k, each[k]) for each in scores.values())) for k in keys]
        )
        self.tolerance.show_text(str(tolerance))
        self._tolerance_row.setVisible(self._shows_all and display.has_tolerance)
        self.more_button.setVisible(not usual.issuperset(scores["train"]))
        self.more_button.setText("Fewer scores" if self._shows_all else "More scores…")
