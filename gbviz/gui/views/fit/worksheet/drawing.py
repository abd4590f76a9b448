"""Drawing the rows and columns of a sheet that are in sight. Coordinates are pixels."""

from PySide6.QtCore import QRectF

from gbviz.explain.stages.beat import Beat
from gbviz.gui import theme
from gbviz.gui.plotting.canvas import Canvas
from gbviz.gui.plotting.text import elided, text_height
from gbviz.gui.views.fit.worksheet.layout import HEADING_SIZE, SheetLayout
from gbviz.state.editing.shown_sheet import HEADING, SheetCell, ShownSheet
from gbviz.text.answers import Marking

_PADDING = 5  # pixels to the right of a text
_FOLLOWED_STRENGTH = 0.13


def draw_sheet(canvas: Canvas, shown: ShownSheet, layout: SheetLayout) -> None:
    for key in layout.keys:
        area = layout.area(SheetCell(HEADING, key))
        canvas.box(area.left(), area.bottom() - 1, area.right(), area.bottom(), theme.colors.border)
        _draw_heading(canvas, shown, layout, key)
        if shown.sheet.column(key).beat <= shown.beat:
            _draw_cells(canvas, shown, layout, key)


def draw_followed(canvas: Canvas, row: int | None, layout: SheetLayout) -> None:
    """Over the text, so that following another row does not draw the sheet again."""
    if row is not None and row in layout.rows and layout.keys:
        line = layout.area(SheetCell(row, layout.keys[-1]))
        color = theme.colors.followed
        canvas.box(0, line.top(), line.right(), line.bottom(), color, _FOLLOWED_STRENGTH)


def draw_outline(canvas: Canvas, area: QRectF, color: str, width: int = 1) -> None:
    """Of boxes, since antialiased lines are slow."""
    box, wide = QRectF(area.toRect()), theme.px(width)
    for y in (box.top(), box.bottom() - wide):
        canvas.box(box.left(), y, box.right(), y + wide, color)
    for x in (box.left(), box.right() - wide):
        canvas.box(x, box.top(), x + wide, box.bottom(), color)


def _draw_heading(canvas: Canvas, shown: ShownSheet, layout: SheetLayout, key: str) -> None:
    area, size = layout.area(SheetCell(HEADING, key)), layout.size * HEADING_SIZE
    column, colors = shown.sheet.column(key), theme.colors
    is_latest = column.beat == shown.beat != Beat.ADD
    color = colors.text if is_latest else colors.faint if column.beat > shown.beat else colors.muted
    parts = reversed(column.heading_parts(layout.heading_lines))
    lines = [
        (area.bottom() - 3 - (above + 0.5) * text_height(size), part, color)
        for above, part in enumerate(parts)
    ]
    _write(canvas, area, lines, size, is_latest)


def _draw_cells(canvas: Canvas, shown: ShownSheet, layout: SheetLayout, key: str) -> None:
    column, colors, lines = shown.sheet.column(key), theme.colors, []
    first = layout.area(SheetCell(layout.first_row, key))
    middle, plain = first.center().y(), colors.muted if key in ("row", "in leaf") else colors.text
    for line, row in enumerate(layout.rows):
        text, color = column.cells[row], plain
        if shown.hides_answers and shown.asks(cell := SheetCell(row, key)):
            text, color = _draw_blank(
                canvas, layout.area(cell), shown.text(cell), shown.marking(cell)
            )
        elif column.is_signed and text[:1] in ("+", "−"):
            color = theme.signed(1 if text[0] == "+" else -1)
        lines.append((middle + line * layout.row_height, text, color))
    _write(canvas, first, lines, layout.size)


def _draw_blank(
    canvas: Canvas, area: QRectF, typed: str, marking: Marking | None
) -> tuple[str, str]:
    """Draws its box until it is answered rightly, and returns its text and colour."""
    colors, box = theme.colors, area.adjusted(2, 1, -1, -1)
    if marking is None:
        draw_outline(canvas, box, colors.outline)
        return "", colors.text
    typed = typed.replace("-", "−")
    if marking.is_right:
        return f"✓ {typed}", colors.text
    draw_outline(canvas, box, colors.problem, 2)  # a cross would read as "times"
    return typed, colors.problem


def _write(
    canvas: Canvas,
    area: QRectF,
    lines: list[tuple[float, str, str]],
    size: float,
    bold: bool = False,
) -> None:
    padding = theme.px(_PADDING)
    room = area.width() - padding - 2
    fitted = [(y, elided(text, room, size, bold), color) for y, text, color in lines if text]
    canvas.text_column(area.right() - padding, fitted, size, bold)
