from dataclasses import replace

import lightgbm
import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from gbviz.explain.splits.table import split_candidates
from gbviz.io.builtin import load_builtin
from gbviz.io.preparation.recipe import Recipe
from gbviz.io.preparation.source import Source
from gbviz.state.files.joining.attach_data import join, without_rows
from gbviz.state.files.opening import open_objects
from gbviz.text.splits import curve_mark
from tests.gui.driver import at, choose, click, drag, let_go, press, settle, type_into


@pytest.fixture
def window(open_window):
    """The demo's tree 30, on the Splits tab."""
    window = open_window(stage=31, n_estimators=40)
    window.view("split")
    window.controller.settle()
    return window


def views(window):
    found = [window.view(name) for name in ("candidates", "split", "audit", "edits")]
    window.controller.settle()
    return found


def pick(candidates, name):
    line = [curve.feature.name for curve in candidates.curves].index(name)
    click(candidates.lines, candidates.lines.point_of(line))


def open_node(candidates, node):
    click(candidates.navigator, candidates.navigator.boxes[node].center().toPoint())


def cell(audit, line, column):
    return audit.lines.index(line, column).data()


def test_the_root_shows_its_rivals_its_sum_and_whether_it_is_real(window):
    candidates, split, *_ = views(window)
    model, data = window.session.run.model, window.session.run.data
    table = split_candidates(model, data.X[data.train], data.y[data.train], 30)
    assert [c.feature.name for c in candidates.curves] == table["feature"].unique().tolist()
    assert (split.caption.text(), split.entry.text()) == ("the winner", "−0.4858")
    assert split.sum.text() == "1.07676 − 0.16698 − 0.62763 = 0.28215"
    assert split.test_line.text().startswith("On 40 test rows it")
    assert split.resample_line.text().startswith("In 100 resamples of these rows, x0 wins")
    assert split.gains.axes.px(0.3) == split.rows.axes.px(0.3)


def test_hovering_the_curve_moves_the_threshold_and_edits_nothing(window):
    _, split, *_ = views(window)
    QTest.mouseMove(split.gains.viewport(), at(split.gains, 0.5, 0.1))
    settle(split)
    evaluation, data = split.inspection.evaluation, window.session.run.data
    assert evaluation.split.threshold == pytest.approx(0.5, abs=0.02)
    assert evaluation.left.rows == (data.X[data.train, 0] <= evaluation.split.threshold).sum()
    assert split.sum.text().endswith(f"= {evaluation.gain:.4f}")
    assert "% of the best gain" in split.caption.text()
    QTest.mouseMove(split.rows.viewport(), QPoint(200, 50))
    split.gains.left.emit()
    settle(split)
    assert (split.caption.text(), window.session.document.edits) == ("the winner", ())


def test_a_drag_is_live_and_becomes_an_edit_that_can_be_removed(window):
    candidates, split, _, edits = views(window)
    session, start, end = window.session, at(split.rows, -0.4, 0), at(split.rows, 0.1, 0)
    before = session.run.history.errors[-1]
    drag(split.rows, start, end, release=False)
    assert split.test_line.text().startswith("58 rows moved · RMSE train 0.07192 (+0.00016)")
    assert candidates.navigator.text_of(0) == "x0 ≤ 0.0991"
    let_go(split.rows, end)
    assert split.caption.text().startswith("your edit")
    assert [report[:3] for report in edits.reports] == [(30, 0, "x0 ≤ 0.0991")]
    after = session.run.history.errors[-1]
    assert f"test {after[1]:.5f} (" in edits.difference.text()
    assert f"{abs(after[1] - before[1]):.5f})" in edits.difference.text()
    click(edits.lines, QPoint(edits.lines.viewport().width() - 10, 10))
    assert (session.document.edits, split.caption.text()) == ((), "the winner")
    window.commands["Undo"].trigger()
    settle(split)
    edits.lines.setFocus()
    press(window, Qt.Key.Key_Delete)
    assert session.document.edits == ()
    window.commands["Undo"].trigger()
    settle(split)
    click(edits.lines, edits.lines.point_of(0))
    assert len(session.document.edits) == 1
    press(window, Qt.Key.Key_Backspace)
    assert session.document.edits == ()


def test_escape_calls_a_drag_off(window):
    _, split, *_ = views(window)
    end = at(split.gains, 0.4, 0.1)
    drag(split.gains, at(split.gains, -0.4, 0.1), end, release=False)
    press(window, Qt.Key.Key_Escape)
    let_go(split.gains, end)
    assert (window.session.focus.trial, window.session.document.edits) == (None, ())
    assert split.caption.text() == "the winner"


def test_another_feature_a_typed_threshold_and_a_bad_one(window):
    candidates, split, *_ = views(window)
    messages = []
    window.controller.announced.connect(lambda text, _: messages.append(text))
    assert not split.use_button.isEnabled()
    pick(candidates, "x3")
    type_into(split.entry, "<b>")
    assert messages == ["A threshold of x3 must be a number, not '<b>'."]
    type_into(split.entry, "0.25")
    click(split.use_button)
    tree = window.session.snapshot.tree
    assert (tree.feature[0], tree.threshold[0]) == (3, 0.25)


