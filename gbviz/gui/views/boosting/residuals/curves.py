"""The band of residuals over all stages."""

import numpy as np

from gbviz.gui import theme
from gbviz.gui.plotting.canvas import Canvas
from gbviz.gui.plotting.ticks import limits_of
from gbviz.gui.plotting.time_plot import (
    TimePlot,
    draw_cursor,
    draw_curve,
    label_edge,
    last_in_view,
    stage_at,
)
from gbviz.gui.view import View
from gbviz.state.snapshot import Snapshot
from gbviz.text.numbers import fixed


class BandPlot(TimePlot):
    def __init__(self, view: View) -> None:
        shown = view.when_shown
        super().__init__(
            view.controller, "Residual band", shown(self._draw_now), shown(self._draw_run)
        )
        self.tip = shown(self._tip)

    def show_run(self, snapshot: Snapshot) -> None:
        low, high = limits_of(snapshot.sign * snapshot.history.residual_range, 0)
        headroom = (high - low) * min(0.12, theme.px(16) / self.height())  # for the legend
        self.span(snapshot, (low, high + headroom), "residual", titled=False)

    def _draw_run(self, snapshot: Snapshot, canvas: Canvas) -> None:
        colors, bands = theme.colors, snapshot.sign * snapshot.history.bands
        stages = np.arange(len(bands))
        for inset, strength in enumerate((0.14, 0.34, 0.62)):
            canvas.band(
                stages, bands[:, inset], bands[:, -1 - inset], theme.tint(colors.muted, strength)
            )
        canvas.hline(0, colors.faint)
        right, top = label_edge(canvas), canvas.y_limits[1]
        is_weighted = snapshot.history.weights is not None
        key = "50%, 90% and all of the weight" if is_weighted else "50%, 90% and all training rows"
        canvas.label(right, top, f"middle {key}", colors.muted, "sw", size=0.92)
        if (followed := snapshot.followed.residuals) is not None:
            draw_curve(canvas, snapshot.sign * followed, colors.followed)
            end = snapshot.sign * followed[last_in_view(canvas, len(followed) - 1)]
            canvas.label(
                right, end, snapshot.followed.name, colors.followed, "sw", size=0.92, backed=True
            )

    def _draw_now(self, snapshot: Snapshot, canvas: Canvas) -> None:
        draw_cursor(canvas, snapshot.stage)
        if (followed := snapshot.followed.residuals) is not None:
            canvas.marker(
                snapshot.stage, snapshot.sign * followed[snapshot.stage], theme.colors.followed, 7
            )

    def _tip(self, snapshot: Snapshot, x: float, _: float) -> str:
        stage, history = stage_at(snapshot, x), snapshot.history
        ends = [
            fixed(v, snapshot.display.target_decimals)
            for v in np.sort(snapshot.sign * history.bands[stage])
        ]
        return (
            f"With {snapshot.display.rounds(stage)}\nmiddle 50%: {ends[2]} to {ends[4]}\n"
            f"middle 90%: {ends[1]} to {ends[5]}\nall rows: {ends[0]} to {ends[6]}"
        )
