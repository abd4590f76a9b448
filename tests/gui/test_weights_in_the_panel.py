"""Choosing weights, offsets, class weights and constraints in the window."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt

import gbviz
from gbviz.io.preparation.recipe import Recipe
from gbviz.io.preparation.source import Source
from gbviz.state.lessons.lesson import read_lesson
from tests.gui.driver import choose, click, press, settle, type_into
from tests.gui.files.file_driver import KEY, drop, shortcut
from tests.gui.files.test_files import cells, use_as
from tests.gui.test_panel import assert_is_a_fresh_training
from tests.state.files.projects import policies

ROWS = policies()


@pytest.fixture
def table(tmp_path):
    ROWS.to_csv(tmp_path / "policies.csv", index=False)
    return tmp_path / "policies.csv"


@pytest.fixture
def on_policies(open_window):
    def opened(recipe, rows=ROWS, **settings):
        window = open_window(Source("policies", rows, recipe), n_estimators=3, **settings)
        click(window.panel.data.edit_button)
        click(window.panel.settings.more_button)
        return window, window.panel.data, window.panel.settings.rows

    return opened


def offered(choice):
    return [choice.itemText(at) for at in range(choice.count())]


def notice(window):
    """The last one, since news may have faded by the time that a first training ends."""
    return window.notice.message.text()


def test_the_dialog_chooses_them_and_names_a_bad_one(open_window, table):
    window = open_window(n_estimators=3, method="bagging")
    dialog = drop(window, table)
    use_as(dialog, 5, "Weight")
    assert dialog.problem.text().startswith("The weight 'log_years' is negative in row")
    assert not dialog.open_button.isEnabled()
    use_as(dialog, 5, "Offset")
    use_as(dialog, 6, "Weight")  # which was the guessed target
    assert [cells(dialog.columns, row)[1][:6] for row in (4, 5, 6)] == [
        "Target",
        "Offset",
        "Weight",
    ]
    assert dialog.summary.text().endswith("4 features · weight policies · offset log_years")
    click(dialog.open_button)
    assert window.panel.data.uses.text() == "weight policies · offset log_years"
    assert offered(window.panel.settings.rows["method"].editor) == ["Gradient boosting"]
    assert notice(window) == "Reset to fit the data: Method."
    assert (window.session.run.model.offset, window.session.run.model.weight_name) == (
        4,
        "policies",
    )
    dialog = shortcut(window, KEY.Key_I)
    use_as(dialog, 5, "Left out")
    use_as(dialog, 6, "Number")
    click(dialog.open_button)
    assert window.panel.data.summary.text().endswith("5 features")
    assert not window.panel.data.uses.isVisible()


def test_the_form_chooses_them_and_a_bad_one_changes_nothing(on_policies):
    window, data, _ = on_policies(Recipe("claims", "regression"))
    assert offered(data.weight) == ["None", "age", "power", "log_years", "policies"]
    choose(data.weight, "policies")
    choose(data.offset, "log_years")
    run = window.session.run
    assert (run.data.weight_name, run.data.offset) == ("policies", 4)
    assert "The log of an exposure needs the Poisson" in window.panel.notes.text()
    choose(data.weight, "log_years")
    assert notice(window).startswith("The weight 'log_years' is negative")
    assert (window.session.run, data.weight.value, data.offset.value) == (
        run,
        "policies",
        "log_years",
    )
    choose(data.target, "policies")
    assert (window.session.run.data.weights, data.weight.value) == (None, None)


def test_more_classes_end_the_offset_and_the_constraints_until_undone(on_policies):
    recipe = Recipe("claims", weight="policies", offset="log_years")
    window, data, rows = on_policies(recipe, loss="poisson", monotonic_cst={"age": -1})
    before = window.session.document
    choose(data.target, "region")
    assert notice(window) == "Reset to fit the data: Offset, Monotonic."
    assert (window.session.is_current, data.uses.text()) == (True, "weight policies")
    assert not data.offset.isVisible()
    assert not rows["monotonic_cst"].isVisible()
    shortcut(window, KEY.Key_Z)
    assert window.session.run.document == before


def test_poisson_on_negative_values_says_so_and_loses_nothing(on_policies):
    window, data, rows = on_policies(Recipe("claims", "regression"), loss="poisson")
    choose(data.target, "log_years")
    assert notice(window) == "Reset to fit the data: Loss."
    click(window.panel.live)
    type_into(rows["max_depth"].editor, "4")
    before = window.session.document
    choose(rows["loss"].editor, "Poisson")
    assert notice(window).startswith("The Poisson loss needs targets of 0 or more")
    assert (window.session.document, rows["loss"].editor.value) == (before, "squared_error")


def test_class_weights(on_policies):
    window, data, rows = on_policies(Recipe("lapsed", test_share=0))
    row = rows["class_weight"]
    assert not row.lines.isVisible()
    choose(row.editor, "Balanced")
    balanced = [f"{60 / (ROWS.lapsed == name).sum():.4g}" for name in ("no", "yes")]
    assert (row.lines.names, [each.text() for each in row.lines.editors]) == (
        ["no", "yes"],
        balanced,
    )
    type_into(row.lines.editors[1], "-1")
    assert notice(window).startswith("A class's weight (class_weight) must be a number")
    type_into(row.lines.editors[1], "7")
    assert row.editor.currentText() == "By class"
    choose(rows["method"].editor, "Bagging")
    assert window.session.run.model.settings.class_weight == (
        ("no", float(balanced[0])),
        ("yes", 7),
    )
    assert_is_a_fresh_training(window)
    choose(data.target, "region")
    assert (row.editor.currentText(), window.session.is_current) == ("Equal", True)
    choose(row.editor, "By class")
    assert [each.text() for each in row.lines.editors] == ["1", "1", "1"]


def test_constraints(on_policies):
    window, _, rows = on_policies(Recipe("claims", offset="log_years"))
    row = rows["monotonic_cst"]
    assert offered(row.editor) == ["Add a feature…", "age", "power", "policies"]
    choose(row.editor, "power")
    choose(row.editor, "age")
    click(row.lines.editors[0].buttons[-1])
    assert window.session.run.model.constraints == (-1, 1, 0, 0, 0, 0)
    row.editor.setFocus()
    press(window, Qt.Key.Key_Tab)
    assert window.focusWidget().accessibleName().startswith("age ")
    window.session.change_source(lambda _: window.session.document.source.leaving_out(["age"]), "")
    settle(window)
    assert (row.lines.names, window.session.is_current) == (["power"], True)
    click(row.lines.editors[0].buttons[0])
    assert (window.session.run.model.constraints, row.lines.isVisible()) == ((), False)


def test_constraints_outlast_a_look_at_a_forest(on_policies):
    window, _, rows = on_policies(Recipe("power"), monotonic_cst={"age": 1})
    choose(rows["method"].editor, "Bagging")
    assert (window.session.run.model.constraints, rows["monotonic_cst"].isVisible()) == ((), False)
    choose(rows["method"].editor, "Gradient boosting")
    assert rows["monotonic_cst"].lines.names == ["age"]


def test_thousands_of_constraints_take_a_dozen_lines(on_policies):
    wide = pd.DataFrame(np.random.RandomState(0).rand(12, 2001)).add_prefix("f")
    signs = dict.fromkeys(wide.columns[1:], 1)
    window, _, rows = on_policies(Recipe("f0"), wide, monotonic_cst=signs)
    row = rows["monotonic_cst"]
    assert (len(row.lines.editors), row.others.text()[:14]) == (12, "and 1,988 more")
    choose(row.editor, "f1500")
    click(row.lines.editors[row.lines.names.index("f1500")].buttons[-1])
    assert dict(window.session.document.settings.monotonic_cst) == signs | {"f1500": -1}


def test_a_saved_model_opens_and_takes_its_rows_afterwards(open_window, table, tmp_path):
    X, columns = ROWS.drop(columns="claims"), {"sample_weight": "policies", "offset": "log_years"}
    model = gbviz.train(X, ROWS.claims, loss="poisson", n_estimators=3, **columns)
    model.save(tmp_path / "m.gbviz")
    window = open_window(n_estimators=2)
    drop(window, tmp_path / "m.gbviz")
    assert window.panel.data.summary.text() == "No rows yet · 4 features"
    assert window.files.work.path is None  # so Save never puts rows into it
    drop(window, table)
    assert window.panel.data.uses.text() == "weight policies · offset log_years"
    assert (window.session.document.imported, window.session.document.settings) == (
        None,
        model.settings,
    )
    dialog = shortcut(window, KEY.Key_I)
    assert dialog.summary.text().endswith("weight policies · offset log_years")


def test_a_finished_models_weight_can_be_left_out(open_window, table, tmp_path):
    X = ROWS[["age", "policies"]][:50]
    gbviz.train(X, ROWS.power[:50], sample_weight="policies", n_estimators=3).save(
        tmp_path / "m.gbviz"
    )
    window = open_window(n_estimators=2)
    drop(window, tmp_path / "m.gbviz", table)
    assert window.session.run.data.weight_name == "policies"
    dialog = shortcut(window, KEY.Key_I)
    use_as(dialog, 6, "Left out")
    click(dialog.open_button)
    assert (window.session.run.data.weights, window.session.document.imported.n_rounds) == (None, 3)
    shortcut(window, KEY.Key_2)
    assert "without the weights 'policies'" in window.view("split").inspection.refusal


def test_a_lesson_sets_them_all(open_window, table):
    (table.parent / "lesson.toml").write_text("""title = "Lapses"
        [[step]]
        text = "Constrained: {setting:monotonic_cst}"
        data = "policies.csv"
        target = "lapsed"
        weight = "policies"
        offset = "log_years"
        settings = { n_estimators = 3, monotonic_cst = { age = -1 }, class_weight = "yes=2" }
    """)
    step = read_lesson(table.parent / "lesson.toml").steps[0]
    model = open_window(step.source(lambda _: None), **step.settings).session.run.model
    assert (model.weight_name, model.offset, model.constraints[0]) == ("policies", 4, -1)
    assert model.settings.class_weight == (("yes", 2),)


def test_the_panel_names_the_class_that_constraints_and_precision_speak_of(on_policies):
    window, data, rows = on_policies(Recipe("lapsed"), monotonic_cst={"age": 1})
    subject, scores = rows["monotonic_cst"].subject, window.panel.scores
    assert (subject.isVisible(), subject.text()) == (True, "in the probability of yes")
    assert not scores.precision.isVisible()
    click(scores.more_button)
    assert scores.precision.isVisible() and scores.precision.text().endswith("is for yes")
    choose(data.target, "region")
    assert not scores.precision.isVisible()


def test_an_exposure_that_is_no_log_gets_a_note(on_policies):
    table = ROWS.assign(years=np.exp(ROWS.log_years))
    window, data, _ = on_policies(Recipe("claims", offset="years"), table, loss="poisson")
    assert "by exp(years). If it is an exposure, use its log." in window.panel.notes.text()
    choose(data.offset, "log_years")
    assert "exposure" not in window.panel.notes.text()
