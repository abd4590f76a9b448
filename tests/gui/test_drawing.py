"""What every view's drawing relies on."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PySide6.QtCore import QEvent, QObject, QPoint, QRect, QRectF, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QAbstractButton, QComboBox, QLineEdit, QWidget

from gbviz.gui.plotting.canvas import Canvas
from gbviz.gui.plotting.plot import Plot
from gbviz.gui.plotting.text import text_width
from gbviz.gui.plotting.ticks import number_ticks
from gbviz.gui.view import View
from gbviz.gui.views.boosting.tree.node_text import NodeText
from gbviz.gui.widgets.labels import Line
from gbviz.gui.widgets.layout import Halves, column, holding, unfold
from tests.gui.driver import click, press


class PaintCounter(QObject):
    count = 0

    def eventFilter(self, watched, event):
        self.count += event.type() == QEvent.Type.Paint
        return False


def test_a_step_repaints_nothing_that_stayed_the_same(open_window):
    window, counter = open_window(stage=20), PaintCounter()
    press(window, Qt.Key.Key_Right)
    window.view("residuals").title.installEventFilter(counter)
    press(window, Qt.Key.Key_Right)
    assert (window.view("tree").title.text(), counter.count) == ("Tree 21, the 22nd", 0)


@settings(derandomize=True)
@given(st.floats(-1e6, 1e6), st.floats(1e-3, 1e6), st.integers(2, 9))
def test_an_axis_has_two_ticks_at_least(low, length, most):
    places = [place for place, _ in number_ticks(low, low + length, most)]
    assert len(set(places)) >= 2
    assert low - length * 1e-6 <= min(places) < max(places) <= low + length * (1 + 1e-6)


def test_the_ticks_of_tiny_and_huge_numbers_share_an_exponent():
    labels = [text for _, text in number_ticks(-6e-10, 1.1e-9, 4)]
    assert labels == ["−0.5e−9", "0", "0.5e−9", "1e−9"]
    assert [text for _, text in number_ticks(1e22, 7e22, 3)] == ["2e22", "4e22", "6e22"]


def test_stacked_plots_line_up_before_any_event_runs(qtbot):
    upper, lower = Plot("upper"), Plot("lower")
    qtbot.addWidget(both := holding(column(upper, lower)))
    both.resize(400, 400)
    both.show()
    upper.align_with(lower)
    upper.set_axes((0, 1), (0, 1))
    narrow = upper.axes.rect.left()
    lower.set_axes((0, 1), (-0.00012, 0.00012), y_title="residual")
    assert upper.axes.rect.left() == lower.axes.rect.left() > narrow


def test_narrow_nodes_cut_no_threshold_or_list_short(open_window):
    window = open_window("penguins", method="bagging", n_estimators=1, max_features=1, max_depth=6)
    view = window.view("tree")
    tree, words = view.snapshot.tree, view.diagram.drawing.words
    shown = {words.short_test(node) for node in range(tree.n_nodes) if not tree.is_leaf(node)}
    assert "≤ …" in shown
    assert shown <= {"≤ …", "is …", "in 1 of 2", "in 2 of 2", "in 1 of 3", "in 2 of 3"}


def test_a_leaf_does_not_run_a_numbered_class_into_its_share(open_window):
    snapshot = open_window("circles", method="bagging", n_estimators=1).session.snapshot
    leaves = filter(snapshot.tree.is_leaf, range(snapshot.tree.n_nodes))
    assert set(map(NodeText(snapshot).title, leaves)) == {"100.0% class 0", "100.0% class 1"}


def test_a_curve_at_the_top_is_labelled_underneath(open_window, monkeypatch):
    window, crossed = open_window("penguins", method="bagging"), []
    label = Canvas.label

    def recording(canvas, x, y, text, *args, **style):
        area = label(canvas, x, y, text, *args, **style)
        if text == "Adelie (actual)":
            crossed.append(area.top() <= canvas.py(1.0))
        return area

    monkeypatch.setattr(Canvas, "label", recording)
    for plot in window.view("stepper").findChildren(Plot):
        plot.redraw(backdrop=True)
        plot.grab()
    assert set(crossed) == {False}


@pytest.mark.parametrize("style", ["--", ":"])
def test_a_long_dashed_curve_looks_like_a_short_one(qapp, style):
    def inked(points):
        image = QImage(300, 10, QImage.Format.Format_Grayscale8)
        image.fill(255)
        with QPainter(image) as painter:
            x = np.linspace(0, 1, points)
            Canvas(painter, QRectF(image.rect())).line(x, 0 * x + 0.5, "#000000", 2, style)
        return [image.pixelColor(x, 5).red() < 128 for x in range(298)]

    assert inked(97) == inked(2)
    assert 0 < sum(inked(2)) < 290


def shorten(window, tab):
    """Leaves the tab what it has on a 1080p screen at 2×, and returns its page."""
    window.panel.hide()
    window.session.look(tab=tab)
    window.controller.settle()
    page = window.tabs.currentWidget()
    window.resize(window.width() - page.width() + 940, window.height() - page.height() + 400)
    window.controller.settle()
    assert page.size().toTuple() == (940, 400)
    return page


@pytest.mark.parametrize("tab", ["Splits", "Fit", "Explain", "Compare", "Data"])
def test_a_small_window_cuts_no_control_or_sentence(open_window, tab):
    page = shorten(open_window("penguins", n_estimators=30), tab)
    seen = set()
    for bar in [None, *(halves.bars[1] for halves in page.findChildren(Halves))]:
        if bar is not None:
            click(bar)
        shown = [each for each in page.findChildren(QWidget) if each.isVisible()]
        seen.update(each for each in shown if isinstance(each, View))
        controls = [e for e in shown if isinstance(e, QAbstractButton | QComboBox | QLineEdit)]
        areas = [QRect(each.mapTo(page, QPoint()), each.size()) for each in controls]
        assert all(page.rect().contains(area) for area in areas)
        assert not any(a.intersects(b) for a, b in itertools.combinations(areas, 2))
        assert all(each.visibleRegion().boundingRect() == each.rect() for each in controls)
        assert all(each.axes.rect.height() >= 50 for each in shown if isinstance(each, Plot))
        lines = [each for each in shown if isinstance(each, Line) and each.width() > 30]
        assert [e.text() for e in lines if text_width(e.text(), 0.92) > e.width()] == []
    assert seen == {view for view in page.findChildren(View) if view.name != "worksheet"}


def test_a_folded_half_comes_back_by_key_by_a_link_and_with_room(open_window):
    window = open_window(n_estimators=5)
    audit, split = window.view("audit"), window.view("split")
    upper_bar, lower_bar = shorten(window, "Splits").findChild(Halves).bars
    assert split.isVisible() and not audit.isVisible()
    lower_bar.setFocus()
    press(window, Qt.Key.Key_Space)
    assert audit.isVisible() and upper_bar.hasFocus() and not split.isVisible()
    click(audit.table, audit.table.visualRect(audit.lines.index(2, 0)).center())
    assert split.isVisible() and not audit.isVisible()
    unfold(audit)
    assert audit.isVisible()
    window.resize(1366, 768)
    window.controller.settle()
    assert split.isVisible() and audit.isVisible() and not upper_bar.isVisible()
    click(audit.maximise_button)
    shorten(window, "Splits")
    click(audit.maximise_button)
    assert audit.isVisible() and upper_bar.isVisible() and not split.isVisible()
