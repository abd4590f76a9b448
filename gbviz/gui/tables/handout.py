"""File › Export worksheet: which rounds, with or without answers, and then the PDF."""

from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QBuffer, Qt
from PySide6.QtWidgets import QDialog, QSpinBox

from gbviz.gui.files.prompts import choose_to_write
from gbviz.gui.tables.pages import pdf_pages
from gbviz.gui.widgets.controls import button
from gbviz.gui.widgets.labels import describe, label
from gbviz.gui.widgets.layout import STRETCH, column, row
from gbviz.state.run import Run
from gbviz.text.worksheet import sheet_of, why_no_sheet
from gbviz.text.worksheet.handout import STYLE, introduction, sections
from gbviz.utils.errors import GbvizError

if TYPE_CHECKING:
    from gbviz.gui.main_window import MainWindow

MOST_ROUNDS = 20
_USUAL_ROUNDS = 3
_MOST_UPRIGHT_COLUMNS = 12


def drawn_handout(
    run: Run, stages: range, sign: int, has_answers: bool
) -> Generator[None, None, bytes]:
    """Yields after each section, so that the window stays alive, and returns the PDF."""
    history, name, buffer = run.history, run.document.source.name, QBuffer()
    first = sheet_of(history, stages[0], 0, sign)
    with pdf_pages(buffer, name, STYLE, len(first.columns) > _MOST_UPRIGHT_COLUMNS) as pages:
        pages.add(introduction(history, name, first, has_answers))
        for stage in stages:
            for part in range(run.model.trees_per_round):
                sheet = sheet_of(history, stage, part, sign)
                for html in sections(sheet, has_answers, stage == stages[0]):
                    yield
                    pages.add(html)
    return bytes(buffer.data().data())


class HandoutDialog(QDialog):
    def __init__(self, window: MainWindow) -> None:
        snapshot = window.session.snapshot
        if snapshot is None or not (snapshot.run.finished and window.session.is_current):
            raise GbvizError("The model is still being trained. Export it when that has finished.")
        if reason := why_no_sheet(snapshot.history):
            raise GbvizError(reason)
        super().__init__(window)
        self.setWindowTitle("Export worksheet")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._window, self._snapshot = window, snapshot
        rounds = snapshot.history.last_stage
        self.first, self.last = QSpinBox(minimum=1, maximum=rounds), QSpinBox(minimum=1)
        describe(self.first, "First round")
        describe(self.last, "Last round", f"Up to {MOST_ROUNDS} rounds at a time")
        self.first.valueChanged.connect(self._limit_last)
        self._limit_last(1)
        self.last.setValue(_USUAL_ROUNDS)
        self.exercise = button("Without answers…", lambda: self._choose_file(False))
        self.answers = button("With answers…", lambda: self._choose_file(True))
        cancel = button("Cancel", self.reject)
        (self.exercise if snapshot.focus.hides_answers else self.answers).setDefault(True)
        layout = column(
            label("A PDF to print, with a table for each round."),
            row(label("Rounds"), self.first, label("to"), self.last, STRETCH),
            row(STRETCH, cancel, self.exercise, self.answers),
            spacing=12,
        )
        layout.setContentsMargins(14, 12, 14, 12)
        self.setLayout(layout)

    def _limit_last(self, first: int) -> None:
        self.last.setRange(first, min(first + MOST_ROUNDS - 1, self.first.maximum()))

    def _choose_file(self, has_answers: bool) -> None:
        window, run, sign = self._window, self._snapshot.run, self._snapshot.sign
        stages = range(self.first.value(), self.last.value() + 1)

        def save(path: Path) -> None:
            drawing = drawn_handout(run, stages, sign, has_answers)
            window.figures.saver_in_use().save_drawn(path, drawing)

        proposed = window.files.saving.proposed(f" {'answers' if has_answers else 'worksheet'}.pdf")
        self.accept()
        choose_to_write(window, "Export worksheet", proposed, "PDF", save)
