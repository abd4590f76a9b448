"""Rows as dots, and their misses as sticks, alike on curves and on maps."""

import numpy as np

from gbviz.gui import theme
from gbviz.gui.plotting.canvas import Canvas
from gbviz.gui.plotting.dots import dot_size, draw_rows, weight_growth
from gbviz.gui.views.fit.colors import sign_ends
from gbviz.gui.views.fit.limits import has_few_rows
from gbviz.gui.views.fit.round.frames import misses
from gbviz.gui.views.fit.round.picture import Dots, FitPicture
from gbviz.model.data.row_sets import RowSet

_GROWTH = 1.35  # this picture is larger than the other views'
_SMALL_PANEL = 450  # pixels across
_STICKS = ((12, 3, 1.0), (80, 2, 1.0), (500, 1, 0.9), (np.inf, 1, 0.55))  # (most rows, width, tint)
_MOST_SOLID = 30  # more may overlap, and are drawn see-through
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
    rimmed = (rimmed and len(heights) <= _MOST_OUTLINED) or len(heights) <= _MOST_SOLID
    size = dot_size(len(heights)) * (_GROWTH if roomy else 1) + (roomy and rimmed)
    parts = (slice(dots.n_train, None), True), (slice(dots.n_train), dots.first is RowSet.TEST)
    for part, is_test in parts:
        x, y = dots.at[part, 0], heights[part]
        selected = None if dots.selected is None else dots.selected[part]
        sizes: float | np.ndarray = size
        shown = weights if weights is not None and len(weights[part]) else dots.weights
        if shown is not None and (shown[part] != 1).any() | (dots.weights is not None):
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


def draw_sticks(
    canvas: Canvas,
    picture: FitPicture,
    feet: np.ndarray,
    tips: np.ndarray,
    strength: float = 1.0,
) -> list[str]:
    """One for each training row, coloured by its sign. Returns the colour of each."""
    snapshot, xs, values = picture.snapshot, picture.dots.at[: len(feet), 0], misses(picture)
    ends = sign_ends(snapshot.display, picture.step.output, snapshot.sign < 0)
    is_positive = (snapshot.sign * (feet - tips) if values is None else values) > 0
    width, tint = next((width, tint) for most, width, tint in _STICKS if len(xs) <= most)
    for color, rows in zip(ends, (~is_positive, is_positive), strict=True):
        shade = theme.tint(color, round(strength * tint, 2))
        canvas.sticks(xs[rows], feet[rows], tips[rows], shade, width)
    return [ends[int(sign)] for sign in is_positive] if has_few_rows(snapshot) else []


def followed_dot(picture: FitPicture) -> int | None:
    found = np.flatnonzero(picture.snapshot.history.sample == picture.snapshot.followed.row)
    return int(found[0]) if len(found) else None
