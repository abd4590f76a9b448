"""What averaging gains: each tree's own test error, over that of the trees together."""

import numpy as np

from gbviz.gui import theme
from gbviz.gui.plotting.canvas import Canvas
from gbviz.gui.plotting.ticks import limits_of
from gbviz.gui.plotting.time_plot import TimePlot, draw_cursor, label_edge, stage_at
from gbviz.gui.view import View
from gbviz.state.snapshot import Snapshot
from gbviz.text.numbers import score_text


class SingleTreesPlot(TimePlot):
    def __init__(self, view: View) -> None:
        shown = view.when_shown
        now = shown(lambda snapshot, canvas: draw_cursor(canvas, snapshot.stage))
        super().__init__(view.controller, "Trees alone and together", now, shown(self._draw_run))
        self.tip = shown(self._tip)
        self.alone = self.together = np.zeros(0)  # by stage, from 1

    def show_errors(self, snapshot: Snapshot, alone: np.ndarray) -> None:
        """With none alone, as while they are worked out, it is blank."""
        display, curve = snapshot.display, snapshot.history.curve(snapshot.display.shared_score)
        self.alone, self.together = alone, curve[1:, snapshot.data.tested_part][: len(alone)]
        title = display.score_name(display.shared_score, "test")
        if len(alone):
            # However little is gained, it is seen against much of the error itself.
            low, high = limits_of(alone, self.together, 0.65 * alone.mean(), pad=0.15)
            self.span(snapshot, (max(low, 0), high), title)
        self.redraw(backdrop=True)

    def _draw_run(self, snapshot: Snapshot, canvas: Canvas) -> None:
        if not len(self.alone):
            return
        colors, score = theme.colors, snapshot.display.shared_score
        stages, mean = np.arange(len(self.alone)) + 1, float(self.alone.mean())
        canvas.dots(stages, self.alone, colors.faint, 4)
        canvas.hline(mean, colors.muted, 1, "--")
        canvas.line(stages, self.together, colors.test, 2)
        alone = f"dots: one tree alone, {score_text(score, mean)} on average"
        canvas.label(label_edge(canvas), canvas.y_limits[1], alone, colors.muted, "sw", size=0.92)
        last = self.together[-1]
        together = f"together: {score_text(score, last)}"
        canvas.label(label_edge(canvas), last, together, colors.test, "sw", size=0.92, backed=True)

    def _tip(self, snapshot: Snapshot, x: float, _: float) -> str | None:
        if not 0 < (stage := stage_at(snapshot, x)) <= len(self.alone):
            return None
        display, score = snapshot.display, snapshot.display.shared_score
        alone, together = (score_text(score, e[stage - 1]) for e in (self.alone, self.together))
        one = f"{display.round_noun.capitalize()} {stage - 1} alone: {alone}"
        return f"{one}\n{display.rounds(stage)} together: {together}"
