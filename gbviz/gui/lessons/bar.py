"""A running lesson: the bar with its text, and the setting up of each step."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from gbviz.gui import theme
from gbviz.gui.lessons.data import LessonData
from gbviz.gui.lessons.scene import Scene
from gbviz.gui.lessons.slider import StepSlider
from gbviz.gui.lessons.tasks import TaskWatch
from gbviz.gui.widgets.controls import button
from gbviz.gui.widgets.icons import set_icon
from gbviz.gui.widgets.labels import Line, label, set_role
from gbviz.gui.widgets.layout import STRETCH, column, row
from gbviz.io.preparation.source import Source
from gbviz.model.settings import Settings
from gbviz.state.document import Document
from gbviz.state.jobs.job import FINISH
from gbviz.state.lessons.facts import filled, holds
from gbviz.state.lessons.lesson import Lesson, LessonStep
from gbviz.state.snapshot import Snapshot

if TYPE_CHECKING:
    from gbviz.gui.main_window import MainWindow

_CHANGED = "With your changes, this may no longer hold."
_TEXT_HEIGHT = 38


class LessonBar(QFrame):
    def __init__(self, window: MainWindow) -> None:
        super().__init__()
        self.setObjectName("card")
        self._window, self._controller, self._session = window, window.controller, window.session
        self.lesson: Lesson | None = None
        self.index = 0
        self.claims_hold: bool | None = None  # None until the step's model has been checked
        self._document: Document | None = None  # as the step set it up
        self._awaiting_run = False
        self._scene, self.data = Scene(window), LessonData(window)
        self._writing = self._session.jobs.new(FINISH)
        self.heading, self.warning = label("", "title"), Line("problem")
        self.text = label("", "lesson", wrap=True)
        self.text.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.task = Line("control", 1.17, bold=True)
        self.task_done = False
        self._watch: TaskWatch | None = None
        self.slider = StepSlider(window.controller)
        self.reset_button = button("Reset", self._reset, "Set this step up again", "quiet")
        self.back_button = button("Back", lambda: self.turn(-1), "The step before (Page Up)")
        self.next_button = button(
            "Next", lambda: self.turn(1), "The next step (Page Down)", "primary"
        )
        self.close_button = button("", self.end, "End the lesson (Esc)", "quiet")
        set_icon(self.close_button, "close")
        buttons = self.reset_button, self.back_button, self.next_button, self.close_button
        top = row(self.heading, (self.warning, 1), *buttons)
        layout = column(top, self.text, row((self.task, 99), STRETCH, self.slider), spacing=0)
        layout.setContentsMargins(12, 5, 8, 6)
        self.setLayout(layout)
        self.hide()
        window.beside_panel.insertWidget(0, self)
        window.controller.changed.connect(self._refresh)
        window.controller.restyled.connect(self._lay_out)

    @property
    def step(self) -> LessonStep:
        assert self.lesson is not None
        return self.lesson.steps[self.index]

    def begin(self, lesson: Lesson) -> None:
        self.end()
        self.lesson = lesson
        self.data.forget()
        self._lay_out()
        self._window.turn_page = self.turn
        self.show()
        self._go_to(0)

    def turn(self, pages: int) -> None:
        assert self.lesson is not None
        if self.index + pages == len(self.lesson.steps):
            self.end()
        elif self.index + pages >= 0:
            self._go_to(self.index + pages)

    def end(self) -> None:
        """End the lesson. Everything stays as it is, to be explored further."""
        self.lesson = None
        self._window.turn_page = self._controller.playback.step
        self._writing.cancel()
        self._scene.arrange(None)
        self.slider.show_step(None)
        self.hide()

    def _reset(self) -> None:
        self.data.forget()
        self._scene.undo_cues(kept=[])
        self._go_to(self.index)

    def _go_to(self, index: int) -> None:
        assert self.lesson is not None
        step = self.lesson.steps[index]
        self.data.bring(step, partial(self._show_step, index), partial(self._set_up, index))

    def _show_step(self, index: int) -> None:
        assert self.lesson is not None
        self.index, self._document, self.claims_hold = index, None, None
        self._writing.cancel()
        count = len(self.lesson.steps)
        self.heading.setText(f"{self.lesson.title[:60]} · {index + 1} of {count}")
        self.text.setText(filled(self.step.text, None))
        self._watch, self.task_done = None, False
        self._show_task(filled(self.step.task, None))
        self.warning.setText("")
        self.slider.show_step(None)
        self.back_button.setEnabled(index > 0)
        self.next_button.setText("Next" if index + 1 < count else "Finish")

    def _set_up(self, index: int, source: Source) -> None:
        if self.lesson is None:
            return
        self._show_step(index)
        session, step = self._session, self.step
        settings = Settings.of(source.dataset.target.task, **step.settings)
        self._document = replace(session.document.with_source(source), settings=settings)
        self._controller.playback.play(False)
        self._window.notice.hide()
        session.change(self._document, "Lesson step")
        is_whole = session.is_current and session.run is not None and session.run.is_whole
        if not is_whole:  # else the stage stays, so that a guessed split outlives the step
            session.train()
            self._controller.playback.go_to_end()
        self._awaiting_run = True
        self._scene.arrange(step)
        self.slider.show_step(step)

    def _show_task(self, text: str) -> None:
        """Until the task is done, the button for the next step does not draw the eye."""
        self.task.setVisible(bool(self.step.task))
        mark, color = ("✓", "text") if self.task_done else ("Try it:", "control")
        self.task.setText(f"{mark} {text}", color)
        set_role(self.next_button, "" if self.step.task and not self.task_done else "primary")

    def _lay_out(self) -> None:
        """Room for two lines, so that the view keeps still from a long text to a short one."""
        self.text.setMinimumHeight(theme.px(_TEXT_HEIGHT))
        if self.lesson is not None:
            self._scene.maximise()

    def _refresh(self) -> None:
        session, snapshot = self._session, self._session.snapshot
        if self.lesson is None or self._document is None or snapshot is None:
            return
        self.task_done |= self._watch is not None and self._watch.is_done()
        if not (session.is_current and snapshot.run.finished):
            return
        if self._awaiting_run:
            self._awaiting_run = False
            self._focus(snapshot)
        else:
            step = self.step
            task = (step.then or step.task) if self.task_done else step.task
            self._writing.start(
                lambda _: (
                    filled(step.text, snapshot),
                    filled(task, snapshot),
                    all(holds(c, snapshot) for c in step.claims),
                ),
                self._show_text,
                key=(snapshot, task),
            )
            self._controller.wake()

    def _focus(self, snapshot: Snapshot) -> None:
        step, history, session = self.step, snapshot.history, self._session
        named = {"end": history.last_stage, "best": history.best_test_stage or history.last_stage}
        stage = min(
            named[step.stage] if isinstance(step.stage, str) else step.stage, history.last_stage
        )
        assert self.lesson is not None
        is_chosen = any(each.until == "row" for each in self.lesson.steps[: self.index])
        row = session.focus.row if is_chosen else step.row
        row = row if row < snapshot.data.n_rows else 0
        session.look(
            stage=stage, part=0, row=row, node=None, selection=None, feature=None, score=None
        )
        shown = session.snapshot
        if step.node is not None and shown and stage and step.node < shown.tree.n_nodes:
            session.choose_node(step.node)
        if step.play:
            self._controller.playback.play_from_start()
        self._scene.give_cues()
        self._watch = TaskWatch(self._session, step.until) if step.until else None
        self._controller.notify()

    def _show_text(self, written: tuple[str, str, bool]) -> None:
        text, task, self.claims_hold = written
        self._show_task(task)
        self.text.setText(text)
        self.warning.setText("" if self.claims_hold else _CHANGED)
