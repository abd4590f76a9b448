"""A step's text above its controls, at one height for the whole lesson."""

import html

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

from gbviz.gui import theme
from gbviz.gui.widgets.labels import label
from gbviz.gui.widgets.layout import column
from gbviz.state.lessons.facts import filled
from gbviz.state.lessons.lesson import Lesson, LessonStep

_CONTROLS_HEIGHT = 32  # pixels; two lines of a reason fit
_LEAST_HEIGHT, _MOST_RESERVED = 38, 112
_MOST_MEASURED = 100  # texts
_USUAL_FACT = "0.000"


class TextBox(QWidget):
    def __init__(self, controls: QWidget) -> None:
        super().__init__()
        self._controls = controls
        self._steps: list[LessonStep] = []
        self.text, self._gauge = label("", "lesson", wrap=True), label("", "lesson", wrap=True)
        self._gauge.setParent(self)
        self._gauge.hide()
        self.text.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._shown = "", ""
        self._reserved = 0
        self.setLayout(column((self.text, 1), controls, spacing=0))

    def make_room(self, lesson: Lesson | None) -> None:
        """Reserve what the lesson's fullest step needs, so that the view below keeps still."""
        self._steps = [
            each for step in (lesson.steps if lesson else ()) for each in (step, step.revealed)
        ][:_MOST_MEASURED]
        self.fit()

    def show_text(self, text: str, question: str, has_controls: bool) -> None:
        self._shown = text, question
        self._controls.setVisible(has_controls)
        _write(self.text, text, question)
        self._grow()

    def fit(self) -> None:
        """Measure again, for another width or theme."""
        self._controls.setMinimumHeight(theme.px(_CONTROLS_HEIGHT))
        needs = [theme.px(_LEAST_HEIGHT)]
        asked = False
        for step in self._steps:
            question = step.ask.question if step.ask else ""
            _write(self._gauge, *(filled(t, None, _USUAL_FACT) for t in (step.text, question)))
            needs.append(self._height(self._gauge, asked or step.has_controls))
            asked = step.ask is not None  # its answer stays under the next text
        self._reserved = min(max(needs), theme.px(_MOST_RESERVED))
        _write(self.text, *self._shown)
        self._grow()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self.fit()

    def _grow(self) -> None:
        needed = self._height(self.text, not self._controls.isHidden())
        self.setFixedHeight(max(self._reserved, min(needed, self.window().height() // 2)))

    def _height(self, text: QLabel, has_controls: bool) -> int:
        text.ensurePolished()
        return text.heightForWidth(self.width()) + theme.px(_CONTROLS_HEIGHT) * has_controls


def _write(target: QLabel, text: str, question: str) -> None:
    target.setTextFormat(Qt.TextFormat.RichText if question else Qt.TextFormat.PlainText)
    asked = f'<span style="color: {theme.colors.control}; font-weight: 600">'
    target.setText(
        f"{html.escape(text)} {asked}{html.escape(question)}</span>" if question else text
    )
