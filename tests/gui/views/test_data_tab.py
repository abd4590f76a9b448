from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PySide6.QtCore import QPoint, Qt
from sklearn.ensemble import RandomForestRegressor

from gbviz.gui import theme
from gbviz.gui.plotting.feature_scale import FeatureScale
from gbviz.io.builtin import load_builtin
from gbviz.io.importers import import_model
from gbviz.io.preparation.recipe import Recipe
from gbviz.io.preparation.source import Source
from gbviz.model.data.features import Feature
from gbviz.model.settings import METHODS
from gbviz.state.document import Document
from tests.gui.driver import at, choose, click, drag, press


def shown(rows, line, place):
    return rows.cells.index(line, place).data()


def value(rows, line, place):
    return float(shown(rows, line, place).replace("−", "-"))


def click_heading(rows, place):
    header = rows.table.horizontalHeader()
    click(header, QPoint(header.sectionViewportPosition(place) + 15, 8))


def click_line(rows, line):
    click(rows.table, rows.table.visualRect(rows.cells.index(line, 1)).center())


def color_at(widget, point):
    return np.array(widget.grab().toImage().pixelColor(point).getRgb()[:3])


def test_rows_show_the_stage_and_sort_by_a_click(open_window):
    window = open_window("diabetes", stage=7)
    rows, session = window.view("rows"), window.session
    table = session.document.source.cells()
    for stage in (7, 60):
        session.look(stage=stage)
        window.controller.settle()
        predicted = session.run.model.predict(table, stage)
        missed = (predicted - table.target).to_numpy()
        if stage == 7:
            assert value(rows, 3, 2) == pytest.approx(predicted[3], abs=0.005)
            click_heading(rows, 3)
        assert value(rows, 0, 3) == pytest.approx(missed.min(), abs=0.005)
        np.testing.assert_array_equal(rows.cells.order, np.argsort(missed, kind="stable"))
    click_heading(rows, 3)
    assert rows.cells.headerData(3, Qt.Orientation.Horizontal) == "↓ residual"
    assert value(rows, 0, 3) == pytest.approx(missed.max(), abs=0.005)
    session.look(flipped=True)
    window.controller.settle()
    assert value(rows, 0, 3) == pytest.approx(-missed.min(), abs=0.005)


def test_a_click_or_a_key_follows_a_row_and_the_table_finds_the_followed_one(open_window):
    window = open_window("diabetes", n_estimators=5)
    rows = window.view("rows")
    window.controller.settle()
    click_heading(rows, 1)
    by_target = np.argsort(window.session.run.data.y, kind="stable")
    click_line(rows, 2)
    assert window.session.focus.row == by_target[2]
    press(window, Qt.Key.Key_Down)
    assert window.session.focus.row == by_target[3]
    window.session.look(row=by_target[300])
    window.controller.settle()
    assert rows.table.viewport().rect().contains(rows.table.visualRect(rows.cells.index(300, 0)))


