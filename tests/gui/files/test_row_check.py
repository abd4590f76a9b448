"""The check on a finished model's rows, and its causes, in the window."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from gbviz.model.predict import apply_link, raw_scores
from gbviz.state.files.opening import open_file, save_project
from tests.explain.record.models import estimator, labels, rows, saved
from tests.explain.record.test_causes import claims
from tests.gui.driver import choose, click, settle
from tests.gui.files.file_driver import KEY, drop, shortcut

N = 800


def written(table, folder, name="rows.csv"):
    table.to_csv(folder / name, index=False)
    return folder / name


def predictions(window):
    run = window.session.run
    return apply_link(run.model, raw_scores(run.model, run.data.X))[:, 0]


def tick(box):
    box.setFocus()
    QTest.keyClick(box, Qt.Key.Key_Space)
    settle(box)


@pytest.fixture
def prices(tmp_path):
    """A model of log prices in which 0 meant missing, and its table with as many rows again."""
    X, signal, rng = rows(0, 2 * N)
    price = np.exp(12 + labels("number", signal, rng) / 4)
    model = estimator("xgboost", "number", missing=0.0).fit(X[:N], np.log(price[:N]))
    return saved(model, tmp_path), X.assign(price=price), np.exp(model.predict(X))


def test_causes_are_taken_said_and_kept_for_later_rows(open_window, prices, tmp_path):
    window, (path, table, expected) = open_window(), prices
    drop(window, path, written(table[:N], tmp_path))
    section = window.panel.row_check
    assert section.heading.text() == "The model's training rows"
    assert "0 meant missing, and the target was log(price)" in section.reason.text()
    assert "0 meant missing" in window.notice.message.text()
    assert not section.choose.isVisible()
    assert_allclose(predictions(window), expected[:N], rtol=1e-4)

    drop(window, written(table[N : N + 30], tmp_path, "new.csv"))
    assert_allclose(predictions(window), expected[N : N + 30], rtol=1e-4)
    drop(window, written(table[N:], tmp_path, "new.csv"))
    assert section.heading.text() == "Test rows for the model"


def test_the_dialog_overrules_a_cause_also_in_a_saved_project(open_window, prices, tmp_path):
    window, (path, table, expected) = open_window(), prices
    opened = open_file(path, data=written(table[:N], tmp_path))
    save_project(tmp_path / "p.gbviz", opened.document, opened.model)
    drop(window, tmp_path / "p.gbviz")
    assert window.panel.row_check.heading.text() == "The model's training rows"
    dialog = shortcut(window, KEY.Key_I)
    causes = dialog.causes
    assert (causes.missing.text(), causes.transform.currentText()) == ("0", "log(price)")
    assert not causes.order.isVisible()
    assert not causes.accept.isVisible()

    choose(causes.transform, "price")
    assert causes.heading.text() == "The rows do not fit the model"
    assert causes.missing.text() == "0"
    click(dialog.open_button)
    assert window.session.run.data.y is None
    assert window.notice.is_problem
    assert_allclose(predictions(window), np.log(expected[:N]), rtol=1e-5)

    click(window.panel.row_check.choose)
    choose(causes.transform, "log(price)")
    click(dialog.open_button)
    assert_allclose(window.session.run.data.y, table.price[:N])
    assert_allclose(predictions(window), expected[:N], rtol=1e-4)


def test_scores_wait_until_rows_that_differ_are_accepted(open_window, tmp_path):
    X, signal, rng = rows(1, 2 * N)
    y = labels("number", signal, rng)
    path = saved(estimator("lightgbm", "number").fit(X[:N], y[:N]), tmp_path)
    window = open_window()
    drop(window, path, written(X.assign(a=X.a + 3, y=y)[N:], tmp_path))
    section = window.panel.row_check
    assert section.reason.text().startswith("'a' does not split")
    assert window.session.run.data.is_unsettled

    click(section.accept)
    assert_allclose(window.session.run.data.y, y[N:])
    assert window.session.run.data.row_name(0) == "test row 0"
    assert section.reason.text().startswith("'a' does not split")
    assert not section.accept.isVisible()

    dialog = shortcut(window, KEY.Key_I)
    assert dialog.causes.accept.isChecked()
    tick(dialog.causes.accept)
    click(dialog.open_button)
    assert window.session.run.data.is_unsettled


def test_the_panel_asks_which_of_two_columns_was_the_offset(open_window, tmp_path):
    model, X, y, exposure, expected = claims("lightgbm", 6)
    similar = exposure * np.random.default_rng(1).lognormal(0, 0.05, 2 * N)
    table = X.assign(**{"a&b": exposure, "written": similar, "y": y})
    window = open_window()
    drop(window, saved(model, tmp_path), written(table[N:], tmp_path))
    options = [each for each in window.panel.row_check.options if each.isVisible()]
    assert [each.accessibleName() for each in options] == [
        "Offset: log(a&b)",
        "Offset: log(written)",
    ]
    click(options[0])
    assert window.panel.row_check.heading.text() == "Test rows for the model"
    assert_allclose(predictions(window), expected[N:], rtol=1e-6)

    dialog = shortcut(window, KEY.Key_I)
    assert dialog.causes.offset.currentText() == "log(a&b)"
    choose(dialog.causes.offset, "log(written)")
    click(dialog.open_button)
    assert_allclose(predictions(window), (expected / exposure * similar)[N:], rtol=1e-6)


def test_the_order_of_classes_is_found_and_can_be_chosen(open_window, tmp_path):
    X, signal, rng = rows(2, N)
    codes = labels("two", signal, rng)
    path = saved(estimator("xgboost", "two").fit(X, codes), tmp_path)
    window = open_window()
    drop(window, path, written(X.assign(churn=codes.map({0: "stay", 1: "leave"})), tmp_path))
    assert window.session.run.display.class_names == ("stay", "leave")
    assert_allclose(window.session.run.data.y, codes)

    drop(window, written(X.assign(churn="leave")[codes == 1], tmp_path, "leavers.csv"))
    assert window.session.run.display.class_names == ("stay", "leave")
    drop(window, tmp_path / "rows.csv")
    dialog = shortcut(window, KEY.Key_I)
    assert dialog.causes.order.currentText() == "stay = 0, leave = 1"
    choose(dialog.causes.order, "leave = 0, stay = 1")
    assert "another order" in dialog.causes.reason.text()
