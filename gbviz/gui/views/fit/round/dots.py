"""Rows as dots and classes by name, alike on curves and on maps."""

import numpy as np
from PySide6.QtCore import QRectF

from gbviz.gui import theme
from gbviz.gui.plotting.canvas import Canvas
from gbviz.gui.plotting.dots import dot_size, draw_rows, weight_growth
from gbviz.gui.plotting.text import text_height, text_width
from gbviz.gui.views.fit.round.picture import Dots, FitPicture
from gbviz.model.data.row_sets import RowSet
from gbviz.text.rules import class_label

_GROWTH = 1.35  # these panels are larger than the other views'
_SMALL_PANEL = 450  # pixels across
_MOST_OUTLINED = 900  # more would hide the ground


def draw_dots(
    canvas: Canvas,
    dots: Dots,
    heights: np.ndarray,
    groups: np.ndarray,
    colors: list[str],
    weights: np.ndarray | None = None,
    rimmed: bool = False,
) -> None:
    """Rims set dots off from the ground.

    Areas show the rows' own weights, or else `weights`, which are of all rows or of training rows.
    """
    roomy = canvas.rect.width() > theme.px(_SMALL_PANEL)
    rimmed = rimmed and len(heights) <= _MOST_OUTLINED
    size = dot_size(len(heights)) * (_GROWTH if roomy else 1) + (roomy and rimmed)
    parts = (slice(dots.n_train, None), True), (slice(dots.n_train), dots.first is RowSet.TEST)
    for part, is_test in parts:
        x, y = dots.at[part, 0], heights[part]
        selected = None if dots.selected is None else dots.selected[part]
        sizes: float | np.ndarray = size
        shown = weights if weights is not None and len(weights[part]) else dots.weights
        if shown is not None:
            sizes = size * weight_growth(shown[part], dots.weights)
        if rimmed and selected is None:
            # Two whole pixels more, so that the rim and the dot snap to the same centre.
            canvas.dots(x, y, theme.colors.card, sizes + 2 / theme.scale, 0.9)
            for group, color in enumerate(colors):
                rows = groups[part] == group
                chosen = sizes[rows] if isinstance(sizes, np.ndarray) else sizes
                canvas.dots(x[rows], y[rows], color, chosen, hollow=is_test)
        else:
            draw_rows(canvas, x, y, groups[part], colors, selected, sizes, is_test)


def name_classes(
    canvas: Canvas, picture: FitPicture, places: list[tuple[float, float, int, str]], side: str
) -> None:
    """Write the classes' names on a panel.

    Places are (x, y, class, colour). A name that would touch an earlier one is left out.
    """
    taken: list[QRectF] = []
    for x, y, code, color in places:
        name = class_label(picture.classes[code])
        room = QRectF(0, 0, 2 * text_width(name, bold=True), 2.4 * text_height())
        room.moveCenter(canvas.point(x, y))
        if not any(room.intersects(other) for other in taken):
            taken.append(canvas.label(x, y, name, color, side, bold=True, backed=True))


def followed_dot(picture: FitPicture) -> int | None:
    found = np.flatnonzero(picture.snapshot.history.sample == picture.snapshot.followed.row)
    return int(found[0]) if len(found) else None
