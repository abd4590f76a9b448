"""Pinned runs: their test curves in one plot, and a table of settings, scores and times."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QShortcut

from gbviz.explain.scores.catalog import Score
from gbviz.gui import theme
from gbviz.gui.controller import Controller
from gbviz.gui.plotting.canvas import Canvas
from gbviz.gui.plotting.plot import Plot
from gbviz.gui.plotting.ticks import limits_of, up_to, whole_ticks
from gbviz.gui.plotting.time_plot import draw_curve
from gbviz.gui.score_choice import ScoreChoice
from gbviz.gui.view import View
from gbviz.gui.views.compare.curves import draw_names, draw_note, with_name_room
from gbviz.gui.views.compare.job_button import JobButton
from gbviz.gui.views.compare.run_table import UNPIN_COLUMN, Entry, RunTable
from gbviz.gui.widgets.controls import button
from gbviz.gui.widgets.layout import row
from gbviz.state import pins
from gbviz.state.document import Pin
from gbviz.state.score_curves import TEST, TRAIN, ScoreSheet, fill_sheets, now_and_then, sheet_of
from gbviz.state.snapshot import Snapshot
from gbviz.text.display import ModelDisplay
from gbviz.text.display.unscored import why_unscored
from gbviz.text.display.weights import weight_name
from gbviz.text.numbers import number

_TABLE_PERCENT = 62
_NEEDS_TEST_ROWS = "Curves need test rows with actual values."


class RunsView(View):
    name = "runs"

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller, "Runs")
        self.entries: list[Entry] = []
        self._comparable: list[bool] = []
        self._sheets: dict[Pin, ScoreSheet] = {}
        self._job, self._methods_offered = self.new_job(), True
        self._longest, self._are_alike = 1, True
        self.score: Score | None = None  # of the curves
        self._part = TEST  # whose curves are drawn
        self.choice = ScoreChoice(self.session)
        self.plot = Plot("Test error of each run", backdrop=self._draw)
        self.plot.tip = self.when_shown(self._tip)
        self.plot.resized.connect(self.catch_up)
        self.table = RunTable()
        self.table.view.clicked.connect(self._choose)
        keys = Qt.Key  # a Mac's delete key sends Backspace
        acts = dict.fromkeys((keys.Key_Return, keys.Key_Enter), self._restore)
        acts |= dict.fromkeys((keys.Key_Delete, keys.Key_Backspace), self._unpin)
        for key, act in acts.items():
            shortcut = QShortcut(key, self.table.view, context=Qt.ShortcutContext.WidgetShortcut)
            shortcut.activated.connect(lambda act=act: act(self.table.view.currentIndex()))
        self.pin_button = button("Pin this run", self.pin, "Keep this run, to compare with others")
        tip = "Train and pin every method on this data; the one in use keeps your settings"
        self.job_button = JobButton(self, "Run all five methods", tip, self.start)
        self.add_controls(self.choice, self.pin_button, self.job_button)
        self.set_body(row((self.plot, 100 - _TABLE_PERCENT), (self.table.view, _TABLE_PERCENT)))

    def set_methods_offered(self, offered: bool) -> None:
        self._methods_offered = offered
        has_offset = self.session.document.source.dataset.offset is not None
        self.job_button.setVisible(offered and not has_offset)  # only boosting takes one

    def pin(self) -> None:
        with self.controller.reporting():
            pins.pin_current(self.session)

    def start(self) -> None:
        """Run all five methods, and pin each as it finishes."""
        documents, added = pins.unpinned_methods(self.session.document), set()
        if not documents:
            self.controller.say("All five methods are pinned for this data already.")
            return

        def add(finished: tuple[Pin, ...]) -> None:
            for pin in finished:
                if pin not in added:
                    added.add(pin)
                    pins.add_pin(self.session, pin)

        self.job_button.run(lambda progress: pins.run_all(documents, progress), add)

    def refresh(self, snapshot: Snapshot) -> None:
        run, pinned, display = snapshot.run, self.session.document.pins, snapshot.display
        score = self.score = self.choice.follow(display.purpose, display.shared_score)
        first, other = display.headline_scores
        first = score if score.is_listed and score != other else first
        scores = tuple(dict.fromkeys((score, first, other)))
        self.set_methods_offered(self._methods_offered)
        self._part = TRAIN if display.is_imported and not run.data.n_test else TEST
        for each in (self.choice, self.plot):
            each.setVisible(run.data.y is not None)
        if self.is_new("data", pinned, run.data):
            self._comparable = [pins.is_comparable(pin, run.data) for pin in pinned]
        if self.is_new("sheets", pinned, run, scores):
            self._find_sheets(snapshot, pinned, scores)
        self._fill_sheets()
        own = self.session.scores.curve(run, score, run.model.default_stage)
        filled = [own.known.sum(), *(sheet.known.sum() for sheet in self._sheets.values())]
        if self.is_new("runs", pinned, run, scores, filled):
            self._list_runs(snapshot, pinned, scores)
            self.table.show_entries(self.entries, first, other, run.data, self._part)
        if self.is_new("axes", pinned, run, scores, filled, self.plot.width()):
            self._fit_axes(snapshot, score)
            self.table.fit_width(self.width() * _TABLE_PERCENT / 100)

    def _find_sheets(
        self, snapshot: Snapshot, pinned: tuple[Pin, ...], scores: tuple[Score, ...]
    ) -> None:
        """Every run is scored as the shown one is: by its weights, its power and its quantile."""
        shown, weights = pins.find_pin(pinned, snapshot.run), snapshot.history.weights
        self._sheets = {
            pin: sheet_of(pin.model, pin.document.source.dataset, weights, scores)
            for pin, comparable in zip(pinned, self._comparable, strict=True)
            if comparable and pin is not shown
        }
        self._are_alike = all(pins.counts_rows_alike(pin, snapshot.run) for pin in self._sheets)

    def _fill_sheets(self) -> None:
        if sheets := [(pin.model, sheet) for pin, sheet in self._sheets.items()]:
            part = self._part
            self._job.start(
                lambda progress: now_and_then(fill_sheets(sheets, part), progress),
                self.catch_up,
                key=[part, *self._sheets.values()],
            )

    def _list_runs(
        self, snapshot: Snapshot, pinned: tuple[Pin, ...], scores: tuple[Score, ...]
    ) -> None:
        run, self.entries = snapshot.run, []
        shown = pins.find_pin(pinned, run)
        own = {score: self.session.scores.curve(run, score) for score in scores}
        for index, (pin, comparable) in enumerate(zip(pinned, self._comparable, strict=True)):
            sheet = self._sheets.get(pin)
            curves = {score: sheet.curve(score) for score in scores} if sheet else {}
            curves = own if pin is shown else curves
            self.entries.append(
                Entry(pin, theme.series(index), True, pin is shown, comparable, curves)
            )
        if shown is None:
            pin = replace(pins.pin_of(run), name="This run")
            self.entries.append(Entry(pin, theme.colors.text, False, True, True, own))
        self.pin_button.setEnabled(shown is None and run.finished)
        self.caption.setText(self._caption(snapshot, scores, bool(pinned)))

    def _caption(self, snapshot: Snapshot, scores: tuple[Score, ...], has_pins: bool) -> str:
        if snapshot.data.y is None:
            return why_unscored(snapshot.data, "Scores need actual values.").replace("\n", " ")
        by = weight_name(snapshot.history)
        basis = [score.name for score in scores if self._means_otherwise(score)]
        if not self._are_alike or (basis and by):
            basis.append(f"weighted by {by}" if by else "unweighted")
        if basis:
            return f"all scored as the shown run is: {', '.join(basis)}"
        step = "open another model" if snapshot.display.is_imported else "change a setting"
        hint = (
            "click a run to restore it"
            if has_pins
            else f"pin this run, {step}, and compare the two"
        )
        return f"weighted by {by} · {hint}" if by else hint

    def _means_otherwise(self, score: Score) -> bool:
        """Whether a pinned run was trained for another power or quantile."""
        theirs = (ModelDisplay(pin.model).scores().get(score.key, score) for pin in self._sheets)
        return score.key != "within" and any(each != score for each in theirs)

    @property
    def curves(self) -> list[tuple[Entry, np.ndarray]]:
        """The score at each stage, of the runs to which the rows are what they are to this one."""
        snapshot, part = self.snapshot, self._part
        if self.score is None or snapshot is None or snapshot.summary.parts[part] is None:
            return []
        alike = (e for e in self.entries if e.rows(part) is snapshot.data.row_sets[part])
        return [(e, e.curves[self.score].so_far[:, part]) for e in alike if e.curves]

    def _fit_axes(self, snapshot: Snapshot, score: Score) -> None:
        curves = [curve for _, curve in self.curves]
        self._longest = max(snapshot.run.planned_rounds, 1, *(len(curve) - 1 for curve in curves))
        # Not each curve's worst point: a forest's first tree would flatten all the rest.
        y = limits_of([curve[[0, -1, score.best(curve) or 0]] for curve in curves])
        names = [entry.pin.name for entry, _ in self.curves]
        x = with_name_room(self.plot, (-0.01 * self._longest, self._longest), names)
        rows = snapshot.data.row_sets[self._part]
        titles = f"{snapshot.display.round_noun}s added", f"{rows} {score.name}"
        self.plot.set_axes(x, y, *titles, up_to(self._longest, whole_ticks))

    def _draw(self, canvas: Canvas) -> None:
        curves = self.curves
        if not curves:
            draw_note(canvas, _NEEDS_TEST_ROWS)
        elif all(np.isnan(values).all() for _, values in curves):
            part, rows = self._part, curves[0][0].rows(self._part)
            is_known = all(c.known[:, part].all() for e, _ in curves for c in e.curves.values())
            draw_note(canvas, f"Undefined on these {rows} rows." if is_known else "Working it out…")
        for entry, errors in curves:
            draw_curve(canvas, errors, entry.color, 2.4 if entry.shown else 1.5)
            canvas.marker(len(errors) - 1, errors[-1], entry.color, 6)
        ends = [(len(errors) - 1, errors[-1], e.pin.name, e.color) for e, errors in curves]
        draw_names(canvas, self._longest, ends)

    def _tip(self, snapshot: Snapshot, x: float, _: float) -> str:
        stage = min(max(round(x), 0), self._longest)
        reached = [(errors[stage], e.pin.name) for e, errors in self.curves if stage < len(errors)]
        reached = [(value, name) for value, name in reached if not np.isnan(value)]
        reached.sort(reverse=self.score is not None and not self.score.lower_is_better)
        lines = [f"{name}: {number(value)}" for value, name in reached]
        return "\n".join([f"With {snapshot.display.rounds(stage)}", *lines])

    def _choose(self, index: QModelIndex) -> None:
        (self._unpin if index.column() == UNPIN_COLUMN else self._restore)(index)

    def _restore(self, index: QModelIndex) -> None:
        if index.isValid() and not (entry := self.entries[index.row()]).shown:
            pins.restore_pin(self.session, entry.pin)

    def _unpin(self, index: QModelIndex) -> None:
        if index.isValid() and (entry := self.entries[index.row()]).pinned:
            pins.remove_pin(self.session, entry.pin)
