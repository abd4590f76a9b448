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
        first = snapshot.data.row_sets[0]
        rows = f"{first} rows" if snapshot.history.weights is None else "of the weight"
        draw_bands(canvas, snapshot.sign * snapshot.history.bands, rows)
        canvas.hline(0, theme.colors.faint)
        if (followed := snapshot.followed.residuals) is not None:
            draw_followed(canvas, snapshot.sign * followed, snapshot.followed.name)

    def _draw_now(self, snapshot: Snapshot, canvas: Canvas) -> None:
        draw_cursor(canvas, snapshot.stage)
        if (followed := snapshot.followed.residuals) is not None:
            canvas.marker(
                snapshot.stage, snapshot.sign * followed[snapshot.stage], theme.colors.followed, 7
            )

    def _tip(self, snapshot: Snapshot, x: float, _: float) -> str:
        stage = stage_at(snapshot, x)
        band = np.sort(snapshot.sign * snapshot.history.bands[stage])
        return band_tip(snapshot, stage, band, snapshot.display.target_decimals)


def draw_bands(canvas: Canvas, bands: np.ndarray, rows: str) -> None:
    """(stages, quantiles) with a key that ends in "all", and then in the words `rows`."""
    stages, color = np.arange(len(bands)), theme.colors.muted
    for inset, strength in enumerate((0.14, 0.34, 0.62)):
        canvas.band(stages, bands[:, inset], bands[:, -1 - inset], theme.tint(color, strength))
    key = f"middle 50%, 90% and all {rows}"
    canvas.label(label_edge(canvas), canvas.y_limits[1], key, color, "sw", size=0.92)


def draw_followed(canvas: Canvas, by_stage: np.ndarray, name: str) -> None:
    color, end = theme.colors.followed, by_stage[last_in_view(canvas, len(by_stage) - 1)]
    draw_curve(canvas, by_stage, color)
    canvas.label(label_edge(canvas), end, name, color, "sw", size=0.92, backed=True)


def band_tip(snapshot: Snapshot, stage: int, band: np.ndarray, decimals: int) -> str:
    ends = [fixed(end, decimals) for end in band]
    return (
        f"With {snapshot.display.rounds(stage)}\nmiddle 50%: {ends[2]} to {ends[4]}\n"
        f"middle 90%: {ends[1]} to {ends[5]}\nall rows: {ends[0]} to {ends[6]}"
    )
