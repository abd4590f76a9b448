"""The Learn menu: the welcome, the tour and the lessons."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QPoint

from gbviz.gui.files.prompts import choose_to_read
from gbviz.gui.lessons.bar import LessonBar
from gbviz.gui.lessons.cues import check_views
from gbviz.gui.lessons.welcome import Welcome
from gbviz.gui.widgets.controls import button
from gbviz.io.builtin import load_builtin
from gbviz.state.document import Document
from gbviz.state.files.opening import Opened
from gbviz.state.focus import Focus
from gbviz.state.lessons.course import PARTS, lesson_after, number_of, title_of
from gbviz.state.lessons.lesson import Lesson, builtin_lessons, read_lesson, tour_path

if TYPE_CHECKING:
    from gbviz.gui.main_window import MainWindow


class Lessons(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window, self.bar = window, LessonBar(window)
        self._sequel: Path | None = None
        self.bar.sequel_chosen.connect(self._start_sequel)
        tour = partial(self.start, tour_path())
        opening = window.commands["Open"].trigger
        self.welcome = Welcome(window, tour, self._play_demo, opening)
        add, menu = partial(window.add_command, "Learn"), window.menus["Learn"]
        add("&Welcome", self.welcome.greet)
        add("&Two-minute tour", tour)
        for path in builtin_lessons():
            if (number := number_of(path)) in PARTS:
                menu.addSeparator()
                menu.addAction(PARTS[number]).setEnabled(False)
            key = f"\u2007&{number}" if number < 10 else number  # a space as wide as a digit
            add(f"{key}  {title_of(path)}", partial(self.start, path))
        menu.addSeparator()
        add("&Open a lesson…", self._choose)
        self.button = button("Learn ▾", self._show_menu, "The tour and the lessons", "link")
        window.beside_tabs.insertWidget(0, self.button)

    def greet_newcomer(self) -> None:
        """Show the welcome, if this is the first time that the demo opens."""
        window = self._window
        if window.session.document.source.builtin == "demo" and not window.recall("greeted", False):
            window.remember("greeted", True)
            self.welcome.greet()

    def leave(self) -> None:
        """Close the welcome, or else end the lesson."""
        if self.welcome.isVisible():
            self.welcome.hide()
        elif self.bar.lesson is not None:
            self.bar.end()

    def start(self, path: Path) -> MainWindow:
        """Start a lesson: here, or in a new window if this one holds the user's own work."""
        check_views(lesson := read_lesson(path))
        self.welcome.hide()
        window = self._window_without_work()
        window.files.work.lesson = path.absolute()
        window.lessons.play(lesson, lesson_after(path))
        return window

    def play(self, lesson: Lesson, sequel: Path | None) -> None:
        """Play a lesson in this window, whatever it holds."""
        self._sequel = sequel
        self.bar.begin(lesson, title_of(sequel) if sequel else "")

    def _start_sequel(self) -> None:
        assert self._sequel is not None
        self.bar.end()
        with self._window.controller.reporting():
            self.start(self._sequel)

    def _window_without_work(self) -> MainWindow:
        window = self._window
        work, source = window.files.work, window.session.document.source
        is_given = source.builtin or source in self.bar.data.sources
        if work.path or work.unsaved(pins=False) or not is_given:
            from gbviz.gui.app import new_window  # it imports this module

            window = new_window(Opened(Document(load_builtin("demo"))), beside=window)
            self._window.presenting.hand_over(window)
        return window

    def _play_demo(self) -> None:
        window = self._window_without_work()
        window.lessons.bar.end()
        session, source = window.session, window.session.document.source
        source = source if source.builtin == "demo" else load_builtin("demo")
        demo = Document(source, pins=session.document.pins)
        session.change(demo, "Open the demo", focus=Focus(flipped=session.focus.flipped))
        window.controller.playback.play_from_start()

    def _show_menu(self) -> None:
        menu = self._window.menus["Learn"]
        corner = self.button.rect().bottomRight() - QPoint(menu.sizeHint().width(), 0)
        menu.popup(self.button.mapToGlobal(corner))

    def _choose(self) -> None:
        def chosen(paths: list[Path]) -> None:
            with self._window.controller.reporting():
                self.start(paths[0])

        folder = self._window.files.recent.folder
        choose_to_read(self._window, "Open a lesson", folder, "Lessons (*.toml)", chosen)
