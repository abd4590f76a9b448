"""The two plots on one x axis: gain against threshold, and the rows that are being split."""

import numpy as np

from gbviz.explain.splits.candidates import Curve, NodeSearch, Side
from gbviz.gui import theme
from gbviz.gui.plotting.canvas import Canvas
from gbviz.gui.plotting.dots import (
    UPRIGHT,
    class_colors,
    dot_size,
    draw_rows,
    jitter,
    sign_colors,
    weighted_size,
)
from gbviz.gui.plotting.plot import Plot
from gbviz.gui.plotting.text import text_height, text_width
from gbviz.gui.plotting.ticks import Ticker, limits_of, named_ticks, number_ticks
from gbviz.gui.view import View
from gbviz.gui.views.splits.feature_axis import FeatureAxis
from gbviz.gui.views.splits.inspection import NodeInspection
from gbviz.gui.widgets.line_list import SMALL
from gbviz.model.edits import Split
from gbviz.state.snapshot import Snapshot
from gbviz.text.display import ModelDisplay, column_name
from gbviz.text.numbers import counted, fixed, percent, value_text
from gbviz.text.rules import class_label
from gbviz.text.splits import refusal_words, searched_noun, split_text
from gbviz.text.splits.digits import operand

_HEADROOM = 1.32  # above the best gain, for the rule


class _NodePlot(Plot):
    """Draws the search that it was last shown, which is at most a frame out of date."""

    search: NodeSearch
    axis: FeatureAxis

    def __init__(self, name: str, view: View, inspection: NodeInspection) -> None:
        shown = view.when_shown
        super().__init__(name, shown(self.draw_front), shown(self.draw_back))
        self.inspection = inspection

    @property
    def subject(self) -> object:
        """A zoom lasts from tree to tree, while the node and the feature stay the same."""
        return self.search.problem.data, self.search.node, self.axis.curve.index

    def draw_back(self, snapshot: Snapshot, canvas: Canvas) -> None:
        colors, search, axis = theme.colors, self.search, self.axis
        if axis.scale.has_missing:
            start, end = axis.scale.lane
            canvas.box(start, self.y_limits[0], end, self.y_limits[1], colors.window)
        if search.own and search.own_feature == axis.curve.index and not self.inspection.guessing:
            for cut in axis.cuts_of(search.own):
                canvas.vline(cut, colors.edited if search.is_edited else colors.control, 1, ":")

    def draw_front(self, snapshot: Snapshot, canvas: Canvas) -> None:
        if (evaluation := self.inspection.evaluation) is not None:
            for cut in self.axis.cuts_of(evaluation.split):
                canvas.vline(cut, theme.colors.text, 1.2, "--")


def _top_gain(search: NodeSearch, shown: Curve) -> float:
    """Columns that a pipeline never passed on must not flatten those that it did."""
    unseen = search.problem.folded.unseen
    if not unseen or shown.index in unseen:
        return search.top_gain
    seen = (curve.cuts.gains for curve in search.curves if curve.index not in unseen)
    return max(float(np.fmax.reduce(gains, None, initial=0)) for gains in seen)


