import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton
from sklearn.ensemble import GradientBoostingRegressor

from gbviz.explain.diversity import FORESTS, plan_diversity
from gbviz.gui.views.compare.run_table import UNPIN_COLUMN
from gbviz.io.builtin import load_builtin
from gbviz.model.settings import METHODS
from gbviz.state.files.joining.attach_data import join
from tests.gui.driver import LEFT, at, choose, click, press


def lines(runs):
    model = runs.table.model
    places = range(model.columnCount())
    return [[model.item(line, p).text() for p in places] for line in range(model.rowCount())]


def click_cell(runs, line, place):
    view = runs.table.view
    click(view, view.visualRect(runs.table.model.index(line, place)).center())


def change(window, document):
    window.session.change(document, "Change")
    window.controller.settle()


def opened(open_window, name, *args, **settings):
    window = open_window(*args, **settings)
    view = window.view(name)
    window.controller.settle()
    return window, window.session, view


def test_pin_compare_restore_and_unpin(open_window):
    window, session, runs = opened(open_window, "runs", "demo")
    first = session.run.model
    click(runs.pin_button)
    assert not runs.pin_button.isEnabled()
    change(window, session.document.with_setting("max_depth", 4))
    assert [line[:2] for line in lines(runs)] == [
        ["Gradient boosting", "200 trees, depth 2, learning rate 0.05"],
        ["This run", "200 trees, depth 4, learning rate 0.05"],
    ]
    test = session.document.source.cells(session.run.data.test)
    rmse = np.sqrt(np.mean((first.predict(test) - test.y) ** 2))
    assert float(lines(runs)[0][3]) == pytest.approx(rmse, abs=5e-6)
    assert runs.curves[0][1][-1] == pytest.approx(rmse)
    click(runs.pin_button)
    click_cell(runs, 0, 1)
    assert session.run.model is first and session.document.settings.max_depth == 2
    press(window, Qt.Key.Key_Down)
    press(window, Qt.Key.Key_Return)
    assert session.run.model.settings.max_depth == 4
    click_cell(runs, 0, UNPIN_COLUMN)
    assert [line[0] for line in lines(runs)] == ["Gradient boosting 2"]
    press(window, Qt.Key.Key_Delete)
    assert session.document.pins == ()
    window.commands["Undo"].trigger()
    window.controller.settle()
    click_cell(runs, 0, 1)
    assert len(session.document.pins) == 1
    press(window, Qt.Key.Key_Backspace)
    assert session.document.pins == ()


def test_all_five_methods_and_pins_on_other_data(open_window):
    window, session, runs = opened(open_window, "runs", "penguins", n_estimators=10)
    click(runs.job_button.button)
    assert [line[0] for line in lines(runs)] == list(METHODS.values())
    assert [len(errors) - 1 for _, errors in runs.curves] == [10, 100, 100, 10, 50]
    assert all(float(line[4].rstrip("%")) > 90 for line in lines(runs))
    click(runs.job_button.button)
    assert len(session.document.pins) == 5
    change(window, session.document.with_source(load_builtin("demo")))
    assert [entry.pin.name for entry, _ in runs.curves] == ["This run"]
    for line in lines(runs)[:5]:
        assert line[1].startswith("Other rows (Penguins)") and line[2:5] == ["–"] * 3
    click_cell(runs, 1, 0)
    assert (session.document.source.name, len(runs.curves)) == ("Penguins", 5)


@pytest.mark.parametrize("live", [True, False])
def test_a_sweep_fills_in_and_a_click_loads_a_cell(open_window, live):
    _, session, tuning = opened(open_window, "tuning", "diabetes", stage=3)
    session.live = live
    click(tuning.plot, at(tuning.plot, 1, 1))
    assert not session.undo_stack.done
    choose(tuning.most_trees, "up to 20 trees")
    click(tuning.job_button.button)
    assert len(tuning.sweep.curves) == 25
    click(tuning.plot, at(tuning.plot, 1, 3))
    loaded = session.run.model.settings
    assert (loaded.max_depth, loaded.learning_rate, session.focus.stage) == (4, 0.03, 20)
    click(tuning.load_button)
    assert f"depth {session.run.model.settings.max_depth}," in tuning.verdict.text()
    assert tuning.scores.text().endswith(f"test rows {session.run.history.errors[-1, 1]:.2f}")
    click(tuning.picture.buttons["curves"])
    tuning.plot.grab()
    cell = max(tuning.sweep.cells, key=lambda cell: tuning.sweep.curves[cell][-1])
    click(tuning.plot, at(tuning.plot, 20, tuning.sweep.curves[cell][-1]))
    assert session.run.model.settings == tuning.sweep.settings(cell)


def test_results_are_hidden_on_other_data_and_return_with_undo(open_window):
    window, session, tuning = opened(open_window, "tuning", "sine", method="bagging")
    choose(tuning.most_trees, "up to 20 trees")
    click(tuning.job_button.button)
    verdict = tuning.verdict.text()
    assert "min. leaf" in verdict
    change(window, session.document.with_source(load_builtin("demo")))
    before = session.document
    click(tuning.plot, at(tuning.plot, 1, 1))
    assert (session.document, tuning.verdict.text()) == (before, "Press Sweep to score every cell")
    session.undo()
    window.controller.settle()
    assert tuning.verdict.text() == verdict


