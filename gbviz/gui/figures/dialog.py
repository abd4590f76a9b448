"""Asks what to export, in which format and at what size, and then where to."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QFormLayout, QLayout, QSpinBox

from gbviz.gui.figures.animation import DEFAULT_SPEED, FASTEST, animation_stages, default_step
from gbviz.gui.figures.figure import FORMATS, LONGEST_SIDE, Figure, default_scale, subject_of
from gbviz.gui.figures.saving import Saver
from gbviz.gui.view import View
from gbviz.gui.widgets.controls import Choice, button
from gbviz.gui.widgets.labels import describe, label, set_role
from gbviz.gui.widgets.layout import STRETCH, column, row
from gbviz.text.numbers import counted
from gbviz.utils.errors import GbvizError

if TYPE_CHECKING:
    from gbviz.gui.main_window import MainWindow

_FOLDER = "figures/folder"


class FigureDialog(QDialog):
    def __init__(
        self, window: MainWindow, saver: Saver, views: list[View], view: View | None, suffix: str
    ) -> None:
        super().__init__(window)
        self.setWindowTitle("Export figure")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._window, self._saver = window, saver
        self._last_stage = last = window.session.run.history.last_stage if window.session.run else 0
        titles: dict[View | None, str] = {each: each.title.text() for each in views}
        self.subject = Choice("Figure of", {**titles, None: "The whole window"})
        self.format = Choice("Format", FORMATS)
        self.across = self._number("Width", 1, LONGEST_SIDE, 1)
        self.down = self._number("Height", 1, LONGEST_SIDE, 1)
        self.scale = Choice("Sharpness", {n: f"{n}×" for n in (1, 2, 3, 4)}, "Pixels per unit")
        self.first = self._number("First stage", 0, last, 0)
        self.last = self._number("Last stage", 0, last, last)
        self.step = self._number("Stages per frame", 1, max(last, 1), default_step(last))
        self.speed = self._number("Frames a second", 1, FASTEST, DEFAULT_SPEED)
        self.outcome = label(wrap=True)
        self.outcome.setMinimumHeight(2 * self.outcome.fontMetrics().lineSpacing() + 4)
        self.copy_button = button("Copy", self._copy, "Copy a picture of this size")
        self.save_button = button("Save…", self._ask_where, role="primary")
        self.save_button.setDefault(True)
        self._stages = row(self.first, label("to"), self.last, label("every"), self.step)
        self._form = QFormLayout()
        self._form.addRow("Figure of", self.subject)
        self._form.addRow("Format", self.format)
        self._form.addRow("Size", row((self.across, 1), label("×"), (self.down, 1)))
        self._form.addRow("Sharpness", self.scale)
        self._form.addRow("Stages", self._stages)
        self._form.addRow("Frames a second", self.speed)
        buttons = row(self.copy_button, STRETCH, button("Cancel", self.reject), self.save_button)
        layout = column(self._form, self.outcome, buttons, spacing=10)
        layout.setContentsMargins(16, 14, 16, 14)
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self.setLayout(layout)
        self.subject.show_value(view)
        self.format.show_value(suffix)
        self.subject.chosen.connect(self._show_size)
        self.format.chosen.connect(self._show_format)
        self.scale.chosen.connect(self._show_outcome)
        for field in self.findChildren(QSpinBox):
            field.valueChanged.connect(self._show_outcome)
        self._show_size()
        self._show_format()

    def _number(self, name: str, low: int, high: int, value: int) -> QSpinBox:
        field = QSpinBox(minimum=low, maximum=high)
        field.setAlignment(Qt.AlignmentFlag.AlignRight)
        field.setValue(value)
        describe(field, name)
        return field

    @property
    def _is_vector(self) -> bool:
        return self.format.value in (".svg", ".pdf")

    def _figure(self) -> Figure:
        size = self.across.value(), self.down.value()
        return Figure.of(self._window, self.subject.value, size, self.scale.value)

    def _animation_stages(self) -> list[int]:
        first, last, step = self.first.value(), self.last.value(), self.step.value()
        return animation_stages(first, last, step, self._last_stage)

    def _show_size(self) -> None:
        subject = subject_of(self._window, self.subject.value)
        self.across.setValue(subject.width())
        self.down.setValue(subject.height())
        self._show_outcome()

    def _show_format(self) -> None:
        self.scale.show_value(default_scale(self.format.value))
        self._form.setRowVisible(self.scale, not self._is_vector)
        self._form.setRowVisible(self._stages, self.format.value == ".gif")
        self._form.setRowVisible(self.speed, self.format.value == ".gif")
        self.copy_button.setVisible(self.format.value == ".png")
        self._show_outcome()

    def _show_outcome(self) -> None:
        try:
            size, possible = self._figure().pixel_size, True
            text = f"{size.width()}×{size.height()} pixels"
            if self._is_vector:
                text = "Lines and text stay sharp at any zoom."
            elif self.format.value == ".gif":
                text = f"{counted(len(self._animation_stages()), 'frame')} of {text}"
        except GbvizError as error:
            text, possible = str(error), False
        self.outcome.setText(text)
        set_role(self.outcome, "muted" if possible else "problem")
        for each in (self.copy_button, self.save_button):
            each.setEnabled(possible)

    def _copy(self) -> None:
        self._saver.copy(self._figure())
        self.accept()

    def _ask_where(self) -> None:
        suffix, view = self.format.value, self.subject.value
        kinds = f"{FORMATS[suffix]} (*{suffix})"
        chooser = QFileDialog(self, "Export figure", self._window.recall(_FOLDER, ""), kinds)
        chooser.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        chooser.setDefaultSuffix(suffix)
        chooser.selectFile(f"{view.name if view else 'gbviz'}{suffix}")
        chooser.fileSelected.connect(self._save)
        chooser.finished.connect(chooser.deleteLater)
        chooser.open()

    def _save(self, name: str) -> None:
        path, suffix = Path(name), self.format.value
        self._window.remember(_FOLDER, str(path.parent))
        self.accept()
        with self._window.controller.reporting():
            if suffix == ".gif":
                self._saver.save_animation(
                    self._figure(), path, self._animation_stages(), self.speed.value()
                )
            else:
                self._saver.save(self._figure(), path, suffix)
