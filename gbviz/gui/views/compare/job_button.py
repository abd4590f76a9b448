"""A button that starts long work, and turns into a progress bar with Cancel while it runs."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QProgressBar, QWidget

from gbviz.gui.view import View
from gbviz.gui.widgets.controls import button
from gbviz.gui.widgets.labels import describe
from gbviz.gui.widgets.layout import row
from gbviz.utils.progress import Progress


class JobButton(QWidget):
    """Starts a job, and shows its progress.

    The work goes on while its view is hidden, but not once the data has changed.
    """

    def __init__(self, view: View, text: str, tip: str, start: Callable[[], object]) -> None:
        super().__init__()
        self._controller, self._text, self._tip, self._start = view.controller, text, tip, start
        session = view.session
        self._job = session.jobs.new(scope=lambda: session.document.source)
        self.button = button(text, self._toggle, tip)
        self.progress = QProgressBar(maximum=1000, textVisible=False)
        self.progress.hide()
        self.progress.setAccessibleName("Progress")
        self.progress.setFixedWidth(56)
        self.setLayout(row(self.progress, self.button))
        self._controller.ticked.connect(self._show_state)

    @property
    def busy(self) -> bool:
        return self._job.busy

    def run(self, work: Callable[[Progress], Any], on_result: Callable[[Any], object]) -> None:
        def delivered(result: Any) -> None:
            on_result(result)
            self._controller.notify()

        def failed(error: Exception) -> None:
            self._changed()
            raise error

        self.button.setMinimumWidth(self.button.sizeHint().width())  # Cancel takes the same place
        self._job.start(work, delivered, failed, self._changed)
        self._changed()

    def cancel(self) -> None:
        if self.busy:
            self._job.cancel()
            self._changed()

    def _toggle(self) -> None:
        with self._controller.reporting():
            (self.cancel if self.busy else self._start)()

    def _changed(self) -> None:
        text, tip = (
            ("Cancel", "Stop, and keep what is done") if self.busy else (self._text, self._tip)
        )
        self.button.setText(text)
        describe(self.button, text, tip)
        self.progress.setVisible(self.busy)
        self._show_state()
        self._controller.notify()

    def _show_state(self) -> None:
        if self.busy:
            self.progress.setValue(round(1000 * self._job.share_done))
