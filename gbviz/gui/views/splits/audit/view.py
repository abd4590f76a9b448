"""Find the suspicious split: all splits with their flags, the cuts, and the followed row."""

from functools import partial

import numpy as np
from PySide6.QtCore import QItemSelectionModel, QModelIndex, Qt
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QHeaderView, QSizePolicy, QStackedLayout

from gbviz.explain.audit import Audit, Flag, audit
from gbviz.gui import theme
from gbviz.gui.controller import Controller
from gbviz.gui.view import View
from gbviz.gui.views.splits.audit.cuts import CutList
from gbviz.gui.views.splits.audit.row import RowAudit
from gbviz.gui.views.splits.audit.table import COLUMNS, SplitTable
from gbviz.gui.views.splits.inspection import NodeInspection
from gbviz.gui.widgets.controls import Choice, Segments, button
from gbviz.gui.widgets.item_views import table_view
from gbviz.gui.widgets.labels import Line
from gbviz.gui.widgets.layout import column, row
from gbviz.state.run import Run
from gbviz.state.snapshot import Snapshot
from gbviz.text.audit import FLAG_WORDS, suspicion_text
from gbviz.text.numbers import counted

_PAGES = {"table": "Table", "cuts": "Where cut", "row": "This row"}
_COLUMN_PIXELS = {"tree": 54, "node": 56, "rows": 76, "gain": 82, "test_gain": 88, "flags": 122}
_NO_SPLITS = np.zeros(0, int)


