"""SVG from widgets, each drawn alone and then placed.

Drawn together, they lose their content: Qt's generator forgets a child's offset when it clips.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from PySide6.QtCore import QBuffer, QPoint, QRect, Qt
from PySide6.QtGui import QPainter, QRegion
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QWidget

DOTS_PER_INCH = 96

_NAMESPACE = "http://www.w3.org/2000/svg"
_FORBIDDEN_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")

ElementTree.register_namespace("xlink", "http://www.w3.org/1999/xlink")


class WidgetDrawing(NamedTuple):
    drawing: str
    left: int
    top: int
    shown: tuple[int, int, int, int]  # the rectangle, within the widget, that its parents let show


def draw_parts(root: QWidget) -> list[WidgetDrawing]:
    """Draw each visible widget as SVG of its own, from back to front."""
    return list(_parts(root, QPoint(), root.rect()))


def assemble(
    parts: list[WidgetDrawing], size: tuple[int, int], background: str, title: str, font: str
) -> bytes:
    """Join the widgets' drawings into one file. It touches no Qt object, so a worker may do it."""
    width, height = map(str, size)
    root = Element("svg", xmlns=_NAMESPACE, version="1.1", width=width, height=height)
    root.set("viewBox", f"0 0 {width} {height}")
    root.set("font-family", f"'{font}', Arial, sans-serif")
    SubElement(root, "title").text = _FORBIDDEN_IN_XML.sub("", title)
    SubElement(root, "rect", width=width, height=height, fill=background)
    for number, part in enumerate(parts):
        drawing = ElementTree.fromstring(_FORBIDDEN_IN_XML.sub("", part.drawing))
        if _tidy(drawing, f"w{number}-"):
            group = SubElement(root, "g", transform=f"translate({part.left} {part.top})")
            edges = dict(zip(("x", "y", "width", "height"), map(str, part.shown), strict=True))
            SubElement(SubElement(group, "clipPath", id=f"w{number}"), "rect", edges)
            SubElement(group, "g", {"clip-path": f"url(#w{number})"}).extend(drawing)
    return ElementTree.tostring(root, "utf-8", xml_declaration=True)


def _parts(widget: QWidget, corner: QPoint, shown: QRect) -> Iterator[WidgetDrawing]:
    buffer, generator = QBuffer(), QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
    generator.setOutputDevice(buffer)
    generator.setResolution(DOTS_PER_INCH)
    generator.setSize(widget.size())
    with QPainter(generator) as painter:
        QWidget.render(widget, painter, QPoint(), QRegion(), QWidget.RenderFlag(0))
    area = shown.x(), shown.y(), shown.width(), shown.height()
    yield WidgetDrawing(bytes(buffer.data().data()).decode(), corner.x(), corner.y(), area)
    for child in widget.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly):
        visible = shown & child.geometry()
        if child.isVisible() and not child.isWindow() and not visible.isEmpty():
            yield from _parts(child, corner + child.pos(), visible.translated(-child.pos()))


def _tidy(element: Element, prefix: str) -> bool:
    """Makes ids unique and drops empty groups. Says whether anything is left."""
    element.tag = element.tag.removeprefix(f"{{{_NAMESPACE}}}")
    element.attrib.pop("font-family", None)  # Qt names one font, which a reader may lack
    for name, value in element.items():
        element.set(name, prefix + value if name == "id" else value.replace("(#", f"(#{prefix}"))
    if element.get("image-rendering") == "optimizeSpeed":
        element.set("style", "image-rendering:pixelated")  # the spelling that browsers follow
    element[:] = [child for child in element if _tidy(child, prefix)]
    is_container = element.tag in ("svg", "g", "defs", "title", "desc")
    return len(element) > 0 or not is_container
