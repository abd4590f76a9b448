"""The worksheet's card, the New table dialog and the handout, with real clicks and keys."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from gbviz.explain.stages.beat import Beat
from gbviz.gui import theme
from gbviz.gui.tabs import TABS
from gbviz.state.editing.shown_sheet import HEADING, SheetCell
from gbviz.state.editing.typed_table import pasted_cells, typed_source
from gbviz.state.files.opening import open_file
from tests.gui.driver import choose, click, double_click, press, settle
from tests.gui.files.file_driver import CTRL, KEY, answer, pick, shortcut

BY_HAND = {"n_estimators": 6, "max_depth": 1, "learning_rate": 0.5}


@pytest.fixture
def opened(open_window):
    def opened(data="plants", stage=1, **settings):
        window = open_window(data, stage=stage, **BY_HAND | settings)
        view = window.view("worksheet")
        look(window, flipped=True)
        return window, view

    return opened


def look(window, **changes):
    window.session.look(**changes)
    settle(window)


def column(view, key):
    """What is in sight."""
    grid = view.grid
    assert view.isVisible()
    assert key in grid.places.keys
    return [grid.shown.text(SheetCell(row, key)) for row in grid.places.rows]


def point(view, row, key):
    return view.grid.places.area(SheetCell(row, key)).center().toPoint()


def keys(window, text):
    """Each goes to whatever has the focus by then."""
    for letter in text:
        key = {"\n": KEY.Key_Return, "\t": KEY.Key_Tab}.get(letter, letter)
        QTest.keyClick(QApplication.focusWidget(), key)
        QApplication.processEvents()
    settle(window)


def type_over(view, row, key, text):
    click(view.grid, point(view, row, key))
    keys(view, text + "\n")


def from_menu(view, start):
    view.menu.aboutToShow.emit()
    next(a for a in view.menu.actions() if a.text().replace("&", "").startswith(start)).trigger()
    settle(view)


def test_it_shows_a_round_that_can_be_worked_by_hand(opened):
    window, view = opened()
    assert "start = (9 + 14 + 22 + 33 + 41 + 37) / 6 = 26" in view.caption.text()
    look(window, stage=2)
    assert column(view, "residual") == ["−11.50", "−6.50", "+1.50", "+1.50", "+9.50", "+5.50"]
    assert column(view, "new prediction") == ["16.00"] * 2 + ["22.75"] + ["33.75"] * 3
    click(view.grid, point(view, 4, "row"))
    assert window.session.focus.row == 4
    assert view.working.text().startswith("Leaf B: (1.5 + 1.5 + 9.5 + 5.5) / 4 = 4.50")
    click(view.grid, point(view, 4, "step"))
    assert view.working.text().startswith("0.5 × 4.50 = +2.25")
    look(window, flipped=False)
    assert [column(view, key)[4] for key in ("residual", "leaf", "step")] == [
        "−9.50",
        "−4.50",
        "+2.25",
    ]


def test_columns_fill_in_beat_by_beat_and_the_arrows_still_step(opened):
    window, view = opened(stage=2)
    for beat, filled in zip(Beat, ("residual", "leaf", "step", "new prediction"), strict=True):
        look(window, beat=beat)
        assert [key for key in view.grid.places.keys if column(view, key)[0]][-1] == filled
    click(view.grid, point(view, 1, "actual"))
    press(window, KEY.Key_Right)
    assert window.session.focus.stage == 3


@pytest.mark.parametrize("data", ["plants", "exam"])
def test_six_rows_and_all_columns_are_in_sight(opened, data):
    _, view = opened(data, stage=2)
    assert (list(view.grid.places.rows), view.grid.places.keys) == (
        list(range(6)),
        view.grid.shown.sheet.keys,
    )


def test_the_card_is_only_there_where_it_applies(opened):
    window, view = opened("sine")
    assert not view.isVisible()
    choose(window.panel.data.picker, "Six students")
    assert column(view, "actual")[:2] == ["fail (0)", "pass (1)"]
    window.session.change(window.session.document.with_setting("method", "bagging"), "Method")
    settle(window)
    assert not view.isVisible()


def test_untouched_settings_suit_the_table_and_come_back(open_window):
    window = open_window("sine")
    choose(window.panel.data.picker, "Six plants")
    assert window.session.run.model.n_rounds == 6
    assert "by hand" in window.notice.message.text()
    choose(window.panel.data.picker, "Step")
    assert window.session.run.model.n_rounds == 200


def test_editing_refits_and_can_be_undone(opened):
    window, view = opened()
    type_over(view, 0, "actual", "15")
    assert column(view, "prediction") == ["27"] * 6
    assert (window.session.focus.stage, view.grid.cursor_cell.row) == (1, 1)
    keys(window, "tall\n")
    assert "'tall' is not one" in window.notice.message.text()
    double_click(view.grid, point(view, HEADING, "feature 0"))
    keys(window, "litres\n")
    assert view.grid.shown.sheet.leaves[0].rule == "litres ≤ 3"
    click(view.grid, point(view, 2, "row"))
    from_menu(view, "Delete training row 2")
    from_menu(view, "Add a row")
    keys(window, "7,5\t40\n")
    assert column(view, "feature 0") == ["1", "2", "4", "5", "6", "7.5"]
    assert column(view, "prediction") == ["30.000"] * 6
    for _ in range(6):
        shortcut(window, KEY.Key_Z)
    assert window.session.document.source.builtin == "plants"
    assert column(view, "prediction") == ["26.0"] * 6


def test_escape_leaves_a_cell_as_it_was(opened):
    window, view = opened()
    click(view.grid, point(view, 0, "actual"))
    keys(window, "99")
    press(window, KEY.Key_Escape)
    assert column(view, "actual")[0] == "9"
    assert not window.session.undo_stack.done


def test_cells_go_to_and_come_from_a_spreadsheet(opened):
    window, view = opened()
    click(view.grid, point(view, 5, "feature 0"))
    QApplication.clipboard().setText("6\t40\n7\t51\n")
    shortcut(window, KEY.Key_V)
    assert len(window.session.undo_stack.done) == 1
    shortcut(window, KEY.Key_C)
    lines = [line.split("\t") for line in QApplication.clipboard().text().splitlines()]
    assert lines[0][:5] == ["row", "water", "height", "prediction", "residual"]
    assert [float(line[4]) for line in lines[1:]] == [-21, -16, -8, 3, 11, 10, 21]


def test_hidden_answers_are_checked_and_do_not_leak(opened):
    window, view = opened(stage=2)
    click(view.hide_button)
    shown = view.grid.shown
    cells = [SheetCell(row, key) for row in range(HEADING, 6) for key in shown.sheet.keys]
    view.copy()
    words = [QApplication.clipboard().text(), view.caption.text(), *map(shown.tip, cells)]
    words += [*map(shown.text, cells), *(shown.remark(cell).wordings[0] for cell in cells)]
    assert not [n for n in ("11.5", "4.5", "2.25", "22.75") if n in " ".join(words)]
    type_over(view, 0, "residual", "11.5")
    assert "sign is wrong" in view.working.text()
    keys(window, "-11,5\n-6.5\n")
    assert all(view.grid.shown.marking(SheetCell(row, "residual")).is_right for row in (0, 1))
    type_over(view, 2, "new prediction", "25")
    assert "learning rate" in view.working.text()
    keys(window, "22.8\n")
    assert view.grid.shown.marking(SheetCell(2, "new prediction")).is_right
    look(window, stage=3)
    assert column(view, "residual") == [""] * 6
    choose(window.panel.data.picker, "Sine")
    assert not window.session.focus.hides_answers


@pytest.mark.parametrize("cells", ["x,y\n1,5\n2,9", "x,y\n1,no\n1,yes", "x,y\n1,4\n2,4\n3,4"])
def test_every_view_copes_with_the_smallest_tables(open_window, cells):
    window = open_window(typed_source(pasted_cells(cells)), n_estimators=2)
    for name in (name for tab in TABS.values() for name in tab.views):
        view = window.view(name)
        settle(window)
        window.grab()
        assert view.snapshot is not None or view.empty_message.text()
        assert not (window.notice.isVisible() and window.notice.is_problem)


def test_a_new_table_is_typed_saved_and_opened_again(open_window, tmp_path):
    window = open_window()
    click(window.panel.data.new_button)
    dialog = window.small_tables.dialog
    dialog.activateWindow()
    keys(window, "age\tcolour\tripe\n1\tgreen\t0\n2\tgreen\t0\n3o\tred\t1\n4\tred\t1")
    click(dialog.use_button)
    assert "'3o' in row 2 of 'age'" in dialog.problem.text()
    dialog.table.setCurrentCell(3, 0)
    keys(window, "3\n")
    assert dialog.summary.text() == "ripe: 2 classes · 4 rows · 2 features"
    click(dialog.use_button)
    view = window.view("worksheet")
    assert column(view, "response") == ["0.500"] * 4
    window.files.saving.save_to(tmp_path / "fruit.gbviz")
    settle(window)
    data = open_file(tmp_path / "fruit.gbviz").document.source.dataset
    assert (data.X[:, 0].tolist(), data.y.tolist()) == ([1, 2, 3, 4], [0, 0, 1, 1])


def test_a_pasted_table_asks_before_it_replaces_typed_work(opened):
    window, view = opened()
    type_over(view, 0, "actual", "15")
    shortcut(window, KEY.Key_N)
    dialog = window.small_tables.dialog
    QApplication.clipboard().setText("1,5\t10\n2,5\t30\n")
    QTest.keyClick(dialog.table, KEY.Key_V, CTRL)
    click(dialog.use_button)
    answer(window, "Discard")
    assert (column(view, "feature 0"), column(view, "step")) == (["1.5", "2.5"], ["−5", "+5"])


def test_a_users_file_is_never_changed(opened, tmp_path):
    path = tmp_path / "mine.csv"
    pd.DataFrame({"size": [1, 2, 3, 5], "price": [1.5, 2.5, 8, 9]}).to_csv(path, index=False)
    before = path.read_bytes()
    window, view = opened(open_file(path).document.source)
    type_over(view, 3, "actual", "12")
    np.testing.assert_array_equal(window.session.run.data.y, [1.5, 2.5, 8, 12])
    window.files.saving.export_to(path)
    settle(window)
    assert path.read_bytes() == before


@pytest.mark.parametrize("has_answers", [True, False])
def test_the_handout_has_real_text_and_answers_only_if_asked(opened, tmp_path, qtbot, has_answers):
    window, view = opened()
    window.controller.restyle(theme.DARK, 1.0)
    from_menu(view, "Export as PDF")
    dialog, path = window.small_tables.handout, tmp_path / "sheet.pdf"
    dialog.last.setValue(6)
    QTest.mouseClick(dialog.answers if has_answers else dialog.exercise, Qt.MouseButton.LeftButton)
    pick(window, path)
    qtbot.waitUntil(lambda: not window.figures.saver.busy)
    assert path.read_bytes().startswith(b"%PDF")
    if not shutil.which("pdftotext"):
        pytest.skip("reading the PDF needs poppler's pdftotext")
    text = subprocess.check_output(["pdftotext", "-layout", path, "-"], text=True)
    assert text.count("\f") == 2
    assert ("6th round" in text, "water ≤ 3" in text) == (True, True)
    assert [n in text for n in ("26", "20.5", "11.5", "22.75")] == [has_answers] * 4


def test_a_table_by_hand_gets_the_textbooks_sign_until_the_user_chooses(open_window):
    window = open_window(n_estimators=2)
    toys = window.view("fit").toys
    settle(window)
    choose(toys, "Six plants")
    view = window.view("worksheet")
    look(window, stage=1)
    assert column(view, "residual")[0].startswith("−17")
    from_menu(view, "Residual as prediction − actual")
    for name in ("Sine", "Six plants"):
        choose(toys, name)
    look(window, stage=1)
    assert column(view, "residual")[0].startswith("+17")
