"""Drives the real window with seeded random actions, and checks it after each.

`python -m tests.gui.shaker ACTIONS [SEED]` runs a long one and prints its memory as it goes.
With `--imported`, it works on other libraries' models and their rows.
"""

import ctypes
import gc
import random
import sys
import tempfile
import time
import traceback
import warnings
from collections import deque
from contextlib import contextmanager
from pathlib import Path

import lightgbm
import numpy as np
from PySide6.QtCore import QCoreApplication, QEvent, QPoint, Qt, qInstallMessageHandler
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog, QLineEdit, QWidget

from gbviz.gui import theme
from gbviz.gui.main_window import MainWindow
from gbviz.gui.tabs import TABS
from gbviz.gui.view import View
from gbviz.gui.widgets.controls import Choice
from gbviz.io.builtin import load_builtin
from gbviz.model.data.weights import of_rows
from gbviz.model.predict import apply_link, decide, raw_scores, shown_answers
from gbviz.model.row_weights import row_weights
from gbviz.model.settings import METHODS, SPECS
from gbviz.state.fitting_settings import constrainable
from gbviz.state.pins import pin_current
from gbviz.text.numbers import number
from tests.gui.awkward import TABLES, awkward_source
from tests.gui.driver import LEFT, PLAIN, new_window, surface
from tests.gui.imported_cases import write_cases

BUILT_IN = (
    "demo",
    "diabetes",
    "penguins",
    "sine",
    "outliers",
    "hill",
    "circles",
    "spirals",
    "plants",
    "exam",
)
TYPED = ("", "0", "1", "3", "12", "0.3", "-1", "1e-9", "full", "sqrt", "<b>", "nan", "inf")
KEYS = ("Space", "Left", "Right", "Up", "Down", "Home", "End", "Return", "C", "Delete", "Tab")
EDITS = ("Use this split", "Make a leaf", "Split this leaf", "Refit the leaves")
PATIENCE_SECONDS, LOADING_SECONDS = 0.25, 5


