"""The line over the picture: what it shows, and the key to its colours."""

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from gbviz.gui import theme
from gbviz.gui.plotting.canvas import Canvas
from gbviz.gui.plotting.text import draw_text, text_height, text_width
from gbviz.gui.views.fit.colors import ColorScale
from gbviz.gui.widgets.labels import tip_text
from gbviz.text.numbers import ends_text

_KEY_TEXT = 0.92
_KEY_SHARE = 0.5  # of the width, at most


class Heading(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.title = self.detail = ""
        self._key: ColorScale | tuple[str, ...] = ()
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def show_text(self, title: str, detail: str, key: ColorScale | tuple[str, ...]) -> None:
        """Set the text and the key, which is a colour scale or the names of classes."""
        self.title, self.detail, self._key = title, detail, key
        self.setToolTip(tip_text(f"{title}: {detail}"))
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(40, round(text_height()) + theme.px(3))

    def paintEvent(self, event: QPaintEvent) -> None:
        area, colors = QRectF(self.rect()).adjusted(0, 0, -theme.px(10), 0), theme.colors
        with QPainter(self) as painter:
            canvas = Canvas(painter, QRectF(area), (0, area.width()))
            if isinstance(self._key, ColorScale):
                area.setRight(_draw_scale(canvas, self._key))
            else:
                area.setRight(_draw_classes(canvas, self._key))
            draw_text(painter, area, self.title, colors.text, bold=True)
            area.setLeft(min(text_width(self.title, bold=True) + theme.px(8), area.right()))
            detail = self.detail
            while " · " in detail and text_width(detail) > area.width():  # the first part stays
                detail = detail.rpartition(" · ")[0]
            draw_text(painter, area, detail, colors.muted)


def _draw_before(canvas: Canvas, right: float, text: str) -> float:
    """Returns where the text begins."""
    width = text_width(text, _KEY_TEXT) + 1
    area = QRectF(right - width, 0, width, canvas.rect.height())
    draw_text(canvas.painter, area, text, theme.colors.muted, size=_KEY_TEXT)
    return area.left()


def _draw_scale(canvas: Canvas, scale: ColorScale) -> float:
    low, high = ends_text(*scale.limits, 2, scale.ends is not None)
    right = _draw_before(canvas, canvas.rect.right(), high) - theme.px(4)
    left = right - theme.px(44)
    canvas.image(scale.palette()[None], (left, right), (0.28, 0.72), smooth=True)
    return _draw_before(canvas, left - theme.px(4), low) - theme.px(8)


def _draw_classes(canvas: Canvas, names: tuple[str, ...]) -> float:
    right, room = canvas.rect.right(), theme.px(20)
    if sum(text_width(name, _KEY_TEXT) + room for name in names) > _KEY_SHARE * right:
        return right  # the picture names them where they lie, and so does hovering
    for code, name in reversed(list(enumerate(names))):
        right = _draw_before(canvas, right, name)
        canvas.dots([right - theme.px(7)], [0.5], theme.series(code), 8)
        right -= room
    return right
