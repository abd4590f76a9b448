"""Buttons, drop-downs and segmented choices, each with an accessible name and a tooltip."""

from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QButtonGroup,
    QComboBox,
    QPushButton,
    QStyle,
    QStyleOptionComboBox,
    QToolButton,
    QWidget,
)

from gbviz.gui.plotting.text import elided
from gbviz.gui.widgets.item_views import ShorteningDelegate
from gbviz.gui.widgets.labels import describe
from gbviz.gui.widgets.layout import row


def button(text: str, on_click: Callable[[], object], tip: str = "", role: str = "") -> Any:
    result = QToolButton() if role in ("quiet", "link") else QPushButton()
    result.setText(text)
    result.setProperty("role", role)
    result.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # so that Space still plays after a click
    result.clicked.connect(lambda: on_click())
    describe(result, text or tip, tip)
    return result


class Choice(QComboBox):
    """A drop-down of values. `chosen` fires for the user's choices only."""

    chosen = Signal(object)

    def __init__(self, name: str, options: Mapping[Any, str] | None = None, tip: str = "") -> None:
        super().__init__(maxVisibleItems=24, minimumContentsLength=6)
        describe(self, name, tip)
        self._options: dict[Any, str] = {}
        self.setItemDelegate(ShorteningDelegate(self))  # the default one ignores the style sheet
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        if options:
            self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        else:  # filled later, perhaps with users' very long names
            self.setSizeAdjustPolicy(
                QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
            )
        self.set_options(options or {})
        self.activated.connect(lambda _: self.chosen.emit(self.value))

    @property
    def value(self) -> Any:
        return list(self._options)[self.currentIndex()] if self._options else None

    def set_options(self, options: Mapping[Any, str]) -> None:
        if list(options.items()) != list(self._options.items()):
            value, self._options = self.value, dict(options)
            self.clear()
            self.addItems(list(options.values()))
            self.show_value(value)

    def show_value(self, value: Any) -> None:
        if value in self._options:
            self.setCurrentIndex(list(self._options).index(value))

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 24, 480))
        super().showPopup()

    def paintEvent(self, event: QPaintEvent) -> None:
        option: Any = QStyleOptionComboBox()
        self.initStyleOption(option)
        box, field = QStyle.ComplexControl.CC_ComboBox, QStyle.SubControl.SC_ComboBoxEditField
        room = self.style().subControlRect(box, option, field, self).width()
        option.currentText = elided(option.currentText, room)
        with QPainter(self) as painter:
            self.style().drawComplexControl(box, option, painter, self)
            self.style().drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option, painter, self)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling a panel must not change its settings


class Segments(QWidget):
    """A few options side by side, one of which is on."""

    chosen = Signal(object)

    def __init__(self, options: Mapping[Any, str]) -> None:
        super().__init__()
        self.buttons = {
            value: button(text, lambda value=value: self.chosen.emit(value), role="quiet")  # type: ignore[misc]
            for value, text in options.items()
        }
        group = QButtonGroup(self)
        for each in self.buttons.values():
            each.setCheckable(True)
            each.installEventFilter(self)
            group.addButton(each)
        self.show_value(next(iter(options)))
        self.setLayout(row(*self.buttons.values(), spacing=0))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.KeyPress, QEvent.Type.FocusOut):
            for each in self.buttons.values():  # Qt leaves only one of a group for Tab to reach
                each.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        return False

    @property
    def value(self) -> Any:
        return next(value for value, each in self.buttons.items() if each.isChecked())

    def show_value(self, value: Any) -> None:
        self.buttons[value].setChecked(True)

    def offer(self, values: list[Any]) -> None:
        """Show only these, and fall back to the first if the current one is not among them."""
        for value, each in self.buttons.items():
            each.setVisible(value in values)
        if self.value not in values:
            self.show_value(values[0])
