from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMessageBox

from gbviz.explain.stages.beat import Beat
from gbviz.gui import theme
from gbviz.io.builtin import load_builtin
from gbviz.io.preparation.recipe import Recipe
from gbviz.io.preparation.source import Source
from gbviz.model.predict import apply_link, raw_scores
from gbviz.model.settings import METHODS
from gbviz.state.document import Document
from tests.explain.random_models import KINDS, random_model
from tests.gui.driver import at, choose, click, drag, let_go, press, type_into


def color_at(panel, x, y):
    across, down = map(int, panel.axes.point(x, y).toTuple())  # the pixel that holds the point
    return np.array(panel.grab().toImage().pixelColor(across, down).getRgb()[:3])


def is_inked(panel, x, y):
    return np.abs(color_at(panel, x, y) - theme.rgb(theme.colors.text)).max() < 60


def predicted(window, *x, stage=None):
    return window.session.run.model.predict([x], stage)[0]


def test_regions_take_the_colour_of_the_predicted_class_either_way_round(open_fit):
    table = pd.DataFrame({"a": [0, 0, 1, 1] * 5, "b": [0, 1, 0, 1] * 5, "y": list("ppqp") * 5})
    _, view = open_fit(Source("t", table, Recipe("y", test_share=0)), threshold="midpoint")

    def is_pink(x, y):
        red, _, blue = color_at(view.panel, x, y)
        return red > blue

    assert [is_pink(0.8, 0.2), is_pink(0.2, 0.8), is_pink(0.8, 0.8)] == [True, False, False]
    choose(view.features.across, "→ b")
    assert view.features.up.currentText() == "↑ a"
    assert [is_pink(0.8, 0.2), is_pink(0.2, 0.8)] == [False, True]


def test_a_slice_passes_through_the_row_that_is_clicked(open_fit):
    window, view = open_fit("known_function", n_estimators=40)
    choose(view.features.across, "→ x2")
    xs, ys = view.panel.dot_places()
    row = int(ys.argmax())
    click(view.panel, at(view.panel, xs[row], ys[row]))
    assert view.caption.text() == f"a slice through {window.session.run.data.row_name(row)}"
    x = window.session.run.data.X[row]
    cell = view.picture.surface.cell_at(x[2])
    assert view.picture.step.after[0][cell] == predicted(window, *x)
    places, truth = view.picture.backdrop.truth.T
    expected = 10 * (x[0] * x[1] + x[3] + x[4]) + 20 * (places - 0.5) ** 2
    np.testing.assert_allclose(truth, expected)
    assert not view.brush.isVisible()