class GainPlot(_NodePlot):
    def __init__(self, view: View, inspection: NodeInspection) -> None:
        super().__init__("Gain against threshold", view, inspection)
        self.guesses: dict[float, float] = {}  # the gains that the user has found, by place

    def show_axis(self, search: NodeSearch, axis: FeatureAxis) -> None:
        if getattr(self, "axis", None) is not axis:
            self.guesses = {}
        self.search, self.axis = search, axis
        ticks = None if self.inspection.guessing else number_ticks
        limits = axis.scale.limits, (0, (_top_gain(search, axis.curve) or 1) * _HEADROOM)
        self.set_axes(*limits, "", "gain", None, ticks, self.subject)

    def draw_back(self, snapshot: Snapshot, canvas: Canvas) -> None:
        super().draw_back(snapshot, canvas)
        colors, search, curve = theme.colors, self.search, self.axis.curve
        if self.inspection.guessing:
            corner = self.x_limits[1], self.y_limits[0]
            canvas.label(*corner, "each place that you try leaves a dot", colors.muted, "nw")
            return
        self._draw_refused(canvas)
        self.axis.draw_curve(canvas, colors.control, 1.7)
        if curve.best is not None and curve.sampled:
            canvas.dots(
                [self.axis.places[curve.best[0]]], [curve.gain], colors.control, 11, hollow=True
            )
        peak = self.axis.places[curve.best[0]] if curve.best else self.x_limits[1]
        end, labels = int(peak < np.mean(self.x_limits)), []  # away from the peak
        if curve.cuts.n_missing and len(curve.possible) > 1:
            key = (
                "hollow: with the missing" if curve.cuts.is_one_hot else "dashed: if missing → yes"
            )
            labels.append((0.0, key, colors.control))
        if rival := next((other for other in search.eligible_curves if other is not curve), None):
            canvas.hline(rival.gain, colors.faint, 1, "--")
            labels.append((rival.gain, f"best of {rival.feature.name}", colors.muted))
        if 0 < (least := search.problem.params.min_split_gain) < self.y_limits[1]:
            canvas.hline(least, colors.muted, 1, ":")
            canvas.labels(
                self.x_limits[1 - end], [(least, "min_split_gain", colors.muted)], "n" + "we"[end]
            )
        canvas.labels(self.x_limits[end], labels, "n" + "ew"[end])

    def _draw_refused(self, canvas: Canvas) -> None:
        """Shade the stretches that are ruled out, and name each reason in its widest."""
        colors, (low, high), stretches = theme.colors, self.y_limits, self.axis.refused
        for start, end, _ in stretches:
            canvas.box(start, low, end, high, colors.faint, 0.16)
        for why, words in refusal_words(self.axis.curve).items():
            own = [(end - start, start, end) for start, end, each in stretches if each is why]
            _, start, end = max(own, default=(0, 0, 0))
            if canvas.px(end) - canvas.px(start) >= text_width(words, SMALL) / 2:
                canvas.label(
                    start / 2 + end / 2, low, words, colors.muted, "n", size=SMALL, backed=True
                )

    def draw_front(self, snapshot: Snapshot, canvas: Canvas) -> None:
        super().draw_front(snapshot, canvas)
        colors, inspection, problem = theme.colors, self.inspection, self.search.problem
        canvas.dots(list(self.guesses), list(self.guesses.values()), colors.edited, 4)
        if inspection.stability is not None and not inspection.guessing:
            won = np.array(inspection.stability.thresholds.get(self.axis.curve.index, ()))
            low, high = self.y_limits
            canvas.segments(won, low, won, low + (high - low) * 0.09, colors.text, 1.2, 0.35)
        if (evaluation := inspection.evaluation) is None:
            return
        cut = self.axis.cuts_of(evaluation.split)[0]
        canvas.marker(cut, max(evaluation.gain, 0), colors.text, 8)
        rule = split_text(evaluation.split, problem.model, problem.data)
        side = "se" if cut < np.mean(self.x_limits) else "sw"
        canvas.label(cut, self.y_limits[1], rule, colors.text, side, bold=True, backed=True)


