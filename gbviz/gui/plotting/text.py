"""Measuring, shortening and painting one line of plain text. Sizes are relative to body text."""

from functools import lru_cache

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QFontMetricsF, QPainter

from gbviz.gui import theme
from gbviz.text.shortening import Names

_names = Names()
_SLACK_BEFORE = {"left": 0.0, "center": 0.5, "right": 1.0}


def draw_text(
    painter: QPainter,
    area: QRectF,
    text: str,
    color: str,
    align: str = "left",
    size: float = 1.0,
    bold: bool = False,
    backed: bool = False,
) -> None:
    """One line of plain text, shortened to fit. `backed` veils what lies beneath."""
    if backed:
        painter.fillRect(area, theme.color(theme.colors.card, 0.7))
    painter.setFont(theme.font(size, bold))
    painter.setPen(theme.color(color))
    # Placed by hand: Qt is slower at laying out text in a rectangle.
    width = area.width()
    if (slack := width - text_width(text, size, bold)) < 0 or "\n" in text:
        text = elided(text, width, size, bold)
        slack = width - text_width(text, size, bold)
    baseline = area.center().y() + _baseline(size, theme.scale)
    painter.drawText(QPointF(area.left() + slack * _SLACK_BEFORE[align], baseline), text)


def draw_column(
    painter: QPainter, right: float, lines: list[tuple[float, str, str]], size: float, bold: bool
) -> None:
    """Right-aligned texts, given as (middle, text, colour). They are not shortened."""
    painter.setFont(theme.font(size, bold))
    below, in_use = _baseline(size, theme.scale), ""
    for middle, text, color in lines:
        if color != in_use:
            painter.setPen(theme.color(in_use := color))
        painter.drawText(QPointF(right - text_width(text, size, bold), middle + below), text)


def elided(text: str, width: float, size: float = 1.0, bold: bool = False) -> str:
    """See `Names.shortened`."""
    if text_width(text, size, bold) <= width and "\n" not in text:
        return text
    return _elided(_names, text, width, size, bold, theme.scale)


def first_that_fits(width: float, *wordings: str) -> str:
    """The last, if none does."""
    return next((text for text in wordings if text_width(text) <= width), wordings[-1])


def tell_apart(names: Names) -> None:
    """From now on, shortened text keeps what differs between these names."""
    global _names
    _names = names


@lru_cache(maxsize=2048)
def _elided(names: Names, text: str, width: float, size: float, bold: bool, scale: float) -> str:
    measure = _metrics(size, bold, scale).horizontalAdvance
    return names.shortened(text, lambda line: len(line) < width and measure(line) <= width)


def text_width(text: str, size: float = 1.0, bold: bool = False) -> float:
    return _text_width(text[:400], size, bold, theme.scale)


def text_height(size: float = 1.0) -> float:
    return _metrics(size, False, theme.scale).height()


@lru_cache(maxsize=8192)
def _text_width(text: str, size: float, bold: bool, scale: float) -> float:
    return _metrics(size, bold, scale).horizontalAdvance(text)


@lru_cache(maxsize=64)
def _baseline(size: float, scale: float) -> float:
    """How far below the middle of a line its letters stand."""
    metrics = _metrics(size, False, scale)
    return metrics.ascent() - metrics.height() / 2


@lru_cache(maxsize=64)
def _metrics(size: float, bold: bool, scale: float) -> QFontMetricsF:
    return QFontMetricsF(theme.font(size, bold))
