import shutil
import threading

import catboost
import numpy as np
import pandas as pd
import pytest
import xgboost
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox, QProgressDialog

from gbviz.gui.files import saving
from gbviz.io.tables import limits
from gbviz.state.files.opening import open_file, open_objects
from tests.gui.driver import LEFT, PLAIN, choose, click, press, settle
from tests.gui.files.file_driver import CTRL, KEY, answer, drop, pick, pin, shortcut, showing
from tests.state.files.projects import shops
from tests.state.files.test_project import FORMAT_1


@pytest.fixture
def window(open_window):
    return open_window(n_estimators=5)


@pytest.fixture
def table(tmp_path):
    shops().to_csv(tmp_path / "shops.csv", index=False)
    return tmp_path / "shops.csv"


def cells(view, row):
    return [view.model().index(row, c).data() for c in range(view.model().columnCount())]


def click_cell(view, row, column, modifier=PLAIN):
    point = view.visualRect(view.model().index(row, column)).center()
    QTest.mouseClick(view.viewport(), LEFT, modifier, point)


def use_as(dialog, row, text):
    click_cell(dialog.columns, row, 1)
    action = next(each for each in dialog.uses.actions() if each.text() == text)
    click(dialog.uses, dialog.uses.actionGeometry(action).center())


def features(window):
    return {feature.name: str(feature.kind) for feature in window.session.run.data.features}


def test_open_then_enter_trains_on_good_defaults_and_can_be_undone(window, table):
    click(window.panel.data.open_button)
    pick(window, table)
    dialog = window.files.dialog
    assert cells(dialog.columns, 0) == ["id", "Left out  ▾", "it holds row numbers"]
    assert cells(dialog.rows, 3) == ["3", "–", "Ely", "2020-02-09", "6"]
    assert dialog.summary.text() == "60 rows × 5 columns  →  48 train · 12 test · 3 features"
    press(dialog, KEY.Key_Return)
    assert features(window) == {"size": "number", "town": "category", "opened": "date"}
    assert window.windowTitle().startswith("shops.csv")
    assert not window.isWindowModified()
    shortcut(window, KEY.Key_Z)
    assert window.session.run.document.source.builtin == "demo"


def test_a_leak_is_named_in_the_dialog_and_after_it(window, tmp_path):
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(99, 3)), columns=list("abc"))
    rows.assign(y=2 * rows["a"] + rows["b"]).to_csv(tmp_path / "sum.csv", index=False)
    dialog = drop(window, tmp_path / "sum.csv")
    assert dialog.problem.text().startswith("y ≈ 2 × a + b: these look like a leak")
    press(dialog, KEY.Key_Return)
    assert window.notice.isVisible()
    assert window.notice.message.text().endswith("of the target. See the Splits tab.")
    shortcut(window, KEY.Key_2)
    assert window.view("audit").warning.isVisible()
    assert not window.notice.isVisible()


def test_every_choice_reaches_the_data_and_can_be_revised(window, table):
    dialog = drop(window, table)
    choose(dialog.choices.target, "town")
    assert dialog.choices.task.currentText() == "Classification"
    click_cell(dialog.columns, 3, 0)
    click_cell(dialog.columns, 4, 0, CTRL)
    use_as(dialog, 3, "Left out")
    use_as(dialog, 0, "Number")
    QTest.keyClicks(dialog.choices.missing, "0; 5.5")
    settle(dialog)
    absent = int((shops()["size"].isna() | shops()["size"].isin([0, 5.5])).sum())
    assert cells(dialog.columns, 1)[2] == f"0.25 to 5.25 · {absent} missing"
    dialog.choices.share.selectAll()
    QTest.keyClicks(dialog.choices.share, "50")
    QTest.keyClick(dialog.choices.share, KEY.Key_Return)  # before the preview has caught up
    settle(window)
    data = window.session.run.data
    assert (list(features(window)), data.n_test, len(data.target.classes)) == (
        ["id", "size"],
        30,
        3,
    )
    assert np.isnan(data.X[:, 1]).sum() == absent
    assert window.isWindowModified()
    table.unlink()  # the rows are in hand
    shortcut(window, KEY.Key_I)
    assert (dialog.choices.missing.text(), dialog.choices.share.value()) == ("0, 5.5", 50)
    use_as(dialog, 4, "Target")
    click(dialog.open_button)
    assert window.session.run.data.target.name == "sales"


def test_reading_can_be_corrected(window, tmp_path):
    lines = ["город;y", *(f"Омск;{n},500" for n in range(1, 30))]
    (tmp_path / "t.csv").write_bytes("\n".join(lines).encode("cp1251"))
    dialog = drop(window, tmp_path / "t.csv")
    reading = dialog.choices.reading
    assert "name its encoding" in dialog.problem.text()
    choose(reading["encoding"], "Cyrillic (1251)")
    assert "choose the decimal mark" in dialog.problem.text()
    choose(reading["decimal"], "Comma: 1,5")
    assert reading["separator"].currentText() == "Semicolon"
    assert cells(dialog.rows, 0) == ["Омск", "1.5"]
    choose(reading["decimal"], "Point: 1.5")
    assert cells(dialog.rows, 0) == ["Омск", "1500"]
    choose(reading["header"], "Data")
    assert cells(dialog.rows, 0)[0] == "город"
    press(dialog, KEY.Key_Escape)
    assert window.session.document.source.builtin == "demo"


