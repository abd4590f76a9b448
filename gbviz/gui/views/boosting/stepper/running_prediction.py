"""The plot of one row's prediction over the stages, beside its actual value."""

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
from gbviz.text.numbers import percent
from gbviz.text.steps import moved_away

_MOST_LIT = 10  # classes; the less likely ones keep their pale curves
_ARRIVAL = 0.65  # of a step's motion: the row reaches its leaf, then the prediction moves


class RunningPredictionPlot(TimePlot):
    def __init__(self, view: View) -> None:
        shown = view.when_shown
        super().__init__(
            view.controller, "Running prediction", shown(self._draw_now), shown(self._draw_run)
        )
        self._controller, self.tip = view.controller, shown(self._tip)
        self._curves, self._away = np.zeros((1, 1)), np.zeros(0, bool)
        self._stage = self._came_from = 0
        self._hides_later = False

    def show_run(self, snapshot: Snapshot, hides_later: bool) -> None:
        display, followed, self._hides_later = snapshot.display, snapshot.followed, hides_later
        self._curves = display.answers_by_stage(snapshot.followed.trace)
        self._away = moved_away(followed.trace, followed.actual, display.decimals)
        if display.class_names:
            self.span(snapshot, (-0.04, 1.04), display.answer_name)
        else:
            answers = np.nan if display.is_boosted else display.tree_answers(followed.trace)
            actual = np.nan if followed.actual is None else followed.actual
            self.span(
                snapshot, limits_of(self._curves, answers, actual, pad=0.12), display.answer_name
            )

    def show_stage(self, snapshot: Snapshot) -> None:
        if snapshot.stage != self._stage:
            self._came_from, self._stage = self._stage, snapshot.stage
        self.redraw()

    def _colors(self) -> list[str]:
        count = self._curves.shape[1]
        return [theme.series(i) for i in range(count)] if count > 1 else [theme.colors.followed]

    def _draw_run(self, snapshot: Snapshot, canvas: Canvas) -> None:
        colors, display, actual = theme.colors, snapshot.display, snapshot.followed.actual
        right = label_edge(canvas)
        if not self._hides_later:
            for curve, color in zip(self._curves.T, self._colors(), strict=True):
                draw_curve(canvas, curve, theme.tint(color, 0.3), 1.4)
            self._annotate(snapshot, canvas, len(self._curves) - 1)
        if display.class_names:
            return
        start, side = self._curves[0, 0], "n"
        if actual is not None:
            canvas.hline(actual, colors.text, 1, ":")
            side = "n" if actual >= start else "s"
            text = f"actual {display.actual_text(actual)}"
            left = canvas.x_limits[0]  # where the curve is still far from it
            canvas.label(left, actual, text, colors.text, side + "e", size=0.92, backed=True)
        note = (
            f"start {display.prediction_text(start)}"
            if display.is_boosted
            else "dots: single trees"
        )
        height = start if display.is_boosted else canvas.y_limits[side == "s"]
        canvas.label(right, height, note, colors.muted, "w", size=0.92, backed=True)

    def _annotate(self, snapshot: Snapshot, canvas: Canvas, last: int) -> None:
        """Name the leading classes at stage `last`, or draw single trees' answers up to it."""
        display, actual = snapshot.display, snapshot.followed.actual
        ends = self._curves[last_in_view(canvas, last)]
        if names := display.class_names:
            leading = {c for c in np.argsort(ends)[-3:] if ends[c] > 0.03}
            leading |= set() if actual is None else {int(actual)}
            labels = [
                (ends[c], names[c] + " (actual)" * bool(c == actual), theme.series(c))
                for c in leading
            ]
            canvas.labels(label_edge(canvas), labels)
        elif not display.is_boosted:
            answers = display.tree_answers(snapshot.followed.trace)[:last]
            canvas.dots(np.arange(len(answers)) + 1, answers, theme.colors.faint, 3.5, 0.8)

    def _draw_now(self, snapshot: Snapshot, canvas: Canvas) -> None:
        stage, stages = snapshot.stage, np.arange(len(self._curves))
        if stage >= len(stages):
            return
        place = float(stage)
        if self._came_from == stage - 1:
            place -= 1 - max(0.0, self._controller.playback.phase - _ARRIVAL) / (1 - _ARRIVAL)
        draw_cursor(canvas, stage)
        if self._hides_later:
            self._annotate(snapshot, canvas, stage)
        passed = np.append(stages[: int(np.ceil(place))], place)
        colors = self._colors()
        for lit in np.sort(np.argsort(self._curves[stage])[-_MOST_LIT:]):
            curve, color = self._curves[:, lit], colors[lit]
            heights = np.interp(passed, stages, curve)
            canvas.line(passed, heights, color, 2.2)
            if len(self._curves.T) == 1:
                away = np.flatnonzero(self._away[: int(place) * snapshot.model.trees_per_round])
                after = away // snapshot.model.trees_per_round + 1
                canvas.dots(after, curve[after], theme.colors.problem, 3.2)
            canvas.marker(place, heights[-1], color, 9 if len(self._curves.T) == 1 else 6)

    def _tip(self, snapshot: Snapshot, x: float, _: float) -> str | None:
        display, stage = snapshot.display, stage_at(snapshot, x)
        names = display.class_names
        if self._hides_later and stage > snapshot.stage:
            return None
        values = self._curves[stage]
        lines = (
            [f"{names[c]}: {percent(values[c])}" for c in np.argsort(-values)[:5]] if names else []
        )
        lines = lines or [f"{display.output_noun} {display.prediction_text(values[0])}"]
        return "\n".join([f"With {snapshot.display.rounds(stage)}", *lines])
