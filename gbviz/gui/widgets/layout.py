"""Rows, columns and splitters, to lay widgets out in one expression."""

from collections.abc import Iterable
from typing import Any

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QLayout, QSizePolicy, QSplitter, QToolButton, QWidget

STRETCH = None  # in `row` and `column`, the space that takes up the slack

_LEAST_FOR_TWO = 450  # pixels of height, for one row of panels above another


def row(*items: Any, spacing: int = 6) -> QBoxLayout:
    """A horizontal layout. Items are widgets, layouts, STRETCH, or (item, stretch) pairs."""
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

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # Qt lays out at once for a part that is shown, so hiding it again is a change too.
        if event.type() in (QEvent.Type.ShowToParent, QEvent.Type.HideToParent):
            self._needs = None
        return False


def splitter(name: str, *parts: tuple[QWidget, int], vertical: bool = False) -> QSplitter:
    """Panels with draggable borders.

    Parts are (widget, share). The window remembers the sizes under `name`.
    """
    result = _Splitter(Qt.Orientation.Vertical if vertical else Qt.Orientation.Horizontal)
    result.setObjectName(name)
    result.setHandleWidth(7)
    result.setChildrenCollapsible(False)
    for widget, _ in parts:
        result.addWidget(widget)
        widget.installEventFilter(result)
    result.setSizes([share * 100 for _, share in parts])
    return result


class Halves(QWidget):
    """A vertical `splitter` of two parts, given as (widget, share, title).

    Where there is room for only one, the other folds into a bar with its title, which unfolds it.
    """

    shortened = Signal(bool)  # whether there is now room for only one

    def __init__(self, name: str, *parts: tuple[QWidget, int, str]) -> None:
        super().__init__()
        self._halves = [widget for widget, _, _ in parts]
        self._open, self._is_short = self._halves[0], False
        self.bars = [self._bar(widget, title) for widget, _, title in parts]
        both = splitter(name, *((widget, share) for widget, share, _ in parts), vertical=True)
        self.setLayout(column(self.bars[0], (both, 1), self.bars[1], spacing=2))
        for bar in self.bars:
            bar.hide()
        for half in self._halves:
            half.installEventFilter(self)

    def _bar(self, half: QWidget, title: str) -> QToolButton:
        bar = QToolButton()
        bar.setText(f"Show {title}")
        bar.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        bar.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        bar.clicked.connect(lambda: self.unfold(half))
        return bar

    def unfold(self, widget: QWidget) -> None:
        """Open the half that holds this widget."""
        had_focus = any(bar.hasFocus() for bar in self.bars)
        self._open = next((half for half in self._halves if half.isAncestorOf(widget)), self._open)
        if self._is_short:
            self._fold()
        if had_focus:
            self.bars[self._open is self._halves[0]].setFocus()

    def _fold(self) -> None:
        for half, bar in zip(self._halves, self.bars, strict=True):
            is_folded = self._is_short and half is not self._open
            half.setHidden(is_folded)
            bar.setVisible(is_folded)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if (is_short := self.height() < _LEAST_FOR_TWO) != self._is_short:
            self._is_short = is_short
            if is_short and self._open.isHidden():  # a panel of the other half is maximised
                self._open = self._halves[self._open is self._halves[0]]
            self._fold()
            self.shortened.emit(is_short)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShowToParent and self._is_short and watched != self._open:
            self._fold()  # a maximised panel has brought its neighbours back
        return False


def unfold(widget: QWidget) -> None:
    """Bring a panel back, if a short window has folded it away."""
    parent = widget.parentWidget()
    while parent is not None and not isinstance(parent, Halves):
        parent = parent.parentWidget()
    if parent is not None:
        parent.unfold(widget)
