"""Train and test scores at the shown stage."""

from PySide6.QtWidgets import QWidget

from gbviz.explain.scores.catalog import TOLERANCE, Score
from gbviz.explain.stages.summary import values_of
from gbviz.gui.controller import Controller
from gbviz.gui.panel.cell_table import CellTable
from gbviz.gui.widgets.controls import button
from gbviz.gui.widgets.fields import Field
from gbviz.gui.widgets.labels import Line, label
from gbviz.gui.widgets.layout import STRETCH, column, holding, row
from gbviz.model.data.row_sets import RowSet
from gbviz.state.snapshot import Snapshot
from gbviz.text.display.weights import weight_name
from gbviz.text.numbers import score_text


class ScoreTable(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._session = controller.session
        self._shows_all = False
        self.table = CellTable(headed=True)
        self.precision, self.weighting = Line(size=0.92), Line(size=0.92)
        tip = "A prediction counts as right when it is within this percentage of the actual value"
        self.tolerance = Field(controller, "Accuracy within", self._set_tolerance, tip, 40)
        words = label("Count as right within", "muted")
        self._tolerance_row = holding(row(words, STRETCH, self.tolerance, label("%", "muted")))
        self.more_button = button("", self._toggle_more, "Show or hide more scores", "link")
        more = row(self.more_button, STRETCH)
        self.caveat = label("", "muted", wrap=True)
        notes = self.precision, self.weighting, self.caveat
        self.setLayout(column(self.table, *notes, self._tolerance_row, more, spacing=2))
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
        display, focus, history = snapshot.display, snapshot.focus, snapshot.history
        scores = display.scores(focus.tolerance)
        usual = {each.key for each in display.headline_scores} | {focus.score}
        if snapshot.run.document.source.builtin == "demo":
            usual.add("within")  # the published demo is judged by its share of rows within 15%
        listed = [each for each in scores.values() if each.is_listed or each.key in usual]
        shown = [each for each in listed if self._shows_all or each.key in usual]
        parts = [part for part, rows in enumerate(history.parts) if rows is not None]
        heading = f"With {display.rounds(snapshot.stage)}" if snapshot.stage else "First guess"
        self.table.show_lines(
            [(heading, *(snapshot.data.row_sets[part].short for part in parts))]
            + [(s.label, *(self._text(snapshot, s, part) for part in parts)) for s in shown]
        )
        note = display.precision_note * any(each.key == "average_precision" for each in shown)
        self.precision.setText(note)
        self.precision.setVisible(bool(note))
        by = weight_name(snapshot.history)
        self.weighting.setText(f"Weighted by {by}")
        self.weighting.setVisible(bool(by))
        self.caveat.setText(caveat := _caveat(snapshot))
        self.caveat.setVisible(bool(caveat))
        self.tolerance.show_text(str(focus.tolerance))
        self._tolerance_row.setVisible(self._shows_all and "within" in scores)
        self.more_button.setText("Fewer scores" if self._shows_all else "More scores…")

    def _text(self, snapshot: Snapshot, score: Score, part: int) -> str:
        stage, summary = snapshot.stage, snapshot.summary
        if not score.is_slow and (noted := summary.parts[part]):
            return score_text(score, values_of(score, [noted])[0])
        values, known = self._session.scores.curve(snapshot.run, score, stage)
        return score_text(score, values[stage, part]) if known[stage, part] else "…"


def _caveat(snapshot: Snapshot) -> str:
    """Why the first column flatters the model, where its heading does not say so."""
    rows = snapshot.data.row_sets[0]
    if rows is RowSet.GIVEN:
        return "Some of these rows may have trained the model, so this is no fair test."
    if rows.is_unseen and snapshot.run.document.edits:
        return f"Your edits were fitted to the {rows} rows, so these are no fair test now."
    return ""