def test_another_sheet_and_a_test_file(window, table, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"p": [5, 2, 3], "q": [1.5, 2, 4]}).to_excel(book, sheet_name="A", index=False)
        shops(40).to_excel(book, sheet_name="B", index=False)
    dialog = drop(window, tmp_path / "book.xlsx")
    choose(dialog.choices.reading["sheet"], "A")
    choose(dialog.choices.target, "p")
    choose(dialog.choices.reading["sheet"], "B")
    choose(dialog.choices.test, "From a file…")
    pick(window, table)
    click(dialog.open_button)
    data = window.session.run.data
    assert (data.n_train, data.n_test, data.target.name) == (40, 60, "sales")


def test_a_choice_that_cannot_work_says_why(window, table):
    dialog = drop(window, table)
    choose(dialog.choices.target, "opened")
    assert "holds dates" in dialog.problem.text()
    assert not dialog.open_button.isEnabled()
    choose(dialog.choices.target, "size")
    assert (dialog.problem.text(), dialog.open_button.isEnabled()) == ("", True)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("empty.csv", b"", "empty|no rows|no table"),
        ("picture.png", b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 9, "text|table"),
        ("m.pkl", b"\x80\x04abc", "pickle"),
        ("m.json", b'{"learner": {"attributes"', "damaged"),
        ("p.gbviz", FORMAT_1.read_bytes()[:900], "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_leaves_the_model(window, tmp_path, name, content, message):
    run = window.session.run
    (tmp_path / name).write_bytes(content)
    assert drop(window, tmp_path / name) is None
    assert window.notice.isVisible() and window.notice.is_problem
    assert any(word in window.notice.message.text() for word in message.split("|"))
    assert window.session.run is run


def test_too_long_a_table_offers_a_sample(window, tmp_path, monkeypatch):
    pd.DataFrame({"x": np.arange(90_000) / 7, "y": 0.5}).to_csv(tmp_path / "l.csv", index=False)
    monkeypatch.setattr(limits, "MAX_CELLS", 150_000)
    press(drop(window, tmp_path / "l.csv"), KEY.Key_Return)
    answer(window, "Open 75,000 random rows")
    data = window.session.run.data
    assert data.n_rows == 75_000
    assert data.X.max() > 89_000 / 7


def test_a_model_and_its_rows_in_either_order(window, table, tmp_path):
    in_ascii = shops().replace("Zürich", "Bern")  # XGBoost's files cut other names short
    in_ascii.to_csv(table, index=False)
    rows = in_ascii.astype({"town": "category"})[["size", "town"]]
    model = xgboost.XGBRegressor(n_estimators=9, enable_categorical=True, n_jobs=1)
    model.fit(rows, shops()["sales"]).save_model(tmp_path / "m.json")
    drop(window, tmp_path / "m.json")
    assert (window.session.run.data.n_rows, window.session.focus.stage) == (0, 9)
    for files in ([table], [table, tmp_path / "m.json"]):
        assert drop(window, *files) is None
        shown = window.session.run.history.response(9)[:, 0]
        np.testing.assert_allclose(shown, model.predict(rows), atol=1e-5)
        assert "'sales'" in window.notice.message.text()
    assert not window.panel.data.test_share.isVisible() and not window.panel.data.seed.isVisible()
    dialog = shortcut(window, KEY.Key_I)
    assert [dialog.choices.test.itemText(n) for n in range(3)] == ["None", "From a file…", ""]
    assert not dialog.choices.share.isVisible()
    choose(dialog.choices.test, "From a file…")
    pick(window, table)
    click(dialog.open_button)
    assert (window.session.run.data.n_test, window.session.run.model.settings) == (60, None)
    shortcut(window, KEY.Key_I)
    choose(dialog.choices.target, "None")
    click(dialog.open_button)
    assert window.session.run.data.y is None
    shops().drop(columns="town").to_csv(tmp_path / "other.csv", index=False)
    drop(window, tmp_path / "other.csv")
    assert "needs: 'town'" in dialog.notes.toPlainText()
    press(dialog, KEY.Key_Return)
    answer(window, "Discard")  # the choice of no target
    assert window.session.run.model.settings is not None


def test_a_project_opens_as_it_was_saved(open_window, tmp_path):
    first = open_window("penguins", stage=3, n_estimators=6)
    first.session.choose_node(1)
    first.session.look(row=17, tab="Data")
    shortcut(first, KEY.Key_S)
    pick(first, tmp_path / "birds")
    second = open_window(n_estimators=1)
    drop(second, tmp_path / "birds.gbviz")
    focus = second.session.focus
    assert (focus.stage, focus.node, focus.row) == (3, 1, 17)
    assert second.tabs.tabText(second.tabs.currentIndex()) == "Data"
    np.testing.assert_array_equal(focus.selection.mask, first.session.focus.selection.mask)
    assert second.windowTitle().startswith("birds.gbviz")
    second.session.change(second.session.document.with_setting("max_depth", 3), "Depth")
    settle(second)
    assert second.isWindowModified()
    shortcut(second, KEY.Key_S)
    assert not second.isWindowModified()
    assert open_file(tmp_path / "birds.gbviz").model.settings.max_depth == 3


def test_save_never_puts_other_data_over_a_project(window, table, tmp_path):
    drop(window, shutil.copy(FORMAT_1, tmp_path / "p.gbviz"))
    press(drop(window, table), KEY.Key_Return)
    shortcut(window, KEY.Key_S)
    assert showing(window, QFileDialog).selectedFiles()[0].endswith("shops.gbviz")
    assert (tmp_path / "p.gbviz").read_bytes() == FORMAT_1.read_bytes()


def test_a_setting_on_builtin_data_is_not_worth_a_question(window):
    window.session.change(window.session.document.with_setting("max_depth", 3), "Depth")
    settle(window)
    assert window.close()


def test_pasted_data_is_not_lost_without_asking(window, tmp_path):
    QApplication.clipboard().setText(shops().to_csv(sep="\t", index=False))
    press(shortcut(window, KEY.Key_V), KEY.Key_Return)
    assert window.session.run.data.n_rows == 60
    drop(window, FORMAT_1)
    answer(window, "Cancel")
    choose(window.panel.data.picker, "Diabetes")
    answer(window, "Cancel")
    assert window.session.document.source.name == "Pasted table"
    assert window.panel.data.picker.currentText() == "Pasted table"
    assert not window.close()
    answer(window, "Save")
    window.files.saving.save_to(tmp_path / "absent" / "p.gbviz", window.close)
    settle(window)
    assert window.isVisible() and "Cannot write" in window.notice.message.text()
    pick(window, tmp_path / "p.gbviz")
    assert not window.isVisible()
    assert len(open_file(tmp_path / "p.gbviz").document.source.table) == 60


def test_pins_stay_with_new_data_and_can_be_discarded(window, table):
    pin(window)
    press(drop(window, table), KEY.Key_Return)
    assert [each.name for each in window.session.document.pins] == ["mine"]
    assert not window.close()
    assert "pinned runs" in showing(window, QMessageBox).text()
    answer(window, "Discard")
    assert not window.isVisible()


def test_recovered_pins_stay_unsaved_beside_other_data(window, table):
    pin(window)
    window.files.work.saved_as(None, window.session.document, recovered=True)
    press(drop(window, table), KEY.Key_Return)
    answer(window, "Discard")
    assert window.session.document.pins and window.isWindowModified()


def test_slow_saving_shows_progress_and_can_be_cancelled(window, tmp_path, monkeypatch, qtbot):
    ended = threading.Event()

    def endless(*arguments):
        try:
            while not ended.wait(0.005):
                arguments[-1](0.5)
        finally:
            ended.set()

    monkeypatch.setattr(saving, "save_project", endless)
    pin(window)
    window.files.saving.save_to(tmp_path / "p.gbviz")
    assert not window.close()
    qtbot.waitUntil(lambda: showing(window, QProgressDialog) is not None)
    QTest.keyClick(showing(window, QProgressDialog), KEY.Key_Escape)
    qtbot.waitUntil(ended.is_set)
    assert showing(window, QProgressDialog) is None
    assert window.isWindowModified()


def test_exported_rows_have_the_predictions_on_screen(open_window, tmp_path):
    window = open_window("penguins", stage=2, n_estimators=4)
    window.commands["Export rows with predictions"].trigger()
    pick(window, tmp_path / "out")
    rows = pd.read_csv(tmp_path / "out.csv")
    expected = window.session.run.model.predict_proba(rows, stage=2)
    np.testing.assert_allclose(rows.filter(like="probability"), expected)


def test_other_rows_join_a_live_model(window, table):
    rows = shops().astype({"town": "category"})[["size", "town"]].dropna()
    model = catboost.CatBoostRegressor(
        iterations=5, cat_features=["town"], one_hot_max_size=9, verbose=0, thread_count=1
    )
    model.set_params(allow_writing_files=False).fit(rows, shops()["sales"][rows.index])
    window.files.start(open_objects(model, rows))
    drop(window, table)
    shown = window.session.run.history.response(5)[rows.index, 0]
    np.testing.assert_allclose(shown, model.predict(rows))
    assert window.session.run.data.target.name == "sales"
