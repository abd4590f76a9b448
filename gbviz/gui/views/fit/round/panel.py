"""The large picture's plot: its axes, its motion from frame to frame, and zooming out."""

import time
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, Signal

from gbviz.explain.stages.beat import Beat
from gbviz.gui import theme
from gbviz.gui.controller import Controller
from gbviz.gui.playback import eased
from gbviz.gui.plotting.canvas import Canvas, Limits
from gbviz.gui.plotting.plot import Plot
from gbviz.gui.plotting.text import text_width
from gbviz.gui.plotting.ticks import Ticker, feature_ticks, number_ticks, percent_ticks, up_to
from gbviz.gui.views.fit.round import captions
from gbviz.gui.views.fit.round.curves import draw_curves
from gbviz.gui.views.fit.round.dots import followed_dot
from gbviz.gui.views.fit.round.fan import Fan
from gbviz.gui.views.fit.round.frames import (
    CurveFrame,
    MapFrame,
    between,
    curve_frame,
    dot_heights,
    followed_height,
    height_limits,
    map_frame,
)
from gbviz.gui.views.fit.round.maps import draw_map
from gbviz.gui.views.fit.round.picture import Dots, FitPicture
from gbviz.model.data.features import Feature
from gbviz.state.focus import Focus
from gbviz.text.display import column_name

_PATIENCE_SECONDS = 0.03  # drawing at every move of the mouse would starve the refit
_LEAST_MARGIN, _MARKER = 52, 11  # pixels
_WIDEST_NAME = "1,000 rounds"  # of a curve's end
_SLIDE_SHARE = 0.6  # of the motion into a tree's beat, after which the tree grows


