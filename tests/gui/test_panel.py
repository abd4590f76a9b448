import numpy as np
import pytest
from PySide6.QtCore import QPoint, QSettings, Qt
from PySide6.QtTest import QTest

from gbviz.gui import theme
from gbviz.model.predict import raw_scores
from gbviz.training.fit import fit_all
from tests.gui.driver import LEFT, choose, click, drag, let_go, press, type_into

CONTROL = Qt.KeyboardModifier.ControlModifier


def assert_is_a_fresh_training(window):
    run, document = window.session.run, window.session.document
    fresh = fit_all(run.data, document.settings)
    np.testing.assert_array_equal(raw_scores(run.model, run.data.X), raw_scores(fresh, run.data.X))


def test_dragging_a_slider_retrains_live_and_is_one_undo_step(open_window):
    window = open_window()
    original, row = window.session.run, window.panel.settings.rows["max_depth"]
    start, end = (QPoint(round(row.slider.x_of(stop)), 8) for stop in (1, 4))
    drag(row.slider, start, end, release=False)
    assert row.editor.text() == "5"
    assert window.view("tree").diagram.levels == 6
    assert window.view("residuals").snapshot.previous_run is original
    let_go(row.slider, end)
    assert_is_a_fresh_training(window)
    press(window, Qt.Key.Key_Z, CONTROL)
    assert row.editor.text() == "2"
    assert window.panel.scores.final.lines[-1] == ("Within 15%", "95.0%", "82.5%")
    assert not window.commands["Undo"].isEnabled()
    press(window, Qt.Key.Key_Y, CONTROL)
    assert row.editor.text() == "5"


@pytest.mark.parametrize("text", ["0", "-1", "fast", "nan", "1e99", ""])
def test_a_bad_setting_is_named_and_changes_nothing(open_window, text):
    window = open_window(n_estimators=5)
    run, field = window.session.run, window.panel.settings.rows["learning_rate"].editor
    field.clear()
    type_into(field, text)
    assert window.notice.isVisible()
    assert window.notice.message.text().startswith("Learning rate (learning_rate) must be a number")
    assert (window.session.run, field.text()) == (run, "0.05")


def test_add_one_tree(open_window):
    window = open_window(n_estimators=7, stage=3, subsample=0.5)
    click(window.panel.add_button)
    assert window.timeline.position.text() == "8 of 8 trees added"
    assert window.panel.settings.rows["n_estimators"].editor.text() == "8"
    assert_is_a_fresh_training(window)


def test_without_live_retraining_a_change_waits_for_train(open_window):
    window = open_window(n_estimators=7)
    click(window.panel.settings.more_button)
    click(window.panel.live, QPoint(6, 8))
    type_into(window.panel.settings.rows["n_estimators"].editor, "9")
    assert window.session.run.model.n_rounds == 7
    assert "Press Train" in window.panel.notes.text()
    click(window.panel.train_button)
    assert window.session.run.model.n_rounds == 9
    assert window.controller.playback.playing


def test_a_long_run_can_be_explored_paused_and_stopped(open_window, qtbot):
    window = open_window("california", n_estimators=2, max_depth=5)
    session, panel = window.session, window.panel
    field = panel.settings.rows["n_estimators"].editor
    field.setText("20000")
    QTest.keyClick(field, Qt.Key.Key_Return)
    qtbot.waitUntil(
        lambda: window.timeline.progress.isVisible() and session.run.model.n_rounds > 5,
        timeout=60_000,
    )
    click(panel.pause_button)
    assert session.training.paused
    click(window.timeline.buttons["first"])
    click(window.timeline.buttons["forward"])
    assert window.view("tree").title.text() == "Tree 0"
    grown = session.run.model.n_rounds
    QTest.mouseClick(panel.pause_button, LEFT)
    qtbot.waitUntil(lambda: session.run.model.n_rounds > grown, timeout=60_000)
    assert session.focus.stage == 1
    click(panel.stop_button)
    assert not panel.stop_button.isEnabled()
    assert window.timeline.slider.maximum() == session.run.model.n_rounds < 20000


def test_data_target_and_test_share(open_window):
    window = open_window(n_estimators=3)
    data = window.panel.data
    choose(data.picker, "Diabetes")
    type_into(data.test_share, "50")
    assert data.summary.text() == "221 train · 221 test · 10 features"
    rows = window.session.run.data.y
    type_into(data.seed, "1")
    assert not np.array_equal(window.session.run.data.y, rows)
    choose(data.target, "sex")
    assert data.task.currentText() == "Classification"
    choose(data.task, "Regression")
    assert window.panel.scores.now.lines[1][0] == "RMSE"
    choose(data.target, "bmi")
    choose(data.task, "Classification")
    assert "classes" in window.notice.message.text()
    assert data.task.currentText() == "Regression"


def test_only_settings_of_the_method_are_shown(open_window):
    window = open_window(n_estimators=3)
    rows = window.panel.settings.rows
    click(window.panel.settings.more_button)
    assert not rows["bootstrap"].isVisible()
    choose(rows["method"].editor, "Random forest")
    shown = {name for name, row in rows.items() if row.isVisible()}
    assert {"bootstrap", "splitter", "max_features"} <= shown
    assert not {"learning_rate", "loss", "subsample"} & shown
    assert (rows["max_depth"].editor.text(), window.session.run.model.n_rounds) == ("full", 100)


def test_theme_and_layout_are_remembered(open_window, tmp_path):
    def opened():
        return open_window(
            n_estimators=3,
            preferences=QSettings(str(tmp_path / "p.ini"), QSettings.Format.IniFormat),
        )

    window = opened()
    window.commands["Dark"].trigger()
    parts = window.view("residuals").parentWidget()
    drag(parts.handle(1), QPoint(3, 50), QPoint(-100, 50), steps=1)
    sizes = parts.sizes()
    assert window.grab().toImage().pixelColor(2, 400).name() == theme.DARK.window
    window.close()
    window.preferences.sync()
    theme.apply(theme.LIGHT)
    assert opened().view("residuals").parentWidget().sizes() == pytest.approx(sizes, abs=3)
    assert theme.colors is theme.DARK


def test_space_presses_a_button_that_was_tabbed_to(open_window):
    window = open_window(n_estimators=3)
    window.panel.add_button.setFocus(Qt.FocusReason.TabFocusReason)
    press(window, Qt.Key.Key_Space)
    assert (window.session.run.model.n_rounds, window.controller.playback.playing) == (4, False)
