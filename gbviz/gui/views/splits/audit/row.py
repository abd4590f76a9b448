"""The followed row: the trees that moved it most, and the thresholds that it only just passed."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QWidget

from gbviz.explain.audit.row import (
    NearbyThreshold,
    TreeContribution,
    largest_contributions,
    nearby_thresholds,
)
from gbviz.gui import theme
from gbviz.gui.plotting.text import draw_text
from gbviz.gui.view import View
from gbviz.gui.views.splits.inspection import NodeInspection
from gbviz.gui.widgets.labels import Line
from gbviz.gui.widgets.layout import column, row
from gbviz.gui.widgets.line_list import SMALL, LineList, columns
from gbviz.state.snapshot import Snapshot
from gbviz.text.audit import followed_quantity
from gbviz.text.numbers import counted, fixed, value_text
from gbviz.text.rules import rule_parts, rule_text


class RowAudit(QWidget):
    def __init__(self, view: View, inspection: NodeInspection) -> None:
        super().__init__()
        self._job, shown = view.new_job(), view.when_shown
        self.movers: list[TreeContribution] = []
        self.misses: list[NearbyThreshold] = []
        self.mover_list = LineList("Trees that moved the row most", shown(self._draw_mover))
        self.miss_list = LineList("Thresholds it only just passed", shown(self._draw_miss))
        self.mover_list.tip, self.miss_list.tip = shown(self._mover_tip), shown(self._miss_tip)
        self.mover_list.picked.connect(lambda line, _: inspection.open_node(*self.movers[line][:2]))
        self.miss_list.picked.connect(lambda line, _: inspection.open_node(*self.misses[line][:2]))
        self._headings = Line(size=SMALL), Line(size=SMALL)
        movers = column(self._headings[0], (self.mover_list, 1), spacing=1)
        misses = column(self._headings[1], (self.miss_list, 1), spacing=1)
        self.setLayout(row((movers, 2), (misses, 3), spacing=12))

    def show_row(self, snapshot: Snapshot) -> None:
        followed, data = snapshot.followed, snapshot.data
        if self._job.key is followed:
            return

        def work(_: object) -> tuple[str, list[TreeContribution], list[NearbyThreshold]]:
            trace = followed.trace
            name = followed_quantity(trace)
            return name, largest_contributions(trace), nearby_thresholds(trace, followed.x, data)

        self._show("prediction", [], [], "Following the row…")
        self._job.start(work, lambda found: self._show(*found), key=followed)

    def _show(
        self,
        name: str,
        movers: list[TreeContribution],
        misses: list[NearbyThreshold],
        note: str = "No threshold",
    ) -> None:
        self.movers, self.misses = movers, misses
        self._headings[0].setText(f"Trees that moved the {name} most")
        self._headings[1].setText("Thresholds it only just passed, and the change if it had not")
        self.mover_list.show_lines(len(movers), None, note)
        self.miss_list.show_lines(len(misses), None, note)

    def _draw_mover(self, snapshot: Snapshot, painter: QPainter, area: QRectF, line: int) -> None:
        colors, mover = theme.colors, self.movers[line]
        name, bar, amount = columns(area, 3, 4, 3)
        draw_text(painter, name, f"Tree {mover.tree:,}", colors.text)
        length = bar.width() / 2 * mover.change / (abs(self.movers[0].change) or 1)
        middle, thickness = bar.center(), theme.px(8)
        box = QRectF(middle.x(), middle.y() - thickness / 2, length, thickness).normalized()
        painter.fillRect(box, theme.color(colors.followed, 0.75))
        painter.fillRect(QRectF(middle.x(), bar.top(), 1, bar.height()), theme.color(colors.faint))
        draw_text(painter, amount, _change_text(snapshot, mover.change), colors.text, "right")

    def _mover_tip(self, snapshot: Snapshot, line: int, _: float) -> str:
        mover, model = self.movers[line], snapshot.model
        tree = model.trees[mover.tree]
        path = tree.path_to(mover.leaf)
        answers = [
            rule_text(model, tree, node, snapshot.data)
            + (": yes" if tree.left[node] in path else ": no")
            for node in path[:-1]
        ]
        return "\n".join([*answers, "Click to open the leaf."])

    def _draw_miss(self, snapshot: Snapshot, painter: QPainter, area: QRectF, line: int) -> None:
        colors, miss = theme.colors, self.misses[line]
        tree = snapshot.model.trees[miss.tree]
        name, rest = rule_parts(snapshot.model, tree, miss.node, snapshot.data)
        feature = int(tree.feature[miss.node])
        value = value_text(snapshot.model.features[feature], snapshot.followed.x[feature], 6)
        rule, own, amount = columns(area, 5, 3.6, 2.4)
        draw_text(painter, rule, f"{name} {rest}", colors.text)
        draw_text(painter, own, f"it has {value}", colors.followed)
        draw_text(painter, amount, _change_text(snapshot, miss.change), colors.text, "right")

    def _miss_tip(self, snapshot: Snapshot, line: int, _: float) -> str:
        miss = self.misses[line]
        between = counted(miss.rows_between, f"{snapshot.data.row_sets[0]} row")
        return (
            f"Asked by {counted(miss.trees, 'tree')}, first by tree {miss.tree}.\n"
            f"Closer to this threshold: {between}.\n"
            f"Just across it, the whole model changes by {_change_text(snapshot, miss.change)}."
        )


def _change_text(snapshot: Snapshot, change: float) -> str:
    return fixed(change, snapshot.display.target_decimals, signed=True)
