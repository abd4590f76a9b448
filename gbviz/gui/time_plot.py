"""A plot over the stages of a run. Clicking or dragging on it moves the timeline."""

import numpy as np

from gbviz.explain.rules import round_noun
from gbviz.gui import theme
from gbviz.gui.canvas import Canvas, Limits
from gbviz.gui.hub import Hub
from gbviz.gui.plot import Draw, Plot
from gbviz.gui.ticks import whole_ticks
from gbviz.state.moment import Moment

_MARGIN = 0.012  # of the run, at each end


class TimePlot(Plot):
    def __init__(self, hub: Hub, name: str, draw: Draw, backdrop: Draw) -> None:
        super().__init__(name, draw, backdrop)
        self.pressed.connect(lambda x, _: hub.go_to(round(x)))
        self.dragged.connect(lambda x, _: hub.go_to(round(x)))

    def span(self, moment: Moment, y: Limits, y_title: str, titled: bool = True) -> None:
        """Fix the axes for the whole run."""
        rounds = max(moment.run.planned_rounds, 1)
        title = f"{round_noun(moment.model)}s added" if titled else ""
        self.set_axes((-_MARGIN * rounds, (1 + _MARGIN) * rounds), y, title, y_title, whole_ticks)


def label_edge(canvas: Canvas) -> float:
    """Where labels end, just short of the last stage's cursor."""
    return canvas.x_limits[1] * (1 - _MARGIN) / (1 + _MARGIN)


def stage_at(moment: Moment, x: float) -> int:
    return min(max(round(x), 0), moment.history.last_stage)


def draw_curve(canvas: Canvas, per_stage: np.ndarray, color: str, width: float = 1.8) -> None:
    canvas.line(np.arange(len(per_stage)), per_stage, color, width)


def draw_cursor(canvas: Canvas, stage: float) -> None:
    canvas.vline(stage, theme.colors.muted, 1, "--")
