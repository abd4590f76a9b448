"""In place of residuals, where there are none: how the model's answers spread, stage by stage."""

from math import ceil, log2

import numpy as np
from PySide6.QtWidgets import QWidget

from gbviz.explain.stages.spread import AnswerSpread, answer_spread
from gbviz.gui import theme
from gbviz.gui.plotting.canvas import Canvas
from gbviz.gui.plotting.plot import Plot
from gbviz.gui.plotting.ticks import limits_of, number_ticks, whole_ticks
from gbviz.gui.plotting.time_plot import TimePlot, draw_cursor, stage_at
from gbviz.gui.view import View
from gbviz.gui.views.boosting.residuals.curves import band_tip, draw_bands, draw_followed
from gbviz.gui.widgets.labels import label
from gbviz.gui.widgets.layout import column
from gbviz.state.snapshot import Snapshot
from gbviz.text.numbers import counted, decimals_for, fixed

_NO_TARGET = "For residuals, open a table that has the target column."


class SpreadPlots(QWidget):
    def __init__(self, view: View) -> None:
        super().__init__()
        shown, self._view, self._job = view.when_shown, view, view.new_job()
        self.spread: AnswerSpread | None = None
        self._followed = np.zeros(0)
        self.band = TimePlot(
            view.controller, "Spread by stage", shown(self._draw_now), shown(self._draw_run)
        )
        self.histogram = Plot("Spread at this stage", shown(self._draw_histogram))
        self.band.tip, self.histogram.tip = shown(self._band_tip), shown(self._bin_tip)
        self.histogram.brushable = True
        self.histogram.brushed.connect(shown(self._brush))
        self.note = label("", "muted", wrap=True)
        self.setLayout(column((self.band, 1), (self.histogram, 1), self.note, spacing=2))

    def refresh(self, snapshot: Snapshot) -> None:
        history, display = snapshot.history, snapshot.display
        self.note.setText(snapshot.data.target.why_unscored or _NO_TARGET)
        if self._view.is_new("spread of", history):
            self.spread = None
        self._job.start(
            lambda progress: answer_spread(history, display.spread_values, progress),
            self._take,
            key=history,
        )
        if self._view.is_new("spread", self.spread, snapshot.followed):
            self._fit_band(snapshot)
        if self.spread is not None:
            self._fit_histogram(snapshot, self.spread)
        self.band.redraw()
        self.histogram.redraw()

    def _take(self, spread: AnswerSpread) -> None:
        self.spread = spread
        self._view.catch_up()

    def _fit_band(self, snapshot: Snapshot) -> None:
        if self.spread is None:
            self.band.redraw(backdrop=True)
            return
        display = snapshot.display
        raw = snapshot.followed.trace.raw[:: snapshot.model.trees_per_round]
        self._followed = display.spread_values(raw)
        self.band.span(snapshot, limits_of(self.spread.bands, pad=0.1), display.spread_name)

    def _fit_histogram(self, snapshot: Snapshot, spread: AnswerSpread) -> None:
        """All rows start in one bar, so the axis halves as they part."""
        history = snapshot.history
        top = 2 ** ceil(log2(1.05 * max(spread.counts[snapshot.stage].max(), 1)))
        if self._view.is_new("histogram", spread, top):
            rows = "rows" + f" ({len(history.sample):,} drawn)" * history.is_sampled
            titles = snapshot.display.spread_name, rows
            across = limits_of(spread.edges, pad=0.02)
            self.histogram.set_axes(across, (0, top), *titles, number_ticks, whole_ticks)

    def _draw_run(self, snapshot: Snapshot, canvas: Canvas) -> None:
        if self.spread is not None:
            rows = "drawn rows" if snapshot.history.is_sampled else "rows"
            draw_bands(canvas, self.spread.bands, rows)
            draw_followed(canvas, self._followed, snapshot.followed.name)

    def _draw_now(self, snapshot: Snapshot, canvas: Canvas) -> None:
        if self.spread is not None:
            draw_cursor(canvas, snapshot.stage)
            canvas.marker(snapshot.stage, self._followed[snapshot.stage], theme.colors.followed, 7)

    def _draw_histogram(self, snapshot: Snapshot, canvas: Canvas) -> None:
        if self.spread is None:
            return
        edges, counts = self.spread.edges, self.spread.counts[snapshot.stage]
        gap, color = 0.07 * (edges[1] - edges[0]), theme.tint(theme.colors.muted, 0.62)
        for place in np.flatnonzero(counts):
            canvas.box(edges[place] + gap, 0, edges[place + 1] - gap, counts[place], color)
        canvas.vline(self._followed[snapshot.stage], theme.colors.followed, 2)

    def _band_tip(self, snapshot: Snapshot, x: float, _: float) -> str | None:
        if self.spread is None:
            return None
        stage = stage_at(snapshot, x)
        return band_tip(snapshot, stage, self.spread.bands[stage], _decimals(self.spread))

    def _bin_tip(self, snapshot: Snapshot, x: float, _: float) -> str | None:
        if self.spread is None:
            return None
        edges = self.spread.edges
        place = int(edges[1:-1].searchsorted(x))
        low, high = (fixed(edge, _decimals(self.spread)) for edge in edges[place : place + 2])
        rows = counted(int(self.spread.counts[snapshot.stage, place]), "row")
        return f"{rows} from {low} to {high}\nDrag to highlight rows"

    def _brush(self, snapshot: Snapshot, low: float, high: float, *_: float) -> None:
        def inside() -> np.ndarray:
            values = snapshot.display.spread_values(snapshot.history.raw(snapshot.stage))
            return (low <= values) & (values <= high)

        self._view.session.select_later(inside, "brushed")


def _decimals(spread: AnswerSpread) -> int:
    return decimals_for(float(spread.edges[-1] - spread.edges[0]), 3)
