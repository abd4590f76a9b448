"""The user's edits: what each did or why it was skipped, and the difference in error."""

from functools import partial

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QKeyEvent, QPainter
from PySide6.QtWidgets import QCheckBox

from gbviz.gui import theme
from gbviz.gui.controller import Controller
from gbviz.gui.plotting.text import draw_text, text_height
from gbviz.gui.view import View
from gbviz.gui.views.splits.inspection import NodeInspection, has_targets
from gbviz.gui.widgets.controls import button
from gbviz.gui.widgets.labels import Line, describe
from gbviz.gui.widgets.layout import column
from gbviz.gui.widgets.line_list import SMALL, LineList
from gbviz.state.editing.report import (
    EditReport,
    can_refit_later_trees,
    edit_reports,
    error_differences,
    later_trees_report,
    refit_caveat,
)
from gbviz.state.snapshot import Snapshot
from gbviz.text.display.unscored import why_unscored

_CROSS_PIXELS = 26
_REFIT = "Refit the leaves of later trees"
_REFIT_TIP = (
    "Later trees keep their splits. Their leaves are fitted in turn to what the edits leave "
    "unexplained, with the library's own learning rate and penalties."
)
_INVITATION = "What if the split were another?\nDrag across the plots,\nor pick another feature."


class EditsView(View):
    name = "edits"

    def __init__(self, controller: Controller, inspection: NodeInspection) -> None:
        super().__init__(controller, "Your edits")
        self._inspection = inspection
        self.reports: list[EditReport] = []
        self.lines = LineList("Edits; Delete removes one", self._draw_line, (34, 34))
        self.lines.tip = self._tip
        self.lines.picked.connect(self._picked)
        self.difference, self.note = Line("text"), Line(size=SMALL)
        self.clear_button = button(
            "Remove all", lambda: self._remove(set(range(len(self.reports)))), role="quiet"
        )
        self.add_controls(self.clear_button)
        self.refit, self.caveat = QCheckBox(_REFIT), Line("problem", SMALL)
        describe(self.refit, _REFIT, _REFIT_TIP)
        self.refit.clicked.connect(self.session.split_editor.refit_later_trees)
        self._comparing = self.new_job()
        below = self.refit, self.caveat, self.difference, self.note
        self.set_body(column((self.lines, 1), *below, spacing=0))

    def why_empty(self, snapshot: Snapshot) -> str | None:
        self.clear_button.setVisible(bool(snapshot.run.document.edits))
        if snapshot.run.document.edits:
            return None
        needs = why_unscored(snapshot.data, "Edits need rows with their target.")
        return _INVITATION if has_targets(snapshot) else needs

    def refresh(self, snapshot: Snapshot) -> None:
        run, previous_run = snapshot.run, snapshot.previous_run
        if self.is_new("run", run, previous_run):
            self.reports = edit_reports(run)
            self._comparing.cancel()
            self.difference.setText("Retraining…")
            name, later = run.display.error_name, later_trees_report(run)
            self.note.setText(f"Final {name} (change from unedited). {later}.")
            caveat = refit_caveat(run) if can_refit_later_trees(run) else ""
            self.caveat.setText(caveat)
            self.caveat.setVisible(bool(caveat))
            self.refit.setVisible(can_refit_later_trees(run))
        self.refit.setChecked(self.session.document.refit_later)
        if run.finished:
            work = partial(error_differences, run, previous_run)
            self._comparing.start(work, self.difference.setText, key=(run, previous_run))
        place = (snapshot.tree_index, snapshot.focus.node or 0)
        current = next((at for at, report in enumerate(self.reports) if report[:2] == place), None)
        if self.is_new("current", run, current):
            self.lines.show_lines(len(self.reports), current)

    def _draw_line(self, painter: QPainter, area: QRectF, line: int) -> None:
        colors, report, cross = theme.colors, self.reports[line], theme.px(_CROSS_PIXELS)
        words, shift = area.adjusted(theme.px(4), 0, -cross, 0), text_height() / 2
        place = f"Tree {report.tree}" + f", node {report.node}" * (report.node is not None)
        ink = colors.muted if report.why_skipped else colors.edited
        draw_text(painter, words.translated(0, -shift), report.change, ink, bold=True)
        problem = report.why_skipped or (
            report.breach and f"not monotonic in {report.breach.feature}"
        )
        detail = " · ".join(filter(None, [place, problem]))
        ink = colors.problem if problem else colors.muted
        draw_text(painter, words.translated(0, shift), detail, ink, size=SMALL)
        draw_text(
            painter, area.adjusted(area.width() - cross, 0, 0, 0), "×", colors.muted, "center", 1.3
        )

    def _on_cross(self, x: float) -> bool:
        return x >= self.lines.viewport().width() - theme.px(_CROSS_PIXELS)

    def _tip(self, line: int, x: float) -> str:
        report = self.reports[line]
        if self._on_cross(x):
            return "Remove this edit"
        if report.why_skipped:
            return f"{report.why_skipped}.\nIt changes nothing now, and applies again once it fits."
        breach = f"Its tree breaks {report.breach}.\n" if report.breach else ""
        return f"{report.change}\n{breach}Click to open its node."

    def _picked(self, line: int, x: float) -> None:
        report = self.reports[line]
        if self._on_cross(x):
            self._remove({line})
        elif report.node is not None:
            self._inspection.open_node(report.tree, report.node)

    def _remove(self, lines: set[int]) -> None:
        if self.snapshot is not None:
            edits = self.snapshot.run.document.edits
            self.session.split_editor.remove_edits({edits[line] for line in lines})

    def keyPressEvent(self, event: QKeyEvent) -> None:
        erases = event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace)
        if erases and self.lines.current is not None:
            self._remove({self.lines.current})
        else:
            super().keyPressEvent(event)
