"""The running prediction on its way to the actual value."""

import numpy as np

from gbviz.explain.arithmetic import moved_away
from gbviz.explain.digits import counted, fixed, percent
from gbviz.explain.rules import round_noun
from gbviz.gui import theme
from gbviz.gui.canvas import Canvas
from gbviz.gui.ticks import limits_of
from gbviz.gui.time_plot import TimePlot, draw_cursor, draw_curve, label_edge, stage_at
from gbviz.gui.view import View
from gbviz.model.ensemble import Combine
from gbviz.state.moment import Moment

_MOST_LIT = 10  # classes; the less likely ones keep their pale curves
_ARRIVAL = 0.65  # of a step's motion: the row reaches its leaf, then the prediction moves


def stage_curves(moment: Moment) -> np.ndarray:
    """(stages, curves): the prediction, or each class's probability or share of the vote."""
    model, followed = moment.model, moment.followed
    if model.combine is Combine.VOTE:
        return followed.trace.raw
    return model.probabilities(followed.response) if model.target.classes else followed.response


class JourneyPlot(TimePlot):
    def __init__(self, view: View) -> None:
        shown = view.when_shown
        super().__init__(
            view.hub, "Running prediction", shown(self._draw_now), shown(self._draw_run)
        )
        self._hub, self.tip = view.hub, shown(self._tip)
        self._curves, self._away = np.zeros((1, 1)), np.zeros(0, bool)
        self._stage = self._came_from = 0

    def show_run(self, moment: Moment) -> None:
        model, followed = moment.model, moment.followed
        self._curves = stage_curves(moment)
        self._away = moved_away(followed.trace, followed.actual)
        if model.target.classes:
            title = "share of the vote" if model.combine is Combine.VOTE else "probability"
            self.span(moment, (-0.04, 1.04), title)
        else:
            answers = np.nan if model.is_additive else followed.trace.values
            actual = np.nan if followed.actual is None else followed.actual
            self.span(moment, limits_of(self._curves, answers, actual, pad=0.12), "prediction")

    def show_stage(self, moment: Moment) -> None:
        if moment.stage != self._stage:
            self._came_from, self._stage = self._stage, moment.stage
        self.redraw()

    def _colors(self) -> list[str]:
        count = self._curves.shape[1]
        return [theme.series(i) for i in range(count)] if count > 1 else [theme.colors.followed]

    def _draw_run(self, moment: Moment, canvas: Canvas) -> None:
        colors, model, actual = theme.colors, moment.model, moment.followed.actual
        right, decimals = label_edge(canvas), moment.history.decimals
        for curve, color in zip(self._curves.T, self._colors(), strict=True):
            draw_curve(canvas, curve, theme.tint(color, 0.3), 1.4)
        if model.target.classes:
            leading = {c for c in np.argsort(self._curves[-1])[-3:] if self._curves[-1, c] > 0.03}
            leading |= set() if actual is None else {int(actual)}
            names = model.target.class_names
            labels = [
                (self._curves[-1, c], names[c] + " (actual)" * bool(c == actual), theme.series(c))
                for c in leading
            ]
            canvas.labels(right, labels)
            return
        if not model.is_additive:
            answers = moment.followed.trace.values[:, 0]
            canvas.dots(np.arange(len(answers)) + 1, answers, colors.faint, 3.5, 0.8)
        start, side = self._curves[0, 0], "n"
        if actual is not None:
            canvas.hline(actual, colors.text, 1, ":")
            side = "n" if actual >= start else "s"
            text = f"actual {fixed(actual, decimals)}"
            canvas.label(right, actual, text, colors.text, side + "w", size=0.92, backed=True)
        note = f"start {fixed(start, decimals)}" if model.is_additive else "dots: single trees"
        height = start if model.is_additive else canvas.y_limits[side == "s"]
        canvas.label(right, height, note, colors.muted, "w", size=0.92, backed=True)

    def _draw_now(self, moment: Moment, canvas: Canvas) -> None:
        stage, stages = moment.stage, np.arange(len(self._curves))
        if stage >= len(stages):
            return
        place = float(stage)
        if self._came_from == stage - 1:
            place -= 1 - max(0.0, self._hub.phase - _ARRIVAL) / (1 - _ARRIVAL)
        draw_cursor(canvas, stage)
        passed = np.append(stages[: int(np.ceil(place))], place)
        colors = self._colors()
        for lit in np.sort(np.argsort(self._curves[stage])[-_MOST_LIT:]):
            curve, color = self._curves[:, lit], colors[lit]
            heights = np.interp(passed, stages, curve)
            canvas.line(passed, heights, color, 2.2)
            if len(self._curves.T) == 1:
                away = np.flatnonzero(self._away[: int(place) * moment.model.trees_per_round])
                after = away // moment.model.trees_per_round + 1
                canvas.dots(after, curve[after], theme.colors.problem, 3.2)
            canvas.marker(place, heights[-1], color, 9 if len(self._curves.T) == 1 else 6)

    def _tip(self, moment: Moment, x: float, _: float) -> str:
        stage, names = stage_at(moment, x), moment.model.target.class_names
        values = self._curves[stage]
        lines = (
            [f"{names[c]}: {percent(values[c])}" for c in np.argsort(-values)[:5]] if names else []
        )
        lines = lines or [f"prediction {fixed(values[0], moment.history.decimals)}"]
        return "\n".join([f"With {counted(stage, round_noun(moment.model))}", *lines])
