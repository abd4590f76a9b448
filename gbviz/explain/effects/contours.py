"""Contour lines of values on a grid, by marching squares."""

import numpy as np

# A cell's corners in turn, as offsets along the two axes. Side k runs from corner k to the next.
_CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])


def contours(xs: np.ndarray, ys: np.ndarray, values: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """(segments, 5): x0, y0, x1, y1 and the level, for `values[i, j]` at (xs[i], ys[j])."""
    wide, high = len(xs) - 1, len(ys) - 1
    corners = np.stack([values[i : i + wide, j : j + high] for i, j in _CORNERS], axis=-1)
    above = corners > levels[:, None, None, None]
    # Every cell is crossed on 0, 2 or 4 sides, so the crossings pair up in the order found.
    level, i, j, side = np.nonzero(above != np.roll(above, -1, axis=-1))
    cell = np.array([i, j])
    (i0, j0), (i1, j1) = cell + _CORNERS[side].T, cell + _CORNERS[(side + 1) % 4].T
    along = (levels[level] - values[i0, j0]) / (values[i1, j1] - values[i0, j0])
    x, y = xs[i0] + along * (xs[i1] - xs[i0]), ys[j0] + along * (ys[j1] - ys[j0])
    return np.column_stack([x[::2], y[::2], x[1::2], y[1::2], levels[level[::2]]])
