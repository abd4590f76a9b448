"""Drawing a frame over two features."""

import numpy as np

from gbviz.explain.effects.surface_step import edges_between
from gbviz.gui import theme
from gbviz.gui.plotting.canvas import Canvas
from gbviz.gui.plotting.dots import class_colors
from gbviz.gui.plotting.label_placer import LabelPlacer
from gbviz.gui.views.fit.colors import ColorScale
from gbviz.gui.views.fit.round import captions
from gbviz.gui.views.fit.round.dots import draw_dots, draw_sticks
from gbviz.gui.views.fit.round.fan import Fan
from gbviz.gui.views.fit.round.frames import MapFrame, corrections, misses
from gbviz.gui.views.fit.round.labels import leaf_texts, write_at_tips
from gbviz.gui.views.fit.round.picture import Dots, FitPicture
from gbviz.text.rules import class_label

_DOT_SHADES = 12
_MOST_OUTLINES, _MOST_LEAF_VALUES = 400, 8
_LABEL_CELLS = 30  # a side of the coarse grid on which names are placed


def draw_map(
    canvas: Canvas, picture: FitPicture, frame: MapFrame, painted: Dots | None, fan: Fan | None
) -> None:
    """`painted` are points that are newer than the frame's."""
    (across, up), has_sticks = picture.surface.edges, painted is None and frame.sticks.any()
    canvas.image(frame.ground.astype(np.uint8), (across[0], across[-1]), (up[0], up[-1]))
    is_pale = picture.classes or picture.shows_correction or has_sticks
    ink = theme.colors.text if is_pale else theme.LIGHT.card  # the ramp is dark in either theme
    if fan is not None:
        x0, y0, x1, y1 = fan.contours
        canvas.segments(x0, y0, x1, y1, ink, 1, 0.3)
    if frame.outline > 0:
        _draw_boxes(canvas, picture, ink, 1 + 0.6 * (frame.outline == 1), frame.outline)
    placer, feet = LabelPlacer(canvas), picture.dots.at[: len(frame.sticks), 1]
    pixel = (canvas.y_limits[1] - canvas.y_limits[0]) / max(canvas.rect.height(), 1)
    tips = feet + frame.sticks * theme.scale * pixel
    colors = draw_sticks(canvas, picture, feet, tips) if has_sticks else []
    dots, weights = painted or picture.dots, None if painted else frame.weights
    if has_sticks and not picture.classes:  # their own colours would drown the sticks'
        is_test = np.arange(len(dots.at)) >= dots.n_train
        shades = [theme.colors.muted, theme.colors.test]
        draw_dots(canvas, dots, dots.at[:, 1], is_test, shades, weights)
    else:
        _draw_rows(canvas, picture, dots, weights)
    if (seen := picture.backdrop.seen) is not None:
        (left, right), (bottom, top) = seen
        corners = [left, right, right, left, left], [bottom, bottom, top, top, bottom]
        canvas.line(*corners, ink, 1.2, "--")
        beyond = captions.beyond(picture)
        canvas.label(left / 2 + right / 2, top, beyond, theme.colors.text, "n", backed=True)
    placer.keep_clear(*picture.snapshot.followed.x[list(picture.features)])
    _draw_guides(canvas, placer, picture, ink)
    if picture.snapshot.focus.hides_answers:
        return
    if colors and (values := misses(picture)) is not None:
        write_at_tips(placer, picture.dots.at[: len(feet), 0], feet, tips, values, colors)
    if picture.shows_correction:
        _write_leaves(placer, picture)


def _draw_rows(canvas: Canvas, picture: FitPicture, dots: Dots, weights: np.ndarray | None) -> None:
    """In the colours that the model would have if it were right."""
    if dots.y is None:
        groups, colors = np.zeros(len(dots.at)), [theme.colors.faint]
    elif picture.classes:
        groups, colors = dots.y, class_colors(len(picture.classes))
    else:
        groups = ColorScale(picture.limits.values).shades(dots.y, _DOT_SHADES)
        colors = [theme.ramp_color((n + 0.5) / _DOT_SHADES) for n in range(_DOT_SHADES)]
    draw_dots(canvas, dots, dots.at[:, 1], groups, colors, weights, rimmed=True)


def _write_leaves(placer: LabelPlacer, picture: FitPicture) -> None:
    boxes, (xs, ys) = picture.step.boxes, picture.surface.edges
    if len(boxes) > _MOST_LEAF_VALUES:
        return
    values = corrections(picture)[0][boxes[:, 3], boxes[:, 1]]
    for (_, left, right, bottom, top), text in zip(boxes, leaf_texts(picture, values), strict=True):
        middle = xs[left] / 2 + xs[right] / 2, ys[bottom] / 2 + ys[top] / 2
        placer.place(text, theme.colors.text, [middle], "n", bold=True)


def _draw_boxes(
    canvas: Canvas, picture: FitPicture, color: str, width: float, alpha: float
) -> None:
    """The edges between the tree's leaves, unless there are so many that they would hide all."""
    boxes, (xs, ys) = picture.step.boxes, picture.surface.edges
    if picture.surface.is_routed and len(boxes):  # a leaf may have any shape, and be many boxes
        numbers = np.arange(boxes[:, 0].max() + 1.0)[:, None]
        leaves = picture.surface.filled(boxes, numbers)[0]
        x0, y0, x1, y1 = edges_between(leaves, xs, ys)
        canvas.segments(x0, y0, x1, y1, color, width, alpha / 2)
    elif len(boxes) <= _MOST_OUTLINES:
        inner = boxes[boxes[:, 1] > 0]
        x, alpha = xs[inner[:, 1]], alpha if len(boxes) < 40 else alpha / 2
        canvas.segments(x, ys[inner[:, 3]], x, ys[inner[:, 4]], color, width, alpha)
        inner = boxes[boxes[:, 3] > 0]
        y = ys[inner[:, 3]]
        canvas.segments(xs[inner[:, 1]], y, xs[inner[:, 2]], y, color, width, alpha)


def _draw_guides(canvas: Canvas, placer: LabelPlacer, picture: FitPicture, ink: str) -> None:
    """The truth, and each class's name deep inside its region."""
    if (truth := picture.backdrop.truth) is not None:
        canvas.dots(truth[:, 0], truth[:, 1], ink, 2)
    if not picture.classes or picture.shows_correction:
        return
    up, across = (slice(None, None, -(-side // _LABEL_CELLS)) for side in picture.surface.shape)
    top, (xs, ys) = picture.answers[:, up, across].argmax(axis=0), picture.surface.centres
    rows, columns = (_nearness(side) for side in top.shape)
    for code in np.unique(top):
        depth = (rows @ (top == code) @ columns) * (top == code)
        row, column = np.unravel_index(depth.argmax(), depth.shape)
        name, place = class_label(picture.classes[code]), (xs[across][column], ys[up][row])
        placer.place(name, theme.colors.text, [place], "n", bold=True, optional=True)


def _nearness(count: int) -> np.ndarray:
    """(count, count) weights that blur along one side."""
    return np.exp(-((np.subtract.outer(np.arange(count), np.arange(count)) / 3) ** 2))
