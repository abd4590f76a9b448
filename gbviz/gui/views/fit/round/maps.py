"""The three panels over two features."""

from typing import NamedTuple

import numpy as np

from gbviz.explain.effects.surface import Limits
from gbviz.gui import theme
from gbviz.gui.plotting.canvas import Canvas
from gbviz.gui.plotting.dots import class_colors, sign_colors
from gbviz.gui.views.fit.round.dots import draw_dots, name_classes
from gbviz.gui.views.fit.round.picture import Dots, FitPicture

_SHADES = 256
_CLASS_SHADES, _CLASS_TINTS = 24, (0.13, 0.45)  # from a toss-up to certainty
_RESIDUAL_TINT = 0.6
_DOT_SHADES = 12
_MOST_OUTLINES = 400
_LABEL_CELLS = 30  # a side of the coarse grid on which names are placed


class ColorScale(NamedTuple):
    """Numbers as colours."""

    limits: Limits
    diverging: bool

    @classmethod
    def of_residuals(cls, limits: Limits) -> ColorScale:
        reach = max(map(abs, limits))
        return cls((-reach, reach), True)

    def shades(self, values: np.ndarray, count: int) -> np.ndarray:
        low, high = self.limits
        return ((values - low) * (count / (high - low))).clip(0, count - 1).astype(np.uint8)

    def palette(self) -> np.ndarray:
        """Residuals' ground is paler than their dots, which come in its two end colours."""
        colors = theme.ramp((np.arange(_SHADES) + 0.5) / _SHADES, self.diverging)
        card = theme.rgb(theme.colors.card)
        return (
            (card + (colors - card) * _RESIDUAL_TINT).astype(np.uint8) if self.diverging else colors
        )


def draw_answers(
    canvas: Canvas,
    picture: FitPicture,
    dots: Dots,
    answers: np.ndarray | None,
    weights: np.ndarray | None = None,
) -> None:
    """Predictions or decision regions, under the data in the same colours."""
    scale, groups, colors = (
        ColorScale(picture.fixed_limits.values, False),
        np.zeros(len(dots.at)),
        [],
    )
    if answers is not None:
        _draw_cells(
            canvas, picture, _regions(answers) if picture.classes else _heat(answers, scale)
        )
    if dots.y is None:
        colors = [theme.colors.faint]
    elif picture.classes:
        groups, colors = dots.y, class_colors(len(picture.classes))
    else:
        groups = scale.shades(dots.y, _DOT_SHADES)
        colors = [theme.ramp_color((n + 0.5) / _DOT_SHADES) for n in range(_DOT_SHADES)]
    draw_dots(canvas, dots, dots.at[:, 1], groups, colors, weights, rimmed=True)


def draw_correction(canvas: Canvas, picture: FitPicture, scale: ColorScale) -> None:
    step, sign, dots = picture.step, picture.snapshot.sign, picture.dots
    if step.fit is not None:
        _draw_cells(canvas, picture, _heat(sign * step.fit, scale))
    if step.residuals is not None:
        size = np.abs(step.residuals) * (4 / scale.limits[1])
        size[: dots.n_train] *= 1 if picture.weights is None else picture.weights
        if dots.weights is not None:
            size[dots.n_train :] *= dots.weights[dots.n_train :]
        draw_dots(canvas, dots, dots.at[:, 1], sign * step.residuals > 0, sign_colors(), size)


def draw_boxes(canvas: Canvas, picture: FitPicture, color: str, width: float, alpha: float) -> None:
    """The edges between the tree's leaves, unless there are so many that they would hide all."""
    boxes, (xs, ys) = picture.step.boxes, picture.surface.edges
    if picture.surface.is_routed and len(boxes):  # a leaf may have any shape, and be many boxes
        numbers = np.arange(boxes[:, 0].max() + 1.0)[:, None]
        leaves = picture.surface.filled(boxes, numbers)[0]
        up, across = np.nonzero(np.diff(leaves, axis=1))
        canvas.segments(xs[across + 1], ys[up], xs[across + 1], ys[up + 1], color, width, alpha / 2)
        up, across = np.nonzero(np.diff(leaves, axis=0))
        canvas.segments(xs[across], ys[up + 1], xs[across + 1], ys[up + 1], color, width, alpha / 2)
    elif len(boxes) <= _MOST_OUTLINES:
        inner = boxes[boxes[:, 1] > 0]
        x, alpha = xs[inner[:, 1]], alpha if len(boxes) < 40 else alpha / 2
        canvas.segments(x, ys[inner[:, 3]], x, ys[inner[:, 4]], color, width, alpha)
        inner = boxes[boxes[:, 3] > 0]
        y = ys[inner[:, 3]]
        canvas.segments(xs[inner[:, 1]], y, xs[inner[:, 2]], y, color, width, alpha)


def draw_guides(canvas: Canvas, picture: FitPicture) -> None:
    """The truth, and each class's name deep inside its region."""
    if picture.truth is not None:
        canvas.dots(picture.truth[:, 0], picture.truth[:, 1], line_color_on(picture), 2)
    if not picture.classes:
        return
    up, across = (slice(None, None, -(-side // _LABEL_CELLS)) for side in picture.surface.shape)
    top, (xs, ys) = picture.step.after[:, up, across].argmax(axis=0), picture.surface.centres
    rows, columns = (_nearness(side) for side in top.shape)
    names = []
    for code in np.unique(top):
        depth = (rows @ (top == code) @ columns) * (top == code)
        row, column = np.unravel_index(depth.argmax(), depth.shape)
        names.append((xs[across][column], ys[up][row], code, theme.colors.text))
    name_classes(canvas, picture, names, "")


def line_color_on(picture: FitPicture) -> str:
    """The colour of lines over a model's map. The ramp of values is dark in either theme."""
    return theme.colors.text if picture.classes else theme.LIGHT.card


def _nearness(count: int) -> np.ndarray:
    """(count, count) weights that blur along one side."""
    return np.exp(-((np.subtract.outer(np.arange(count), np.arange(count)) / 3) ** 2))


def _draw_cells(canvas: Canvas, picture: FitPicture, rgb: np.ndarray) -> None:
    across, up = picture.surface.edges
    canvas.image(rgb, (across[0], across[-1]), (up[0], up[-1]))


def _heat(values: np.ndarray, scale: ColorScale) -> np.ndarray:
    return scale.palette().take(scale.shades(values[0], _SHADES), axis=0)


def _regions(chances: np.ndarray) -> np.ndarray:
    """The likeliest class, deeper where it is surer."""
    count, card = len(chances), theme.rgb(theme.colors.card)
    hues = np.array([theme.rgb(color) for color in class_colors(count)])[:, None]
    palette = card + (hues - card) * np.linspace(*_CLASS_TINTS, _CLASS_SHADES)[:, None]
    best, top = chances[0].copy(), np.zeros(chances.shape[1:], np.uint16)
    for code in range(1, count):  # several times quicker than `argmax` across planes
        top[chances[code] > best] = code
        np.maximum(best, chances[code], out=best)
    shades = ColorScale((1 / count, 1), False).shades(best, _CLASS_SHADES)
    return palette.reshape(-1, 3).astype(np.uint8).take(top * _CLASS_SHADES + shades, axis=0)