def test_california_is_a_map_whose_brush_highlights_all_rows_everywhere(open_window):
    window = open_window("california", n_estimators=5)
    chart, rows = window.view("map"), window.view("rows")
    window.controller.settle()
    assert (chart.across.currentText(), chart.upright.currentText()) == ("Longitude", "Latitude")
    axes, viewport = chart.plot.axes, chart.plot.viewport()
    east, north = axes.px(-119) - axes.px(-120), axes.py(37) - axes.py(38)
    assert east / north == pytest.approx(np.cos(np.radians(37.25)), abs=0.01)
    pacific, fresno = at(chart.plot, -123.5, 34), at(chart.plot, -119.79, 36.76)
    assert (color_at(viewport, pacific) == theme.rgb(theme.colors.card)).all()
    assert color_at(viewport, fresno).sum() < 400  # dark, for cheap houses
    assert (chart.key.title, chart.key.entries) == ("actual MedHouseVal", ["≤ 0.150", "≥ 5.00"])

    corners = at(chart.plot, -119, 34.5), at(chart.plot, -117.5, 33.5)
    drag(chart.plot, *corners)
    (west, top), (east, bottom) = (axes.data(corner.toPointF()) for corner in corners)
    table = window.session.document.source.cells()
    inside = table.Longitude.between(west, east) & table.Latitude.between(bottom, top)
    np.testing.assert_array_equal(window.session.focus.selection.mask, inside)
    assert inside.sum() > 5000
    assert color_at(viewport, fresno).sum() > 600  # faded
    assert f"{inside.sum():,} highlighted" in rows.caption.text()
    click(rows.only_highlighted, QPoint(6, rows.only_highlighted.height() // 2))
    np.testing.assert_array_equal(rows.cells.order, np.flatnonzero(inside))
    click(chart.plot, pacific)
    assert (window.session.focus.selection, rows.cells.rowCount()) == (None, 20_640)
    click(chart.plot, fresno)
    assert table.Latitude[window.session.focus.row] == pytest.approx(36.76, abs=0.05)


def test_the_map_follows_the_stage_on_a_fixed_ramp(open_window):
    window = open_window("hill", stage=0)
    chart = window.view("map")
    window.controller.settle()
    click(chart.coloring.buttons["residual"])
    data, ends, before = window.session.run.data, chart.key.entries, chart.picture.levels
    above = data.y[data.train].mean() > data.y
    assert (before[above] >= 16).all() and (before[~above] <= 16).all()
    press(window, Qt.Key.Key_End)
    assert (chart.key.title, chart.key.entries) == ("prediction − actual with 200 trees", ends)
    missed = window.session.run.model.predict(data.X) - data.y
    reach = np.abs(np.quantile(data.y[data.train].mean() - data.y[data.train], [0.25, 0.75])).max()
    expected = np.round(16 + 16 * np.clip(missed / reach, -1, 1))
    np.testing.assert_array_equal(chart.picture.levels, expected)


def test_a_small_plot_is_brushed_or_put_on_the_map(open_window):
    window = open_window("penguins", n_estimators=3)
    grid, chart = window.view("features").grid, window.view("map")
    window.controller.settle()
    table = window.session.document.source.cells()
    names = [feature.name for feature in window.session.run.data.features]
    mass = next(index for index, name in enumerate(names) if "mass" in name)
    axes = grid.axes_of(mass)
    corners = axes.point(4510, 1.5).toPoint(), axes.point(5510, 2.48).toPoint()
    drag(grid, *corners)
    low, high = (axes.data(corner.toPointF())[0] for corner in corners)
    expected = table[names[mass]].between(low, high) & (table.species == "Gentoo")
    np.testing.assert_array_equal(window.session.focus.selection.mask, expected)
    lane = axes.rect.adjusted(axes.rect.width() * 0.87, 1, -1, -1).toRect()
    drag(grid, lane.topLeft(), lane.bottomRight())
    np.testing.assert_array_equal(window.session.focus.selection.mask, table[names[mass]].isna())

    choose(chart.across, "island")
    click(grid, axes.rect.center().toPoint())
    assert chart.picture.places.pair == (mass, names.index("island"))
    assert chart.key.entries == ("Adelie", "Chinstrap", "Gentoo")


def test_two_thousand_features_scroll(open_window):
    X = np.random.default_rng(0).normal(size=(30, 2000))
    window = open_window(Source.from_table("Wide", pd.DataFrame(X), "0"), n_estimators=2)
    grid = window.view("features").grid
    window.controller.settle()
    grid.verticalScrollBar().setValue(grid.verticalScrollBar().maximum())
    assert grid.viewport().rect().contains(grid.axes_of(1998).rect.toRect())
    click(grid, grid.axes_of(1998).rect.center().toPoint())
    assert window.view("map").across.currentText() == "1999"


def test_notes_dates_and_export(open_window, monkeypatch, tmp_path):
    table = pd.DataFrame(
        {
            "id": range(1, 61),
            "day": pd.date_range("2024-01-01", periods=60),
            "<b>kind": ["<i>a", "b", None] * 20,
            "y": np.sin(np.arange(60)),
        }
    )
    window = open_window(Source("Mine", table, Recipe("y", test_share=0)), n_estimators=2)
    rows = window.view("rows")
    window.controller.settle()
    assert rows.notes.isVisible() and "'id' is left out" in rows.notes.toPlainText()
    assert [shown(rows, 0, 4), shown(rows, 0, 5), shown(rows, 2, 5)] == [
        "2024-01-01",
        "<i>a",
        "missing",
    ]

    monkeypatch.setattr(
        "gbviz.gui.files.saving.choose_to_write", lambda *asked: asked[-1](tmp_path / "rows.csv")
    )
    click(rows.export_button)
    assert list(pd.read_csv(tmp_path / "rows.csv").id) == list(table.id)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_and_a_change_of_data(open_window, method):
    window = open_window("penguins", method=method, n_estimators=4)
    rows, chart, session = window.view("rows"), window.view("map"), window.session
    window.controller.settle()
    click(chart.coloring.buttons["prediction"])
    predicted = session.run.model.predict(session.document.source.cells())
    assert shown(rows, 5, 2).startswith(predicted[5])
    assert [chart.key.entries[level] for level in chart.picture.levels] == list(predicted)
    rows.sort_by(5, descending=True)
    session.change(session.document.with_source(load_builtin("sine")), "Sine")
    window.controller.settle()
    window.grab()
    assert "needs two features" in chart.empty_message.text()
    assert (rows.cells.columnCount(), shown(rows, 0, 0)) == (5, "training row 0")


def test_an_imported_model_without_a_target_or_without_rows(open_window):
    window = open_window("diabetes", n_estimators=1)
    table = window.session.document.source.table
    X = table.drop(columns="target")
    peer = RandomForestRegressor(3, max_depth=3, random_state=0).fit(X, table.target)
    model, rows = import_model(peer), window.view("rows")
    source = Source("New", X, Recipe(test_share=0), fixed=(model.features, model.target))
    window.session.open(Document(source, imported=model))
    window.controller.settle()
    window.grab()
    assert value(rows, 9, 1) == pytest.approx(peer.predict(X)[9], abs=0.005)
    assert "need actual values" in window.view("features").empty_message.text()
    assert window.view("map").key.title == "prediction with 3 trees"
    window.session.open(Document(replace(source, table=X[:0]), imported=model))
    window.controller.settle()
    for name in ("rows", "features", "map"):
        assert "no rows" in window.view(name).empty_message.text()
    assert "test rows" in window.view("correlation").empty_message.text()
    assert "actual values" in window.view("tuning").empty_message.text()
    window.controller.settle()
    window.grab()
    assert window.view("runs").curves == []


@settings(derandomize=True, deadline=None)
@given(
    arrays(float, st.integers(1, 60), elements=st.floats() | st.integers(-3, 3).map(float)),
)
def test_every_value_has_a_place_on_its_axis(values):
    scale = FeatureScale.of(Feature("x"), values)
    places, (low, high) = scale.place(values), scale.limits
    assert ((low <= places) & (places <= high)).all()
    np.testing.assert_array_equal(places > scale.span[1], np.isnan(values))


def test_the_table_repaints_its_predictions_when_the_stage_moves(open_window):
    window = open_window(stage=1, n_estimators=9)
    table = window.view("rows").table
    window.controller.settle()
    press(window, Qt.Key.Key_End)
    on_screen = window.screen().grabWindow(window.winId()).toImage()
    table.viewport().repaint()
    assert window.screen().grabWindow(window.winId()).toImage() == on_screen
