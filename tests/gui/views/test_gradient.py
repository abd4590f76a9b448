"""The followed row on its loss curve."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt

from gbviz.explain.stages.beat import Beat
from gbviz.io.preparation.recipe import Recipe
from gbviz.io.preparation.source import Source
from gbviz.text.numbers import NUMBER
from tests.gui.driver import choose, click, press

PLANTS = pd.DataFrame({"water": [1, 2, 3, 4, 5, 6], "height": [9, 14, 22, 33, 41, 37]})


def look(view, **focus):
    """The labels that are drawn after this change of focus."""
    view.session.look(**focus)
    view.controller.settle()
    view.plot.grab()
    return view.plot.labels


@pytest.fixture
def view(open_window):
    source = Source("Plants", PLANTS, Recipe("height", test_share=0))
    window = open_window(source, max_depth=1, learning_rate=0.5, n_estimators=200)
    return window.view("gradient")


def test_the_slope_is_tied_to_the_residual_under_either_sign(view):
    labels = look(view, stage=1, flipped=True)
    assert {"slope +17", "residual −17", "actual 9", "start", "1 tree"} <= set(labels)
    assert view.sentences.text() == (
        "The residual, −17, is minus the slope, and tree 0 is fitted to it. "
        "Its leaf, fitted to 3 rows, moves it by −5.5, downhill."
    )
    assert {"slope +17", "residual +17"} <= set(look(view, flipped=False))
    assert view.sentences.text().startswith("The residual, +17, is the slope,")
    look(view, row=2)  # from 26 to 20.5, by way of its actual 22
    assert view.sentences.text().endswith("−5.5, past the bottom.")


def test_a_leaf_can_take_a_row_uphill(view):
    ways = set()
    for stage, row in np.ndindex(6, 6):
        look(view, stage=stage + 1, row=row)
        before, after = view.snapshot.followed.residuals[stage : stage + 2]
        way = "past the bottom" if before * after < 0 else "downhill"
        way = "uphill" if after / before > 1 else way
        assert view.sentences.text().endswith(f"{way}.")
        ways.add(way)
    assert len(ways) == 3


def test_the_row_rolls_at_the_last_beat(view):
    look(view, stage=1, beat=Beat.SHRINK)
    assert view.plot.score == 26 and "leaf" not in view.sentences.text()
    playback = view.controller.playback
    view.session.look(beat=Beat.ADD)
    playback.phase = 0.0
    view.controller.flush()
    playback.phase = 0.5
    playback.moved.emit()
    assert view.plot.score == 23.25
    look(view)
    assert view.plot.score == 20.5


def test_switching_the_loss_changes_the_target_and_can_be_undone(view):
    assert {"Absolute: slope +1", "Huber: the same"} <= set(look(view, stage=1, flipped=True))
    click(view.switch.buttons["absolute_error"])
    assert {"slope +1", "Squared: slope +18.5"} <= set(look(view, stage=1))  # from the median, 27.5
    assert view.sentences.text().startswith("The sign of the residual, −1, is minus the slope")
    choose(view.switch.others, "Poisson")
    assert view.snapshot.model.loss == "poisson"
    assert not any(each.isChecked() for each in view.switch.buttons.values())
    for _ in range(2):
        press(view.window(), Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert view.switch.buttons["squared_error"].isChecked()
    assert view.snapshot.model.loss == "squared_error"


def test_log_loss_is_a_click_away_and_newtons_gain_adds_the_parabola(open_window):
    view = open_window("sine", gain="newton", n_estimators=3, learning_rate=0.5).view("gradient")
    assert view.switch.others.findText("Poisson") < 0  # the sine goes below 0
    click(view.switch.buttons["log_loss"])
    labels = look(view, stage=1, row=1)
    assert {"start: 50%", "slope −0.5", "−g ÷ h = +2", "actual: class 1"} <= set(labels)
    assert view.plot.words.score_title == "log-odds of class 1 (probability)"
    look(view, row=view.snapshot.data.n_train)
    assert "No tree is fitted to a test row." in view.sentences.text()


def test_hidden_answers_leave_only_the_actual_value_and_the_stages(view):
    labels = look(view, stage=2, hides_answers=True)
    assert "slope" in labels
    assert set(NUMBER.findall(" ".join(labels))) <= {"9", "1", "2"}
    assert not any("." in each for each in NUMBER.findall(view.sentences.text()))
    assert view.plot.tip(20, 0) is None


def test_late_stages_stay_legible(view):
    for stage in (20, 60):
        assert f"{stage} trees" in look(view, stage=stage)
        axes = view.plot.axes
        assert np.abs(axes.px(view.plot.score) - axes.px(9)) > 12


def test_the_card_goes_where_there_is_no_loss(view):
    session = view.session
    look(view, typed=(2.5,))
    assert view.isVisible() and "no actual value" in view.sentences.text()
    for method, is_shown in (("random_forest", False), ("gradient_boosting", True)):
        session.change(session.document.with_setting("method", method), "Change method")
        view.controller.settle()
        assert view.isVisible() == is_shown
