"""One raw score as a walk from a starting point: feature by feature, and tree by tree."""

from itertools import pairwise

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPolygonF

from gbviz.explain.effects.staged.shap import ShapValues, scores_after, tree_groups
from gbviz.gui import theme
from gbviz.gui.plotting.canvas import Canvas, Limits
from gbviz.gui.plotting.text import text_width
from gbviz.gui.views.explain.staged_view import SMALL, LinesPlot, StagedView
from gbviz.state.jobs.stage_cache import StageCache
from gbviz.state.snapshot import Snapshot
from gbviz.text.display import column_name
from gbviz.text.display.names import brief_name
from gbviz.text.numbers import fixed, value_text

_ENDS = 2  # lines: the start and the result
_MOST_WIDENING = 2.0  # of the axis, to make room for an offset


class _Waterfall(LinesPlot):
    """`scores` holds the start and the score after each step; `names` has one more, the result.

    An offset is the first step. It is grey, since nothing learnt it.
    """

    def __init__(self, view: StagedView, cache: StageCache[ShapValues], name: str) -> None:
        super().__init__(view, cache, name)
        self.scores = np.zeros(0)
        self._steps_taken = 0

    def _set_steps(
        self, snapshot: Snapshot, result: ShapValues, names: list[str], span: Limits
    ) -> None:
        """Widens `span` until a number fits beside every bar."""
        number = text_width(fixed(span[1] - span[0], snapshot.display.decimals, True), SMALL)
        share = min((number + theme.px(6)) / max(0.55 * self.width(), 1), 0.45)
        limits = span[0], span[1] + (span[1] - span[0]) * share / (1 - share)
        self.set_lines([*names, "result"], limits, snapshot.display.raw_score_name(result.output))

    def draw_result(self, snapshot: Snapshot, canvas: Canvas, result: ShapValues) -> None:
        colors, scores, decimals = theme.colors, self.scores, snapshot.display.decimals
        half, lines, end = self.half_bar(canvas), np.arange(len(scores)), len(scores)
        low, high = canvas.x_limits
        canvas.segments(scores, lines, scores, lines + 1, colors.faint)
        for line, (before, after) in enumerate(pairwise(scores[: self._steps_taken + 1]), 1):
            is_offset = line == 1 and result.offset is not None
            _draw_arrow(
                canvas, before, after, line, half, colors.faint if is_offset else colors.followed
            )
            if is_cut := not low <= before <= high:
                _draw_break(canvas, after, before, line, half)
            text, end_of_bar = fixed(after - before, decimals, signed=True), max(before, after)
            canvas.label(end_of_bar, line, text, colors.text, "e", size=SMALL, backed=is_cut)
        for line, score, color in (0, scores[0], colors.muted), (end, scores[-1], colors.followed):
            canvas.marker(score, line, color, 8)
            text = f"{'←' * bool(score < low)} {fixed(score, decimals)}{' →' * bool(score > high)}"
            canvas.label(score, line, text, color, "e", size=SMALL, bold=line == end)

    def describe(self, snapshot: Snapshot, result: ShapValues, x: float, y: float) -> str | None:
        line = self.line_at(y)
        if line is None or not 0 < line <= self._steps_taken:
            return None
        before, after = self.scores[line - 1 : line + 1]
        decimals = snapshot.display.decimals + 2
        step = fixed(after - before, decimals, signed=True)
        return f"{self.names[line]}: {step}\n{fixed(before, decimals)} → {fixed(after, decimals)}"


def _draw_arrow(
    canvas: Canvas, before: float, after: float, line: int, half: float, color: str
) -> None:
    """A bar that points the way it goes; downward steps are paler."""
    tail, tip = canvas.px(before), canvas.px(after)
    top, middle, bottom = canvas.py(line - half), canvas.py(line), canvas.py(line + half)
    neck = tip - np.sign(tip - tail) * min(theme.px(5), abs(tip - tail))
    corners = (tail, top), (neck, top), (tip, middle), (neck, bottom), (tail, bottom)
    canvas.painter.setPen(Qt.PenStyle.NoPen)
    canvas.painter.setBrush(theme.color(color, 0.9 if after > before else 0.42))
    canvas.painter.drawPolygon(QPolygonF([QPointF(*corner) for corner in corners]))