def test_a_split_becomes_a_leaf_and_a_leaf_a_split(window):
    candidates, split, _, edits = views(window)
    open_node(candidates, 6)
    assert split.title.text() == "Leaf 6"
    assert split.sum.text().endswith("/ 47 = −0.0257")
    assert split.resample_line.text().startswith("It holds 47 training rows: 0, ")
    click(split.rows_button)
    assert window.session.focus.selection.mask[:200].sum() == 47
    click(split.use_button)
    assert (split.title.text(), window.session.snapshot.tree.n_nodes) == ("Node 6", 9)
    candidates.navigator.setFocus()
    press(window, Qt.Key.Key_Up)
    click(split.leaf_button)
    assert split.test_line.text() == "It is a leaf because you made it one."
    assert [report.why_skipped for report in edits.reports] == [
        "Skipped: the splits above it changed",
        "",
    ]


def test_categories_and_missing_values_change_sides(open_window):
    window = open_window("penguins", stage=1, n_estimators=3)
    candidates, split, *_ = views(window)
    pick(candidates, "island")
    chosen, names = set(split.inspection.pinned.categories), split.rows.axis.scale.names
    click(split.rows, at(split.rows, 1, 0))
    click(split.use_button)
    assert set(window.session.document.edits[0].split.categories) == chosen ^ {names[1]}
    pick(candidates, "sex")
    type_into(split.entry, "male")
    before = split.inspection.evaluation
    click(split.missing_button)
    assert (
        split.inspection.evaluation.left.rows
        == before.left.rows + split.inspection.curve.cuts.n_missing
    )
    click(split.use_button)
    assert window.session.snapshot.tree.missing_left[0]
    choose(candidates.part, "class Gentoo")
    assert split.inspection.search.problem.index == 2


def test_guessing_hides_the_answer_until_it_is_revealed(window):
    candidates, split, audit, _ = views(window)
    split.set_guessing(True)
    settle(split)
    assert [curve.index for curve in candidates.curves] == list(range(5))
    assert (candidates.navigator.text_of(0), split.caption.text(), audit.snapshot) == (
        "?",
        "",
        None,
    )
    search, waiting = split.inspection.search, split.inspection.evaluation
    assert waiting.split.threshold < -0.7 and waiting.gain < search.top_gain
    split.set_guessing(False)  # without a guess, the winner takes the waiting line's place
    settle(split)
    assert split.caption.text() == "the winner"
    split.set_guessing(True)
    settle(split)
    drag(split.rows, at(split.rows, -0.4, 0), at(split.rows, 0.1, 0))
    assert split.sum.text().endswith("= 0.2358")
    assert (split.caption.text(), window.session.document.edits) == ("your guess", ())
    split.set_guessing(False)
    settle(split)
    assert split.caption.text() == "a candidate: 83.6% of the best gain"


def test_the_table_sorts_filters_and_clicks_through(window):
    _, split, audit, _ = views(window)
    header, model = audit.table.horizontalHeader(), window.session.run.model
    assert audit.lines.rowCount() == 120
    choose(audit.feature, "x1")
    for _ in range(2):
        click(header, QPoint(header.sectionViewportPosition(4) + 20, 8))
    gains = model.trees.nodes.gain[model.trees.nodes.feature == 1]
    assert audit.lines.rowCount() == len(gains)
    assert cell(audit, 0, 4) == f"{gains.max():.3f}"
    click(audit.table, audit.table.visualRect(audit.lines.index(0, 2)).center())
    assert split.inspection.evaluation.gain == pytest.approx(gains.max())


def test_cuts_and_the_followed_row_click_through(window):
    _, split, audit, _ = views(window)
    click(audit.page.buttons["cuts"])
    threshold = audit.cuts.cuts[0].thresholds[0]
    click(audit.cuts, audit.cuts.axes_of(0).point(threshold, 0.5).toPoint())
    assert split.inspection.search.own.threshold == threshold
    click(audit.page.buttons["row"])
    assert audit.title.text() == "Followed row"
    click(audit.row.mover_list, audit.row.mover_list.point_of(0))
    steps = window.session.run.model.trace(window.session.run.data.X[0])["step"]
    assert window.session.snapshot.tree_index == steps.abs().idxmax()
    assert split.title.text().startswith("Leaf")


def test_another_tab_opens_a_features_splits(window):
    _, split, audit, _ = views(window)
    window.view("tree")
    window.session.look(feature=2)
    views(window)
    assert (split.inspection.curve.feature.name, audit.feature.currentText()) == ("x2", "x2")


