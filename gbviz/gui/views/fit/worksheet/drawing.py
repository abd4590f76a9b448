"""Drawing the rows and columns of a sheet that are in sight. Coordinates are pixels."""

from PySide6.QtCore import QRectF

from gbviz.gui import theme
from gbviz.gui.plotting.canvas import Canvas
from gbviz.gui.plotting.text import elided, text_height
from gbviz.gui.views.fit.worksheet.layout import HEADING_SIZE, SheetLayout
from gbviz.state.editing.shown_sheet import HEADING, SheetCell, ShownSheet
from gbviz.state.focus import Beat


def draw_sheet(canvas: Canvas, shown: ShownSheet, layout: SheetLayout) -> None:
    if not layout.keys:
        return
    colors, last = theme.colors, layout.area(SheetCell(HEADING, layout.keys[-1]))
    canvas.box(0, last.bottom() - 1, last.right(), last.bottom(), colors.border)
    if shown.followed is not None and shown.followed in layout.rows:
        line = layout.area(SheetCell(shown.followed, layout.keys[-1]))
        canvas.box(0, line.top(), line.right(), line.bottom(), colors.highlight)
    for key in layout.keys:
        _draw_heading(canvas, shown, layout, SheetCell(HEADING, key))
        if shown.sheet.column(key).beat <= shown.beat:
            for row in layout.rows:
                _draw_cell(canvas, shown, layout, SheetCell(row, key))


def draw_outline(canvas: Canvas, area: QRectF, color: str) -> None:
    box = QRectF(area.toRect()).adjusted(0.5, 0.5, -0.5, -0.5)
    xs, ys = (box.left(), box.right()), (box.top(), box.bottom())
    canvas.line([xs[at] for at in (0, 1, 1, 0, 0)], [ys[at] for at in (0, 0, 1, 1, 0)], color, 1)


def _draw_heading(canvas: Canvas, shown: ShownSheet, layout: SheetLayout, cell: SheetCell) -> None:
    area, size, colors = layout.area(cell), layout.size * HEADING_SIZE, theme.colors
    column = shown.column(cell)
    is_latest = column.beat == shown.beat != Beat.ADD
    color = colors.text if is_latest else colors.faint if column.beat > shown.beat else colors.muted
    for above, part in enumerate(reversed(column.heading_parts(layout.heading_lines))):
        y = area.bottom() - 3 - (above + 0.5) * text_height(size)
        _write(canvas, area, y, part, color, size, is_latest)


def _draw_cell(canvas: Canvas, shown: ShownSheet, layout: SheetLayout, cell: SheetCell) -> None:
    area, colors, text = layout.area(cell), theme.colors, shown.text(cell)
    color = colors.muted if cell.key in ("row", "in leaf") else colors.text
    if shown.asks(cell):
        marking, box = shown.marking(cell), area.adjusted(3, 1, 0, -1)
        if marking is None:
            draw_outline(canvas, box, colors.outline)
        elif marking.is_right:
            text = f"✓ {text}"
        else:
            color, text = colors.problem, f"{'✗' if marking.is_attempt else '?'} {text}"
            draw_outline(canvas, box, color)
    elif shown.column(cell).is_signed and text[:1] in ("+", "−"):
        color = theme.signed(1 if text[0] == "+" else -1)
    _write(canvas, area, area.center().y(), text, color, layout.size)


def _write(
    canvas: Canvas, area: QRectF, y: float, text: str, color: str, size: float, bold: bool = False
) -> None:
    if text:
        text = elided(text, area.width() - theme.px(6), size, bold)
        canvas.label(area.right() - 1, y, text, color, "w", size=size, bold=bold)
