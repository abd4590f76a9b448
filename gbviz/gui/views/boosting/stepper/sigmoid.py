"""The curve that turns one row's running log-odds into a probability."""

import numpy as np

from gbviz.gui import theme
from gbviz.gui.plotting.canvas import Canvas
from gbviz.gui.plotting.plot import Plot
from gbviz.gui.plotting.ticks import percent_ticks
from gbviz.gui.view import View
from gbviz.state.snapshot import Snapshot
from gbviz.text.numbers import fixed, percent

_LEAST_REACH = 4.0  # where the sigmoid has nearly flattened


class SigmoidPlot(Plot):
    def __init__(self, view: View) -> None:
        shown = view.when_shown
        super().__init__("Sigmoid", shown(self._draw_now), shown(self._draw_curve))
        self.setMinimumHeight(40)
        self.tip = shown(self._tip)

    def show_run(self, snapshot: Snapshot) -> None:
        reach = max(_LEAST_REACH, 1.1 * float(np.abs(snapshot.followed.trace.raw).max()))
        self.set_axes((-reach, reach), (-0.08, 1.08), y_ticks=percent_ticks)

    def point(self, snapshot: Snapshot) -> tuple[float, float]:
        """The followed row's score and probability at the shown stage."""
        trace, trees = snapshot.followed.trace, snapshot.stage * snapshot.model.trees_per_round
        return float(trace.raw[trees, 0]), float(trace.response[trees, 0])

    def _draw_curve(self, snapshot: Snapshot, canvas: Canvas) -> None:
        colors, display, scores = theme.colors, snapshot.display, np.linspace(*canvas.x_limits, 120)
        canvas.hline(0.5, colors.border)
        canvas.vline(0, colors.border)
        canvas.line(scores, display.probabilities(scores), colors.muted)

    def _draw_now(self, snapshot: Snapshot, canvas: Canvas) -> None:
        (score, chance), color = self.point(snapshot), theme.colors.followed
        (left, right), (bottom, top) = canvas.x_limits, canvas.y_limits
        canvas.line([score, score, left], [bottom, chance, chance], color, 1, ":")
        canvas.marker(score, chance, color)
        display = snapshot.display
        across = f"{display.raw_noun} {fixed(score, 2, signed=True)}"
        canvas.label(right, bottom, across, color, "nw", size=0.92, backed=True)
        upwards = f"{percent(chance)} {display.label_of_output(0)}"
        canvas.label(left, top, upwards, color, "se", size=0.92, backed=True)

    def _tip(self, snapshot: Snapshot, x: float, _: float) -> str:
        display = snapshot.display
        chance = percent(display.probabilities(np.array([x]))[0])
        return f"{display.raw_noun} {fixed(x, 2, True)} → {chance} {display.label_of_output(0)}"