class Shaker:
    def __init__(self, seed, folder, imported=False):
        self.random, self.folder = random.Random(seed), Path(folder)
        self.window = new_window(n_estimators=8)
        self.recent = deque(maxlen=12)
        table = load_builtin("diabetes").table
        table.to_csv(self.folder / "rows.csv", index=False)
        rows = lightgbm.Dataset(table.drop(columns="target"), table["target"])
        model = lightgbm.train({"verbose": -1, "num_leaves": 5, "num_threads": 1}, rows, 6)
        model.save_model(self.folder / "model.txt")
        self.cases = write_cases(self.folder) if imported else {}
        self.case = next(iter(self.cases), None)

    @property
    def session(self):
        return self.window.session

    def step(self):
        actions = {
            self.click: 26, self.drag: 14, self.hover: 8, self.key: 8, self.tab: 8, self.scrub: 8,
            self.choose: 6, self.type: 4, self.data: 4, self.setting: 4, self.method: 3,
            self.command: 8, self.save: 1, self.open: 2, self.export: 0.3, self.resize: 0.5,
            self.reopen: 0.15,
        }  # fmt: skip
        if self.cases:
            actions |= {
                self.data: 0.5, self.setting: 0, self.method: 0, self.open_case: 7,
                self.other_model: 3, self.settle_rows: 3, self.import_options: 4, self.edit: 4,
                self.export_model: 2, self.pin: 1,
            }  # fmt: skip
        (act,) = self.random.choices(list(actions), list(actions.values()))
        self.recent.append(act.__name__)
        with self.window.controller.reporting():
            act()
        self.wait(PATIENCE_SECONDS if self.random.random() < 0.7 else 0)  # else act in mid-run
        self.check()

    def wait(self, seconds, dismisses=True):
        end = time.perf_counter() + seconds
        while True:
            with self.window.controller.reporting():
                self.session.poll()
            self.window.controller.flush()
            QApplication.processEvents()
            if not self.session.busy or time.perf_counter() >= end:
                break
            time.sleep(0.001)
        if seconds and self.session.training.busy:
            self.session.stop()
        if dismisses:
            self.dismiss()
        self.window.controller.flush()

    def dismiss(self):
        for widget in QApplication.topLevelWidgets():
            if isinstance(widget, QDialog) and widget.isVisible():
                going_on = [
                    b for b in widget.findChildren(QAbstractButton) if b.text() == "Discard"
                ]
                going_on[0].click() if going_on else widget.reject()
            elif widget.isVisible() and not isinstance(widget, MainWindow):
                widget.hide()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def check(self):
        """The numbers on show are the model's, and every visible view is at the same snapshot."""
        snapshot, window = self.session.snapshot, self.window
        model, data, stage = snapshot.model, snapshot.data, snapshot.stage
        assert window.timeline.slider.value() == stage
        views = {v.name: v for v in window.findChildren(View) if v.isVisible() and v.snapshot}
        assert all(view.snapshot is snapshot for view in views.values())
        if data.is_unsettled or data.target.output:
            assert window.panel.scores.isHidden()
        if data.y is not None and data.n_train:
            response, y = (
                apply_link(model, raw_scores(model, data.X[data.train], stage)),
                data.y[data.train],
            )
            weights = of_rows(row_weights(data, model.settings), data.train)
            lines = {name: train for name, train, *_ in window.panel.scores.table.lines}
            if model.target.classes:
                accuracy = np.average(decide(model, response) == y, weights=weights)
                assert abs(float(lines["Accuracy"].rstrip("%")) - 100 * accuracy) < 0.05 + 1e-9
            for name, power in {"RMSE": 2, "MAE": 1}.items():
                if name in lines:
                    shown = float(lines[name].replace(",", "").replace("−", "-"))
                    misses = np.abs(response[:, 0] - y) ** power
                    error = np.average(misses, weights=weights) ** (1 / power)
                    noise = 4 * np.spacing(np.abs(y).max())  # which is shown as 0
                    is_noise = shown == 0 and error <= noise
                    assert is_noise or np.isclose(shown, error, 1e-3, 0), (lines, number(error))
        if "fit" in views and (picture := views["fit"].picture) and picture.snapshot is snapshot:
            cell = picture.surface.rows([centres[:1] for centres in picture.surface.centres])
            if model.offset is not None:  # the picture holds it, whatever it is computed from
                cell[:, model.offset] = picture.surface.anchor[model.offset]
            raw = raw_scores(model, cell, stage)
            expected = shown_answers(model, raw)[0]
            np.testing.assert_allclose(picture.step.after[:, 0, 0], expected, rtol=1e-9)
        if "stepper" in views and stage:
            predicted = apply_link(model, raw_scores(model, snapshot.followed.x[None], stage))
            np.testing.assert_allclose(snapshot.followed.response[stage], predicted[0], rtol=1e-9)

    def pick(self, kind=QWidget):
        """A visible widget of the current tab, or sometimes of the whole window."""
        root = self.window.tabs.currentWidget() if self.random.random() < 0.8 else self.window
        found = [w for w in root.findChildren(kind) if w.isVisible() and w.accessibleName()]
        found = [w for w in found if w is not self.window.panel.data.picker and w.isEnabled()]
        widget = self.random.choice(found) if found else None
        self.recent.append(widget and widget.accessibleName()[:30])
        return widget

    def spot(self, widget, beyond=0):
        size = surface(widget).size()
        x, y = (self.random.randint(1 - beyond, max(1, n - 1) + beyond) for n in size.toTuple())
        return QPoint(x, y)

    def click(self):
        if widget := self.pick():
            press = QTest.mouseDClick if self.random.random() < 0.1 else QTest.mousePress
            press(surface(widget), LEFT, PLAIN, spot := self.spot(widget))
            QTest.mouseRelease(surface(widget), LEFT, PLAIN, spot)

    def drag(self):
        if (widget := self.pick()) and not isinstance(widget, Choice | QAbstractButton):
            QTest.mousePress(surface(widget), LEFT, PLAIN, self.spot(widget))
            for _ in range(2):
                QTest.mouseMove(surface(widget), end := self.spot(widget, 20))
                self.wait(0)
            QTest.mouseRelease(surface(widget), LEFT, PLAIN, end)

    def hover(self):
        if widget := self.pick():
            QTest.mouseMove(surface(widget), self.spot(widget))

    def key(self):
        if widget := self.pick():
            QTest.keyClick(widget, Qt.Key[f"Key_{self.random.choice(KEYS)}"])

    def choose(self, choice=None):
        if (choice := choice or self.pick(Choice)) and choice.count():
            choice.setCurrentIndex(self.random.randrange(choice.count()))
            choice.activated.emit(choice.currentIndex())

    def type(self):
        if field := self.pick(QLineEdit):
            field.setText(self.random.choice(TYPED))
            QTest.keyClick(field, Qt.Key.Key_Return)

    def tab(self):
        self.window.commands[self.random.choice(list(TABS))].trigger()

    def scrub(self):
        slider = self.window.timeline.slider
        QTest.mouseClick(slider, LEFT, PLAIN, self.spot(slider))

    def data(self):
        name = self.random.choice([*BUILT_IN, *BUILT_IN, *TABLES])
        self.recent.append(name)
        load = awkward_source if name in TABLES else load_builtin
        self.session.change_source(lambda _: load(name), "Change data")

    def setting(self):
        document = self.session.document
        spec = self.random.choice(
            [
                s
                for n, s in SPECS.items()
                if n != "method" and document.settings.applies(n, document.task)
            ]
        )
        numbers = {int: [2, 3, 7], float: [0.1, 0.5, 0.9], None: []}[spec.number]
        if spec.each:
            data = document.source.dataset
            names = data.target.class_names if spec.each == "class" else constrainable(data)
            numbers = [{name: self.random.choice([1, spec.limits[0]])} for name in names[:3]]
        value = self.random.choice([*spec.words, *numbers])
        self.recent.append((spec.name, value))
        self.session.change(document.with_setting(spec.name, value), "Change a setting")

    def method(self):
        self.recent.append(method := self.random.choice(list(METHODS)))
        document = self.session.document.with_setting("method", method)
        self.session.change(document.with_setting("n_estimators", 8), "Change method")

    def command(self):
        names = ["Undo", "Undo", "Redo", "Train", "Stop training", "Add one tree", "Step on"]
        names += ["Clear highlight", "Residual as actual − prediction", "Go to the end"]
        if self.random.random() < 0.05:
            names = ["Dark", "Light"]
        self.recent.append(name := self.random.choice(names))
        self.window.commands[name].trigger()

    def save(self):
        self.window.files.saving.save_to(self.folder / "shaken.gbviz")

    def open(self):
        names = self.random.choice([["shaken.gbviz"], ["model.txt"], ["model.txt", "rows.csv"]])
        self.recent.append(names)
        self.window.files.open(*(self.folder / name for name in names))

    def export(self):
        from gbviz.gui.figures.figure import Figure

        view = self.random.choice([v for v in self.window.findChildren(View) if v.isVisible()])
        assert Figure.of(self.window, view).draw(self.random.choice([".png", ".svg", ".pdf"]))()

    def open_case(self):
        self.case = self.random.choice(list(self.cases))
        self.recent.append(names := (self.case, self.random.choice(self.cases[self.case])))
        self.window.files.open(*(self.folder / name for name in names))
        self.wait(LOADING_SECONDS)

    def other_model(self):
        """On the rows that are open, which mostly suit it."""
        alike = [name for name, tables in self.cases.items() if tables == self.cases[self.case]]
        self.recent.append(name := self.random.choice([*alike * 8, *self.cases]))
        self.window.files.open(self.folder / name)
        self.wait(LOADING_SECONDS)

    def settle_rows(self):
        section = self.window.panel.row_check
        if offered := [each for each in (*section.options, section.accept) if each.isVisible()]:
            QTest.mouseClick(self.random.choice(offered), LEFT)

    def import_options(self):
        self.window.commands["Import options"].trigger()
        self.wait(LOADING_SECONDS, dismisses=False)
        if (dialog := self.window.files.dialog) is None or not dialog.isVisible():
            return
        for _ in range(self.random.randint(1, 3)):
            controls = [*dialog.causes.findChildren(QWidget), dialog.choices.target]
            shown = [each for each in controls if each.isVisible() and each.accessibleName()]
            if not shown:
                break
            self.recent.append((control := self.random.choice(shown)).accessibleName())
            if isinstance(control, Choice):
                self.choose(control)
            elif isinstance(control, QLineEdit):
                control.selectAll()
                QTest.keyClicks(control, self.random.choice([*TYPED, "-999", "e,d,c,b,a"]))
                control.editingFinished.emit()
            elif isinstance(control, QAbstractButton):
                control.click()
            self.wait(self.random.choice([0, LOADING_SECONDS]), dismisses=False)
        dialog.open_button.click()

    def edit(self):
        self.window.commands["Splits"].trigger()
        self.wait(PATIENCE_SECONDS)
        buttons = self.window.tabs.currentWidget().findChildren(QAbstractButton)
        for words in EDITS:
            for each in buttons:
                if (
                    each.text().startswith(words)
                    and each.isVisible()
                    and self.random.random() < 0.6
                ):
                    each.click()
                    self.wait(PATIENCE_SECONDS)

    def export_model(self):
        if (run := self.session.run).finished:
            path = self.folder / self.random.choice(["exported.txt", "exported.json"])
            self.window.files.model_export.export_to(path, run, self.session.focus.stage)

    def pin(self):
        pin_current(self.session)

    def resize(self):
        self.window.resize(self.random.randint(900, 1500), self.random.randint(600, 900))

    def reopen(self):
        self.close()
        self.window = new_window(n_estimators=8)

    def close(self):
        self.window.may_close = lambda: True
        self.window.close()
        self.window.deleteLater()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        theme.apply(theme.LIGHT)


