"""A view or the whole window, laid out at a chosen size and drawn as pixels or as vectors."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image
from PySide6.QtCore import QBuffer, QMarginsF, QPoint, QSize, QSizeF, Qt
from PySide6.QtGui import QFontInfo, QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter, QRegion
from PySide6.QtWidgets import QComboBox, QLayout, QPushButton, QToolButton, QWidget

from gbviz.gui import theme
from gbviz.gui.figures.svg import DOTS_PER_INCH, assemble, draw_parts
from gbviz.gui.plotting.plot import Plot
from gbviz.gui.view import View
from gbviz.utils.errors import GbvizError

if TYPE_CHECKING:
    from gbviz.gui.main_window import MainWindow

FORMATS = {".png": "PNG", ".svg": "SVG", ".pdf": "PDF", ".gif": "Animated GIF"}
LONGEST_SIDE = 4096  # before scaling
MOST_PIXELS = 40_000_000  # after it
_SCALES = (0.25, 8)
_POINTS_PER_INCH = 72
_CONTROLS = (QComboBox, QPushButton, QToolButton)


def default_scale(suffix: str) -> int:
    """Pixels per unit of size: 2 for a sharp picture, and 1 to keep an animation small."""
    return 2 if suffix == ".png" else 1


def keep_off_screen(window: MainWindow) -> None:
    """Once shown, it lays out and draws as ever, but appears on no display."""
    window.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)


def subject_of(window: MainWindow, view: View | None) -> QWidget:
    """The widget that a figure shows. A view of None is the whole window, less its menu bar."""
    subject = view or window.centralWidget()
    assert subject is not None
    return subject


@dataclass(frozen=True)
class Figure:
    """A widget to export.

    `size` decides the layout, as a window's would; `scale` multiplies the pixels.
    """

    widget: QWidget
    size: tuple[int, int]
    scale: float

    @classmethod
    def of(
        cls,
        window: MainWindow,
        view: View | None,
        size: tuple[int, int] | None = None,
        scale: float = 2,
    ) -> Figure:
        """Refuses an empty view, and a size at which it cannot be drawn."""
        widget = subject_of(window, view)
        if view is not None and view.snapshot is None:
            reason = " ".join(view.empty_message.text().split())
            raise GbvizError(f"The {view.name} view is empty. {reason}")
        least = widget.minimumSize() if view else widget.minimumSizeHint()
        if size and not (least.width() <= size[0] and least.height() <= size[1]):
            raise GbvizError(f"This figure needs {least.width()}×{least.height()} at least.")
        figure = cls(widget, size or (widget.width(), widget.height()), scale)
        if size and max(size) > LONGEST_SIDE:
            raise GbvizError(f"A side may be {LONGEST_SIDE} at most; the scale adds pixels.")
        if not _SCALES[0] <= scale <= _SCALES[1]:
            raise GbvizError(f"The scale must be from {_SCALES[0]} to {_SCALES[1]}, not {scale:g}.")
        if figure.pixel_size.width() * figure.pixel_size.height() > MOST_PIXELS:
            raise GbvizError(f"A figure may have {MOST_PIXELS:,} pixels at most.")
        return figure

    @property
    def title(self) -> str:
        return self.widget.title.text() if isinstance(self.widget, View) else "gbviz"

    @property
    def pixel_size(self) -> QSize:
        return QSize(*self.size) * self.scale

    def image(self) -> QImage:
        image = QImage(self.pixel_size, QImage.Format.Format_RGB32)
        image.fill(theme.color(self._background))
        self._paint(image, self.scale)
        return image

    def pixels(self) -> np.ndarray:
        """(height, width) uint32 as 0xffRRGGBB. Unlike an image, a worker may hold them."""
        image = self.image()
        return np.frombuffer(image.constBits(), np.uint32).reshape(image.height(), -1).copy()

    def draw(self, suffix: str) -> Callable[[], bytes]:
        """Draws a still figure now. What it returns encodes the file, on any thread."""
        if suffix == ".png":
            return partial(_png, self.pixels(), self.scale)
        if suffix == ".pdf":
            return partial(bytes, self._pdf())
        with self._laid_out_for_export():
            parts, font = draw_parts(self.widget), QFontInfo(theme.font()).family()
        return partial(assemble, parts, self.size, self._background, self.title, font)

    def _pdf(self) -> bytes:
        buffer = QBuffer()
        buffer.open(QBuffer.OpenModeFlag.WriteOnly)
        writer = QPdfWriter(buffer)
        writer.setResolution(DOTS_PER_INCH)
        points = QSizeF(*self.size) * (_POINTS_PER_INCH / DOTS_PER_INCH)
        exact = QPageSize.SizeMatchPolicy.ExactMatch
        writer.setPageSize(QPageSize(points, QPageSize.Unit.Point, "", exact))
        writer.setPageMargins(QMarginsF())
        writer.setTitle(self.title)
        writer.setCreator("gbviz")
        self._paint(writer)
        return bytes(buffer.data().data())

    @property
    def _background(self) -> str:
        return theme.colors.card if isinstance(self.widget, View) else theme.colors.window

    def _paint(self, device: QPaintDevice, scale: float = 1) -> None:
        with self._laid_out_for_export(), QPainter(device) as painter:
            painter.scale(scale, scale)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.fillRect(self.widget.rect(), theme.color(self._background))
            self.widget.render(painter, QPoint(), QRegion(), QWidget.RenderFlag.DrawChildren)

    @contextmanager
    def _laid_out_for_export(self) -> Iterator[None]:
        """Lay the widget out for export. No event runs meanwhile, so the screen does not change."""
        widget = self.widget
        size, focused, plots = (
            widget.size(),
            widget.window().focusWidget(),
            widget.findChildren(Plot),
        )
        controls = _controls_of(widget) if isinstance(widget, View) else []
        try:
            for control in controls:
                control.hide()
            for plot in plots:
                plot.set_cached(False)
            _lay_out(widget, QSize(*self.size))
            yield
        finally:
            for control in controls:
                control.show()
            for plot in plots:
                plot.set_cached(True)
            _lay_out(widget, size)
            if focused is not None:
                focused.setFocus()


def _png(pixels: np.ndarray, scale: float) -> bytes:
    """Its resolution is such that it prints at the same size at any scale."""
    file, dots = BytesIO(), DOTS_PER_INCH * scale
    data = np.ascontiguousarray(pixels, "<u4").data
    Image.frombytes("RGB", pixels.shape[::-1], data, "raw", "BGRX").save(
        file, "PNG", dpi=(dots, dots)
    )
    return file.getvalue()


def _controls_of(view: View) -> list[QWidget]:
    """Its buttons and lists, and whatever else has the property `in_figures` set to False."""
    marked = [
        widget
        for widget in view.findChildren(QWidget)
        if isinstance(widget, _CONTROLS) or widget.property("in_figures") is False
    ]
    return [widget for widget in (view.controls, *marked) if widget.isVisible()]


def _lay_out(widget: QWidget, size: QSize) -> None:
    widget.resize(size)
    layouts = widget.findChildren(QLayout)
    for layout in (*reversed(layouts), *layouts):  # size hints go outwards, then sizes inwards
        layout.activate()
