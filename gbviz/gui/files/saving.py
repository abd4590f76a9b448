"""Writing projects and rows in the background, and asking before unsaved work is lost."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QProgressDialog

from gbviz.gui.files.prompts import ask, choose_to_write
from gbviz.gui.files.recent import Recent
from gbviz.gui.files.table_picker import TablePicker
from gbviz.gui.widgets.labels import label
from gbviz.io.atomic import FileChangedError, Version, version_of
from gbviz.io.export_rows import export_rows
from gbviz.io.project.container import SUFFIX
from gbviz.model.predict import as_answers
from gbviz.state.document import Pin
from gbviz.state.files.project import save_project
from gbviz.state.files.sharing import for_others, without
from gbviz.state.files.unsaved import ProjectStatus
from gbviz.text.numbers import counted
from gbviz.utils.errors import GbvizError
from gbviz.utils.progress import Progress

if TYPE_CHECKING:
    from gbviz.gui.main_window import MainWindow

_UNNOTICED_SECONDS = 0.4
_STEPS = 1000
_PROJECT = "gbviz project"

Then = Callable[[], object]


class Saving(QObject):
    def __init__(self, window: MainWindow, work: ProjectStatus, recent: Recent) -> None:
        super().__init__(window)
        self._window, self._controller, self._work, self._recent = (
            window,
            window.controller,
            work,
            recent,
        )
        self._job = window.session.jobs.new()
        self._writing = ""
        self._bar: QProgressDialog | None = None
        self._closing = False
        window.may_close = self._may_close
        window.controller.ticked.connect(self._show_progress)

    def save(self, then: Then | None = None) -> None:
        """Save the project, asking where if it has no file yet.

        `then` follows only if the project was written.
        """
        if self._work.path is None:
            self.save_as(then)
        else:
            self._pick_tables(self._work.path, then)

    def save_as(self, then: Then | None = None) -> None:
        proposed = self._work.path or self.proposed(SUFFIX)
        choose_to_write(
            self._window, "Save project", proposed, _PROJECT, lambda p: self._pick_tables(p, then)
        )

    def save_to(
        self,
        path: Path,
        then: Then | None = None,
        picked: Collection[Pin] = (),
        despite_changes: bool = False,
    ) -> None:
        """Write the project to a file.

        Of the pins on tables that are not on screen, only the `picked` ones go in.
        """
        session, work = self._window.session, self._work
        whole, model, focus = work.to_save()
        left_out = [pin for pins in work.pins_to_pick(path) for pin in pins if pin not in picked]
        document, started_from = without(whole, left_out), session.saved_document
        destination = work.destination(path, is_the_project=True)
        if despite_changes:
            destination = replace(destination, opened=None)

        def write(progress: Progress) -> Version | None:
            save_project(destination, document, model, focus, progress)
            return version_of(path)

        def saved(version: Version | None) -> None:
            if session.saved_document is started_from:  # nothing else was opened meanwhile
                work.saved_as(path, document, version)
            self._recent.add(path)
            less = f", without {counted(len(left_out), 'pinned run')} on other data"
            self._controller.say(f"Saved {path.name}{less * bool(left_out)}.")
            self._controller.notify()
            if then is not None:
                then()

        def ask_about_changes() -> None:
            text = (
                f"“{path.name}” has changed since you opened it, perhaps in another window.\n\n"
                "If you replace it, what was saved there is lost."
            )
            answers = {
                "Save under another name…": lambda: self.save_as(then),
                "Replace": lambda: self.save_to(path, then, picked, despite_changes=True),
            }
            ask(self._window, "The project has changed", text, answers)

        self.write(path, write, saved, ask_about_changes)

    def save_for_others(self) -> None:
        proposed = self.proposed(f" for others{SUFFIX}")
        choose_to_write(self._window, "Save a copy for others", proposed, _PROJECT, self.copy_to)

    def copy_to(self, path: Path) -> None:
        """A project with only the columns in use. The window stays with its own."""
        (whole, model, focus), destination = self._work.to_save(), self._work.destination(path)

        def write(progress: Progress) -> str:
            document = for_others(whole)
            unnamed = focus and replace(focus, id_column=None)  # that column is left out
            save_project(destination, document, model, unnamed, progress)
            used, columns = len(whole.source.columns_in_use), whole.source.table.shape[1]
            text = f"Saved {path.name}, with {used:,} of {counted(columns, 'column')}."
            if pins := len(whole.pins) - len(document.pins):
                text += f" Left out: {counted(pins, 'pinned run')} on other data or columns."
            return text

        self.write(path, write, self._controller.say)

    def export(self) -> None:
        proposed = self.proposed(" predictions.csv")
        choose_to_write(self._window, "Export rows", proposed, "CSV", self.export_to)

    def export_to(self, path: Path) -> None:
        """Write the rows as CSV, with the predictions of the stage on screen."""
        run, focus = self._window.session.run, self._window.session.focus
        assert run is not None
        to, source = self._work.destination(path), run.document.source

        def write(progress: Progress) -> None:
            model, response = run.model, run.history.response(focus.stage)
            answers = as_answers(model, response)
            values = answers if run.display.class_names else answers[:, 0]
            export_rows(
                to,
                source,
                values,
                textbook_sign=focus.flipped,
                weights=run.history.weights,
                progress=progress,
            )

        tables = (table for table in (source.table, source.test_table) if table is not None)
        rows = counted(sum(map(len, tables)), "row")
        done = f"Wrote {rows} to {path.name}, with the predictions at stage {focus.stage:,}."
        self.write(path, write, lambda _: self._controller.say(done))

    def before_losing(self, then: Then, pins: bool = True) -> None:
        """Go on at once if no work is unsaved, or else once it is saved or given up.

        `pins` says whether going on would lose the pinned runs too.
        """
        if not (what := self._work.unsaved(pins)):
            then()
            return
        text = f"Save “{self._work.name}” first?\n\nOtherwise you lose {what}."
        again = partial(self.before_losing, then, pins)  # a save may leave pins out
        ask(self._window, "Unsaved work", text, {"Save": lambda: self.save(again), "Discard": then})

    def _pick_tables(self, path: Path, then: Then | None) -> None:
        if groups := self._work.pins_to_pick(path):
            TablePicker(self._window, groups, lambda pins: self.save_to(path, then, pins)).open()
        else:
            self.save_to(path, then)

    def _may_close(self) -> bool:
        if self._closing:
            return True
        if self._is_writing():
            return False
        if unsaved := self._work.unsaved():
            self.before_losing(self._close)
        return not unsaved

    def _close(self) -> None:
        self._closing = True
        self._window.close()

    def proposed(self, ending: str) -> Path:
        """A path in the last folder, named after the work."""
        stem = re.sub(r'[\\/:*?"<>|]|\.\w+$', "", self._work.name)
        return self._recent.folder / f"{stem}{ending}"

    def _is_writing(self) -> bool:
        if self._job.busy:
            self._controller.say(f"{self._writing} is still being written; try again in a moment.")
        return self._job.busy

    def write[T](
        self,
        path: Path,
        write: Callable[[Progress], T],
        done: Callable[[T], object],
        if_changed: Then | None = None,
    ) -> None:
        """Run `write` in the background, with a progress bar if it takes long."""
        results: list[T] = []

        def failed(error: Exception) -> None:
            self._show_progress()
            if isinstance(error, FileChangedError) and if_changed is not None:
                if_changed()
                return
            if isinstance(error, MemoryError):
                raise GbvizError(f"There is not enough memory to write {path.name}.") from error
            raise error

        if not self._is_writing():
            self._writing = path.name
            self._job.start(write, results.append, failed, lambda: done(results[0]))
            self._controller.wake()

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
