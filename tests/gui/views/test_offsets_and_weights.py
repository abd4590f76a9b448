"""The stepper and the Fit, Explain and Data tabs with an offset, weights and a log link."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit

import gbviz
from gbviz.gui.plotting.dots import weight_growth
from gbviz.text.numbers import fixed, number
from tests.claims import policies, policy_source
from tests.gui.driver import at, choose, click, drag, press, settle, type_into


@pytest.fixture
def claims(open_window):
    def opened(tab, source=None, **settings):
        settings = settings or {"loss": "poisson"}
        window = open_window(
            source or policy_source(), n_estimators=10, learning_rate=0.3, **settings
        )
        window.session.look(tab=tab, row=1)
        settle(window)
        return window

    return opened


def offered(choice):
    return [choice.itemText(index) for index in range(choice.count())]


def type_value(values, line, text):
    table = values.table
    click(table, table.visualRect(values.model.index(line, 1)).center())
    type_into([each for each in table.findChildren(QLineEdit) if each.isVisible()][-1], text)


def test_the_stepper_starts_from_the_offset(claims):
    window = claims("Boosting")
    view, model = window.view("stepper"), window.session.run.model
    row = view.snapshot.data.X[1]
    press(window, Qt.Key.Key_Home)
    assert view.legend.text() == "base score + offset → exp → first guess"
    assert view.arithmetic.text().endswith(number(np.exp(model.base[0] + row[0])))
    assert view.in_words.text().endswith(f"by {number(np.exp(row[0]))}.")
    press(window, Qt.Key.Key_Right)
    before, after = view.snapshot.followed.response[:2, 0]
    assert view.in_words.isVisible()
    assert view.in_words.text() == f"This step multiplies the prediction by {after / before:.4f}."
    assert view.table.headers[:5] == ["tree", "leaf", "step", "factor", "prediction"]
    assert view.table.line(0)[3:5] == [fixed(after / before, 4), number(after)]


def test_a_typed_row_needs_an_offset(claims):
    window = claims("Boosting")
    view, said = window.view("stepper"), []
    window.controller.announced.connect(lambda text, *_: said.append(text))
    for bad in ("missing", "inf", "1000"):
        type_value(view.values, 0, bad)
        assert said.pop().startswith("The offset 'log_years' is")
        assert view.snapshot.followed.row == 1
    type_value(view.values, 0, "0")
    once = view.snapshot.followed.response
    type_value(view.values, 0, str(np.log(2)))
    np.testing.assert_allclose(view.snapshot.followed.response, 2 * once)


def test_both_waterfalls_begin_with_the_offset(claims):
    view = claims("Explain").view("shap")
    followed = view.snapshot.followed
    assert (view.by_feature.names[1], view.by_tree.names[1]) == ("log_years (offset)", "offset")
    for plot in (view.by_feature, view.by_tree):
        assert np.diff(plot.scores)[0] == pytest.approx(followed.x[0])
        assert plot.scores[-1] == pytest.approx(followed.trace.raw[-1, 0])
    assert view.by_feature.scores[0] == pytest.approx(gbviz.expected_value(view.snapshot.model))
    assert view.swarm.names[3] == "log_years (offset)"
    assert "weighted mean |SHAP|" in view.swarm.tip(view.swarm.axes.x_limits[0] - 9, 0)


def test_a_large_offset_does_not_flatten_what_was_learnt(claims):
    table = policies()
    table["log_years"] += 50
    view = claims("Explain", policy_source(table=table)).view("shap")
    assert np.ptp(view.by_feature.axes.x_limits) < 5
    assert np.ptp(view.swarm.axes.x_limits) < 5
    assert view.swarm.own_scale == pytest.approx((47, 50), abs=0.1)
    lowest = view.swarm.xs[:, 3].argmin()
    click(view.swarm, at(view.swarm, view.swarm.xs[lowest, 3], view.swarm.ys[lowest, 3]))
    assert view.snapshot.followed.x[0] < 47.2


def test_dependence_is_weighted_and_never_on_the_offset(claims):
    window = claims("Explain", policy_source("fraud"), class_weight="balanced")
    view, data = window.view("dependence"), window.session.run.data
    window.session.look(feature=0)
    settle(window)
    assert offered(view.first) == offered(view.second)[1:] == ["age", "power", "area"]
    assert view.shown.features != (0,)
    choose(view.first, "age")
    rows = policies().iloc[window.session.document.source.table_rows[data.train]]
    weights = rows["cars"] / rows.groupby("fraud")["cars"].transform("sum")
    chances = view.snapshot.model.predict_proba(rows.assign(age=view.shown.grids[0][0]))
    assert view.shown.average[0] == pytest.approx(np.average(chances[:, 1], weights=weights))
    assert view.note.text().startswith(f"Weighted average over {(weights > 0).sum()} training rows")


@pytest.mark.parametrize("loss", ["poisson", "squared_error"])
def test_the_curve_and_its_dots_are_at_an_offset_of_zero(claims, loss):
    source = policy_source(features=["log_years", "age"])
    view = claims("Fit", source, loss=loss).view("fit")
    picture, snapshot = view.picture, view.snapshot
    ages, offsets, y = picture.surface.centres[0], snapshot.sample_X[:, 0], snapshot.sample_y
    expected = snapshot.model.predict({"log_years": 0 * ages, "age": ages})
    np.testing.assert_allclose(picture.step.after[0, 0], expected)
    moved = y / np.exp(offsets) if loss == "poisson" else y - offsets
    np.testing.assert_allclose(view.panel.dot_places()[1], moved)
    assert "The offset is held at 0" in view.footnote.text()
    assert (
        not picture.is_slice and not view.features.across.isVisible() and not view.brush.isVisible()
    )


def test_a_classifier_is_drawn_at_the_followed_rows_offset(claims):
    source = policy_source("fraud", features=["log_years", "age"])
    window = claims("Fit", source, class_weight="balanced")
    view = window.view("fit")
    for row in (1, 2):
        window.session.look(row=row)
        settle(window)
        offset, ages = view.snapshot.followed.x[0], view.picture.surface.centres[0]
        expected = view.snapshot.model.predict_proba({"log_years": offset + 0 * ages, "age": ages})
        np.testing.assert_allclose(view.picture.step.after[:, 0].T, expected)
        assert f"log_years is held at {number(offset)}" in view.footnote.text()


def test_weighted_points_can_be_painted_if_all_are_drawn(claims):
    table = policies(30)
    recipe = {"features": ["age"], "offset": None}
    view = claims("Fit", policy_source("price", table.assign(cars=table.index % 4), **recipe)).view(
        "fit"
    )
    assert not view.brush.isVisible() and "weight 0" in view.brush.hint
    assert "all rows of weight above 0" in view.footnote.text()
    view = claims("Fit", policy_source("price", table.assign(cars=table.index + 1), **recipe)).view(
        "fit"
    )
    before, (xs, ys) = view.snapshot.data, view.panel.dot_places()
    highest = ys[: before.n_train].argmax()
    drag(view.panel, at(view.panel, xs[highest], ys[highest]), at(view.panel, 50, ys.mean()))
    assert np.flatnonzero(view.snapshot.data.y != before.y).tolist() == [highest]
    np.testing.assert_array_equal(view.picture.dots.weights, before.weights)


def test_one_huge_weight_leaves_the_other_dots_their_size():
    weights = np.array([0, 1e-9, 4e-9, 4e-9, 16e-9, 1e40])
    np.testing.assert_allclose(weight_growth(weights, weights), [0.55, 0.55, 1, 1, 2, 2.6])


def test_the_table_of_rows_follows_the_class_weights(claims):
    window = claims("Data", policy_source("fraud"), class_weight=None)
    cells, data = window.view("rows").cells, window.session.run.data

    def heading(place):
        return cells.headerData(place, Qt.Orientation.Horizontal)

    assert (heading(4), heading(5)) == ("cars (weight)", "log_years (offset)")
    assert cells.cell(1, "weight")[1] == data.weights[1]
    changed = window.session.document.with_setting("class_weight", {"honest": 3, "fraud": 3})
    window.session.change(changed, "Change class weights")
    settle(window)
    assert heading(4) == "cars × class weight"
    assert cells.cell(1, "weight")[1] == 3 * data.weights[1]


@pytest.mark.parametrize("rows", [8, 3000])
def test_every_tab_draws_extreme_weights(claims, rows):
    table = policies(rows).assign(cars=np.resize([1e-30, 1, 0, 1e30, 2], rows))
    window = claims("Boosting", policy_source("price", table), loss="gamma")
    for tab in ("Fit", "Explain", "Data"):
        for stage in (0, 10):
            window.session.look(tab=tab, stage=stage)
            settle(window)
            assert not window.grab().isNull()
    assert (window.view("map").picture.image is None) == (rows == 8)
