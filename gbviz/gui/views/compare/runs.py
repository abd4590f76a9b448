"""Pinned runs: their test curves in one plot, and a table of settings, scores and times."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QShortcut

from gbviz.gui import theme
from gbviz.gui.controller import Controller
from gbviz.gui.plotting.canvas import Canvas
from gbviz.gui.plotting.plot import Plot
from gbviz.gui.plotting.ticks import limits_of, up_to, whole_ticks
from gbviz.gui.plotting.time_plot import draw_curve
from gbviz.gui.view import View
from gbviz.gui.views.compare.curves import draw_names, draw_note, with_name_room
from gbviz.gui.views.compare.job_button import JobButton
from gbviz.gui.views.compare.run_table import UNPIN_COLUMN, Entry, RunTable
from gbviz.gui.widgets.controls import button
from gbviz.gui.widgets.layout import row
from gbviz.state import pins
from gbviz.state.document import Pin
from gbviz.state.snapshot import Snapshot
from gbviz.text.numbers import number

_TABLE_PERCENT = 62


class RunsView(View):
    name = "runs"

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller, "Runs")
        self.entries: list[Entry] = []
        self._comparable: list[bool] = []
        self._longest = 1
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
        self.add_controls(self.pin_button, self.job_button)
        self.set_body(row((self.plot, 100 - _TABLE_PERCENT), (self.table.view, _TABLE_PERCENT)))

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
        run, pinned = snapshot.run, self.session.document.pins
        if self.is_new("data", pinned, run.data):
            self._comparable = [pins.is_comparable(pin, run.data) for pin in pinned]
        if self.is_new("runs", pinned, run):
            self._list_runs(snapshot, pinned)
        if self.is_new("axes", pinned, run, self.plot.width()):
            self._fit_axes(snapshot)
            self.table.fit_width(self.width() * _TABLE_PERCENT / 100)

    def _list_runs(self, snapshot: Snapshot, pinned: tuple[Pin, ...]) -> None:
        run = snapshot.run
        shown = pins.find_pin(pinned, run)
        self.entries = [
            Entry(pin, theme.series(index), True, pin is shown, comparable)
            for index, (pin, comparable) in enumerate(zip(pinned, self._comparable, strict=True))
        ]
        if shown is None:
            pin = replace(pins.pin_of(run), name="This run")
            self.entries.append(Entry(pin, theme.colors.text, False, True, True))
        self.pin_button.setEnabled(shown is None and run.finished)
        step = "edit a split" if run.display.is_imported else "change a setting"
        invitation = f"pin this run, {step}, and compare the two"
        self.caption.setText("click a run to restore it" if pinned else invitation)
        self.table.show_entries(self.entries, run.display)

    @property
    def curves(self) -> list[tuple[Entry, np.ndarray]]:
        """The test error at each stage, of the runs that can be compared."""
        scored = [e for e in self.entries if e.comparable and "test" in e.pin.scores]
        return [(entry, entry.pin.errors[:, 1]) for entry in scored]

    def _fit_axes(self, snapshot: Snapshot) -> None:
        errors = [curve for _, curve in self.curves]
        self._longest = max(snapshot.run.planned_rounds, 1, *(len(curve) - 1 for curve in errors))
        # Not each curve's highest point: a forest's first tree would flatten all the rest.
        y = limits_of([(curve[0], curve[-1], curve.min()) for curve in errors])
        names = [entry.pin.name for entry, _ in self.curves]
        x = with_name_room(self.plot, (-0.01 * self._longest, self._longest), names)
        measure = snapshot.display.shared_error_name
        titles = f"{snapshot.display.round_noun}s added", f"test {measure}"
        self.plot.set_axes(x, y, *titles, up_to(self._longest, whole_ticks))

    def _draw(self, canvas: Canvas) -> None:
        curves = self.curves
        if not curves:
            draw_note(canvas, "Curves need test rows with actual values.")
        for entry, errors in curves:
            draw_curve(canvas, errors, entry.color, 2.4 if entry.shown else 1.5)
            canvas.marker(len(errors) - 1, errors[-1], entry.color, 6)
        ends = [(len(errors) - 1, errors[-1], e.pin.name, e.color) for e, errors in curves]
        draw_names(canvas, self._longest, ends)

    def _tip(self, snapshot: Snapshot, x: float, _: float) -> str:
        stage = min(max(round(x), 0), self._longest)
        reached = [(errors[stage], e.pin.name) for e, errors in self.curves if stage < len(errors)]
        lines = [f"{name}: {number(error)}" for error, name in sorted(reached)]
        return "\n".join([f"With {snapshot.display.rounds(stage)}", *lines])

    def _choose(self, index: QModelIndex) -> None:
        (self._unpin if index.column() == UNPIN_COLUMN else self._restore)(index)

    def _restore(self, index: QModelIndex) -> None:
        if index.isValid() and not (entry := self.entries[index.row()]).shown:
            pins.restore_pin(self.session, entry.pin)

    def _unpin(self, index: QModelIndex) -> None:
        if index.isValid() and (entry := self.entries[index.row()]).pinned:
            pins.remove_pin(self.session, entry.pin)
