"""The stepper's sigmoid, its hidden steps, and finding a row."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from scipy.special import expit

from gbviz.io.preparation.source import Source
from gbviz.state.files.opening import open_file
from tests.gui.driver import click, press


def test_two_classes_name_log_odds_and_show_the_sigmoid(open_window):
    window = open_window("circles", stage=12)
    view = window.view("stepper")
    assert view.sigmoid.isVisible()
    assert view.legend.text().startswith("log-odds − learning rate × leaf → sigmoid")
    score, chance = view.sigmoid.point(view.snapshot)
    assert score == view.snapshot.model.predict_raw(view.snapshot.data.X[:1], 12)[0]
    assert chance == pytest.approx(expit(score))
    assert view.arithmetic.text().endswith(f"{chance:.1%}")
    click(view.detail.buttons["table"])
    assert "log-odds" in view.table.headers


def test_the_steps_still_to_come_can_be_hidden(open_window):
    window = open_window(stage=5)
    view = window.view("stepper")

    def is_drawn_at(stage):
        image = view.plot.viewport().grab().toImage()
        point = view.plot.axes.point(stage, view.snapshot.followed.response[stage, 0]).toPoint()
        return image.pixelColor(point).name() != "#ffffff"

    assert (view.table.count, is_drawn_at(60)) == (200, True)
    click(view.hide_button)
    assert (view.table.count, is_drawn_at(60)) == (5, False)
    assert view.plot.tip(60, 0.4) is None
    press(window, Qt.Key.Key_Right)
    assert (view.table.count, view.table.current) == (6, 5)
    press(window, Qt.Key.Key_Home)
    assert view.table.count == 0


def test_a_row_found_by_its_id_goes_by_that_id(open_window, tmp_path):
    x = np.random.default_rng(0).normal(size=50)
    table = pd.DataFrame({"customer": [f"<b>C-{n}" for n in range(50)], "x": x, "y": 2 * x})
    window = open_window(Source.from_table("sales", table, "y"), n_estimators=3)
    view = window.view("stepper")
    click(view.picker.find_button)
    finder = view.picker.finder
    QTest.keyClicks(finder.text, "nobody")
    window.controller.settle()
    assert finder.summary.text() == "No row holds that."
    finder.text.clear()
    QTest.keyClicks(finder.text, "c-42")
    QTest.keyClick(finder.text, Qt.Key.Key_Return)  # before the search has ended
    window.controller.settle()
    assert not finder.isVisible()
    assert (view.caption.text(), view.snapshot.followed.x[0]) == ("customer <b>C-42", x[42])
    click(view.picker.worst)
    assert view.caption.text() == f"customer <b>C-{x.tolist().index(view.snapshot.followed.x[0])}"

    for name, save, column in (
        ("own", window.files.saving.save_to, "customer"),
        ("shared", window.files.saving.copy_to, None),
    ):
        save(tmp_path / f"{name}.gbviz")
        window.controller.settle()
        assert open_file(tmp_path / f"{name}.gbviz").focus.id_column == column


def test_the_arrows_choose_among_rows_that_share_a_value(open_window):
    window = open_window("penguins", n_estimators=2)
    view = window.view("stepper")
    click(view.picker.find_button)
    finder = view.picker.finder
    QTest.keyClicks(finder.text, "dream")
    window.controller.settle()
    assert finder.summary.text() == "124 rows"
    QTest.keyClick(finder.text, Qt.Key.Key_Down)
    QTest.keyClick(finder.text, Qt.Key.Key_Return)
    window.controller.settle()
    islands = window.session.document.source.cells()["island"]
    assert view.snapshot.followed.name == f"training row {np.flatnonzero(islands == 'Dream')[1]}"


def test_maximised_twice_in_a_short_window_it_still_takes_the_whole_tab(open_window):
    window = open_window(size=(1280, 520), n_estimators=3)
    view = window.view("stepper")
    for toggles in (1, 2):
        for _ in range(toggles):
            view.toggle_maximised()
        window.controller.settle()
        assert view.height() > 300
