"""One feature at one node: where its rows, its cuts and its gain curve lie along the x axis."""

from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from gbviz.explain.splits.candidates import Curve, NodeSearch
from gbviz.gui import theme
from gbviz.gui.plotting.canvas import Canvas
from gbviz.gui.plotting.feature_scale import FeatureScale
from gbviz.gui.plotting.ticks import limits_of
from gbviz.model.data.features import Kind
from gbviz.model.edits import Split
from gbviz.training.replay.cut_gains import Refusal

_MOST_DOTS = 1500
# A long curve is drawn from the highest cut in each of this many stretches: in a list, and large.
_FEW_STEPS, _MANY_STEPS = 120, 500


class FeatureAxis:
    """A feature's scale at one node, with the places of its cuts.

    Categories stand in the order of their means, and missing values have a lane on the right.

    That order rises or falls, so that the split's yes side is on the left, as in the tree.
    """

    def __init__(self, search: NodeSearch, curve: Curve) -> None:
        self.curve, self.by_category = curve, curve.feature.kind is Kind.CATEGORY
        self.rows = search.rows[:: -(-len(search.rows) // _MOST_DOTS) or 1].astype(np.int64)
        self._values, cuts = search.problem.data.X[self.rows, curve.index], curve.cuts
        has_missing = cuts.n_missing > 0
        if self.by_category:
            codes, self.places = cuts.values.astype(int), np.arange(len(cuts.values)) + 0.5
            if cuts.is_one_hot:  # a cut is then one category, against all others
                self.places = self.places - 0.5
            split = search.own if curve.index == search.own_feature else curve.best_split
            lowest = {curve.feature.categories[code] for code in codes[:1]}
            if split and lowest.isdisjoint(split.categories) and not cuts.is_one_hot:
                codes, self.places = codes[::-1], self.places[::-1] - 1
            self.scale = FeatureScale.of_categories(curve.feature, codes, has_missing)
        else:
            marked = [cuts.thresholds[curve.best[0]]] if curve.best else []
            if curve.index == search.own_feature:
                marked.append(search.problem.tree.threshold[search.node])
            low, high = limits_of(limits_of(self._values, trim=0.01, pad=0), marked, pad=0.03)
            self.places = np.nan_to_num(cuts.thresholds, neginf=low, posinf=high)
            self.scale = FeatureScale(curve.feature, (low, high), has_missing)
        self._outlines = {steps: self._outline(steps) for steps in (_FEW_STEPS, _MANY_STEPS)}

    @cached_property
    def dots(self) -> np.ndarray:
        """Where `rows` are drawn."""
        return self.scale.place(self._values, self.rows)

    @cached_property
    def refused(self) -> list[tuple[float, float, Refusal]]:
        """The stretches in which no cut is allowed: from, to, and why."""
        curve, (low, high) = self.curve, self.scale.span
        cuts = curve.possible[np.argsort(self.places[curve.possible], kind="stable")]
        if not len(cuts):
            return []
        why = np.where(curve.allowed[cuts].any(axis=1), 0, curve.cuts.refusals[cuts].max(axis=1))
        x = self.places[cuts].clip(low, high)
        edges = np.concatenate([x[:1], x[:-1] / 2 + x[1:] / 2, x[-1:]]).tolist()
        ends = [0, *(np.flatnonzero(np.diff(why)) + 1).tolist(), len(why)]
        return [(edges[a], edges[b], Refusal(why[a])) for a, b in pairwise(ends) if why[a]]

    def stretches(self, split: Split) -> list[tuple[float, float, bool]]:
        """The axis in pieces: from, to, and whether those rows go left."""
        low, high = self.scale.span
        if split.threshold is not None:
            cut = min(max(split.threshold, low), high)
            pieces = [(low, cut, True), (cut, high, False)]
        else:
            chosen = set(split.categories)
            left = np.array([name in chosen for name in self.scale.names])
            ends = [0, *(np.flatnonzero(left[1:] != left[:-1]) + 1).tolist(), len(left)]
            pieces = [(a - 0.5, b - 0.5, bool(left[a])) for a, b in pairwise(ends) if a < b]
        return pieces + [(*self.scale.lane, split.missing_left)] * self.scale.has_missing

    def has_yes_first(self, split: Split) -> bool:
        """Whether the rows on the left of the picture answer yes."""
        return all(goes_left for *_, goes_left in self.stretches(split)[:1])

    def cuts_of(self, split: Split) -> list[float]:
        """Where the split's lines stand."""
        if self.curve.cuts.is_one_hot and self.scale.names:
            left = np.isin(self.scale.names, split.categories)
            for alone in map(np.flatnonzero, (left, ~left)):
                if len(alone) == 1:
                    return [float(alone[0])]
        pieces = self.stretches(split)
        pieces = pieces[: len(pieces) - self.scale.has_missing]
        return [end for _, end, _ in pieces[:-1]] or [*self.places[-1:], self.scale.span[1]][:1]

    def split_near(self, x: float, missing_left: bool | None = None) -> Split | None:
        """The nearest cut; missing rows take the better side unless one is given."""
        curve = self.curve
        if not len(curve.possible):
            return None
        cut = int(curve.possible[np.abs(self.places[curve.possible] - x).argmin()])
        split = curve.split(cut, curve.better_side(cut))
        is_last = (
            cut == len(self.places) - 1 and not curve.cuts.is_one_hot
        )  # it parts the missing rows from all others
        if missing_left is None or is_last:
            return split
        return replace(curve.split(cut, 0), missing_left=missing_left)

    def _outline(self, most: int) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """For each side that missing rows can take: x, all gains, and the allowed ones."""
        steps = []
        for side, gains in enumerate(self.curve.cuts.gains.T):
            cuts = np.flatnonzero(~np.isnan(gains))
            if not len(cuts):
                continue
            x = np.clip(self.places[cuts], *self.scale.span)
            heights = np.array(
                [gains[cuts], np.where(self.curve.allowed[cuts, side], gains[cuts], np.nan)]
            )
            if len(cuts) > most:
                stretch = (
                    (x - self.scale.span[0]) / (self.scale.span[1] - self.scale.span[0]) * most
                ).astype(int)
                starts = np.flatnonzero(np.diff(stretch, prepend=-1))
                x, heights = x[starts], np.fmax.reduceat(heights, starts, axis=1)
            steps.append((x, *heights))
        return steps

    def draw_curve(self, canvas: Canvas, color: str, width: float) -> None:
        """Cuts that were not allowed are pale and dotted; with missing rows left, it is dashed."""
        steps = _FEW_STEPS if canvas.rect.width() < 2 * _FEW_STEPS else _MANY_STEPS
        for side, (x, gains, allowed) in enumerate(self._outlines[steps]):
            if self.curve.cuts.is_one_hot:
                canvas.dots(x, gains, theme.colors.faint, 2 * width)
            elif not self.curve.sampled or np.isnan(allowed).any():
                canvas.line(x, gains, theme.colors.faint, 1.2, ":")
            if not self.curve.sampled:
                continue
            if self.curve.cuts.is_one_hot:  # no line, since each category stands for itself
                canvas.segments(x, 0, x, allowed, color, width, 1 - 0.6 * side)
                canvas.dots(x, allowed, color, 2.6 * width, hollow=bool(side))
                continue
            runs = np.flatnonzero(np.diff(np.isfinite(allowed), prepend=False, append=False))
            for start, stop in runs.reshape(-1, 2).tolist():
                if stop - start > 1:  # one line would bridge the refused cuts
                    run = x[start:stop], allowed[start:stop]
                    if side == 0:
                        canvas.band(run[0], np.zeros(stop - start), run[1], color, 0.12)
                    canvas.line(*run, color, width, "--" if side else "-")
            if len(x) == 1:
                canvas.segments(x, 0, x, allowed, color, width)
            if len(x) <= canvas.rect.width() / theme.px(14):
                canvas.dots(x, allowed, color, 2.6 * width)
