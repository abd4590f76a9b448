"""The residuals at this stage, on fixed axes, moving smoothly from the last."""

import numpy as np

from gbviz.explain.stages.residuals import residuals as residuals_of
from gbviz.explain.stages.start_order import StartOrder
from gbviz.gui import theme
from gbviz.gui.plotting.canvas import Canvas
from gbviz.gui.plotting.dots import dot_size, draw_rows, sign_colors, within
from gbviz.gui.plotting.plot import Plot
from gbviz.gui.plotting.ticks import limits_of, named_ticks, number_ticks, whole_ticks
from gbviz.gui.view import View
from gbviz.gui.views.boosting.residuals.confusion import (
    cell_tip,
    draw_confusion,
    rows_text,
    select_cell,
    shown_confusion,
)
from gbviz.model.data.row_sets import RowSet
from gbviz.state.snapshot import Snapshot
from gbviz.text.numbers import fixed

_POINT_PICTURES = ("rows", "against", "weights")


class StagePlot(Plot):
    def __init__(self, view: View) -> None:
        shown = view.when_shown
        super().__init__(
            "Residuals at this stage", shown(self._draw_stage), shown(self._draw_start)
        )
        self._view, self.picture = view, "rows"
        self._from = self.heights = self._drawn = self._x = np.zeros(0)
        self.order: StartOrder | None = None  # for the picture of rows
        self.tip = shown(self._tip)
        self.clicked.connect(shown(self._click))
        self.brushed.connect(shown(self._brush))

    def show_run(self, snapshot: Snapshot, picture: str) -> None:
        history, data = snapshot.history, snapshot.data
        if picture != self.picture:
            self._drawn = np.zeros(0)
        self.picture, self.brushable = picture, picture in ("rows", "against", "histogram")
        self.zoomable = picture != "confusion"
        self._x = snapshot.sample_y if picture == "against" else history.sample.astype(float)
        self.order = StartOrder(history) if picture == "rows" else None
        residuals = limits_of(snapshot.sign * history.residual_range)
        sampled = f" ({len(history.sample):,} drawn)" if history.is_sampled else ""
        is_weighted = history.weights is not None
        if self.order is not None:
            self._x = self.order.places
            title = "a bar for each row" + sampled
            x = limits_of([-0.5, self._x.max() + 0.5], pad=0.01)
            y = limits_of(snapshot.sign * history.residual_range, 0, pad=0.08)
            self.set_axes(x, y, title, "residual", None)
        elif picture == "weights":
            x = limits_of([0, data.n_train - 1], pad=0.02)
            highest = [float(w.max()) for w in history.sample_weights if w is not None]
            most = max(highest if is_weighted else [2.0, *highest], default=1.0)
            title = "training row" + sampled
            self.set_axes(x, limits_of([0, most]), title, "weight in this tree", whole_ticks)
        elif picture == "against":
            both = limits_of(snapshot.sample_y)
            self.set_axes(both, both, "actual" + sampled, "predicted")
        elif picture == "histogram":
            most = max(summary.histogram.max() for summary in history.summaries)
            title = f"{data.row_sets[0]} {'weight' if is_weighted else 'rows'}"
            heights = number_ticks if is_weighted else whole_ticks
            self.set_axes(residuals, (0, most * 1.05), "residual", title, number_ticks, heights)
        else:
            names = snapshot.display.class_names
            ticks, last = named_ticks(names), len(names) - 0.5
            title = (
                f"predicted class ({shown_confusion(snapshot)[1]} rows{', weighted' * is_weighted})"
            )
            self.set_axes((-0.5, last), (last, -0.5), title, "actual", ticks, ticks)

    def show_stage(self, snapshot: Snapshot) -> None:
        self.heights = self._heights_at(snapshot)
        self._from = self._drawn if self._drawn.shape == self.heights.shape else self.heights
        self.redraw()

    def _heights_at(self, snapshot: Snapshot) -> np.ndarray:
        if self.picture == "rows":
            return snapshot.sample_residuals
        if self.picture == "against":
            return snapshot.sample_response[:, 0]
        if self.picture == "weights":
            heights = np.full(len(self._x), np.nan)
            weights = snapshot.history.sample_weights[max(snapshot.stage - 1, 0)]
            heights[: snapshot.history.n_sample_train] = 1.0 if weights is None else weights
            return heights
        return snapshot.summary.histogram.astype(float)

    def _draw_stage(self, snapshot: Snapshot, canvas: Canvas) -> None:
        if self.picture == "confusion":
            draw_confusion(snapshot, canvas)
            return
        eased = 1 - (1 - self._view.controller.playback.phase) ** 2
        self._drawn = (
            self.heights if eased == 1 else self._from + (self.heights - self._from) * eased
        )
        if self.picture == "histogram":
            self._draw_histogram(snapshot, canvas)
        elif len(self._drawn) == len(snapshot.history.sample):
            (self._draw_points if self.order is None else self._draw_bars)(snapshot, canvas)
            self._mark_followed(snapshot, canvas)

    def _draw_start(self, snapshot: Snapshot, canvas: Canvas) -> None:
        if (order := self.order) is None:
            return
        colors, width = theme.colors, self._bar_width(canvas)
        canvas.bars(order.places, snapshot.sign * order.starts, colors.border, width)
        canvas.hline(0, colors.faint)
        if snapshot.data.n_test:
            canvas.vline(order.first_test - 1, colors.test, 1, ":")
            right = max(canvas.x_limits[1], order.first_test)  # so none if zoomed in on the others
            canvas.label(right, canvas.y_limits[0], "test", colors.test, "nw", size=0.92)

    def _bar_width(self, canvas: Canvas) -> float:
        """Bars stand apart where there is room for a gap."""
        return 0.7 if canvas.px(1.0) - canvas.px(0.0) > 3 else 1.0

    def _draw_bars(self, snapshot: Snapshot, canvas: Canvas) -> None:
        selected, width = snapshot.sample_selected, self._bar_width(canvas)
        layers = [(True, 1.0)] if selected is None else [(~selected, 0.25), (selected, 1.0)]
        # Where bars share a pixel they are translucent, or only the longest would be seen.
        alpha = round(min(1.5 * (canvas.px(1.0) - canvas.px(0.0)), 1), 2)
        for shown, strength in layers:
            for sign in (-1, 1):
                rows = shown & (sign * self._drawn > 0)
                color = theme.tint(theme.signed(sign), strength)
                canvas.bars(self._x[rows], self._drawn[rows], color, width, alpha)
        note = "grey: at the start"
        if not snapshot.stage:
            up, down = ("too high", "too low")[:: snapshot.sign]
            note = "" if snapshot.display.has_score_per_class else f"↑ {up}   ↓ {down}"
        corner = canvas.x_limits[0], canvas.y_limits[1]
        canvas.label(*corner, note, theme.colors.muted, "se", size=0.92)

    def _draw_histogram(self, snapshot: Snapshot, canvas: Canvas) -> None:
        edges, colors = snapshot.sign * snapshot.history.histogram_edges, theme.colors
        for low, high, count in zip(edges[:-1], edges[1:], self._drawn, strict=False):
            if count > 0:
                gap = (high - low) * 0.07
                canvas.box(low + gap, 0, high - gap, count, theme.signed(low + high), 0.8)
        if (followed := snapshot.followed.residuals) is not None:
            canvas.vline(snapshot.sign * followed[snapshot.stage], colors.followed, 2)

    def _draw_points(self, snapshot: Snapshot, canvas: Canvas) -> None:
        colors, selected, split = (
            theme.colors,
            snapshot.sample_selected,
            snapshot.history.n_sample_train,
        )
        if self.picture == "against":
            canvas.line(canvas.x_limits, canvas.x_limits, colors.faint, 1)
        elif snapshot.history.weights is None:
            canvas.hline(1, colors.faint)
        positive, size = snapshot.sample_residuals > 0, dot_size(len(self._x))
        for part, rows in zip(
            (slice(split), slice(split, None)), snapshot.data.row_sets, strict=True
        ):
            chosen = None if selected is None else selected[part]
            x, y = self._x[part], self._drawn[part]
            draw_rows(
                canvas, x, y, positive[part], sign_colors(), chosen, size, rows is RowSet.TEST
            )

    def _mark_followed(self, snapshot: Snapshot, canvas: Canvas) -> None:
        colors, followed = theme.colors, snapshot.followed
        if followed.row is None or followed.residuals is None:
            return
        if len(drawn := np.flatnonzero(snapshot.history.sample == followed.row)):
            canvas.marker(self._x[drawn[0]], self._drawn[drawn[0]], colors.followed)
        elif self.order is not None:
            place = self.order.places_of(np.array([followed.row]), followed.residuals[:1])[0]
            canvas.marker(
                place, snapshot.sign * followed.residuals[snapshot.stage], colors.followed
            )
        elif self.picture == "against" and followed.actual is not None:
            canvas.marker(followed.actual, followed.response[snapshot.stage, 0], colors.followed)

    def _point_at(self, snapshot: Snapshot, x: float, y: float) -> int | None:
        if self.picture not in _POINT_PICTURES:
            return None
        if self.order is None:
            return self.axes.nearest(self._x, self.heights, x, y)
        ends = np.array([0 * self.heights, self.heights, snapshot.sign * self.order.starts])
        along = np.clip(y, ends.min(axis=0), ends.max(axis=0))  # anywhere on a bar will do
        return self.axes.nearest(np.clip(x, self._x - 0.35, self._x + 0.35), along, x, y)

    def _tip(self, snapshot: Snapshot, x: float, y: float) -> str | None:
        decimals = snapshot.display.target_decimals
        if self.picture == "confusion":
            return cell_tip(snapshot, x, y)
        if self.picture == "histogram":
            edges = snapshot.history.histogram_edges
            place = int(np.clip(edges.searchsorted(snapshot.sign * x) - 1, 0, len(edges) - 2))
            low, high = (
                fixed(edge, decimals) for edge in sorted(snapshot.sign * edges[place : place + 2])
            )
            rows = rows_text(snapshot, snapshot.summary.histogram[place], snapshot.data.row_sets[0])
            return f"{rows.capitalize()} from {low} to {high}"
        if (point := self._point_at(snapshot, x, y)) is None:
            return None
        residual = f"residual {fixed(snapshot.sample_residuals[point], decimals, signed=True)}"
        if self.order is not None and snapshot.stage:
            residual += f", from {fixed(snapshot.sign * self.order.starts[point], decimals, True)}"
        return (
            f"{snapshot.row_name(snapshot.history.sample[point])}\n{residual}\nClick to follow it"
        )

    def _click(self, snapshot: Snapshot, x: float, y: float) -> None:
        session = self._view.session
        if self.picture == "confusion":
            select_cell(session, snapshot, x, y)
        elif (point := self._point_at(snapshot, x, y)) is not None:
            session.look(row=snapshot.history.sample[point])
        else:
            session.look(selection=None, node=None)

    def _brush(self, snapshot: Snapshot, x0: float, x1: float, y0: float, y1: float) -> None:
        picture, order, data = self.picture, self.order, snapshot.data

        def inside() -> np.ndarray:
            residuals = snapshot.all_residuals()
            if picture == "histogram":
                return (x0 <= residuals) & (residuals <= x1)
            if order is None:
                return within(data.actual, data.actual + snapshot.sign * residuals, x0, x1, y0, y1)
            starts = residuals_of(snapshot.model, snapshot.history.response(0), data.actual)
            places = order.places_of(np.arange(data.n_rows), starts)
            return within(places, residuals, x0, x1, y0, y1)

        self._view.session.select_later(inside, "brushed")