class RowsPlot(_NodePlot):
    def __init__(self, view: View, inspection: NodeInspection) -> None:
        super().__init__("The node's rows", view, inspection)
        self.heights, self._sign = np.zeros(0), 1
        self.tip = view.when_shown(self._tip)

    def show_axis(self, search: NodeSearch, axis: FeatureAxis, snapshot: Snapshot) -> None:
        self.search, self.axis, self._sign = search, axis, snapshot.fitted_sign
        problem, self._display = search.problem, ModelDisplay(search.problem.model)
        ticks: Ticker = number_ticks
        limits = limits_of(self._sign * problem.steps[axis.rows], trim=0.01)
        if problem.n_classes:
            limits = (-0.5, problem.n_classes - 0.5)
            ticks = named_ticks(self._display.class_names)
        self._height_limits = limits
        self.heights = self._heights_of(axis.rows)
        room = max(self.height() / text_height() - 4, 3)  # in lines, besides the axis and labels
        limits = (limits[0], limits[1] + (limits[1] - limits[0]) / room)
        order = ", ordered by " + ("class share" if problem.n_classes else "mean")
        title = column_name(axis.curve.feature) + order * axis.by_category
        title += ", each against the rest" * axis.curve.cuts.is_one_hot
        if len(axis.rows) < len(search.rows):
            title += f" ({len(axis.rows):,} of {counted(len(search.rows), 'row')} drawn)"
        sizes = ["weight"] * search.has_row_weights + ["hessian"] * problem.is_newton
        title += f" · dot size: {' × '.join(sizes)}" * bool(sizes)
        noun = searched_noun(problem, self._sign)
        self.set_axes(axis.scale.limits, limits, title, noun, axis.scale.ticks, ticks, self.subject)

    def _heights_of(self, rows: np.ndarray) -> np.ndarray:
        problem = self.search.problem
        spread = 0.6 * jitter(rows, UPRIGHT) if problem.n_classes else 0
        return np.clip(self._sign * problem.steps[rows] + spread, *self._height_limits)

    def draw_back(self, snapshot: Snapshot, canvas: Canvas) -> None:
        super().draw_back(snapshot, canvas)
        problem, rows = self.search.problem, self.axis.rows
        groups, colors = np.zeros(len(rows)), [theme.colors.muted]
        if problem.n_classes:
            groups, colors = problem.targets[rows], class_colors(problem.n_classes)
        elif self._display.is_boosted:
            groups, colors = np.heaviside(self.heights, 0), sign_colors()
            canvas.hline(0, theme.colors.border)
        weights = problem.weights[rows] * problem.hessians[rows]
        sizes = weighted_size(dot_size(len(rows)), weights)
        selection = snapshot.focus.selection
        selected = selection.mask[rows] if selection else None
        selected = selected if selected is not None and not selected.all() else None
        draw_rows(canvas, self.axis.dots, self.heights, groups, colors, selected, sizes)

    def draw_front(self, snapshot: Snapshot, canvas: Canvas) -> None:
        super().draw_front(snapshot, canvas)
        evaluation, search = self.inspection.evaluation, self.search
        if evaluation is None:
            self._draw_side(snapshot, canvas, search.whole, [self.x_limits], 0, "")
        else:
            pieces = self.axis.stretches(evaluation.split)
            if snapshot.focus.trial is not None and search.own_feature == self.axis.curve.index:
                self._shade_moved_rows(canvas, evaluation.split)
            yes_first = self.axis.has_yes_first(evaluation.split)
            for left, side, word in (
                (True, evaluation.left, "yes: "),
                (False, evaluation.right, "no: "),
            ):
                spans = [(start, end) for start, end, goes in pieces if goes == left]
                self._draw_side(snapshot, canvas, side, spans, int(left != yes_first), word)
            if self.inspection.guessing and not self.inspection.has_guessed:
                foot = self.axis.cuts_of(evaluation.split)[0], self.y_limits[0]
                canvas.label(*foot, "← drag →", theme.colors.edited, "n", bold=True, backed=True)
        row, problem = snapshot.followed.row, search.problem
        if row is not None and search.node in problem.tree.path_to(problem.leaves[row]):
            rows = np.array([row])
            x = self.axis.scale.place(problem.data.X[rows, self.axis.curve.index], rows)
            canvas.marker(x[0], self._heights_of(rows)[0], theme.colors.followed)

    def _shade_moved_rows(self, canvas: Canvas, split: Split) -> None:
        assert self.search.own is not None
        before, after = (self.axis.cuts_of(each)[0] for each in (self.search.own, split))
        canvas.box(before, self.y_limits[0], after, self.y_limits[1], theme.colors.edited, 0.1)

    def _tip(self, snapshot: Snapshot, x: float, y: float) -> str | None:
        axis, problem = self.axis, self.search.problem
        if axis.by_category and 0 <= round(x) < len(axis.scale.names):
            return f"{axis.scale.names[round(x)]}\nClick to send this category the other way."
        if (dot := self.axes.nearest(axis.dots, self.heights, x, y)) is None:
            return None
        row, feature = int(axis.rows[dot]), axis.curve.feature
        value = value_text(feature, problem.data.X[row, axis.curve.index])
        value += f", weight {operand(problem.row_weights[row], 4)}" * self.search.has_row_weights
        return f"{snapshot.row_name(row)}: {feature.name} {value}\nClick to follow it."

    def _draw_side(
        self, snapshot: Snapshot, canvas: Canvas, side: Side, spans: list, end: int, word: str
    ) -> None:
        colors, problem, text = theme.colors, self.search.problem, word + counted(side.rows, "row")
        text += f", weight {operand(side.weight, 4)}" * self.search.has_row_weights
        if side.rows and problem.n_classes:
            top = int(side.mean.argmax())
            name = self._display.class_names[top]
            text += f", {percent(side.mean[top])} {class_label(name)}"
        elif side.rows:
            mean = self._sign * side.mean[0]
            text += f", mean {fixed(mean, snapshot.display.decimals, self._display.is_boosted)}"
            starts, ends = np.array(spans).T
            height = np.clip(mean, *self.y_zoom.limits)
            canvas.segments(starts, height, ends, height, colors.text, 2)
        corner = self.x_limits[end], self.y_limits[1]
        canvas.label(*corner, text, colors.text, "s" + "ew"[end], size=SMALL, backed=True)
