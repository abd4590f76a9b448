import numpy as np
import pytest
from PySide6.QtCore import QPoint, QSettings, Qt
from PySide6.QtTest import QTest
from sklearn.ensemble import GradientBoostingRegressor

from gbviz.gui import theme
from gbviz.io.builtin import load_builtin
from gbviz.model.predict import raw_scores
from gbviz.model.settings import SPECS
from gbviz.state.files.opening import open_objects
from gbviz.state.lessons.lesson import builtin_lessons, read_lesson
from gbviz.training.fit import fit_all
from tests.gui.awkward import awkward_source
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
    assert window.panel.scores.table.lines[-1] == ("Within 15%", "95.0%", "82.5%")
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
    assert not (panel.pause_button.isVisible() or panel.stop_button.isVisible())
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
    assert window.view("tree").title.text() == "Tree 0, the 1st"
    grown = session.run.model.n_rounds
    QTest.mouseClick(panel.pause_button, LEFT)
    qtbot.waitUntil(lambda: session.run.model.n_rounds > grown, timeout=60_000)
    assert session.focus.stage == 1
    click(panel.stop_button)
    assert not (panel.pause_button.isVisible() or panel.stop_button.isVisible())
    assert window.timeline.slider.maximum() == session.run.model.n_rounds < 20000


def test_data_target_and_test_share(open_window):
    window = open_window(n_estimators=3)
    data = window.panel.data
    choose(data.picker, "Diabetes")
    assert (data.purpose.text(), data.target.isVisible()) == ("Predict target", False)
    click(data.edit_button)
    assert data.target.isVisible()
    type_into(data.test_share, "50")
    assert data.summary.text() == "221 train · 221 test · 10 features"
    rows = window.session.run.data.y
    type_into(data.seed, "1")
    assert not np.array_equal(window.session.run.data.y, rows)
    choose(data.target, "sex")
    assert data.task.currentText() == "Classification"
    choose(data.task, "Regression")
    assert window.panel.scores.table.lines[1][0] == "RMSE"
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


def score_names(window):
    return [line[0] for line in window.panel.scores.table.lines]


def test_one_score_table_with_more_on_request(open_window):
    window = open_window(stage=31)
    assert score_names(window) == ["With 31 trees", "RMSE", "R²", "Within 15%"]
    choose(window.panel.data.picker, "Diabetes")
    assert score_names(window)[1:] == ["RMSE", "R²"]
    assert not window.panel.scores.tolerance.isVisible()
    click(window.panel.scores.more_button)
    assert score_names(window)[1:] == ["RMSE", "MAE", "R²", "Within 15%"]
    assert window.panel.scores.tolerance.isVisible()
    choose(window.panel.data.picker, "Penguins")
    assert score_names(window)[1:] == [
        "Log loss",
        "Accuracy",
        "AUC",
        "Avg. precision",
        "Brier score",
    ]
    assert not window.panel.scores.tolerance.isVisible()


def is_whole_in_sight(widget):
    return widget.isVisible() and widget.visibleRegion().boundingRect() == widget.rect()


def sliders_in_sight(window):
    rows = window.panel.settings.rows.values()
    return sum(is_whole_in_sight(row.slider) for row in rows if row.slider)


@pytest.mark.parametrize("case", ["own table", "toy data", "lesson"])
def test_all_four_sliders_are_in_sight_on_a_projector(open_window, case):
    data = awkward_source("long names") if case == "own table" else "sine"
    window = open_window(data, size=(1280, 660), n_estimators=3)  # 720, less the desktop's bars
    if case == "lesson":
        with_panel = (path for path in builtin_lessons() if not read_lesson(path).steps[0].only)
        window.lessons.start(next(with_panel))
    window.controller.settle()
    assert (window.height(), sliders_in_sight(window)) == (660, 4)


def test_more_settings_open_in_sight(open_window):
    window = open_window(size=(1280, 720), n_estimators=3)
    settings = window.panel.settings
    click(settings.more_button)
    opened = [row for name, row in settings.rows.items() if not SPECS[name].basic]
    assert all(is_whole_in_sight(row) for row in opened if row.isVisible())
    assert is_whole_in_sight(settings.more_button)
    click(settings.more_button)
    assert sliders_in_sight(window) == 4


def test_in_a_small_window_the_panel_and_the_stepper_fold_away(open_window):
    window = open_window(size=(960, 540), stage=20)
    tree, stepper = window.view("tree"), window.view("stepper")
    assert window.size().toTuple() == (960, 540)
    assert not (window.panel.isVisible() or stepper.table.isVisible())
    assert is_whole_in_sight(stepper.arithmetic)
    assert all(tree.diagram.rect().contains(at.box.toRect()) for at in tree.diagram.placed.values())
    size = tree.size()
    click(window.folding.button)
    assert (sliders_in_sight(window), tree.size()) == (4, size)
    click(window.folding.button)
    click(stepper.maximise_button)
    assert stepper.table.isVisible()
    click(stepper.maximise_button)
    window.resize(1366, 768)
    window.controller.settle()
    assert (sliders_in_sight(window), window.folding.button.isVisible()) == (4, False)
    assert stepper.table.isVisible()
    assert window.panel.geometry().right() < tree.mapTo(window, QPoint()).x()


def test_an_imported_model_shows_its_settings_and_its_check_also_after_saving(
    open_window, tmp_path
):
    table = load_builtin("diabetes").table
    X, y = table.drop(columns="target"), table["target"]
    fitted = GradientBoostingRegressor(n_estimators=7, max_depth=4, learning_rate=0.25).fit(X, y)
    window = open_window(n_estimators=1)
    window.files.start(open_objects(fitted, X, y))
    window.controller.settle()
    window.files.saving.save_to(tmp_path / "saved.gbviz")
    window.controller.settle()
    reopened = open_window(n_estimators=1)
    reopened.files.open(tmp_path / "saved.gbviz")
    reopened.controller.settle()
    for panel in (window.panel, reopened.panel):
        shown = dict(panel.imported.settings.lines)
        assert (shown["Trees"], shown["Greatest depth"], shown["learning_rate"]) == (
            "7",
            "4",
            "0.25",
        )
        assert shown["Most leaves"] == str(max(t.get_n_leaves() for t in fitted.estimators_[:, 0]))
        assert panel.imported.check.text().startswith(
            "Checked against scikit-learn on all 442 rows"
        )
        assert (panel.imported.isVisible(), panel.settings.isVisible()) == (True, False)
