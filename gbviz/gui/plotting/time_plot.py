"""A plot over the stages of a run. Clicking or dragging on it moves the timeline."""

import numpy as np

from gbviz.gui import theme
from gbviz.gui.controller import Controller
from gbviz.gui.plotting.canvas import Canvas, Limits
from gbviz.gui.plotting.plot import Draw, Plot
from gbviz.gui.plotting.ticks import whole_ticks
from gbviz.state.snapshot import Snapshot

_MARGIN = 0.012  # of the run, at each end


class TimePlot(Plot):
    def __init__(self, controller: Controller, name: str, draw: Draw, backdrop: Draw) -> None:
        super().__init__(name, draw, backdrop)
        self.pressed.connect(lambda x, _: controller.playback.go_to(round(x)))
        self.dragged.connect(lambda x, _: controller.playback.go_to(round(x)))

    def span(self, snapshot: Snapshot, y: Limits, y_title: str, titled: bool = True) -> None:
        """Fix the axes for the whole run."""
        rounds = max(snapshot.run.planned_rounds, 1)
        title = f"{snapshot.display.round_noun}s added" if titled else ""
        self.set_axes((-_MARGIN * rounds, (1 + _MARGIN) * rounds), y, title, y_title, whole_ticks)


def label_edge(canvas: Canvas) -> float:
    """Where labels end, just short of the last stage's cursor."""
    first, last = canvas.x_limits
    return last - (last - first) * 2 * _MARGIN / (1 + 2 * _MARGIN)


def last_in_view(canvas: Canvas, last_stage: int) -> int:
    """The stage at which a curve is labelled, which is before its last if the plot is zoomed."""
    return min(max(round(label_edge(canvas)), 0), last_stage)


def stage_at(snapshot: Snapshot, x: float) -> int:
    return min(max(round(x), 0), snapshot.history.last_stage)


def draw_curve(canvas: Canvas, per_stage: np.ndarray, color: str, width: float = 1.8) -> None:
    canvas.line(np.arange(len(per_stage)), per_stage, color, width)


def draw_cursor(canvas: Canvas, stage: float) -> None:
    canvas.vline(stage, theme.colors.muted, 1, "--")
