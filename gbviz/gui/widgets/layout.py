"""Rows, columns and splitters, to lay widgets out in one expression."""

from collections.abc import Iterable
from typing import Any

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QBoxLayout, QLayout, QSplitter, QWidget

STRETCH = None  # in `row` and `column`, the space that takes up the slack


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
    result.setSizes([share * 100 for _, share in parts])
    return result
