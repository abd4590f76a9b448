"""Icons drawn from short SVG paths, in the theme's colours."""

from PySide6.QtCore import QByteArray, QSize, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QAbstractButton

from gbviz.gui import theme

_FILLED = {
    "play": "M5 3v10l8-5z",
    "pause": "M4.5 3.5h2v9h-2zM9.5 3.5h2v9h-2z",
    "stop": "M4 4h8v8H4z",
    "first": "M4 3.5v9M12 4v8L6.5 8z",
    "last": "M12 3.5v9M4 4v8l5.5-4z",
}
_OUTLINED = {
    "back": "M10 3.5 5.5 8l4.5 4.5",
    "forward": "M6 3.5 10.5 8 6 12.5",
    "maximise": "M9.5 3H13v3.5M13 3 9.5 6.5M6.5 13H3V9.5M3 13l3.5-3.5",
    "restore": "M13 6.5H9.5V3M13 3 9.5 6.5M3 9.5h3.5V13M3 13l3.5-3.5",
    "open": "M2 12.5v-9h4l1.5 2H14v7z",
    "copy": "M6 6h7v7.5H6zM3.5 10V3H10",
    "close": "M4 4l8 8M12 4l-8 8",
    "hidden": "M1.5 8C4 3.5 12 3.5 14.5 8 12 12.5 4 12.5 1.5 8zM3 13.5l10-11",
    "panel": "M2 3h12v10H2zM6 3v10",
    "pin": "M6 2.5h4l.5 5 2 2h-9l2-2zM8 9.5V14",
}


def set_icon(button: QAbstractButton, name: str, color: str = "muted") -> None:
    """Give a button an icon. `color` names a field of `theme.Colors`, or is a colour itself."""
    if button.property("icon_name") != [name, color]:
        button.setProperty("icon_name", [name, color])
        restyle_icon(button)


def restyle_icon(button: QAbstractButton) -> None:
    if not button.property("icon_name"):
        return
    name, color = button.property("icon_name")
    color = getattr(theme.colors, color, color)
    svg = (
        f'<svg viewBox="0 0 16 16"><path d="{(_FILLED | _OUTLINED)[name]}" stroke="{color}" '
        f'fill="{color if name in _FILLED else "none"}" stroke-width="1.4" '
        'stroke-linecap="round" stroke-linejoin="round"/></svg>'
    )
    pixmap = QPixmap(64, 64)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(QByteArray(svg.encode())).render(painter)
    button.setIcon(QIcon(pixmap))
    button.setIconSize(QSize(theme.px(16), theme.px(16)))
