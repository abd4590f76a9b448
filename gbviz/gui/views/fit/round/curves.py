"""Drawing a frame along one feature."""

import numpy as np

from gbviz.explain.stages.beat import Beat
from gbviz.gui import theme
from gbviz.gui.plotting.canvas import Canvas, step_corners
from gbviz.gui.plotting.dots import class_colors
from gbviz.gui.plotting.label_placer import LabelPlacer
from gbviz.gui.plotting.text import text_width
from gbviz.gui.views.fit.limits import has_few_rows, is_at_zero_offset
from gbviz.gui.views.fit.round import captions
from gbviz.gui.views.fit.round.dots import draw_dots, draw_sticks
from gbviz.gui.views.fit.round.fan import Fan
from gbviz.gui.views.fit.round.frames import (
    CurveFrame,
    corrections,
    dot_heights,
    followed_height,
    misses,
)
from gbviz.gui.views.fit.round.labels import CurveName, leaf_texts, name_ends, write_at_tips
from gbviz.gui.views.fit.round.picture import Dots, FitPicture
from gbviz.text.rules import class_label

_MOST_CLASS_NAMES, _MOST_LEAF_VALUES = 4, 8
_LINE_WIDTH, _MOST_THICK_STEPS = 2.4, 120
_DASH_SHARE = 0.006  # of the axis, to either side of a row, for the mark of its leaf
_ALONG_A_LEAF = (0.5, 0.3, 0.7, 0.15, 0.85)


def draw_curves(
    canvas: Canvas, picture: FitPicture, frame: CurveFrame, painted: Dots | None, fan: Fan | None
) -> None:
    """`painted` are points that are newer than the frame's."""
    colors, edges = theme.colors, picture.surface.edges[0]
    line, names = frame.lines[picture.shown_class], list[CurveName]()
    pale_name, dotted_name, name = captions.curves(picture)
    if frame.on_data == 1:
        _draw_behind(canvas, picture, fan)
    has_pale, has_dotted = (
        picture.framing.has_beats and bool((abs(canvas.py(other) - canvas.py(line)) > 1).any())
        for other in (frame.pale, frame.dotted)
    )
    if has_pale:
        canvas.steps(edges, frame.pale, theme.tint(colors.faint, 0.7), _LINE_WIDTH)
    stick_colors = []
    if painted is None and frame.strength > 0:
        stick_colors = draw_sticks(canvas, picture, frame.feet, frame.tips, frame.strength)
    _draw_rows(canvas, picture, frame, painted, is_pale=picture.is_slice or fan is not None)
    if has_dotted:
        canvas.steps(edges, frame.dotted, colors.muted, 1.3, ":")
    if frame.on_data == 1:
        names += _draw_guides(canvas, picture, fan)
    if len(frame.lines) > 2:
        names += _draw_classes(canvas, picture, frame)
    else:
        is_thin = fan is not None or np.count_nonzero(np.diff(line)) > _MOST_THICK_STEPS
        canvas.steps(edges, line, colors.text, 1.5 if is_thin else _LINE_WIDTH)
        names.append((_last_shown(canvas, edges, line), name, colors.text, True))
    if picture.shows_correction and picture.is_slice and frame.on_data == 0:
        _draw_own_leaves(canvas, picture)
    for heights, text in (
        (frame.pale, pale_name * has_pale),
        (frame.dotted, dotted_name * has_dotted),
    ):
        names += [(_last_shown(canvas, edges, heights), text, colors.muted, False)] * bool(text)
    name_ends(canvas, edges[-1], names)
    if painted is None and not picture.snapshot.focus.hides_answers:
        _write_values(canvas, picture, frame, stick_colors)


def _draw_behind(canvas: Canvas, picture: FitPicture, fan: Fan | None) -> None:
    """Where the rows end, and other fits: the fan, or else the run before the last change."""
    color, previous = theme.colors.control, picture.previous_surface
    if (seen := picture.backdrop.seen) is not None:
        _shade_beyond(canvas, picture, seen[0])
    if fan is not None:
        canvas.faint_lines(fan.xs, fan.curves, color, 0.45)
    elif picture.beat is Beat.ADD and previous and picture.previous_curve is not None:
        canvas.steps(previous.edges[0], picture.previous_curve, theme.tint(color, 0.4), 3.4)
        corner, name = (canvas.x_limits[0], canvas.y_limits[1]), captions.previous_run_name(picture)
        canvas.label(*corner, name, color, "se", size=0.92, backed=True)


def _draw_guides(canvas: Canvas, picture: FitPicture, fan: Fan | None) -> list[CurveName]:
    colors, truth, names = theme.colors, picture.backdrop.truth, []
    if fan is not None:
        canvas.line(fan.xs, fan.curves.mean(axis=0), colors.control, 3)
        names.append((float(fan.curves[:, -1].mean()), "their mean", colors.control, True))
    if truth is not None:
        canvas.line(truth[:, 0], truth[:, 1], colors.muted, 1.4, "--")
        names.append((float(np.interp(canvas.x_limits[1], *truth.T)), "truth", colors.muted, False))
    return names


