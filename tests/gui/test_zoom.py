"""Zooming and panning, which every plot gets from `Plot`."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QNativeGestureEvent, QPointingDevice
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QToolTip

from gbviz.gui import theme
from gbviz.gui.figures.figure import Figure
from gbviz.gui.plotting.plot import ZOOM_HINT, Plot
from tests.gui.driver import LEFT, PLAIN, at, choose, click, double_click, drag, press, wheel

SHIFT, MIDDLE = Qt.KeyboardModifier.ShiftModifier, Qt.MouseButton.MiddleButton


@pytest.fixture
def open_view(open_window):
    def opened(name, *args, **kwargs):
        window = open_window(*args, **kwargs)
        view = window.view(name)
        window.controller.settle()
        return window, view

    return opened


def middle(plot):
    return plot.axes.rect.center().toPoint()


def color_at(plot, point):
    return plot.grab().toImage().pixelColor(point).name()


def drag_with(plot, button, modifier, start, end):
    QTest.mousePress(plot.viewport(), button, modifier, start)
    QTest.mouseMove(plot.viewport(), end)
    QTest.mouseRelease(plot.viewport(), button, modifier, end)


def alone(qtbot, x, y, draw=None):
    qtbot.addWidget(plot := Plot("alone", draw))
    plot.resize(900, 500)
    plot.show()
    plot.set_axes(x, y, "size", "price")
    return plot


def test_the_wheel_zooms_about_the_pointer_and_stays_within_the_limits(open_view):
    _, view = open_view("runs")
    plot, whole = view.plot, (view.plot.x_limits, view.plot.y_limits)
    point = middle(plot) + QPoint(-60, 20)
    under = plot.axes.data(QPointF(point))
    assert wheel(plot, point, 3)
    assert np.ptp(plot.x_limits) == pytest.approx(np.ptp(whole[0]) / 1.3**3)
    assert np.ptp(plot.y_limits) == pytest.approx(np.ptp(whole[1]) / 1.3**3)
    assert (at(plot, *under) - point).manhattanLength() <= 8  # the ticks may change the margin
    drag(plot, point, point + QPoint(3000, -3000))
    assert (plot.x_limits[0], plot.y_limits[0]) == (whole[0][0], whole[1][0])
    wheel(plot, point, -9)
    assert (plot.x_limits, plot.y_limits) == whole


def test_the_wheel_on_an_axis_zooms_only_that_axis(open_view):
    _, view = open_view("runs")
    plot, (x, y) = view.plot, (view.plot.x_limits, view.plot.y_limits)
    wheel(plot, QPoint(middle(plot).x(), plot.height() - 20), 2)
    assert (plot.x_limits != x, plot.y_limits) == (True, y)


def test_a_pinch_zooms(qtbot):
    plot = alone(qtbot, (0, 10), (0, 10))
    kind, point = Qt.NativeGestureType.ZoomNativeGesture, QPointF(middle(plot))
    pad = QPointingDevice.primaryPointingDevice()
    QApplication.sendEvent(
        plot, QNativeGestureEvent(kind, pad, 2, point, point, point, 1, QPointF())
    )
    assert plot.x_limits == pytest.approx((2.5, 7.5), abs=0.02)


def test_a_plain_drag_scrubs_while_shift_and_the_middle_button_pan(open_view):
    window, view = open_view("importances", stage=10)
    plot = view.build_up
    wheel(plot, at(plot, 100, 50), 4)
    shown = plot.x_limits
    drag(plot, middle(plot), at(plot, 130, sum(plot.y_limits) / 2))
    assert (window.session.snapshot.stage, plot.x_limits) == (130, shown)
    for button, modifier in (LEFT, SHIFT), (MIDDLE, PLAIN):
        start = middle(plot)
        held = plot.axes.data(QPointF(start))
        drag_with(plot, button, modifier, start, start - QPoint(40, 0))
        assert at(plot, *held) == start - QPoint(40, 0)
    window.controller.settle()
    assert window.session.snapshot.stage == 130


def test_a_double_click_only_resets_and_a_single_one_still_acts(open_view, qtbot):
    window, view = open_view("importances", stage=10)
    plot, whole = view.build_up, view.build_up.x_limits
    wheel(plot, at(plot, 100, 50), 4)
    double_click(plot, middle(plot))
    qtbot.wait(QApplication.doubleClickInterval() + 100)
    assert (plot.x_limits, window.session.snapshot.stage) == (whole, 10)
    wheel(plot, at(plot, 100, 50), 4)
    click(plot, at(plot, 104, 50))
    qtbot.waitUntil(lambda: window.session.snapshot.stage == 104)


def test_a_zoom_outlasts_the_stage_and_painting_but_not_the_data(open_view):
    window, view = open_view("fit", "step", stage=5)
    wheel(view.panel, middle(view.panel), 3)
    shown = view.panel.x_limits
    assert np.ptp(shown) < 1
    for _ in range(4):
        press(window, Qt.Key.Key_Right)
        assert view.panel.x_limits == shown
    rows = window.session.run.data.n_rows
    click(view.brush.tool.buttons["add"])
    drag(view.panel, middle(view.panel), middle(view.panel) + QPoint(60, 0))
    added = window.session.run.data.n_rows
    assert added > rows
    assert view.panel.x_limits == pytest.approx(shown)
    double_click(view.panel, middle(view.panel))
    assert window.session.run.data.n_rows == added
    assert not view.panel.is_zoomed
    wheel(view.panel, middle(view.panel), 3)
    window.session.open(open_view("fit", "circles")[0].session.document)
    window.controller.settle()
    assert not view.panel.is_zoomed


def test_a_drag_that_holds_no_point_pans_the_fit(open_view):
    _, view = open_view("fit", "california", n_estimators=3)
    wheel(view.panel, middle(view.panel), 3)
    shown = view.panel.x_limits
    drag(view.panel, middle(view.panel), middle(view.panel) - QPoint(50, 0))
    assert view.panel.x_limits[0] > shown[0]
    choose(
        view.features.across,
        view.features.across.itemText((view.features.across.currentIndex() + 1) % 8),
    )
    assert not view.panel.is_zoomed


def test_a_split_stays_zoomed_from_tree_to_tree_until_another_feature_is_chosen(open_view):
    window, view = open_view("split", "california", stage=1, n_estimators=3, learning_rate=0.05)
    wheel(view.rows, middle(view.rows), 3)
    assert view.gains.x_limits == view.rows.x_limits != view.rows.x_zoom.limits
    press(window, Qt.Key.Key_Right)
    assert view.rows.is_zoomed
    lines = window.view("candidates").lines
    click(lines, lines.point_of(1))
    assert not (view.rows.is_zoomed or view.gains.is_zoomed)


def test_a_zoomed_map_is_drawn_afresh_and_brushes_what_is_under_the_box(open_view):
    window, view = open_view("map", "california", n_estimators=3)
    plot = view.plot
    wheel(plot, at(plot, -118.2, 34), 8)
    assert view.picture.shown == (plot.x_limits, plot.y_limits)
    start, end = at(plot, -118.4, 34.1), at(plot, -118.1, 33.9)
    (x0, y1), (x1, y0) = plot.axes.data(QPointF(start)), plot.axes.data(QPointF(end))
    drag(plot, start, end)
    x, y = view.picture.places.x, view.picture.places.y
    inside = (x0 <= x) & (x <= x1) & (y0 <= y) & (y <= y1)
    assert window.session.focus.selection.count == inside.sum() > 0


def test_the_hint_shows_on_screen_and_not_in_a_figure(open_view):
    window, view = open_view("runs")
    plot = view.plot
    spot = QPoint(middle(plot).x(), round(plot.axes.rect.bottom()) - 4)
    assert color_at(plot, spot) == theme.colors.card
    wheel(plot, middle(plot), 2)
    assert color_at(plot, spot) != theme.colors.card
    assert ZOOM_HINT.encode() not in Figure.of(window, view).draw(".svg")()


def test_bars_and_tables_of_cells_leave_the_wheel_alone(open_view):
    window, view = open_view("importances")
    for plot in view.bars, window.view("tuning").plot:
        wheel(plot, middle(plot), 2)
        assert not plot.is_zoomed


@pytest.mark.parametrize(("start", "unit"), [(0, 1), (1e9, 1e-2), (0, 1e-9)])
def test_images_and_lines_stay_in_place_at_the_closest_zoom(qtbot, start, unit):
    limits = start, start + 3 * unit
    cells = np.zeros((3, 3, 3), np.uint8)
    cells[:, 1:] = 255

    def draw(canvas):
        canvas.image(cells, limits, limits)
        canvas.line(limits, limits, "#ff0000", 4)

    plot, edge = alone(qtbot, limits, limits, draw), start + unit
    plot.zoom_by(1000, plot.axes.point(edge, edge))
    plot.zoom_by(1000, plot.axes.point(edge, edge))
    beside = at(plot, edge, edge) - QPoint(0, 60)
    assert color_at(plot, beside - QPoint(2, 0)) == "#000000"
    assert color_at(plot, beside + QPoint(2, 0)) == "#ffffff"
    assert color_at(plot, at(plot, edge + unit / 50, edge + unit / 50)) == "#ff0000"


def test_a_point_out_of_sight_has_no_label_and_a_corner_keeps_its_own(qtbot):
    areas = {}

    def draw(canvas):
        areas["point"] = canvas.label(1, 1, "point", "#000000")
        areas["corner"] = canvas.label(canvas.x_limits[1], canvas.y_limits[1], "c", "#000000", "sw")

    plot = alone(qtbot, (0, 10), (0, 10), draw)
    plot.grab()
    corner = areas["corner"]
    assert not areas["point"].isEmpty()
    plot.zoom_by(4, QPointF(middle(plot)))
    plot.grab()
    assert (areas["point"].isEmpty(), areas["corner"]) == (True, corner)


def test_limits_that_change_a_little_keep_the_zoom_and_others_drop_it(qtbot):
    plot = alone(qtbot, (0, 10), (0, 10))
    plot.zoom_by(4, plot.axes.point(2, 2))
    centre = sum(plot.x_limits) / 2
    plot.set_axes((0, 11), (0, 10), "size", "price")
    assert sum(plot.x_limits) / 2 == pytest.approx(centre)
    plot.set_axes((0, 11), (0, 1000), "size", "price")
    assert not plot.is_zoomed
    plot.zoom_by(4, plot.axes.point(2, 2))
    plot.set_axes((0, 11), (0, 1000), "age", "price")
    assert not plot.is_zoomed


def test_an_axis_title_can_explain_itself(qtbot, monkeypatch):
    monkeypatch.setattr(Plot, "title_tip", lambda _, title: f"About {title}")
    plot = alone(qtbot, (0, 10), (0, 10))
    for title, point in (
        ("size", QPoint(middle(plot).x(), plot.height() - 7)),
        ("price", QPoint(7, middle(plot).y())),
    ):
        QTest.mouseMove(plot.viewport(), point)
        assert f"About {title}" in QToolTip.text()
