"""The Lessons menu."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from gbviz.gui.files.prompts import choose_to_read
from gbviz.gui.lessons.cues import check_views
from gbviz.gui.lessons.tour import Tour
from gbviz.io.builtin import load_builtin
from gbviz.state.document import Document
from gbviz.state.files.opening import Opened
from gbviz.state.lessons.lesson import builtin_lessons, read_lesson

if TYPE_CHECKING:
    from gbviz.gui.main_window import MainWindow


class Lessons(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window, self.tour = window, Tour(window)
        for number, path in enumerate(builtin_lessons(), 1):
            title = f"&{number}  {read_lesson(path).title}"
            window.add_command("Lessons", title, partial(self.start, path))
        window.menus["Lessons"].addSeparator()
        window.add_command("Lessons", "&Open a lesson…", self._choose)

    def start(self, path: Path) -> MainWindow:
        """Start a lesson: here, or in a new window if this one holds the user's own work."""
        lesson, window = read_lesson(path), self._window
        check_views(lesson)
        work, source = window.files.work, window.session.document.source
        if work.path or work.unsaved(pins=False) or not source.builtin:
            from gbviz.gui.app import new_window  # it imports this module

            window = new_window(Opened(Document(load_builtin("demo"))), beside=window)
            self._window.presenting.hand_over(window)
        window.files.work.lesson = path.absolute()
        window.lessons.tour.begin(lesson)
        return window

    def _choose(self) -> None:
        def chosen(paths: list[Path]) -> None:
            with self._window.controller.reporting():
                self.start(paths[0])

        folder = self._window.files.recent.folder
        choose_to_read(self._window, "Open a lesson", folder, "Lessons (*.toml)", chosen)