def _draw_break(canvas: Canvas, inside: float, outside: float, line: int, half: float) -> None:
    """Two slashes across a bar that begins beyond the axis."""
    edge = np.clip(outside, *canvas.x_limits)
    slant = np.ptp(canvas.x_limits) * theme.px(2) / canvas.rect.width()
    x = inside + np.sign(edge - inside) * slant * np.array([4, 6.5])
    canvas.segments(x - slant, line + half, x + slant, line - half, theme.colors.card, 1.6)


class FeatureWaterfall(_Waterfall):
    """A prediction feature by feature, in the order that they have at the last stage."""

    def __init__(self, view: StagedView, cache: StageCache[ShapValues]) -> None:
        super().__init__(view, cache, "The prediction by feature")
        self.features: list[int] = []
        self._has_others = False
        self.span: Limits = (0, 1)  # of both walks

    def show_result(self, snapshot: Snapshot) -> None:
        result, final, known = self.cache.result, self.cache.final, snapshot.model.features
        if result is None or final is None:
            self.set_lines([], (0, 1), x_ticks=None)
            return
        first = [] if result.offset is None else [result.offset]
        room = max(self.room() - _ENDS, 2 + len(first))
        ranked = [*first, *final.by_size.tolist()]
        self.features = ranked[: room - (len(ranked) > room)]
        names = [
            column_name(known[f])
            if f in first
            else f"{brief_name(known[f])} = {value_text(known[f], result.X[0, f], 4)}"
            for f in self.features
        ]
        if others := len(ranked) - len(names):
            names.append(f"{others:,} other features")
        self._has_others = bool(others)
        self.scores, self._steps_taken = self._walk(result), len(names)
        if not self.cache.is_outdated:
            by_tree = snapshot.followed.trace.raw[:, result.output]
            if first and _has_room_for_offset(self._walk(final), by_tree):
                first, by_tree = [], np.append(by_tree, snapshot.model.base)
            self.span = self.steady_limits(
                lambda shown: [self._walk(shown)[len(first) :], by_tree], 0.06, room
            )
        self._set_steps(snapshot, result, ["average", *names], self.span)

    def _walk(self, result: ShapValues) -> np.ndarray:
        values = result.values[0]
        walk = result.expected + np.cumsum([0, *values[self.features]])
        return np.append(walk, result.expected + values.sum()) if self._has_others else walk


def _has_room_for_offset(by_feature: np.ndarray, by_tree: np.ndarray) -> bool:
    """Whether the whole of the offset's bar can be shown without flattening the learnt steps."""
    learnt = np.r_[by_feature[1:], by_tree]
    return bool(np.ptp(np.r_[by_feature[0], learnt]) <= _MOST_WIDENING * np.ptp(learnt))


class TreeWaterfall(_Waterfall):
    """A prediction tree by tree, at the same stage as the one by feature, so both end alike."""

    name_share = 0.55  # a range of trees that is cut short says nothing

    def __init__(self, view: StagedView, cache: StageCache[ShapValues]) -> None:
        super().__init__(view, cache, "The prediction by tree")

    def show_result(self, snapshot: Snapshot, span: Limits) -> None:
        model, result = snapshot.model, self.cache.result
        if result is None:
            self.set_lines([], (0, 1), x_ticks=None)
            return
        if self.cache.is_outdated and self.names:
            return
        has_offset = model.offset is not None
        bounds = tree_groups(snapshot.run.planned_rounds, self.room() - _ENDS - has_offset)
        stage, noun = min(self.cache.stage, model.n_rounds), snapshot.display.round_noun
        names = [
            f"{noun}s {first}–{stop - 1}" if stop - first > 1 else f"{noun} {first}"
            for first, stop in pairwise(bounds)
        ]
        output = min(result.output, snapshot.followed.trace.raw.shape[1] - 1)
        self.scores = scores_after(snapshot.followed.trace, bounds, stage, output)
        self._steps_taken = int(np.searchsorted(bounds, stage)) + has_offset
        if has_offset:
            self.scores = np.append(model.base, self.scores)
        start = ["base score", "offset"] if has_offset else ["start"]
        self._set_steps(snapshot, result, [*start, *names], span)
