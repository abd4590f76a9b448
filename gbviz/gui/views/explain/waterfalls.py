"""One raw score as a walk from a starting point: feature by feature, and tree by tree."""

from itertools import pairwise

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPolygonF

from gbviz.explain.digits import fixed, value_text
from gbviz.explain.rules import round_noun
from gbviz.explain.staged_shap import Shares, scores_after, tree_groups
from gbviz.gui import theme
from gbviz.gui.canvas import Canvas, Limits, text_width
from gbviz.gui.view import View
from gbviz.gui.views.explain.reeled import SMALL, LinesPlot, class_texts
from gbviz.model.ensemble import Combine, Ensemble
from gbviz.state.moment import Moment
from gbviz.state.reel import Reel

_ENDS = 2  # lines: the start and the result


def score_name(model: Ensemble, output: int) -> str:
    """What the raw score is, in words."""
    if not model.target.classes:
        return "prediction" if model.link == "identity" else "raw score"
    name = class_texts(model)[output if model.n_outputs > 1 else 1]
    if model.combine is Combine.VOTE:
        return f"share of the vote for {name}"
    if model.link == "identity":
        return f"probability of {name}"
    is_log_odds = model.link == "logistic" and model.link_scale == 1
    return f"{'log-odds of' if is_log_odds else 'score of'} {name}"


class _Waterfall(LinesPlot):
    """`scores` holds the start and the score after each step; `names` has one more, the result."""

    def __init__(self, view: View, reel: Reel[Shares], name: str) -> None:
        super().__init__(view, reel, name)
        self.scores = np.zeros(0)
        self._steps_taken = 0

    def _set_walk(self, moment: Moment, frame: Shares, names: list[str], span: Limits) -> None:
        """Widens `span` until a number fits beside every bar."""
        number = text_width(fixed(span[1] - span[0], moment.history.decimals, True), SMALL)
        share = min((number + theme.px(6)) / max(0.55 * self.width(), 1), 0.45)
        limits = span[0], span[1] + (span[1] - span[0]) * share / (1 - share)
        self.set_lines([*names, "result"], limits, score_name(moment.model, frame.output))

    def draw_frame(self, moment: Moment, canvas: Canvas, frame: Shares) -> None:
        colors, scores, decimals = theme.colors, self.scores, moment.history.decimals
        half, lines, end = self.half_bar(canvas), np.arange(len(scores)), len(scores)
        canvas.segments(scores, lines, scores, lines + 1, colors.faint)
        for line, (before, after) in enumerate(pairwise(scores[: self._steps_taken + 1]), 1):
            _draw_arrow(canvas, before, after, line, half)
            text = fixed(after - before, decimals, signed=True)
            canvas.label(max(before, after), line, text, colors.text, "e", size=SMALL)
        for line, score, color in (0, scores[0], colors.muted), (end, scores[-1], colors.followed):
            canvas.marker(score, line, color, 8)
            text = f" {fixed(score, decimals)}"
            canvas.label(score, line, text, color, "e", size=SMALL, bold=line == end)

    def describe(self, moment: Moment, frame: Shares, x: float, y: float) -> str | None:
        line = self.line_at(y)
        if line is None or not 0 < line <= self._steps_taken:
            return None
        before, after = self.scores[line - 1 : line + 1]
        decimals = moment.history.decimals + 2
        step = fixed(after - before, decimals, signed=True)
        return f"{self.names[line]}: {step}\n{fixed(before, decimals)} → {fixed(after, decimals)}"


def _draw_arrow(canvas: Canvas, before: float, after: float, line: int, half: float) -> None:
    """A bar that points the way it goes; downward steps are paler."""
    tail, tip = canvas.px(before), canvas.px(after)
    top, middle, bottom = canvas.py(line - half), canvas.py(line), canvas.py(line + half)
    neck = tip - np.sign(tip - tail) * min(theme.px(5), abs(tip - tail))
    corners = (tail, top), (neck, top), (tip, middle), (neck, bottom), (tail, bottom)
    canvas.painter.setPen(Qt.PenStyle.NoPen)
    canvas.painter.setBrush(theme.color(theme.colors.followed, 0.9 if after > before else 0.42))
    canvas.painter.drawPolygon(QPolygonF([QPointF(*corner) for corner in corners]))


class FeatureWaterfall(_Waterfall):
    """The features keep the order that they have at the last stage."""

    def __init__(self, view: View, reel: Reel[Shares]) -> None:
        super().__init__(view, reel, "The prediction by feature")
        self.features: list[int] = []
        self.span: Limits = (0, 1)  # of both walks

    def show_frame(self, moment: Moment) -> None:
        frame, final, known = self.reel.frame, self.reel.final, moment.model.features
        if frame is None or final is None:
            self.set_lines([], (0, 1), x_ticks=None)
            return
        room = max(self.room() - _ENDS, 2)
        self.features = final.by_size[: room - (len(known) > room)].tolist()
        names = [
            f"{known[f].name} = {value_text(known[f], frame.X[0, f], 4)}" for f in self.features
        ]
        if others := len(known) - len(names):
            names.append(f"{others:,} other features")
        self.scores, self._steps_taken = self._walk(frame), len(names)
        if not self.reel.is_outdated:
            by_tree = moment.followed.trace.raw[:, frame.output]
            self.span = self.steady_limits(lambda shown: [self._walk(shown), by_tree], 0.06, room)
        self._set_walk(moment, frame, ["average", *names], self.span)

    def _walk(self, frame: Shares) -> np.ndarray:
        values = frame.values[0]
        walk = frame.expected + np.cumsum([0, *values[self.features]])
        complete = len(self.features) == len(values)
        return walk if complete else np.append(walk, frame.expected + values.sum())


class TreeWaterfall(_Waterfall):
    """It keeps to the stage of the walk by feature, so that the two always end alike."""

    def __init__(self, view: View, reel: Reel[Shares]) -> None:
        super().__init__(view, reel, "The prediction by tree")

    def show_frame(self, moment: Moment, span: Limits) -> None:
        model, frame = moment.model, self.reel.frame
        if frame is None:
            self.set_lines([], (0, 1), x_ticks=None)
            return
        if self.reel.is_outdated and self.names:
            self.redraw()
            return
        bounds = tree_groups(moment.run.planned_rounds, self.room() - _ENDS)
        stage, noun = min(self.reel.stage, model.n_rounds), round_noun(model)
        names = [
            f"{noun}s {first}–{stop - 1}" if stop - first > 1 else f"{noun} {first}"
            for first, stop in pairwise(bounds)
        ]
        output = min(frame.output, model.n_outputs - 1)
        self.scores = scores_after(moment.followed.trace, bounds, stage, output)
        self._steps_taken = int(np.searchsorted(bounds, stage))
        self._set_walk(moment, frame, ["start", *names], span)
