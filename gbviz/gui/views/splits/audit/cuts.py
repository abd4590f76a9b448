"""Where each feature is cut, across all trees."""

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from gbviz.explain.audit import Audit, FeatureCuts
from gbviz.gui import theme
from gbviz.gui.plotting.canvas import Axes, Canvas
from gbviz.gui.plotting.text import draw_text, text_height, text_width
from gbviz.gui.plotting.ticks import feature_ticks, limits_of
from gbviz.gui.view import View
from gbviz.gui.views.splits.inspection import NodeInspection
from gbviz.gui.widgets.line_list import SMALL, LineList, columns
from gbviz.state.snapshot import Snapshot
from gbviz.text.numbers import counted, gain_text
from gbviz.text.rules import rule_text

_TICK_TEXT = 0.8


class CutList(LineList):
    """A line per feature, and a mark per threshold, as tall as the square root of its gain."""

    def __init__(self, view: View, inspection: NodeInspection) -> None:
        super().__init__("Where each feature is cut", view.when_shown(self._draw_line), (36, 56))
        self._audit: Audit | None = None
        self.cuts: list[FeatureCuts] = []
        self.tip = view.when_shown(self._tip)
        self.picked.connect(view.when_shown(self._open))
        self._inspection = inspection

    def show_audit(self, audit: Audit | None, feature: int | None, note: str) -> None:
        self._audit, self.cuts = audit, audit.cuts if audit else []
        places = (place for place, cuts in enumerate(self.cuts) if cuts.feature == feature)
        self.show_lines(len(self.cuts), next(places, None), note)

    def axes_of(self, line: int) -> Axes:
        area = columns(self.area_of(line), 1, 4)[1].adjusted(0, 3, 0, -text_height(_TICK_TEXT))
        return Axes(area, limits_of(self.cuts[line].span, pad=0.01, trim=0.01))

    def _draw_line(self, snapshot: Snapshot, painter: QPainter, area: QRectF, line: int) -> None:
        colors, cuts, axes = theme.colors, self.cuts[line], self.axes_of(line)
        feature, names = snapshot.model.features[cuts.feature], columns(area, 1, 4)[0]
        upper = QRectF(
            names.left(), names.center().y() - text_height(), names.width(), text_height()
        )
        draw_text(painter, upper, feature.name, colors.text, bold=True)
        lower = upper.translated(0, text_height())
        draw_text(painter, lower, counted(cuts.n_splits, "split"), colors.muted, size=SMALL)
        if not len(cuts.thresholds):
            strongest = f"strongest: {self._rule(snapshot, cuts.strongest)}"
            draw_text(painter, columns(area, 1, 4)[1], strongest, colors.muted)
            return
        canvas = Canvas(painter, axes.rect, axes.x_limits)
        canvas.hline(0, colors.outline)
        free_from = -np.inf
        for value, text in feature_ticks(feature)(*axes.x_limits, 7):
            width = text_width(text, _TICK_TEXT) + 2
            left = min(canvas.px(value) - width / 2, area.right() - width)
            place = QRectF(left, axes.rect.bottom(), width, text_height(_TICK_TEXT))
            if left >= free_from:
                draw_text(painter, place, text, colors.muted, "center", _TICK_TEXT)
                free_from = place.right() + theme.px(5)
        heights = 0.15 + 0.85 * np.sqrt(cuts.shares)
        places = np.clip(cuts.thresholds, *axes.x_limits)  # far ones stand at the edge
        for flagged, color in (False, colors.control), (True, colors.problem):
            x, tops = (each[cuts.flagged == flagged] for each in (places, heights))
            canvas.segments(x, 0, x, tops, color, 1.3, 0.75)
            if flagged:
                canvas.dots(x, tops, color, 4)

    def _split_at(self, line: int, x: float) -> int:
        """The split under the pointer, or else the feature's strongest."""
        cuts, axes = self.cuts[line], self.axes_of(line)
        if not len(cuts.thresholds) or not x >= axes.rect.left():
            return cuts.strongest
        places = axes.px(np.clip(cuts.thresholds, *axes.x_limits))
        away = np.maximum(np.abs(places - x), 1) - cuts.shares / 2  # on one pixel, the tallest
        return int(cuts.splits[away.argmin()])

    def _rule(self, snapshot: Snapshot, split: int) -> str:
        assert self._audit is not None
        tree = snapshot.model.trees[int(self._audit.tree[split])]
        return rule_text(snapshot.model, tree, int(self._audit.node[split]), snapshot.data)

    def _tip(self, snapshot: Snapshot, line: int, x: float) -> str:
        audit, split = self._audit, self._split_at(line, x)
        assert audit is not None
        tree, node = int(audit.tree[split]), int(audit.node[split])
        rule, gain = self._rule(snapshot, split), gain_text(audit.gain[split])
        return f"{rule}\nTree {tree}, node {node}: gain {gain}. Click to open it."

    def _open(self, snapshot: Snapshot, line: int, x: float) -> None:
        assert self._audit is not None
        split = self._split_at(line, x)
        self._inspection.open_node(int(self._audit.tree[split]), int(self._audit.node[split]))