@contextmanager
def collected_faults():
    """Exceptions in slots, Python's warnings and Qt's, each as text."""
    faults = []

    def from_qt(_kind, _place, text):
        if "This plugin does not support" not in text and "occurs outside" not in text:
            faults.append(f"Qt: {text}")

    hook, handler = sys.excepthook, qInstallMessageHandler(from_qt)
    sys.excepthook = lambda _, error, __: faults.append("".join(traceback.format_exception(error)))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error", RuntimeWarning)
            yield faults
    finally:
        sys.excepthook = hook
        qInstallMessageHandler(handler)


def shake(actions, seed, after_each=lambda done: None, imported=False):
    """The distinct faults, each with the actions that led to it."""
    with tempfile.TemporaryDirectory() as folder:
        shaker, found = Shaker(seed, folder, imported), {}
        with collected_faults() as faults:
            for done in range(1, actions + 1):
                try:
                    shaker.step()
                except Exception:
                    faults.append(traceback.format_exc())
                for fault in faults:
                    found.setdefault(fault[-300:], f"action {done}: {list(shaker.recent)}\n{fault}")
                faults.clear()
                if done % 100 == 0:
                    gc.collect()
                after_each(done)
        shaker.close()
    return list(found.values())


def report(done):
    """For Linux. The allocator keeps freed memory until told otherwise, and that is no leak."""
    if done % 1000 == 0:
        kept = resident_megabytes()
        ctypes.CDLL(None).malloc_trim(0)
        sizes = f"{resident_megabytes()} MB, or {kept} MB before trimming the heap"
        print(f"{done:,} actions: {sizes}, {len(gc.get_objects()):,} objects", flush=True)


def resident_megabytes():
    return int(Path("/proc/self/status").read_text().split("VmRSS:")[1].split()[0]) >> 10


if __name__ == "__main__":
    gc.disable()
    numbers = [int(word) for word in sys.argv[1:] if word != "--imported"]
    all_faults = shake(*[*numbers, 0][:2], report, "--imported" in sys.argv)
    print(*all_faults, f"{len(all_faults)} distinct faults", sep="\n\n")
    sys.exit(bool(all_faults))
