"""How rows are drawn as points, alike in every view."""

from typing import Any

import numpy as np

from gbviz.gui import theme
from gbviz.gui.plotting.canvas import Canvas

ACROSS, UPRIGHT = 0.618034, 0.754878  # salts for `jitter`, unrelated so that dots form no lines
_DIMMED = 0.13
_DOT_SIZES = ((12, 8.0), (30, 6.4), (80, 5.2), (400, 4.2), (np.inf, 3.2))  # (most dots, pixels)
_WEIGHT_GROWTH = (0.55, 2.6)  # the least and the most by which a weight scales a dot's width


def dot_size(count: int) -> float:
    """Fewer points are drawn larger."""
    return next(size for most, size in _DOT_SIZES if count <= most)


def weight_growth(weights: np.ndarray, among: np.ndarray | None = None) -> np.ndarray:
    """(rows,) what to multiply dots' sizes by, so that their areas show their weights.

    A weight of 1 keeps the usual size or, given weights to stand `among`, their median does. Both
    ends are limited, so that no weight hides another row's dot.
    """
    usual = np.median(among[among > 0]) if among is not None and among.any() else 1.0
    return np.sqrt(weights / usual).clip(*_WEIGHT_GROWTH)


def weighted_size(size: float, weights: np.ndarray | None) -> float | np.ndarray:
    """The size for `draw_rows` of rows with these weights."""
    return size if weights is None else size * weight_growth(weights, weights)


def draw_rows(
    canvas: Canvas,
    x: np.ndarray,
    y: np.ndarray,
    groups: np.ndarray,
    colors: list[str],
    selected: np.ndarray | None = None,
    size: Any = None,
    hollow: bool = False,
) -> None:
    """Points coloured by group. With a selection, the other rows fade and these grow."""
    size = dot_size(len(x)) if size is None else size
    layers = (
        [(True, 0.7, 1.0)] if selected is None else [(~selected, _DIMMED, 1), (selected, 1, 1.15)]
    )
    for shown, alpha, growth in layers:
        for group, color in enumerate(colors):
            rows = np.flatnonzero((groups == group) & shown)
            if len(rows):
                sizes = (size[rows] if np.ndim(size) else size) * growth
                canvas.dots(x[rows], y[rows], color, sizes, alpha, hollow)


def sign_colors() -> list[str]:
    """The colours of negative and positive residuals, in that order."""
    return [theme.colors.negative, theme.colors.positive]


def class_colors(count: int) -> list[str]:
    return [theme.series(index) for index in range(count)]


def jitter(rows: Any, salt: float = ACROSS) -> Any:
    """A fixed offset from −0.5 to 0.5 for each row, so that points stay put from frame to frame."""
    return (rows * salt + (rows * rows % 97) * 0.137) % 1 - 0.5


def within(x: np.ndarray, y: np.ndarray, x0: float, x1: float, y0: float, y1: float) -> np.ndarray:
    """Flags for the points inside a box."""
    return (x0 <= x) & (x <= x1) & (y0 <= y) & (y <= y1)
