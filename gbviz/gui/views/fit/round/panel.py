"""One of the three panels: the model before the step, the tree, or the model after it."""

import time
from typing import Literal

import numpy as np

from gbviz.gui import theme
from gbviz.gui.controller import Controller
from gbviz.gui.plotting.canvas import Canvas
from gbviz.gui.plotting.plot import Plot
from gbviz.gui.plotting.ticks import feature_ticks, number_ticks, percent_ticks
from gbviz.gui.views.fit.round import captions, curves, maps
from gbviz.gui.views.fit.round.dots import followed_dot
from gbviz.gui.views.fit.round.heading import Heading
from gbviz.gui.views.fit.round.picture import Dots, FitPicture
from gbviz.gui.widgets.layout import column, holding
from gbviz.text.display import column_name

Role = Literal["before", "tree", "after"]

_NAMES = {"before": "The model before this tree", "tree": "This tree", "after": "The model with it"}
_PATIENCE_SECONDS = 0.03  # drawing at every move of the mouse would starve the refit


class Panel(Plot):
    def __init__(self, controller: Controller, role: Role) -> None:
        super().__init__(_NAMES[role], self._draw_picture)
        self._controller, self.role = controller, role
        self.heading = Heading()
        self.holder = holding(column(self.heading, (self, 1), spacing=0))
        self.picture: FitPicture | None = None
        self._painted: Dots | None = None
        self._drawn_at = 0.0
        self._residual_limits = (-1.0, 1.0)
        self.tip = self._tip
        self.has_stroke = False  # whether the last press began to paint, or took hold of a point

    def has_own_drag(self) -> bool:
        return self.has_stroke

    def show_picture(self, picture: FitPicture, fit_axes: bool) -> None:
        self.picture, self._residual_limits = picture, picture.residual_limits(fit_axes)
        across, *others = (picture.snapshot.model.features[index] for index in picture.features)
        key: maps.ColorScale | tuple[str, ...] = picture.classes if self.role == "after" else ()
        if picture.is_map:
            y, title, ticks = (
                picture.fixed_limits.axes[1],
                column_name(others[0]),
                feature_ticks(others[0]),
            )
            if self._shows_residuals:
                key = maps.ColorScale.of_residuals(self._residual_limits)
            elif self.role == "after" and not picture.classes:
                key = maps.ColorScale(picture.fixed_limits.values, False)
        elif self._shows_residuals:
            y, title, ticks = self._residual_limits, captions.residual_title(picture), number_ticks
        else:
            y, title = curves.height_limits(picture), curves.height_title(picture)
            ticks = percent_ticks if picture.classes else number_ticks
        lowest = self.role == "after" or (picture.is_map and self.role == "tree")
        x_ticks = feature_ticks(across) if lowest else None  # stacked panels share one axis
        x, subject = picture.fixed_limits.axes[0], (picture.subject, self._shows_residuals)
        self.set_axes(x, y, column_name(across) * lowest, title, x_ticks, ticks, subject)
        if self.role == "tree":
            self.heading.show_text(*captions.tree_heading(picture), key)
        else:
            self.heading.show_text(*captions.model_heading(picture, self.role == "after"), key)

    def show_painted(self, dots: Dots | None) -> None:
        """Points that are newer than the picture's, since the refit is still to come."""
        self._painted = dots
        if time.perf_counter() - self._drawn_at > _PATIENCE_SECONDS:  # else the refit redraws
            self.redraw()

    def dot_places(self) -> tuple[np.ndarray, np.ndarray]:
        assert self.picture is not None
        picture, dots = self.picture, self._painted or self.picture.dots
        if picture.is_map:
            return dots.at[:, 0], dots.at[:, 1]
        if not self._shows_residuals:
            return dots.at[:, 0], curves.dot_heights(picture, dots)
        residuals = np.nan if picture.step.residuals is None else picture.step.residuals
        return dots.at[:, 0], np.full(len(dots.at), picture.snapshot.sign) * residuals

    def dot_at(self, x: float, y: float) -> int | None:
        return None if self.picture is None else self.axes.nearest(*self.dot_places(), x, y)

    @property
    def _shows_residuals(self) -> bool:
        return (
            self.role == "tree"
            and self.picture is not None
            and self.picture.snapshot.display.trees_are_increments
        )

    def _draw_picture(self, canvas: Canvas) -> None:
        if (picture := self.picture) is None:
            return
        self._drawn_at = time.perf_counter()
        step, dots, is_tree = picture.step, self._painted or picture.dots, self.role == "tree"
        answers, weights = getattr(step, self.role), picture.weights if is_tree else None
        if picture.is_map and self._shows_residuals:
            maps.draw_correction(
                canvas, picture, maps.ColorScale.of_residuals(self._residual_limits)
            )
        elif picture.is_map:
            maps.draw_answers(canvas, picture, dots, answers, weights)
        elif self._shows_residuals:
            curves.draw_correction(canvas, picture)
        else:
            if (
                self.role == "after" and self._controller.playback.phase < 1
            ):  # the step is added before one's eyes
                answers = (
                    step.after
                    + (step.before - step.after) * (1 - self._controller.playback.phase) ** 2
                )
            name = f"tree {picture.snapshot.tree_index}" if is_tree else "model"
            curves.draw_answers(canvas, picture, dots, answers, name, weights, self.role == "after")
        if picture.is_map and is_tree:
            ink = theme.colors.text if self._shows_residuals else maps.line_color_on(picture)
            maps.draw_boxes(canvas, picture, ink, 1.6, 1.0)
        elif picture.is_map and self.role == "after":
            maps.draw_boxes(canvas, picture, maps.line_color_on(picture), 1.0, 0.45)
            maps.draw_guides(canvas, picture)
        if is_tree and step.tree is None:
            x, y = sum(canvas.x_limits) / 2, canvas.y_limits[1]
            canvas.label(x, y, captions.NO_TREE, theme.colors.text, "s", backed=True)
        self._mark_followed(canvas, picture)

    def _mark_followed(self, canvas: Canvas, picture: FitPicture) -> None:
        color, at = theme.colors.followed, picture.snapshot.followed.x[list(picture.features)]
        if picture.is_slice and not picture.is_map and np.isfinite(at[0]):
            canvas.vline(at[0], color, 1, ":")
        xs, ys = self.dot_places()
        if (dot := followed_dot(picture)) is not None and len(xs) == len(picture.dots.at):
            canvas.marker(xs[dot], ys[dot], color)
        elif picture.is_map and self._painted is None:
            canvas.marker(at[0], at[1], color)

    def _tip(self, x: float, y: float) -> str | None:
        if self.picture is None or self._painted is not None:
            return None
        if (dot := self.dot_at(x, y)) is not None:
            return captions.row_tip(self.picture, dot)
        return captions.place_tip(self.picture, x, y)
