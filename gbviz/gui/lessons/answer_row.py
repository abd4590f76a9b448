"""Where a step's question is answered: a field or the choices, and what is said of the answer."""

from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from gbviz.gui import theme
from gbviz.gui.controller import Controller
from gbviz.gui.widgets.controls import button
from gbviz.gui.widgets.labels import describe, label, set_role
from gbviz.gui.widgets.layout import holding, row
from gbviz.state.lessons.facts import filled
from gbviz.state.lessons.lesson import LessonStep
from gbviz.state.lessons.marking import NO_ANSWER, Solution, as_answered, mark, solve
from gbviz.state.lessons.question import Ask
from gbviz.state.snapshot import Snapshot
from gbviz.text.answers import Marking
from gbviz.text.numbers import counted

_FIELD_PIXELS = 100


class AnswerRow(QWidget):
    answered = Signal()  # rightly

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller, self._session = controller, controller.session
        self._step: LessonStep | None = None  # while it takes answers
        self._job = self._session.jobs.new()
        self._marked: object = None  # the document that the remark is about
        self.field = QLineEdit(placeholderText="Your answer")
        describe(self.field, "Your answer", "A number, such as −2.5, 1/3 or 40%")
        self.field.returnPressed.connect(self._check)
        self.check_button = button("Check", self._check, "Check the answer (Enter)", "primary")
        self.choices: list[Any] = []
        self._choice_row = row()
        self._typing = holding(row(self.field, self.check_button))
        self.remark = label("", wrap=True)
        self.setLayout(row(self._typing, self._choice_row, (self.remark, 1), spacing=8))
        self.hide()
        self._session.picked = self._picked
        controller.changed.connect(self._drop_stale_remark)
        controller.restyled.connect(self._restyle)
        self._restyle()

    def show_question(self, ask: Ask | None) -> None:
        """Show the controls, which take answers after `open`."""
        self._close()
        self.field.clear()
        self._say(_how_to_answer(ask) if ask else "", "muted", False)
        self.setVisible(ask is not None)
        self._typing.setVisible(bool(ask and ask.number))
        for at, choice in enumerate(ask.choices if ask else ()):
            self.choices.append(button("", partial(self._give, at), "Choose this answer"))
            self._choice_row.addWidget(self.choices[-1])
            self._name(at, filled(choice.text, None))

    def open(self, step: LessonStep) -> None:
        self._step = step
        if step.ask and step.ask.number:
            self.field.setFocus(Qt.FocusReason.OtherFocusReason)

    def show_choices(self, texts: list[str]) -> None:
        for at, text in enumerate(texts[: len(self.choices)]):
            self._name(at, text)

    def reveal(self, is_earned: bool) -> None:
        """Take no more answers, and give the right one for the model as it stands."""
        asked = self._asked()
        self._close()
        self._say("", "answer", False)
        if asked is not None:
            ask, snapshot = asked
            # With other settings, the same number would be another node.
            show = partial(
                self._show_solution, None if "settings" in ask.reveal else snapshot, is_earned
            )
            self._job.start(partial(solve, ask, snapshot), show)
            self._controller.wake()

    def _asked(self) -> tuple[Ask, Snapshot] | None:
        step, shown = self._step, self._session.snapshot
        return (step.ask, as_answered(step, shown)) if step and step.ask and shown else None

    def _close(self) -> None:
        self._step = None
        self._job.cancel()
        if self.isAncestorOf(self.window().focusWidget() or self.window()):
            self.window().setFocus()
        self._typing.hide()
        for each in self.choices:
            each.hide()
            each.deleteLater()
        self.choices = []

    def _name(self, at: int, text: str) -> None:
        self.choices[at].setText(text.replace("&", "&&"))
        self.choices[at].setAccessibleName(text)

    def _check(self) -> None:
        self._give(self.field.text())

    def _picked(self, what: str) -> None:
        ask = self._step.ask if self._step else None
        if ask is not None and what == ask.click.replace("leaf", "node"):
            self._give(None)

    def _give(self, given: str | int | None) -> None:
        if asked := self._asked():
            ask, snapshot = asked
            self._job.start(lambda _: mark(ask, given, snapshot), self._show_marking)
            self._controller.wake()

    def _show_marking(self, marking: Marking) -> None:
        if marking.is_right:
            self.answered.emit()
        elif marking.is_attempt:
            self._say(f"✗ {marking.reason}", "problem")
        else:
            self._say(marking.reason, "muted")
        self.field.selectAll()

    def _show_solution(
        self, asked: Snapshot | None, is_earned: bool, solution: Solution | None
    ) -> None:
        if solution is None:
            self._say(NO_ANSWER, "muted")
            return
        self._say(f"{'✓ Right:' if is_earned else 'Answer:'} {solution.text}", "answer")
        look, session = solution.look, self._session
        if (
            asked
            and session.run is asked.run
            and ("node" not in look or session.focus.stage == asked.stage)
        ):
            session.look(**look)
            if "node" in look:
                session.choose_node(look["node"])

    def _say(self, text: str, role: str, is_marking: bool = True) -> None:
        self._marked = self._session.document if is_marking else None
        self.remark.setWordWrap(role != "answer")
        self.remark.setText(text)
        set_role(self.remark, role)

    def _drop_stale_remark(self) -> None:
        if self._marked not in (None, self._session.document):
            self._say("", "muted", is_marking=False)

    def _restyle(self) -> None:
        self.field.setFixedWidth(theme.px(_FIELD_PIXELS))


def _how_to_answer(ask: Ask) -> str:
    if ask.number:
        return f"Just the number: exact, or to {counted(ask.digits, 'significant digit')}."
    return f"Click a {ask.click} below." if ask.click else ""
