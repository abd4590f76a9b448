"""Saving in the window loses nothing, and gives nothing away."""

import numpy as np
import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMessageBox

from gbviz.gui.files.table_picker import TablePicker
from gbviz.state.files.project import load_project
from tests.gui.driver import choose, click, press, settle
from tests.gui.files.file_driver import KEY, answer, drop, pick, pin, shortcut, showing
from tests.state.files.projects import shops
from tests.state.files.test_sharing import everything_in


@pytest.fixture
def table(tmp_path):
    private = shops().assign(owner=[f"SECRET name {n}" for n in range(60)])
    private.to_csv(tmp_path / "private.csv", index=False)
    return tmp_path / "private.csv"


@pytest.fixture
def window(open_window, table):
    window = open_window(n_estimators=3)
    press(drop(window, table), KEY.Key_Return)
    return window


def pin_names(path):
    return [each.name for each in load_project(path)[0].pins]


def test_no_dialog_writes_over_what_the_window_has_read(window, table, tmp_path):
    saving, figures = window.files.saving, window.figures
    project, lesson = tmp_path / "p.gbviz", tmp_path / "lesson.toml"
    (tmp_path / "link.gbviz").symlink_to(table)
    lesson.write_text('title = "t"\n[[step]]\ntext = "t"')
    saving.save_to(project)
    settle(window)
    window.files.work.lesson = lesson
    before = [file.read_bytes() for file in (table, project, lesson)]

    def figure_to(path):
        figures.export(None)
        figures.dialog._save(str(path))
        while figures.saver.busy:
            QTest.qWait(5)

    attempts = [(saving.save_to, file) for file in (table, tmp_path / "link.gbviz", lesson)]
    for write in (saving.export_to, saving.copy_to, figure_to):
        attempts += [(write, table), (write, project)]
    for write, path in attempts:
        window.notice.message.setText("")
        write(path)
        settle(window)
        assert "is an input" in window.notice.message.text()
    assert [file.read_bytes() for file in (table, project, lesson)] == before


def test_a_project_that_changed_elsewhere_is_replaced_only_if_asked(window, open_window, tmp_path):
    path = tmp_path / "p.gbviz"
    shortcut(window, KEY.Key_S)
    pick(window, path)
    other = open_window(n_estimators=1)
    drop(other, path)
    pin(window)
    shortcut(window, KEY.Key_S)
    shortcut(window, KEY.Key_S)  # its own saves are no reason to ask
    assert showing(window, QMessageBox) is None
    shortcut(other, KEY.Key_S)
    assert "has changed since you opened it" in showing(other, QMessageBox).text()
    answer(other, "Cancel")
    assert pin_names(path) == ["mine"]
    shortcut(other, KEY.Key_S)
    answer(other, "Replace")
    assert pin_names(path) == []
    shortcut(window, KEY.Key_S)
    answer(window, "Save under another name…")
    pick(window, tmp_path / "mine.gbviz")
    assert (pin_names(path), pin_names(tmp_path / "mine.gbviz")) == ([], ["mine"])


def test_a_table_that_is_not_on_screen_goes_in_only_if_it_is_ticked(window, tmp_path):
    path = tmp_path / "Penguins.gbviz"
    pin(window)
    choose(window.panel.data.picker, "Penguins")
    shortcut(window, KEY.Key_S)
    pick(window, path)
    picker = showing(window, TablePicker)
    assert picker.tables.item(0).text() == "private.csv  ·  60 rows, 1 pinned run"
    press(picker, KEY.Key_Return)
    assert b"SECRET" not in everything_in(path) and b"private" not in everything_in(path)
    assert "without 1 pinned run" in window.notice.message.text()
    assert not window.close()  # the pin is still here, and in no file
    answer(window, "Save")
    click(showing(window, TablePicker).save_button)
    assert "you lose your pinned runs" in showing(window, QMessageBox).text()
    answer(window, "Cancel")
    shortcut(window, KEY.Key_S)
    picker = showing(window, TablePicker)
    picker.tables.setCurrentRow(0)
    QTest.keyClick(picker.tables, KEY.Key_Space)
    click(picker.save_button)
    assert pin_names(path) == ["mine"] and not window.isWindowModified()
    shortcut(window, KEY.Key_S)  # once picked, it stays
    assert showing(window, TablePicker) is None and pin_names(path) == ["mine"]


def test_a_copy_for_others_has_only_the_columns_in_use(window, tmp_path):
    pin(window)
    window.commands["Save a copy for others"].trigger()
    pick(window, tmp_path / "handout")
    assert window.notice.message.text() == "Saved handout.gbviz, with 4 of 6 columns."
    assert b"SECRET" not in everything_in(tmp_path / "handout.gbviz")
    document, model, _ = load_project(tmp_path / "handout.gbviz")
    assert list(document.source.table) == ["size", "town", "opened", "sales"]
    np.testing.assert_array_equal(model.predict(shops()), window.session.run.model.predict(shops()))
    assert window.isWindowModified() and window.files.work.path is None


def test_the_split_is_shown_and_chosen_in_the_dialog(open_window, tmp_path):
    shops().sort_values("opened").to_csv(tmp_path / "days.csv", index=False)
    window = open_window(n_estimators=3)
    click(window.panel.data.edit_button)
    dialog = drop(window, tmp_path / "days.csv")
    choices, panel = dialog.choices, window.panel.data
    assert (choices.test.currentText(), choices.split_by.value) == ("The latest rows", "opened")
    press(dialog, KEY.Key_Return)
    data = window.session.run.data
    assert data.X[data.train, 2].max() < data.X[data.test, 2].min()
    assert (panel.split_kind.text(), panel.seed.isVisible()) == ("%, the latest rows", False)
    shortcut(window, KEY.Key_I)
    choose(choices.test, "Whole groups")
    assert "names the groups" in dialog.problem.text() and not dialog.open_button.isEnabled()
    choose(choices.split_by, "town")
    click(dialog.open_button)
    assert window.session.document.source.cells(slice(40, None))["town"].nunique() == 1
    assert (window.session.run.data.n_test, panel.seed.isVisible()) == (20, True)
    shortcut(window, KEY.Key_I)
    choose(choices.test, "A random share")
    assert not choices.split_by.isVisible()
    click(dialog.open_button)
    data = window.session.run.data
    assert data.n_test == 12 and data.X[data.train, 2].max() > data.X[data.test, 2].min()


def test_data_that_undo_brings_back_does_not_go_into_the_project(window, tmp_path):
    choose(window.panel.data.picker, "Penguins")
    shortcut(window, KEY.Key_S)
    pick(window, tmp_path / "p.gbviz")
    shortcut(window, KEY.Key_Z)
    assert window.session.document.source.name == "private.csv"
    shortcut(window, KEY.Key_S)
    pick(window, tmp_path / "other.gbviz")
    assert b"SECRET" not in everything_in(tmp_path / "p.gbviz")
    assert b"SECRET" in everything_in(tmp_path / "other.gbviz")
