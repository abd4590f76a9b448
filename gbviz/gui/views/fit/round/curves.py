"""The three panels along one feature."""

import numpy as np

from gbviz.explain.effects.surface import Limits
from gbviz.gui import theme
from gbviz.gui.plotting.canvas import Canvas
from gbviz.gui.plotting.dots import UPRIGHT, class_colors, jitter, sign_colors
from gbviz.gui.views.fit.round.captions import previous_run_name
from gbviz.gui.views.fit.round.dots import draw_dots, name_classes
from gbviz.gui.views.fit.round.picture import Dots, FitPicture, is_at_zero_offset
from gbviz.text.rules import class_label

_LANES = (1.08, 1.36)  # above the probabilities, a lane of dots for each of many classes
_MOST_LABELS = 4


def height_limits(picture: FitPicture) -> Limits:
    if not picture.classes:
        return picture.fixed_limits.values
    return (-0.12, 1.12) if len(picture.classes) == 2 else (-0.04, _LANES[1] + 0.04)


def height_title(picture: FitPicture) -> str:
    if not picture.classes:
        at_zero = " at offset 0" * is_at_zero_offset(picture.snapshot)
        return picture.snapshot.display.target.name + at_zero
    return f"chance of {class_label(picture.classes[1])}" if len(picture.classes) == 2 else "chance"


def dot_heights(picture: FitPicture, dots: Dots) -> np.ndarray:
    if dots.y is None:
        return np.full(len(dots.at), np.nan)
    if not picture.classes:
        return dots.y
    spread, count = jitter(np.arange(len(dots.y)), UPRIGHT), len(picture.classes)
    if count == 2:
        return dots.y + 0.1 * spread
    return _LANES[0] + (_LANES[1] - _LANES[0]) * (dots.y + 0.5 + 0.5 * spread) / count


def draw_answers(
    canvas: Canvas,
    picture: FitPicture,
    dots: Dots,
    answers: np.ndarray | None,
    name: str,
    weights: np.ndarray | None = None,
    compare: bool = False,
) -> None:
    """The data and a curve through it. `compare` adds the run before the last change."""
    colors, edges, labels = theme.colors, picture.surface.edges[0], []
    groups = np.arange(len(dots.at)) >= dots.n_train
    first = theme.of_rows(dots.first) if dots.first.is_unseen else colors.muted
    shades = [colors.faint] * 2 if picture.is_slice else [first, colors.test]
    if picture.classes and dots.y is not None:
        groups, shades = dots.y, class_colors(len(picture.classes))
    draw_dots(canvas, dots, dot_heights(picture, dots), groups, shades, weights)
    if picture.truth is not None:
        canvas.line(picture.truth[:, 0], picture.truth[:, 1], colors.muted, 1.4, "--")
        end = np.interp(canvas.x_limits[1], *picture.truth.T)
        labels.append((end, "true function", colors.muted))
    if compare and picture.previous_surface is not None and picture.previous_curve is not None:
        _draw_steps(
            canvas, picture.previous_surface.edges[0], picture.previous_curve, colors.faint, 3.4
        )
        left, top = canvas.x_limits[0], canvas.y_limits[1]
        canvas.label(
            left, top, previous_run_name(picture), colors.muted, "se", size=0.92, backed=True
        )
    if answers is not None and len(picture.classes) > 2:
        for code, curve in enumerate(answers[:, 0]):
            _draw_steps(canvas, edges, curve, theme.series(code))
        peaks, xs = answers[:, 0].max(axis=1), picture.surface.centres[0]
        places = [
            (xs[answers[code, 0].argmax()], peaks[code], code, theme.series(code))
            for code in np.argsort(-peaks, kind="stable")[:_MOST_LABELS]
        ]
        name_classes(canvas, picture, places, "s")
    elif answers is not None:
        _draw_steps(canvas, edges, answers[-1, 0], colors.text)
        labels.append((_last_shown(canvas, picture, answers[-1, 0]), name, colors.text))
    canvas.labels(canvas.x_limits[1], labels)


def draw_correction(canvas: Canvas, picture: FitPicture) -> None:
    colors, step, sign = theme.colors, picture.step, picture.snapshot.sign
    canvas.hline(0, colors.faint)
    if step.residuals is not None:
        heights = sign * step.residuals
        draw_dots(canvas, picture.dots, heights, heights > 0, sign_colors(), picture.weights)
    if step.fit is not None:
        curve = sign * step.fit[0, 0]
        _draw_steps(canvas, picture.surface.edges[0], curve, colors.text)
        mean = "mean" if picture.dots.weights is None else "weighted mean"
        name = (
            f"tree {picture.snapshot.tree_index}" if step.fit is step.tree else f"{mean} per leaf"
        )
        end = _last_shown(canvas, picture, curve)
        canvas.labels(canvas.x_limits[1], [(end, name, colors.text)])


def _last_shown(canvas: Canvas, picture: FitPicture, heights: np.ndarray) -> float:
    return heights[picture.surface.edges[0][1:-1].searchsorted(canvas.x_limits[1])]


def _draw_steps(
    canvas: Canvas, edges: np.ndarray, heights: np.ndarray, color: str, width: float = 2.2
) -> None:
    starts = np.flatnonzero(np.diff(heights, prepend=np.inf))
    corners = np.append(edges[starts], edges[-1]).repeat(2)[1:-1]
    canvas.line(corners, heights[starts].repeat(2), color, width)
