"""Drawing that the plots of this tab share."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF

from gbviz.gui import theme
from gbviz.gui.plotting.canvas import Canvas, Limits
from gbviz.gui.plotting.plot import Plot
from gbviz.gui.plotting.text import draw_text, text_height, text_width

_TEXT = 0.92
_GAP, _AXIS_PIXELS = 12, 66


def with_name_room(plot: Plot, limits: Limits, names: Sequence[str]) -> Limits:
    """Wider limits, with room for the names to the right of the curves."""
    needed = max((text_width(name, _TEXT) for name in names), default=0) + theme.px(_GAP + 2)
    share = min(needed / max(plot.width() - theme.px(_AXIS_PIXELS), 1), 0.58)
    return limits[0], limits[0] + (limits[1] - limits[0]) / (1 - share)


def draw_names(canvas: Canvas, x: float, ends: Sequence[tuple[float, float, str, str]]) -> None:
    """A column of names right of `x`, each led to its curve's end: (x, y, name, colour)."""
    rect, height = canvas.rect, text_height(_TEXT)
    ends = sorted((end for end in ends if end[1] == end[1]), key=lambda end: end[1])
    ends = ends[: int(rect.height() // height)]  # the lowest, where not all have room
    floor, left = rect.bottom(), canvas.px(x) + theme.px(_GAP)
    if left >= rect.right():  # zoomed in on an earlier part
        return
    for index, (end_x, end_y, name, color) in enumerate(ends):
        highest = rect.top() + height * (len(ends) - index)
        floor = min(floor, max(canvas.py(end_y) + height / 2, highest))
        area = QRectF(left, floor - height, rect.right() - left, height)
        draw_text(canvas.painter, area, name, color, size=_TEXT)
        name_x, name_y = canvas.data(QRectF(left - 3, area.top(), 0, height).center())
        canvas.line([end_x, x, name_x], [end_y, end_y, name_y], color, 1, ":", 0.7)
        floor -= height


def draw_note(canvas: Canvas, *lines: str) -> None:
    """Why a plot is empty."""
    height = text_height() + 2
    top = canvas.rect.center().y() - height * len(lines) / 2
    for index, line in enumerate(lines):
        area = QRectF(canvas.rect.left(), top + index * height, canvas.rect.width(), height)
        draw_text(canvas.painter, area, line, theme.colors.muted, "center", backed=True)
