"""A running lesson: the bar with its text, and the way from step to step."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from gbviz.gui import theme
from gbviz.gui.lessons.answer_row import AnswerRow
from gbviz.gui.lessons.data import LessonData
from gbviz.gui.lessons.scene import Scene
from gbviz.gui.lessons.slider import StepSlider
from gbviz.gui.lessons.tasks import TaskWatch
from gbviz.gui.lessons.text_box import TextBox
from gbviz.gui.widgets.controls import button
from gbviz.gui.widgets.icons import set_icon
from gbviz.gui.widgets.labels import Line, describe, label, set_role
from gbviz.gui.widgets.layout import STRETCH, column, holding, row
from gbviz.io.preparation.source import Source
from gbviz.model.settings import Settings
from gbviz.state.jobs.job import FINISH
from gbviz.state.lessons.lesson import Lesson, LessonStep
from gbviz.state.lessons.wording import Wording, wording
from gbviz.state.snapshot import Snapshot

if TYPE_CHECKING:
    from gbviz.gui.main_window import MainWindow

_CHANGED = "With your changes, this may no longer hold."
_MOVED_ON = "The picture has moved on from the text. Reset goes back."
_NEXT_PIXELS = 104  # for any of its texts, so that the buttons keep their places


class LessonBar(QFrame):
    sequel_chosen = Signal()

    def __init__(self, window: MainWindow) -> None:
        super().__init__()
        self.setObjectName("card")
        self._window, self._controller, self._session = window, window.controller, window.session
        self.lesson: Lesson | None = None
        self.index = 0
        self.claims_hold: bool | None = None  # None until the step's model has been checked
        self.task_done = False
        self._is_set_up = self._awaiting_run = self._is_revealed = self._has_sequel = False
        self._was_asked = False  # whether the question was on show before its answer
        self._watch: TaskWatch | None = None
        self._scene, self.data = Scene(window), LessonData(window)
        self._writing = self._session.jobs.new(FINISH)
        self.heading, self.warning = label("", "title"), Line("problem")
        self.answers, self.slider = AnswerRow(self._controller), StepSlider(self._controller)
        self.answers.answered.connect(partial(self._reveal, is_earned=True))
        self.task = Line("control", 1.17, bold=True)
        self._controls = row(self.answers, (self.task, 99), STRETCH, self.slider, spacing=12)
        self._box = TextBox(holding(self._controls))
        self.text = self._box.text
        self.sequel_button = button("Next lesson", self.sequel_chosen.emit, role="primary")
        self.reset_button = button("Reset", self._reset, "Set this step up again", "quiet")
        self.back_button = button("Back", lambda: self.turn(-1), "The step before (Page Up)")
        self.next_button = button("Next", lambda: self.turn(1), "Go on (Page Down)", "primary")
        self.close_button = button("", self.end, "End the lesson (Esc)", "quiet")
        set_icon(self.close_button, "close")
        buttons = self.reset_button, self.back_button, self.next_button, self.close_button
        top = row(self.heading, (self.warning, 1), self.sequel_button, *buttons)
        layout = column(top, self._box, spacing=2)
        layout.setContentsMargins(12, 5, 8, 4)
        self.setLayout(layout)
        self.hide()
        window.beside_panel.insertWidget(0, self)
        window.controller.changed.connect(self._refresh)
        window.controller.restyled.connect(self._lay_out)

    @property
    def step(self) -> LessonStep:
        """As it stands: once its question is answered, it has none."""
        assert self.lesson is not None
        step = self.lesson.steps[self.index]
        return step.revealed if self._is_revealed else step

    def begin(self, lesson: Lesson, sequel: str = "") -> None:
        """`sequel` is the title of the lesson to offer at the end."""
        self.end()
        self.lesson, self._has_sequel = lesson, bool(sequel)
        describe(self.sequel_button, "Next lesson", sequel)
        self.data.forget()
        self._box.make_room(lesson)
        self._lay_out()
        self._window.turn_page = self.turn
        self._show_step(0)
        self.show()
        self._go_to(0)

    def turn(self, pages: int) -> None:
        """Go on or back. On from an open question is its answer."""
        assert self.lesson is not None
        if pages > 0 and self.step.ask is not None:
            self._reveal(is_earned=False)
        elif self.index + pages == len(self.lesson.steps):
            self.end()
        elif self.index + pages >= 0:
            self._go_to(self.index + pages)

    def end(self) -> None:
        """End the lesson. The model stays as it is, to be explored further."""
        self.lesson = None
        self._window.turn_page = self._controller.playback.step
        self._writing.cancel()
        self.answers.show_question(None)
        self.slider.show_step(None)
        self._scene.arrange(None)
        self.hide()

    def _reset(self) -> None:
        self.data.forget()
        self._scene.undo_cues(kept=[])
        self._go_to(self.index)

    def _go_to(self, index: int) -> None:
        assert self.lesson is not None
        step = self.lesson.steps[index]
        if index < self.index:  # earlier steps speak of the rows as they were
            self.data.drop_adopted_edits()
        self.data.bring(step, partial(self._show_step, index), self._set_up)

    def _show_step(self, index: int) -> None:
        assert self.lesson is not None
        self.index, self._is_set_up, self._is_revealed = index, False, False
        self._was_asked = False
        self.heading.setText(f"{self.lesson.title[:60]} · {index + 1} of {len(self.lesson.steps)}")
        self.back_button.setEnabled(index > 0)
        self.answers.show_question(self.step.ask)
        self.slider.show_step(None)
        self._start_writing()

    def _start_writing(self) -> None:
        self._writing.cancel()
        self._watch, self.task_done = None, False
        self._show_text(wording(self.step, None))

    def _set_up(self, source: Source) -> None:
        if self.lesson is None:
            return
        session = self._session
        settings = Settings.of(source.dataset.target.task, **self.step.settings)
        self._controller.playback.play(False)
        self._window.notice.hide()
        document = replace(session.document.with_source(source), settings=settings)
        session.change(document, "Lesson step")
        is_whole = session.is_current and session.run is not None and session.run.is_whole
        if not is_whole:  # else the stage stays, so that a guessed split outlives the step
            session.train()
            self._controller.playback.go_to_end()
        self._is_set_up = True
        self._arrange()

    def _arrange(self) -> None:
        self._awaiting_run = True
        self._scene.arrange(self.step)
        self.slider.show_step(self.step)
        self._refresh()

    def _reveal(self, is_earned: bool) -> None:
        self.answers.reveal(is_earned)
        self._is_revealed = True
        self._start_writing()
        if self._is_set_up and "settings" in self._reveals:
            self._set_up(self._session.document.source)
        elif self._is_set_up:
            self._arrange()

    @property
    def _reveals(self) -> Collection[str]:
        """The keys that the answer changes."""
        assert self.lesson is not None
        ask = self.lesson.steps[self.index].ask
        return ask.reveal.keys() if ask else ()

    def _lay_out(self) -> None:
        self.next_button.setMinimumWidth(theme.px(_NEXT_PIXELS))
        self._box.fit()
        if self.lesson is not None:
            self._scene.maximise()

    def _refresh(self) -> None:
        session, snapshot = self._session, self._session.snapshot
        if self.lesson is None or not self._is_set_up or snapshot is None:
            return
        if self.step.until == "data":
            self.data.adopt_edits()
        self.task_done |= self._watch is not None and self._watch.is_done()
        if not (session.is_current and snapshot.run.finished):
            return
        if self._awaiting_run:
            self._awaiting_run = False
            self._focus(snapshot)
        else:
            step, is_done = self.step, self.task_done and not self.step.goal
            self._writing.start(
                lambda _: wording(step, snapshot, is_done), self._show_text, key=(snapshot, is_done)
            )
            self._controller.wake()

    def _focus(self, snapshot: Snapshot) -> None:
        assert self.lesson is not None
        step, session = self.step, self._session
        look = step.focus_on(snapshot.run)
        if any(each.until == "row" for each in self.lesson.steps[: self.index]):
            look["row"] = session.focus.row if session.focus.row < snapshot.data.n_rows else 0
        if self._was_asked:  # what the learner looks at stays, unless the answer moves it
            moved = {*self._reveals, *["stage", "selection"] * ("settings" in self._reveals)}
            if step.follows is not None:  # or the new text is about the step's own stage or row
                clicked = self.lesson.steps[self.index].ask.click  # type: ignore[union-attr]
                moved |= {"stage", "row"} - {*step.follows, clicked}
            look = {key: value for key, value in look.items() if key in moved}  # type: ignore[assignment]
        session.look(**look)
        if look.get("node") is not None:
            session.choose_node(look["node"])
        if step.play:
            self._controller.playback.play_from_start()
        self._scene.give_cues()
        self._watch = TaskWatch(session, step.until) if step.until and not step.goal else None
        if step.ask is not None:
            self._was_asked = True
            self.answers.open(step)
        self._controller.notify()

    def _show_text(self, written: Wording) -> None:
        """Until the task is done or the question answered, Next does not draw the eye."""
        assert self.lesson is not None
        step, self.claims_hold = self.step, written.claims_hold
        self._box.show_text(written.text, written.question, step.has_controls or self._is_revealed)
        self._controls.setStretchFactor(self.answers, 0 if step.task else 99)
        self.answers.show_choices(written.choices)
        if written.claims_hold is False:
            self.warning.setText(_CHANGED, "problem")
        else:
            self.warning.setText(_MOVED_ON if written.has_moved_on else "", "muted")
        if step.goal:
            self.task_done = written.task_done
        self.task.setVisible(bool(step.task))
        mark, color = ("✓", "text") if self.task_done else ("Try it:", "control")
        self.task.setText(f"{mark} {written.task}", color)
        is_last = self.index + 1 == len(self.lesson.steps) and step.ask is None
        self.sequel_button.setVisible(is_last and self._has_sequel)
        self.next_button.setText("Show answer" if step.ask else "Finish" if is_last else "Next")
        self.next_button.setAccessibleName(self.next_button.text())
        is_open = step.ask is not None or (step.task and not self.task_done)
        set_role(self.next_button, "" if is_open or (is_last and self._has_sequel) else "primary")