class Panel(Plot):
    widened = Signal(float)  # the user asks for so many times the range, beyond all that there is

    def __init__(self, controller: Controller) -> None:
        super().__init__("One round of training", self._draw_picture)
        self._controller = controller
        self.picture: FitPicture | None = None
        self.fan: Fan | None = None
        self.has_stroke = False  # whether the last press began to paint, or took hold of a point
        self._painted: Dots | None = None
        self._drawn_at = 0.0
        self._start: Any = None  # the frame that the motion comes from
        self._end: Any = None
        self._heights: Limits = 0.0, 1.0  # the upright axis, to which both frames refer
        self._phase = 1.0
        self.tip = self._tip
        self.resized.connect(self._set_axes)

    @cached_property
    def frame(self) -> CurveFrame | MapFrame:
        """Where everything stands now. `animate` renews it."""
        start, end, picture = self._start, self._end, self.picture
        if start is None or picture is None:
            return end
        if picture.beat is not Beat.FIT or picture.is_map or start.on_data == end.on_data:
            return between(start, end, eased(self._phase))
        flat = between(start, end._replace(lines=0 * end.lines), eased(self._phase / _SLIDE_SHARE))
        grown = eased((self._phase - _SLIDE_SHARE) / (1 - _SLIDE_SHARE))
        lines = flat.lines + grown * end.lines
        return flat._replace(lines=lines, dotted=lines[picture.shown_class])

    def has_own_drag(self) -> bool:
        return self.has_stroke

    def show_picture(self, picture: FitPicture) -> None:
        old, start, old_heights = self.picture, self.frame, self._heights
        self.picture = picture
        self._end = map_frame(picture) if picture.is_map else curve_frame(picture)
        self._heights = picture.limits.axes[1] if picture.is_map else height_limits(picture)
        if old is None or old.backdrop is not picture.backdrop:
            self._start, self.least_margin = None, theme.px(_LEAST_MARGIN)
        elif _moment(old.snapshot.focus) != _moment(picture.snapshot.focus):
            if isinstance(start, CurveFrame):
                start = start.moved(old_heights, self._heights)
                if picture.beat is Beat.MEASURE and old.beat is Beat.ADD:  # the sticks grow anew
                    start = start._replace(tips=start.feet)
            self._start, self._phase = start, 0.0
        self.animate(is_new=True)
        self._set_axes()

    def animate(self, is_new: bool = False) -> None:
        """Follow the playback's phase, unless that already belongs to a picture still to come."""
        vars(self).pop("frame", None)
        if self._start is None or self.picture is None:
            return
        if _moment(self.picture.snapshot.focus) == _moment(self._controller.session.focus):
            self._phase = max(self._phase, self._controller.playback.phase)
        elif is_new:
            self._phase = 1.0
        if self._phase == 1:
            self._start = None
        self.redraw()

    def show_painted(self, dots: Dots | None) -> None:
        """Points that are newer than the picture's, since the refit is still to come."""
        self._painted = dots
        if time.perf_counter() - self._drawn_at > _PATIENCE_SECONDS:  # else the refit redraws
            self.redraw()

    def dot_places(self) -> tuple[np.ndarray, np.ndarray]:
        assert self.picture is not None
        picture, dots, frame = self.picture, self._painted or self.picture.dots, self.frame
        if isinstance(frame, MapFrame):
            return dots.at[:, 0], dots.at[:, 1]
        return dots.at[:, 0], dot_heights(picture, dots) if self._painted else frame.dots

    def dot_at(self, x: float, y: float) -> int | None:
        """The followed row's dot is drawn over the others, and so comes first."""
        if self.picture is None:
            return None
        (xs, ys), dot = self.dot_places(), followed_dot(self.picture)
        if dot is not None and len(xs) == len(self.picture.dots.at):
            away = self.axes.point(xs[dot], ys[dot]) - self.axes.point(x, y)
            if np.hypot(away.x(), away.y()) <= theme.px(_MARKER) / 2:
                return dot
        return self.axes.nearest(xs, ys, x, y)

    def zoom_by(self, factor: float, about: QPointF) -> None:
        is_wide = self.picture is not None and self.picture.framing.reach > 1
        if not self.is_zoomed and (factor < 1 or is_wide):
            self.widened.emit(1 / factor)
        else:
            super().zoom_by(factor, about)

    def _set_axes(self) -> None:
        if (picture := self.picture) is None:
            return
        across, *others = (picture.snapshot.model.features[index] for index in picture.features)
        (low, high), x_ticks = picture.limits.axes[0], feature_ticks(across)
        if picture.is_map:
            title, ticks = column_name(others[0]), feature_ticks(others[0])
        else:
            is_share = picture.classes and not picture.shows_correction
            title, ticks = (
                captions.height_title(picture),
                percent_ticks if is_share else number_ticks,
            )
            x_ticks = _ticks_up_to(across, high)
            room = text_width(_WIDEST_NAME, bold=True)
            high += (high - low) * room / max(self.width() - room - theme.px(60), room)
        limits = (low, high), self._heights
        self.set_axes(*limits, column_name(across), title, x_ticks, ticks, picture.subject)
        self.least_margin = int(self.axes.rect.left())  # so that dots do not shift between beats

    def restyle(self) -> None:
        self.least_margin = theme.px(_LEAST_MARGIN)
        super().restyle()

    def _draw_picture(self, canvas: Canvas) -> None:
        if (picture := self.picture) is None:
            return
        self._drawn_at, frame = time.perf_counter(), self.frame
        fan = self.fan if self.fan and self.fan.subject == picture.subject else None
        if isinstance(frame, MapFrame):
            draw_map(canvas, picture, frame, self._painted, fan)
        else:
            draw_curves(canvas, picture, frame, self._painted, fan)
        self._mark_followed(canvas, picture)

    def _mark_followed(self, canvas: Canvas, picture: FitPicture) -> None:
        color, at = theme.colors.followed, picture.snapshot.followed.x[list(picture.features)]
        if picture.is_slice and not picture.is_map and np.isfinite(at[0]):
            canvas.vline(at[0], color, 1, ":")
        xs, ys = self.dot_places()
        if (dot := followed_dot(picture)) is not None and len(xs) == len(picture.dots.at):
            canvas.marker(xs[dot], ys[dot], color, _MARKER)
        elif picture.is_map and self._painted is None:
            canvas.marker(at[0], at[1], color, _MARKER)
        elif self._painted is None and (height := followed_height(picture)) is not None:
            canvas.marker(at[0], height, color, _MARKER)

    def _tip(self, x: float, y: float) -> str | None:
        if self.picture is None or self._painted is not None:
            return None
        if (dot := self.dot_at(x, y)) is not None:
            return captions.row_tip(self.picture, dot)
        is_within = x <= self.picture.limits.axes[0][1]
        return captions.place_tip(self.picture, x, y) if is_within else None


@lru_cache(maxsize=4)  # the same ticker spares drawing the axes again
def _ticks_up_to(feature: Feature, end: float) -> Ticker:
    return up_to(end, feature_ticks(feature))


def _moment(focus: Focus) -> tuple[int, int, int]:
    return focus.stage, focus.beat, focus.part