def test_an_outlier_pulls_squared_loss_and_not_huber(open_fit):
    window, view = open_fit("sine")
    panel, session = view.panel, window.session
    data, limits = session.run.data, panel.y_limits
    row = int(np.abs(data.X[data.train, 0] - 0.75).argmin())
    start, end = at(panel, data.X[row, 0], data.y[row]), at(panel, data.X[row, 0], 1.3)
    drag(panel, start, end, release=False)
    painted = session.run.data
    x = painted.X[row, 0]
    assert predicted(window, x) > 0.3  # refitted with the button still down
    assert panel.y_limits == limits
    let_go(panel, end)
    assert panel.y_limits[1] > limits[1]  # room to drag it further
    assert painted.y[row] == pytest.approx(1.3, abs=0.03)
    assert painted.n_train == data.n_train
    np.testing.assert_array_equal(np.delete(painted.y, row), np.delete(data.y, row))
    assert window.panel.data.picker.currentText() == view.caption.text() == "Sine (painted)"
    click(window.view("gradient").switch.buttons["huber"])
    assert predicted(window, x) < -0.3
    assert view.picture.previous_curve[view.picture.previous_surface.cell_at(x)[1]] > 0.3
    for _ in range(2):
        press(window, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert session.run.data is data
    assert view.caption.text() == "Sine"


def test_drawing_adds_points_of_the_chosen_class_and_rubbing_erases_them(open_fit):
    window, view = open_fit("circles", n_estimators=60, learning_rate=0.3, max_depth=3)
    panel, session = view.panel, window.session
    assert predicted(window, 0, 0) == 1
    click(view.brush.tool.buttons["add"])
    choose(view.brush.label, "class 1")
    click(panel, at(panel, -1.1, -1.1))
    choose(view.brush.label, "class 0")
    drag(panel, at(panel, -0.25, 0), at(panel, 0.25, 0))
    data = session.run.data
    assert data.y[400] == 1
    assert data.n_train > 405
    assert (data.y[401 : data.n_train] == 0).all()
    assert predicted(window, *data.X[403]) == 0
    click(view.brush.tool.buttons["erase"])
    drag(panel, at(panel, -0.15, 0), at(panel, 0.15, 0), steps=1)
    assert (np.abs(session.run.data.X) > [0.15, 0.02]).any(axis=1).all()
    assert [step.label for step in session.undo_stack.done] == [
        "Add points", "Add points", "Erase points"
    ]  # fmt: skip


def test_points_on_a_map_of_values_take_the_typed_value(open_fit):
    window, view = open_fit("hill", n_estimators=5)
    click(view.brush.tool.buttons["add"])
    type_into(view.brush.value, "-2.5")
    click(view.panel, at(view.panel, 0.2, 0.9))
    data = window.session.run.data
    assert [*data.X[500], data.y[500]] == pytest.approx([0.2, 0.9, -2.5], abs=0.005)


def test_a_stroke_ends_when_the_axes_change_under_it(open_fit):
    window, view = open_fit("hill", n_estimators=5)
    click(view.brush.tool.buttons["add"])
    drag(view.panel, at(view.panel, 0.2, 0.2), at(view.panel, 0.4, 0.2), release=False)
    drawn = window.session.run.data.n_train
    view.features.up.show_value(None)
    view.catch_up()
    window.controller.settle()
    view.panel.dragged.emit(0.9, 0.5)
    let_go(view.panel, at(view.panel, 0.9, 0.5))
    assert view.picture.is_slice
    assert window.session.document.source.dataset.n_train == drawn > 500
    assert not window.notice.isVisible()


def test_a_click_or_a_drag_on_nothing_changes_no_data(open_fit):
    window, view = open_fit("sine", n_estimators=5)
    xs, ys = view.panel.dot_places()
    row = int(ys.argmin())
    click(view.panel, at(view.panel, xs[row], ys[row]))
    assert window.session.focus.row == row
    drag(view.panel, at(view.panel, 0.25, -1), at(view.panel, 0.25, -1) + QPoint(40, 0))
    click(view.brush.tool.buttons["erase"])
    click(view.panel, at(view.panel, 0.25, -1))
    assert not window.session.undo_stack.done
    assert view.brush.stroke is None


def test_toy_data_is_one_choice_away_but_never_drops_painting_unasked(open_fit):
    window, view = open_fit(n_estimators=5)
    choose(view.toys, "Spirals")
    assert (view.caption.text(), view.picture.is_map) == ("Spirals", True)
    click(view.brush.tool.buttons["add"])
    click(view.panel, at(view.panel, 0, 0))
    choose(view.toys, "Sine")
    assert window.findChild(QMessageBox).isVisible()
    assert view.caption.text() == "Spirals (painted)"


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("data", ["hill", "penguins"])
def test_every_method_as_maps_and_as_curves(open_fit, data, method):
    window, view = open_fit(data, method=method, n_estimators=4)
    for _ in range(2):
        for key in (Qt.Key.Key_Home, Qt.Key.Key_End):
            press(window, key)
            view.grab()
        model, surface = window.session.run.model, view.picture.surface
        X, shown = surface.rows(surface.centres), view.picture.step.after
        expected = raw_scores(model, X)  # which for AdaBoost are the shares of its vote
        expected = expected if method == "adaboost" else apply_link(model, expected)
        np.testing.assert_allclose(shown.reshape(-1, len(X)).T, expected)
        for beat in window.controller.playback.beats[-2::-1]:
            press(window, Qt.Key.Key_Left)
            view.grab()
            assert view.picture.beat is beat
            if beat is Beat.FIT:
                assert ("residuals" in view.sentence.detail) == (method == "gradient_boosting")
        choose(view.features.up, f"↑ {model.target.name}")
    assert not view.picture.is_map


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("rows", [0, 30])
def test_imported_models_without_targets_or_rows(open_fit, kind, rows):
    window, view = open_fit(n_estimators=1)
    view.brush.tool.show_value("add")  # as it may have been left on other data
    said = []
    window.controller.announced.connect(lambda sentence, _: said.append(sentence))
    model = random_model(np.random.default_rng(3), kind)
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, 4)), columns=list("abcd"))
    table["colour"] = ["red", "blue", None] * (rows // 3)
    source = Source("rows", table, Recipe(test_share=0), fixed=(model.features, model.target))
    window.session.open(Document(source, imported=model))
    window.controller.settle()
    for up in ("↑ colour", "↑ y"):
        choose(view.features.across, "→ a")
        choose(view.features.up, up)
        assert view.picture.snapshot.model.trees is model.trees
        assert view.picture.is_map == (up != "↑ y")
        assert not view.toys.isVisible()
        assert view.panel.tip(0, 0).startswith(("before: ", "training row"))
        view.grab()
    assert not said
    assert "cannot be painted" in view.toys.toolTip()


def test_rows_with_missing_values_are_counted(open_fit):
    source = load_builtin("sine")
    table = source.table.assign(x0=source.table["x0"].mask(source.table.index < 3))
    _, view = open_fit(replace(source, table=table), n_estimators=3)
    assert "3 rows with a missing value" in view.footnote.text()


def test_tab_reaches_the_painting_tools_and_their_options(open_fit):
    window, view = open_fit("circles", n_estimators=3)
    click(view.brush.tool.buttons["add"])
    window.tabs.tabBar().setFocus()
    reached = []
    while (focused := window.focusWidget()) not in reached:
        reached.append(focused)
        press(window, Qt.Key.Key_Tab)
    assert any(map(view.brush.tool.isAncestorOf, reached))  # the arrows move within it
    wanted = view.toys, view.brush.label, view.features.across, view.features.up
    assert [each for each in reached if each in wanted] == list(wanted)


def test_the_followed_dot_is_taken_before_one_that_it_covers(open_fit):
    table = pd.DataFrame({"x": [1, 1.015, 2, 5], "y": [2.5, 2.5, 0.5, 9.5]})
    window, view = open_fit(Source("t", table, Recipe("y")), n_estimators=2)
    start = at(view.panel, 1.015, 2.5)
    drag(view.panel, start, start - QPoint(0, 60))
    assert (window.session.run.data.y != table["y"]).tolist() == [True, False, False, False]