def _shade_beyond(canvas: Canvas, picture: FitPicture, seen: tuple[float, float]) -> None:
    (low, high), (bottom, top) = picture.limits.axes[0], canvas.y_limits
    for start, stop in (low, seen[0]), (seen[1], high):
        canvas.box(start, bottom, stop, top, theme.colors.window)
        text = captions.beyond(picture)
        if text_width(text) < canvas.px(stop) - canvas.px(start):
            canvas.label(start / 2 + stop / 2, top, text, theme.colors.muted, "s")


def _draw_rows(
    canvas: Canvas, picture: FitPicture, frame: CurveFrame, painted: Dots | None, is_pale: bool
) -> None:
    colors, dots = theme.colors, painted or picture.dots
    groups = np.arange(len(dots.at)) >= dots.n_train
    own = colors.train if has_few_rows(picture.snapshot) else colors.muted
    shades = [theme.of_rows(dots.first) if dots.first.is_unseen else own, colors.test]
    if picture.classes and dots.y is not None:
        groups, shades = dots.y, class_colors(len(picture.classes))
    elif is_pale:
        shades = [colors.faint] * 2
    if painted is None:
        draw_dots(canvas, dots, frame.dots, groups, shades, frame.weights)
    else:
        draw_dots(canvas, dots, dot_heights(picture, dots), groups, shades)


def _draw_classes(canvas: Canvas, picture: FitPicture, frame: CurveFrame) -> list[CurveName]:
    """A curve for each of many classes. Those that the tree does not work on fade with the axis."""
    edges, shown = picture.surface.edges[0], picture.shown_class
    for code, curve in enumerate(frame.lines):
        if code != shown and frame.on_data > 0:
            canvas.steps(edges, curve, theme.tint(theme.series(code), round(frame.on_data, 1)), 1.6)
    canvas.steps(edges, frame.lines[shown], theme.series(shown), _LINE_WIDTH)
    likeliest = np.argsort(-frame.lines.max(axis=1), kind="stable")[:_MOST_CLASS_NAMES]
    return [
        (
            _last_shown(canvas, edges, frame.lines[code]),
            class_label(picture.classes[code]),
            theme.series(code),
            code == shown,
        )
        for code in sorted({shown, *likeliest.tolist()} if frame.on_data == 1 else {shown})
    ]


def _draw_own_leaves(canvas: Canvas, picture: FitPicture) -> None:
    """Most rows lie off a slice, and so reach leaves that its curve does not show."""
    count, (low, high) = picture.dots.n_train, canvas.x_limits
    xs, leaves = picture.dots.at[:count, 0], corrections(picture)[1][:count]
    reach = (high - low) * _DASH_SHARE
    canvas.segments(xs - reach, leaves, xs + reach, leaves, theme.colors.text)


def _write_values(
    canvas: Canvas, picture: FitPicture, frame: CurveFrame, colors: list[str]
) -> None:
    snapshot, placer, values = picture.snapshot, LabelPlacer(canvas), misses(picture)
    if colors and values is not None:
        xs, edges = picture.dots.at[: len(values), 0], picture.surface.edges[0]
        placer.avoid(*step_corners(edges, frame.lines[picture.shown_class]))
        is_rescaled = is_at_zero_offset(snapshot) and snapshot.display.multiplies
        if picture.shows_correction or not is_rescaled:  # else sticks are not as long as these
            write_at_tips(placer, xs, frame.feet, frame.dots[: len(xs)], values, colors)
    if not (picture.shows_correction and frame.on_data == 0):
        return
    if (followed := followed_height(picture)) is not None:
        placer.keep_clear(snapshot.followed.x[picture.features[0]], followed)
    edges, line = picture.surface.edges[0], corrections(picture)[0][0]
    starts = np.flatnonzero(np.diff(line, prepend=np.inf))
    if len(starts) > _MOST_LEAF_VALUES:
        return
    ends = edges[[*starts[1:], -1]]
    for start, end, text in zip(starts, ends, leaf_texts(picture, line[starts]), strict=True):
        height = frame.lines[picture.shown_class, start]
        along = [edges[start] + (end - edges[start]) * share for share in _ALONG_A_LEAF]
        side = "n" if line[start] >= 0 else "s"
        placer.place(text, theme.colors.text, [(x, height) for x in along], side, bold=True)


def _last_shown(canvas: Canvas, edges: np.ndarray, heights: np.ndarray) -> float:
    return float(heights[edges[1:-1].searchsorted(canvas.x_limits[1])])
