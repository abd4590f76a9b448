"""Labels and tooltips that keep users' text as text, which Qt would read as HTML."""

import html
import re

from PySide6.QtCore import QEvent, QRectF, QSize, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QToolTip, QWidget

from gbviz.gui import theme
from gbviz.gui.plotting.text import draw_text, text_height, text_width
from gbviz.text.glossary import explain

_SMALLEST_SUM = 0.85  # the size that large type shrinks to, at most

_LONG_WORD, _PIECE = re.compile(r"\S{25,}"), re.compile(r"[^_]{0,15}_|[^_]{16}")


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
    """Give a widget one of the looks in assets/window.qss, such as muted, primary or link."""
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.style().polish(widget)


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    result = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    result.setProperty("role", role)
    return result


class Title(QLabel):
    """A heading whose tooltip explains the terms in it."""

    def __init__(self, text: str) -> None:
        super().__init__(text, textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", "title")

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip:
            self.setToolTip(tip_text(explain(self.text())))
        return super().event(event)


class Line(QWidget):
    """One line that is shortened to fit, and that changes at 60 frames a second without layout.

    Its tooltip explains the terms in it.
    """

    def __init__(self, color: str = "muted", size: float = 1.0, bold: bool = False) -> None:
        super().__init__()
        self._text, self._color, self._size, self._bold = "", color, size, bold
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def text(self) -> str:
        return self._text

    def setText(self, text: str, color: str | None = None) -> None:
        """Set the text, and its colour by the name of a field of `theme.Colors`."""
        if (text, color or self._color) != (self._text, self._color):
            self._text, self._color = text, color or self._color
            self.update()

    def sizeHint(self) -> QSize:
        return QSize(40, round(text_height(self._size)) + 2)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip:
            cut_off = text_width(self._text, self._size, self._bold) > self.width()
            lines = self._text * cut_off, explain(self._text)
            self.setToolTip(tip_text("\n".join(filter(None, lines))))
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        size = self._size
        least = _SMALLEST_SUM if size > 1 else size
        while size > least and text_width(self._text, size, self._bold) > self.width():
            size = round(size - 0.1, 1)  # large type shrinks before it is cut
        with QPainter(self) as painter:
            color = getattr(theme.colors, self._color)
            draw_text(painter, QRectF(self.rect()), self._text, color, "left", size, self._bold)


def breakable(text: str) -> str:
    """For a narrow label that wraps, which one long name would otherwise widen."""
    return _LONG_WORD.sub(lambda word: _PIECE.sub("\\g<0>\u200b", word[0]), text)