def test_a_leak_is_announced(open_window):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)), columns=list("abc"))
    source = Source("sum", table.assign(y=table["a"] + table["b"]), Recipe("y"))
    _, _, audit, _ = views(open_window(source, n_estimators=10))
    assert audit.warning.isVisible()
    assert audit.warning.text().startswith(("y ≈ a + b:", "y ≈ b + a:"))
    assert "leak" in cell(audit, 0, 6)


def test_an_imported_model_is_reconstructed_and_keeps_its_later_trees(window):
    source = load_builtin("diabetes")
    X, y = source.table.drop(columns="target"), source.table["target"]
    library = lightgbm.LGBMRegressor(n_estimators=5, num_leaves=4, verbose=-1, n_jobs=1).fit(X, y)
    document = join(library, source).document
    window.session.open(document)
    window.controller.settle()
    window.session.look(stage=2)
    candidates, split, audit, edits = views(window)
    assert candidates.record.text().startswith(
        "LightGBM recorded gain 6.13e5; your rows give 5.42e5: "
    )
    pick(candidates, "bp")
    click(split.use_button)
    model = window.session.run.model
    assert model.features[model.trees[1].feature[0]].name == "bp"
    np.testing.assert_array_equal(model.trees[2].values, document.imported.trees[2].values)
    assert "Later trees stay" in edits.note.text()
    window.session.open(replace(document, imported=replace(document.imported, loss="fair")))
    settle(split)
    assert "under the fair loss" in split.empty_message.text()
    window.session.open(without_rows(library, "model").document)
    settle(split)
    assert "need rows" in split.empty_message.text()
    assert audit.lines.rowCount() == 15


def test_stage_zero_says_what_to_do(window):
    _, split, *_ = views(window)
    press(window, Qt.Key.Key_Home)
    assert split.empty_message.text().startswith("There is no tree yet")


def test_a_leak_is_left_out_with_a_click_and_comes_back_with_undo(open_window):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)), columns=list("abc"))
    source = Source("sum", table.assign(y=table["a"] + table["b"]), Recipe("y"))
    window = open_window(source, n_estimators=10)
    _, _, audit, _ = views(window)
    click(audit.leave_out_button)
    assert [feature.name for feature in window.session.run.model.features] == ["c"]
    assert not (audit.warning.isVisible() or audit.leave_out_button.isVisible())
    window.commands["Undo"].trigger()
    settle(audit)
    assert audit.leave_out_button.isVisible()


def test_the_table_marks_the_shown_split_and_keeps_its_place_through_an_edit(window):
    candidates, split, audit, _ = views(window)

    def marked():
        rows = audit.table.selectionModel().selectedRows()
        return [(cell(audit, index.row(), 0), cell(audit, index.row(), 1)) for index in rows]

    open_node(candidates, 1)
    assert marked() == [("30", "1")]
    audit.table.verticalScrollBar().setValue(50)
    pick(candidates, "x3")
    click(split.use_button)
    assert (marked(), audit.table.verticalScrollBar().value()) == ([("30", "1")], 50)
    choose(audit.feature, "x0")
    assert audit.table.verticalScrollBar().value() == 0


def test_a_low_ranking_split_is_listed_above_the_best(open_window):
    window = open_window("digits_odd_even", stage=2, n_estimators=2)
    candidates, split, *_ = views(window)
    best, weak = candidates.curves[0], candidates.curves[40]
    candidates.lines.verticalScrollBar().setValue(38)
    pick(candidates, weak.feature.name)
    click(split.use_button)
    assert [curve.index for curve in candidates.curves[:2]] == [weak.index, best.index]
    assert candidates.lines.verticalScrollBar().value() == 0
    assert curve_mark(split.inspection.search, candidates.curves[0]) == "edited, rank 41"


def test_without_test_rows_or_a_target_the_tab_says_what_is_lacking(window):
    table = load_builtin("diabetes").table
    X, y = table.drop(columns="target"), table["target"]
    library = lightgbm.LGBMRegressor(n_estimators=5, num_leaves=4, verbose=-1, n_jobs=1).fit(X, y)
    window.session.open(open_objects(library, X, y).document)
    window.controller.settle()
    window.session.look(stage=2)
    candidates, split, audit, edits = views(window)
    assert split.test_line.text().startswith("There are no test rows")
    assert audit.table.isColumnHidden(5)
    window.session.open(open_objects(library, X).document)
    views(window)
    assert "Name it in" in split.empty_message.text()
    assert edits.empty_message.text() == "Edits need rows with their target."
    assert not candidates.part.isVisible()
    place = int(cell(audit, 1, 0)), int(cell(audit, 1, 1))
    click(audit.table, audit.table.visualRect(audit.lines.index(1, 2)).center())
    snapshot = window.session.snapshot
    assert (snapshot.focus.tab, snapshot.tree_index, snapshot.focus.node) == ("Boosting", *place)


def test_resampling_follows_once_quick_moves_have_ended(window):
    _, split, _, _ = views(window)
    for stage in (2, 3, 4):
        window.timeline.slider.setValue(stage)
        window.controller.flush()
    settle(split)
    assert split.resample_line.text().startswith("In 100 resamples")
