"""Small widgets that keep users' text as text and give every control a name."""

import html
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from PySide6.QtCore import QEvent, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QBoxLayout,
    QButtonGroup,
    QComboBox,
    QHeaderView,
    QLabel,
    QLayout,
    QPushButton,
    QSizePolicy,
    QSplitter,
    QStyle,
    QStyleOptionComboBox,
    QTableView,
    QToolButton,
    QToolTip,
    QWidget,
)

from gbviz.gui import theme
from gbviz.gui.canvas import draw_text, elided, text_height, text_width
from gbviz.gui.item_views import ShorteningDelegate, TableView

STRETCH = None  # in `row` and `column`, the space that takes up the slack

_SMALLEST_SUM = 0.85  # the size that large type shrinks to, at most


def tip_text(text: str) -> str:
    """Qt guesses whether a tooltip is HTML, so every tooltip goes through this."""
    return "<qt>" + html.escape(text[:2000]).replace("\n", "<br>") + "</qt>" if text else ""


def show_tip(widget: QWidget, event: QMouseEvent, text: str | None) -> None:
    if text:
        unbroken = tip_text(text).replace("<qt>", "<qt style='white-space:pre'>")
        longest = max(map(len, text.splitlines()))
        shown = unbroken if longest < 80 else tip_text(text)
        QToolTip.showText(event.globalPosition().toPoint(), shown, widget)
    else:
        QToolTip.hideText()


def describe(widget: QWidget, name: str, tip: str = "") -> None:
    widget.setAccessibleName(name)
    widget.setToolTip(tip_text(tip or name))


def set_role(widget: QWidget, role: str) -> None:
    """A look from assets/window.qss: title, muted, problem, primary, icon, quiet or pointed."""
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.style().polish(widget)


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    result = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    result.setProperty("role", role)
    return result


def button(text: str, on_click: Callable[[], object], tip: str = "", role: str = "") -> Any:
    result = QToolButton() if role == "quiet" else QPushButton()
    result.setText(text)
    result.setProperty("role", role)
    result.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # so that Space still plays after a click
    result.clicked.connect(lambda: on_click())
    describe(result, text or tip, tip)
    return result


def row(*items: Any, spacing: int = 6) -> QBoxLayout:
    """Items are widgets, layouts, STRETCH, or (item, stretch) pairs."""
    return _box(QBoxLayout.Direction.LeftToRight, items, spacing)


def column(*items: Any, spacing: int = 6) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, items, spacing)


def holding(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def _box(direction: QBoxLayout.Direction, items: Iterable[Any], spacing: int) -> QBoxLayout:
    layout = QBoxLayout(direction)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    for entry in items:
        item, stretch = entry if isinstance(entry, tuple) else (entry, 0)
        if item is STRETCH:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item, stretch)
        else:
            layout.addWidget(item, stretch)
    return layout


class _Splitter(QSplitter):
    """Qt would lay out and repaint every panel whenever a label in one of them changes."""

    _needs: object = None

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            parts = filter(None, map(self.widget, range(self.count())))
            needs = [
                (part.isHidden(), part.minimumSize() or part.minimumSizeHint(), part.maximumSize())
                for part in parts
            ]
            if needs == self._needs:
                return True
            self._needs = needs
        return super().event(event)


def splitter(name: str, *parts: tuple[QWidget, int], vertical: bool = False) -> QSplitter:
    """Parts are (widget, share). The window remembers the sizes under `name`."""
    result = _Splitter(Qt.Orientation.Vertical if vertical else Qt.Orientation.Horizontal)
    result.setObjectName(name)
    result.setHandleWidth(7)
    result.setChildrenCollapsible(False)
    for widget, _ in parts:
        result.addWidget(widget)
    result.setSizes([share * 100 for _, share in parts])
    return result


def table_view(name: str, model: Any) -> QTableView:
    """A plain table of one line per row."""
    view = TableView()
    view.setTabKeyNavigation(False)
    view.setAccessibleName(name)
    view.setModel(model)
    view.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
    view.verticalHeader().hide()
    view.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
    view.horizontalHeader().setHighlightSections(False)
    fit_rows(view)
    return view


def fit_rows(view: QTableView) -> None:
    view.verticalHeader().setMinimumSectionSize(8)
    view.verticalHeader().setDefaultSectionSize(theme.px(20))


class Line(QWidget):
    """One line that is shortened to fit, and that changes at 60 frames a second without layout."""

    def __init__(self, color: str = "muted", size: float = 1.0, bold: bool = False) -> None:
        super().__init__()
        self._text, self._color, self._size, self._bold = "", color, size, bold
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def text(self) -> str:
        return self._text

    def setText(self, text: str, color: str | None = None) -> None:
        """`color` names a field of `theme.Colors`."""
        if (text, color or self._color) != (self._text, self._color):
            self._text, self._color = text, color or self._color
            self.update()

    def sizeHint(self) -> QSize:
        return QSize(40, round(text_height(self._size)) + 2)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip:
            cut_off = text_width(self._text, self._size, self._bold) > self.width()
            self.setToolTip(tip_text(self._text if cut_off else ""))
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        size = self._size
        least = _SMALLEST_SUM if size > 1 else size
        while size > least and text_width(self._text, size, self._bold) > self.width():
            size = round(size - 0.1, 1)  # large type shrinks before it is cut
        with QPainter(self) as painter:
            color = getattr(theme.colors, self._color)
            draw_text(painter, QRectF(self.rect()), self._text, color, "left", size, self._bold)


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
            group.addButton(each)
        self.show_value(next(iter(options)))
        self.setLayout(row(*self.buttons.values(), spacing=0))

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