class AuditView(View):
    name = "audit"

    def __init__(self, controller: Controller, inspection: NodeInspection) -> None:
        super().__init__(controller, "All splits")
        self._inspection = inspection
        self.audit: Audit | None = None
        self._auditing, self._sorting = self.new_job(), self.new_job()
        self._feature_when_hidden: int | None = None
        self.page = Segments(_PAGES)
        self.page.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.feature = Choice("Show the splits of one feature")
        self.flag = Choice("Show the splits with one flag")
        self.warning = Line("problem", bold=True)
        self.leave_out_button = button(
            "Leave out",
            self._leave_out,
            "Train again without these features; Undo brings them back",
        )
        self._scrolled = 0  # kept while an edit retrains, so that the hunt goes on where it was
        self.lines = SplitTable()
        self.table = table_view("All splits", self.lines)
        self.table.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.table.horizontalHeader().setSectionResizeMode(2, QHeaderView.ResizeMode.Stretch)
        self.table.horizontalHeader().setSortIndicator(
            len(COLUMNS) - 1, Qt.SortOrder.DescendingOrder
        )
        self.table.setSortingEnabled(True)
        self.table.setStyleSheet("QTableView::item, QHeaderView::section { padding: 2px 7px; }")
        for signal in (self.table.clicked, self.table.activated):
            signal.connect(self._open)
        self.cuts, self.row = CutList(self, inspection), RowAudit(self, inspection)
        self._pages = QStackedLayout()
        for page in (self.table, self.cuts, self.row):
            self._pages.addWidget(page)
        for signal in (
            self.page.chosen,
            self.feature.chosen,
            self.flag.chosen,
            self.lines.sort_asked,
        ):
            signal.connect(self.catch_up)
        controller.ticked.connect(self.when_shown(self._show_caption))
        self.add_controls(self.feature, self.flag, self.page)
        self.set_body(
            column(row((self.warning, 1), self.leave_out_button), (self._pages, 1), spacing=2)
        )

    def why_empty(self, snapshot: Snapshot) -> str | None:
        for choice in (self.feature, self.flag):
            choice.setVisible(self.page.value == "table" and not self._inspection.guessing)
        return "Hidden while you guess." if self._inspection.guessing else None

    def refresh(self, snapshot: Snapshot) -> None:
        run, page = snapshot.run, self.page.value
        if self.is_new("features", snapshot.model.features):
            names = {index: feature.name for index, feature in enumerate(snapshot.model.features)}
            self.feature.set_options({None: "Any feature", **names})
            self.feature.show_value(None)
        if self._feature_when_hidden not in (snapshot.focus.feature, -1):  # another tab chose it
            self.feature.show_value(snapshot.focus.feature)
        self._feature_when_hidden = -1
        if self.is_new("run", run):
            if self.lines.rowCount():
                self._scrolled = self.table.verticalScrollBar().value()
            has_tests = run.data.n_test > 0 and run.data.y is not None
            self.table.setColumnHidden(list(COLUMNS).index("test_gain"), not has_tests)
            nodes = run.model.trees.nodes  # CatBoost records no gains
            has_gains = (
                not run.display.is_imported or not np.isnan(nodes.gain[nodes.left >= 0]).all()
            )
            self.table.setColumnHidden(list(COLUMNS).index("gain"), not has_gains)
            self._clear()
        if run.finished:
            self._auditing.start(partial(audit, run.history), self._deliver, key=run)
        self._pages.setCurrentIndex(list(_PAGES).index(page))
        if self.is_new("sizes"):
            for field, pixels in _COLUMN_PIXELS.items():
                self.table.setColumnWidth(list(COLUMNS).index(field), theme.px(pixels))
            for choice in (self.feature, self.flag):
                choice.setMinimumWidth(theme.px(56))
                choice.setMinimumContentsLength(7)
        wanted = (self.lines.sorted_by, self.lines.descending, self.flag.value, self.feature.value)
        if self.is_new("listing", run.document.source, run.document.settings, *wanted):
            self._scrolled = 0
        if page == "table" and self.audit:
            shown = (run, self.audit)
            self._sorting.start(
                lambda _: shown[1].ordered(*wanted),
                lambda order: self._show_lines(shown, order),
                key=(self.audit, wanted),
            )
        if page == "table" and self.is_new("node", snapshot.tree_index, snapshot.focus.node):
            self._mark_node()
        if page == "cuts" and self.is_new("cuts", self.audit, snapshot.focus.feature):
            note = "No tree has a split." if self.audit else ""
            self.cuts.show_audit(self.audit, snapshot.focus.feature, note)
        if page == "row":
            self.row.show_row(snapshot)
        self._show_caption(snapshot)

    def hideEvent(self, event: QHideEvent) -> None:
        self._feature_when_hidden = self.session.focus.feature
        super().hideEvent(event)

    def _clear(self) -> None:
        self._auditing.cancel()
        self._sorting.cancel()
        self.lines.show(None, _NO_SPLITS)
        self._show_audit(None)

    def _deliver(self, result: Audit) -> None:
        self._show_audit(result)
        self.controller.notify()

    def _show_lines(self, shown: tuple[Run, Audit], order: np.ndarray) -> None:
        self.lines.show(shown, order)
        self.table.updateGeometries()
        self.table.verticalScrollBar().setValue(self._scrolled)
        self._mark_node()

    def _mark_node(self) -> None:
        """Select the line of the node that is shown above, without scrolling to it."""
        selection, flags = self.table.selectionModel(), QItemSelectionModel.SelectionFlag
        selection.clearSelection()
        if (audit := self.audit) is None or (snapshot := self.snapshot) is None:
            return
        here = (audit.tree == snapshot.tree_index) & (audit.node == (snapshot.focus.node or 0))
        for line in np.flatnonzero(here[self.lines.order]).tolist():
            selection.select(self.lines.index(line, 0), flags.Select | flags.Rows)

    def _show_audit(self, result: Audit | None) -> None:
        self.audit = result
        data = self.session.shown_data()
        sentences = (
            [suspicion_text(each, data) for each in result.suspicions] if result and data else []
        )
        self.warning.setText("  ".join(sentences))
        self.warning.setVisible(bool(sentences))
        self.leave_out_button.setVisible(bool(sentences) and self.session.document.imported is None)
        if result is not None or self.flag.count() == 0:
            counts = result.counts if result else {}
            flags = {f: f"{FLAG_WORDS[f][0].capitalize()} ({n:,})" for f, n in counts.items()}
            self.flag.set_options({None: "All splits", ~Flag(0): "Any flag", **flags})

    def _show_caption(self, snapshot: Snapshot) -> None:
        self.title.setText("Followed row" if self.page.value == "row" else "All splits")
        if self.page.value == "row":
            self.caption.setText(snapshot.followed.name, "followed")
        elif self.audit is not None:
            total = len(self.audit.flags)
            text = f"{np.count_nonzero(self.audit.flags):,} flagged of {total:,}"
            if self.page.value == "cuts":
                text = f"{counted(total, 'split')}; taller marks gain more, dotted ones are flagged"
            self.caption.setText(text, "muted")
        elif snapshot.run.finished:
            self.caption.setText(f"checking… {self._auditing.share_done:.0%}", "muted")
        else:
            self.caption.setText("waiting for the last tree…", "muted")

    def _open(self, index: QModelIndex) -> None:
        if self.audit is not None:
            split = self.lines.order[index.row()]
            self._inspection.open_node(int(self.audit.tree[split]), int(self.audit.node[split]))

    def _leave_out(self) -> None:
        if self.audit is not None and self.snapshot is not None:
            source, features = self.snapshot.run.document.source, self.snapshot.model.features
            names = [features[i].name for found in self.audit.suspicions for i in found.features]
            self.session.change_source(lambda _: source.leaving_out(names), "Leave out columns")