@pytest.mark.parametrize("name", ["runs", "tuning", "correlation"])
def test_long_work_shows_progress_and_is_cancelled(open_window, name):
    window, session, view = opened(open_window, name, "california", n_estimators=2)
    job_button, text = view.job_button, view.job_button.button.text()
    QTest.mouseClick(job_button.button, LEFT)
    assert job_button.progress.isVisible() and job_button.button.text() == "Cancel"
    click(job_button.button)
    assert not job_button.progress.isVisible() and job_button.button.text() == text
    QTest.mouseClick(job_button.button, LEFT)
    change(window, session.document.with_source(load_builtin("demo")))
    assert (job_button.button.text(), session.document.pins) == (text, ())


def test_the_matrix_is_numpys_and_the_experiment_draws_four_curves(open_window):
    window, session, view = opened(open_window, "correlation", "demo", method="bagging")
    X = session.run.data.X[session.run.data.test]
    expected = np.corrcoef([tree.value[tree.apply(X)] for tree in session.run.model.trees])
    np.testing.assert_allclose(view.correlation.matrix, expected, atol=1e-12)
    pairs = expected[np.triu_indices(10, 1)]
    assert view.summary.text() == f"This model: {pairs.mean():.2f} ± {pairs.std():.2f}"
    assert f"trees 3 and 6: {expected[3, 6]:.3f}" in view.matrix.tip(3, 6)
    click(view.matrix, at(view.matrix, 3, 6))
    assert session.snapshot.tree_index == 3
    click(view.job_button.button)
    window.grab()
    for forest in FORESTS:
        means, spreads = view.diversity.curve(forest)
        assert means[0] < means[-1] and (spreads > 0).all()
    assert view.experiment.plots[0].tip(0, 0).count("±") == 4
    assert view.experiment.isVisible() and not view.matrix.isVisible()
    click(view.page.buttons["model"])
    y = session.run.data.y[session.run.data.test]
    answers = np.array([tree.value[tree.apply(X)] for tree in session.run.model.trees])
    assert view.single_trees.isVisible()
    assert view.single_trees.alone == pytest.approx(np.sqrt(np.mean((answers - y) ** 2, axis=1)))
    together = np.sqrt(np.mean((answers.mean(axis=0) - y) ** 2))
    assert view.single_trees.together[-1] == pytest.approx(together)


@pytest.mark.parametrize("method", ["random_forest", "adaboost"])
def test_single_trees_of_classes_are_scored_by_their_error_rate(open_window, method):
    _, session, view = opened(open_window, "correlation", "penguins", method=method)
    data = session.run.data
    X, y = data.X[data.test], data.y[data.test]
    wrong = [tree.values.argmax(axis=1)[tree.apply(X)] != y for tree in session.run.model.trees]
    assert view.single_trees.alone == pytest.approx(np.mean(wrong, axis=1))


def test_the_experiments_counts_stand_at_their_own_distances(open_window):
    _, _, view = opened(open_window, "correlation", "diabetes")
    assert not view.single_trees.isVisible()  # a boosted tree has no error of its own
    view.experiment.show_diversity(plan_diversity(view.snapshot.data))
    tips = [view.experiment.plots[2].tip(x, 0) for x in (1, 7, 9, 10)]
    assert [int(tip.split()[1]) for tip in tips] == [1, 7, 9, 10]


def test_a_multiclass_matrix_groups_the_trees_by_class(open_window):
    _, session, view = opened(open_window, "correlation", "penguins", n_estimators=5)
    click(view.matrix, at(view.matrix, 7, 7))  # the third tree of the second class
    assert (session.focus.stage, session.focus.part) == (3, 1)
    assert "trees 3 and 2" in view.matrix.tip(1, 10)


def test_experiments_step_back_for_an_imported_model(open_window):
    window, source = open_window(n_estimators=3), load_builtin("diabetes")
    own = window.session.document
    trained = source.cells(source.dataset.train)
    X, y = trained.drop(columns="target"), trained["target"]
    window.session.open(join(GradientBoostingRegressor(n_estimators=5).fit(X, y), source).document)

    def buttons(name):
        window.view(name)
        window.controller.settle()
        found = window.tabs.currentWidget().findChildren(QAbstractButton)
        return {each.text(): each for each in found if each.isVisible()}

    experiments = {"Run all five methods", "Sweep", "Run the experiment"}
    assert "Compare three methods" not in buttons("importances")
    assert experiments.isdisjoint(buttons("runs"))
    trees = window.view("correlation")
    assert trees.matrix.isVisible() and not trees.experiment.isVisible()
    assert len(trees.correlation.matrix) == 5
    click(buttons("runs")["Experiments"])
    assert experiments <= buttons("runs").keys()
    click(buttons("runs")["Experiments"])
    assert experiments.isdisjoint(buttons("runs"))
    assert window.view("tuning").isVisible()  # a figure or a lesson can still ask for it
    window.session.open(own)
    assert experiments <= buttons("runs").keys()
    assert "Experiments" not in buttons("runs")
    assert "Compare three methods" in buttons("importances")
