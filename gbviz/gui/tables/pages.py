"""Laying sections of HTML out on the pages of a PDF, in black on white whatever the theme."""

from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QBuffer, QLocale, QMarginsF, QRectF, Qt
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QColor,
    QFont,
    QPageLayout,
    QPageSize,
    QPainter,
    QPalette,
    QPdfWriter,
    QTextDocument,
    QTextOption,
)

from gbviz.gui import theme
from gbviz.gui.figures.svg import DOTS_PER_INCH

# Their usual digits are of one width. Those of the window's font are variants, which no PDF reader
# can copy or search.
_FAMILIES = ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"]
_MARGIN_MM = 16
_TYPE_PIXELS, _GAP, _FOOT = 12, 16, 24


class Pages:
    """A section is never broken: it starts a new page, and shrinks if it is too large for one."""

    def __init__(self, writer: QPdfWriter, painter: QPainter, style: str) -> None:
        self._writer, self._painter, self._style = writer, painter, style
        self._width, self._height = writer.width(), writer.height() - _FOOT
        self._top, self._page = 0.0, 1
        self._font = QFont(_FAMILIES)
        self._font.setPixelSize(_TYPE_PIXELS)
        self._wrapping = QTextOption()
        self._wrapping.setWrapMode(QTextOption.WrapMode.WordWrap)
        self._number_page()

    def add(self, html: str) -> None:
        document = QTextDocument(defaultStyleSheet=self._style, documentMargin=1)
        document.setDefaultFont(self._font)
        document.setDefaultTextOption(self._wrapping)
        document.setHtml(html)
        document.setTextWidth(self._width)
        size = document.size()
        scale = min(1.0, self._width / size.width(), self._height / size.height())
        if self._top and self._top + size.height() * scale > self._height:
            self._turn()
        self._draw(document, scale)
        self._top += size.height() * scale + _GAP

    def _draw(self, document: QTextDocument, scale: float) -> None:
        context = QAbstractTextDocumentLayout.PaintContext()
        palette = QPalette()
        palette.setColor(QPalette.ColorRole.Text, QColor(theme.LIGHT.text))
        context.palette = palette
        self._painter.save()
        self._painter.translate(0, self._top)
        self._painter.scale(scale, scale)
        document.documentLayout().draw(self._painter, context)
        self._painter.restore()

    def _turn(self) -> None:
        self._writer.newPage()
        self._top, self._page = 0.0, self._page + 1
        self._number_page()

    def _number_page(self) -> None:
        self._painter.setFont(self._font)
        self._painter.setPen(QColor(theme.LIGHT.muted))
        foot = QRectF(0, self._height, self._width, _FOOT)
        align = Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom
        self._painter.drawText(foot, align, str(self._page))


@contextmanager
def pdf_pages(buffer: QBuffer, title: str, style: str, is_wide: bool) -> Iterator[Pages]:
    """On A4, or on Letter where that is usual. The buffer is complete after the block."""
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setResolution(DOTS_PER_INCH)
    writer.setTitle(title)
    writer.setCreator("gbviz")
    is_letter = QLocale().territory() in (QLocale.Country.UnitedStates, QLocale.Country.Canada)
    size = QPageSize(QPageSize.PageSizeId.Letter if is_letter else QPageSize.PageSizeId.A4)
    turned = QPageLayout.Orientation.Landscape if is_wide else QPageLayout.Orientation.Portrait
    margins = QMarginsF(*[_MARGIN_MM] * 4)
    writer.setPageLayout(QPageLayout(size, turned, margins, QPageLayout.Unit.Millimeter))
    with QPainter(writer) as painter:
        yield Pages(writer, painter, style)
