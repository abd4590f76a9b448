"""Refits on other samples, and zooming out, in the Fit tab."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from sklearn.ensemble import GradientBoostingRegressor

from gbviz.explain.stages.beat import Beat
from gbviz.io.builtin import load_builtin
from gbviz.state import fan
from tests.gui.driver import click, double_click, press, wheel


def test_bias_and_variance_are_those_of_scikit_learn_on_its_own_samples(open_fit):
    settings = {"n_estimators": 8, "learning_rate": 0.2, "max_depth": 2}
    window, view = open_fit(load_builtin("sine", rows=60, noise=0.3), **settings)
    click(view.fan_button)
    rng, X = np.random.default_rng(5), window.session.run.data.X
    fits = []
    for x in rng.random((150, 60, 1)):
        y = np.sin(2 * np.pi * x[:, 0]) + rng.normal(0, 0.3, 60)
        fits.append(GradientBoostingRegressor(**settings).fit(x, y).predict(X))
    bias = np.mean((np.mean(fits, axis=0) - np.sin(2 * np.pi * X[:, 0])) ** 2)
    spread = view.panel.fan.spread
    assert spread == pytest.approx((bias, np.var(fits, axis=0, ddof=1).mean()), rel=0.2)
    assert view.sentence.title == "30 fits on fresh samples"
    assert view.sentence.detail.startswith(f"bias² {spread[0]:.3f} · variance {spread[1]:.3f}")


def test_the_fan_follows_the_timeline_and_the_settings(open_fit):
    window, view = open_fit("sine", n_estimators=40, learning_rate=0.3, max_depth=4)
    click(view.beats.buttons[Beat.FIT])
    click(view.fan_button)
    late = view.panel.fan
    assert (view.picture.beat, view.beats.isVisible()) == (Beat.ADD, False)
    models = list(fan.refits(window.session.run))
    np.testing.assert_allclose(late.curves, [each.predict(late.xs[:, None]) for each in models])
    assert len(np.unique(late.curves, axis=0)) == 30
    press(window, Qt.Key.Key_Home)
    press(window, Qt.Key.Key_Right)
    early = view.panel.fan
    assert early.stage == 1
    assert early.spread.squared_bias > 20 * late.spread.squared_bias
    assert early.spread.variance < late.spread.variance
    window.session.change(window.session.document.with_setting("learning_rate", 1), "Rate")
    window.controller.settle()
    assert view.panel.fan.spread.squared_bias < early.spread.squared_bias / 10
    click(view.fan_button)
    assert (view.panel.fan, view.beats.isVisible()) == (None, True)


@pytest.mark.parametrize("data", ["diabetes", "penguins", "circles", "plants"])
def test_without_a_true_function_there_is_no_number_for_bias(open_fit, data):
    _, view = open_fit(data, n_estimators=5, learning_rate=0.5)
    click(view.fan_button)
    view.grab()
    assert "bias needs the true" in view.sentence.detail
    assert view.panel.fan.spread.variance > 0
    assert (
        ("fresh" in view.sentence.title)
        == ("fresh" in view.fan_button.text())
        == (data == "circles")
    )
    assert view.panel.fan.contours.any() == view.picture.is_map


def test_too_large_a_fan_is_refused(open_fit, monkeypatch):
    monkeypatch.setattr(fan, "MOST_ROWS", 150)
    window, view = open_fit("sine", n_estimators=2)
    said = []
    window.controller.announced.connect(lambda sentence, _: said.append(sentence))
    click(view.fan_button)
    assert said == ["30 refits take up to 150 training rows and 300,000 nodes."]
    assert not view.fan_button.isChecked()


def test_zooming_out_shows_a_flat_model_and_a_rising_truth(open_fit):
    window, view = open_fit("outliers", n_estimators=30, learning_rate=0.3)
    panel, limits = view.panel, view.panel.x_limits
    wheel(panel, QPoint(300, 100), -4)
    assert panel.x_limits[0] < -0.3 and view.out_button.isChecked()
    x = window.session.run.data.X[:100, 0]
    assert view.picture.backdrop.seen == ((x.min(), x.max()),)
    edges, (end, height) = view.picture.surface.edges[0], view.picture.backdrop.truth[-1]
    assert edges[-2] < x.max() < 1.3 < edges[-1] == end
    assert panel.frame.lines[0, -1] == window.session.run.model.predict([[100.0]])[0]
    assert height == pytest.approx(2 * end)
    double_click(panel, QPoint(100, 30))
    assert (panel.x_limits, view.out_button.isChecked()) == (limits, False)
    click(view.out_button)
    assert np.ptp(panel.x_limits) > 2 * np.ptp(limits)
    wheel(panel, QPoint(300, 100), 10)
    assert (panel.x_limits, panel.is_zoomed) == (limits, False)
