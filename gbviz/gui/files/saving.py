"""Writing projects and rows in the background, and asking before unsaved work is lost."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QProgressDialog

from gbviz.explain.digits import counted
from gbviz.gui.files.asking import ask, choose_to_write
from gbviz.gui.files.recent import Recent
from gbviz.gui.widgets import label
from gbviz.io.export_rows import export_rows
from gbviz.io.project import SUFFIX
from gbviz.model.errors import GbvizError
from gbviz.model.progress import Progress
from gbviz.state.project import save_project
from gbviz.state.work import Work

if TYPE_CHECKING:
    from gbviz.gui.window import Window

_UNNOTICED_SECONDS = 0.4
_STEPS = 1000

Then = Callable[[], object]


class Saving(QObject):
    def __init__(self, window: "Window", work: Work, recent: Recent) -> None:
        super().__init__(window)
        self._window, self._hub, self._work, self._recent = window, window.hub, work, recent
        self._job = window.session.jobs.new()
        self._writing = ""
        self._bar: QProgressDialog | None = None
        self._closing = False
        window.may_close = self._may_close
        window.hub.ticked.connect(self._show_progress)

    def save(self, then: Then = lambda: None) -> None:
        """`then` follows only if the project was written."""
        if self._work.path is None:
            self.save_as(then)
        else:
            self.save_to(self._work.path, then)

    def save_as(self, then: Then = lambda: None) -> None:
        proposed = self._work.path or self._proposed(SUFFIX)
        choose_to_write(
            self._window, "Save project", proposed, "gbviz project", lambda p: self.save_to(p, then)
        )

    def save_to(self, path: Path, then: Then = lambda: None) -> None:
        session, snapshot = self._window.session, self._work.snapshot()
        started_from = session.saved_document

        def saved() -> None:
            if session.saved_document is started_from:  # nothing else was opened meanwhile
                self._work.saved_as(path, snapshot[0])
            self._recent.add(path)
            self._hub.say(f"Saved {path.name}.")
            self._hub.notify()
            if not self._work.unsaved():
                then()

        self._write(path, lambda progress: save_project(path, *snapshot, progress), saved)

    def export(self) -> None:
        proposed = self._proposed(" predictions.csv")
        choose_to_write(self._window, "Export rows", proposed, "CSV", self.export_to)

    def export_to(self, path: Path) -> None:
        """With the predictions of the stage on screen."""
        run, focus = self._window.session.run, self._window.session.focus
        assert run is not None

        def write(progress: Progress) -> None:
            model, response = run.model, run.history.response(focus.stage)
            values = model.probabilities(response) if model.target.classes else response[:, 0]
            source = run.document.source
            export_rows(path, source, values, textbook_sign=focus.flipped, progress=progress)

        rows = counted(run.data.n_rows, "row")
        done = f"Wrote {rows} to {path.name}, with the predictions at stage {focus.stage:,}."
        self._write(path, write, lambda: self._hub.say(done))

    def before_losing(self, what: str, then: Then) -> None:
        """Go on at once if `what` is empty, or else once it is saved or given up."""
        if not what:
            then()
            return
        text = f"Save “{self._work.name}” first?\n\nOtherwise you lose {what}."
        ask(self._window, "Unsaved work", text, {"Save": lambda: self.save(then), "Discard": then})

    def _may_close(self) -> bool:
        if self._closing:
            return True
        if self._is_writing():
            return False
        if unsaved := self._work.unsaved():
            self.before_losing(unsaved, self._close)
        return not unsaved

    def _close(self) -> None:
        self._closing = True
        self._window.close()

    def _proposed(self, ending: str) -> Path:
        stem = re.sub(r'[\\/:*?"<>|]|\.\w+$', "", self._work.name)
        return self._recent.folder / f"{stem}{ending}"

    def _is_writing(self) -> bool:
        if self._job.busy:
            self._hub.say(f"{self._writing} is still being written; try again in a moment.")
        return self._job.busy

    def _write(self, path: Path, write: Callable[[Progress], None], done: Then) -> None:
        def failed(error: Exception) -> None:
            self._show_progress()
            if isinstance(error, MemoryError):
                raise GbvizError(f"There is not enough memory to write {path.name}.") from error
            raise error

        if not self._is_writing():
            self._writing = path.name
            self._job.start(write, lambda _: None, failed, done)
            self._hub.wake()

    def _show_progress(self) -> None:
        if self._bar is None and self._job.seconds > _UNNOTICED_SECONDS:
            self._bar = QProgressDialog("", "Cancel", 0, _STEPS, self._window, autoReset=False)
            self._bar.setLabel(label(f"Writing {self._writing}…"))
            self._bar.setWindowTitle("gbviz")
            self._bar.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
            self._bar.canceled.connect(self._cancel)
            self._bar.rejected.connect(self._cancel)
            self._bar.show()
        if self._bar is not None and self._job.busy:
            self._bar.setValue(round(_STEPS * self._job.share_done))
        elif self._bar is not None:
            self._bar.hide()
            self._bar.deleteLater()
            self._bar = None

    def _cancel(self) -> None:
        self._job.cancel()
        self._show_progress()
