import re

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QHelpEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QToolTip

from gbviz.io.preparation.recipe import Recipe
from gbviz.io.preparation.source import Source
from tests.gui.driver import at, choose, click, double_click, drag, let_go, press, type_into, wheel

Key = Qt.Key


def table_line(stepper, tree):
    return stepper.table.line(tree)


def box(tree_view, node):
    return tree_view.diagram.placed[node].box


def corner(tree_view, node):
    return (box(tree_view, node).topLeft() + QPointF(10, 8)).toPoint()


def test_the_first_step_of_row_0_is_the_published_one(open_window):
    window = open_window(stage=0)
    stepper = window.view("stepper")
    assert stepper.arithmetic.text() == "start at 0.3493"
    press(window, Key.Key_Right)
    assert stepper.arithmetic.text() == "0.3493 − 0.05 × 0.0462 = 0.3470"
    assert table_line(stepper, 0) == ["0", "0.0462", "−0.0023", "0.3470", "away"]
    press(window, Key.Key_End)
    assert stepper.arithmetic.text().endswith("= 0.4746")
    assert window.panel.scores.table.lines[-1] == ("Within 15%", "95.0%", "82.5%")
    click(window.panel.scores.more_button)
    type_into(window.panel.scores.tolerance, "10")
    assert window.panel.scores.table.lines[-1] == ("Within 10%", "89.5%", "67.5%")


def test_all_views_agree_on_the_stage_however_it_is_set(open_window):
    window = open_window(stage=31)
    tree, residuals, stepper = map(window.view, ("tree", "residuals", "stepper"))
    slider = window.timeline.slider

    def shown_stage():
        stage = slider.value()
        assert re.fullmatch(
            rf"Tree {stage - 1}, the {stage}(st|nd|rd|th)" if stage else "First guess",
            tree.title.text(),
        )
        assert stepper.table.current == (stage - 1 if stage else None)
        assert residuals.snapshot.stage == stage
        assert window.timeline.position.text() == f"{stage} of 200 trees added"
        return stage

    press(window, Key.Key_Left)
    assert shown_stage() == 30
    click(residuals.error, at(residuals.error, 100, 0.1))
    assert shown_stage() == pytest.approx(100, abs=1)
    click(tree.strip, QPoint(round(tree.strip.width() * 150.5 / 200), 8))
    assert shown_stage() == 151
    click(stepper.table, stepper.table.point_of(149))
    assert shown_stage() == 150
    drag(slider, QPoint(round(slider.x_of(150)), 10), QPoint(round(slider.x_of(12)), 10))
    assert shown_stage() == 12
    press(window, Key.Key_Home)
    assert shown_stage() == 0


def test_the_step_table_scrolls_by_key_and_returns_for_another_row(open_window):
    window = open_window(stage=100)
    table = window.view("stepper").table
    bar = table.verticalScrollBar()
    first = bar.value()
    table.setFocus()
    for _ in range(30):
        press(window, Key.Key_Down)
    assert (bar.value(), table.current) == (first + 30, 99)
    window.session.look(row=5)
    window.controller.settle()
    assert table.viewport().rect().contains(table.point_of(99))


def test_a_step_that_is_cut_off_cannot_be_clicked(open_window):
    window = open_window(stage=1)
    table = window.view("stepper").table
    table.setFixedHeight(table.horizontalHeader().height() + round(2.5 * table.rowHeight(0)))
    click(table, QPoint(20, table.viewport().height() - 2))
    assert table.current == 0
    click(table, table.point_of(1))
    assert table.current == 1


def test_a_steps_tip_stays_while_the_pointer_rests(open_window, qtbot):
    table = open_window(stage=1).view("stepper").table
    viewport, point = table.viewport(), table.point_of(0)
    QTest.mouseMove(viewport, point)
    qtbot.waitUntil(QToolTip.isVisible)
    resting = QHelpEvent(QHelpEvent.Type.ToolTip, point, viewport.mapToGlobal(point))
    QApplication.sendEvent(viewport, resting)
    qtbot.wait(400)  # Qt hides a tip after 300 ms
    assert QToolTip.isVisible()
    assert "moved away from the truth" in QToolTip.text()


def test_space_plays_to_the_end_and_stops(open_window, qtbot):
    window = open_window(n_estimators=20)
    choose(window.timeline.speed, "100 per second")
    window.setFocus()
    stages = []
    window.controller.changed.connect(lambda: stages.append(window.session.focus.stage))
    press(window, Key.Key_Space)
    qtbot.waitUntil(lambda: not window.controller.playback.playing, timeout=20_000)
    assert stages == sorted(stages)
    assert stages[0] < stages[-1] == 20


def test_a_step_sends_the_row_down_its_path(open_window):
    window = open_window(stage=30)
    view = window.view("tree")
    window.controller.playback.step(1)
    window.controller.flush()
    heights = []
    for phase in (0.0, 0.2, 0.4, 0.64):
        window.controller.playback.phase = phase
        window.controller.playback.moved.emit()
        heights.append(view.diagram.row_marker.y())
    assert heights == sorted(set(heights))
    leaf = box(view, view.snapshot.path[-1])
    assert (view.diagram.row_marker - QPointF(leaf.center().x(), leaf.top())).manhattanLength() < 8


def test_nodes_show_rule_rows_gain_value_and_spread(open_window):
    view = open_window(stage=31).view("tree")
    words, snapshot = view.diagram.drawing.words, view.snapshot
    assert (words.rule(0), words.rows(0), words.gain(0)) == (
        ("x0", "≤ −0.4858"),
        "200 rows",
        "gain 0.282",
    )
    leaf, X = snapshot.path[-1], snapshot.data.X[:200]
    inside = snapshot.model.apply(X)[:, 30] == leaf
    residuals = (snapshot.model.predict(X, 30) - snapshot.data.y[:200])[inside]
    assert (words.title(leaf), words.effect(leaf)) == ("mean −0.0257", "raises them by 0.0013")
    assert (words.rows(leaf), words.spread(leaf)) == ("47 rows", f"sd {residuals.std():.3f}")
    assert all(view.diagram.rect().contains(box(view, n).toRect()) for n in range(7))


def test_clicking_a_node_highlights_its_rows_elsewhere(open_window):
    window = open_window(stage=31)
    view = window.view("tree")
    click(view.diagram, corner(view, 1))
    expected = view.snapshot.data.X[:, 0] <= -0.4858
    np.testing.assert_array_equal(window.view("residuals").snapshot.sample_selected, expected)
    assert (
        view.caption.text() == f"49 + {expected[200:].sum()} test rows highlighted: tree 30, node 1"
    )
    click(view.diagram, QPoint(3, 3))
    assert window.session.focus.selection is None


def test_points_are_followed_by_a_click_and_highlighted_by_a_brush(open_window):
    window = open_window(stage=10)
    view = window.view("residuals")
    data = view.snapshot.data
    residuals = view.snapshot.model.predict(data.X, 10) - data.y
    train, test = (np.argsort(-y, stable=True).argsort() for y in np.split(data.y, [200]))
    places = np.r_[train, 207 + test]
    np.testing.assert_array_equal(view.now.order.places, places)  # the largest y starts lowest
    np.testing.assert_allclose(view.now.order.starts, data.y[:200].mean() - data.y, atol=1e-15)
    np.testing.assert_allclose(view.now.heights, residuals, atol=1e-15)
    click(view.maximise_button)
    row = int(np.flatnonzero(places == 30)[0])
    click(view.now, at(view.now, 30, residuals[row] / 2))
    assert window.session.focus.row == row
    start, end = at(view.now, -2, -0.47), at(view.now, 100.5, -0.1)
    drag(view.now, start, end)
    top = view.now.axes.data(QPointF(end))[1]
    expected = (residuals <= top) & (places <= 100)
    np.testing.assert_array_equal(window.session.focus.selection.mask, expected)


def test_rows_outside_the_sample_are_brushed_by_where_they_started(open_window):
    window = open_window("california", n_estimators=5)
    view = window.view("residuals")
    y, plot = view.snapshot.data.y[: view.snapshot.data.n_train], view.now
    drag(plot, at(plot, 300, plot.y_limits[0]), at(plot, 600, plot.y_limits[1]))
    inside = window.session.focus.selection.mask[: len(y)]
    assert inside.mean() == pytest.approx(0.25, abs=0.04)
    assert inside[(y[inside].min() < y) & (y < y[inside].max())].all()


@pytest.mark.parametrize("data", ["demo", "penguins"])
def test_the_error_axis_never_goes_below_zero(open_window, data):
    plot = open_window(data, learning_rate=0.9).view("residuals").error
    assert plot.y_limits[0] == 0
    wheel(plot, at(plot, 100, plot.y_limits[1] / 2), -5)
    assert plot.y_limits[0] == 0


def test_axes_stay_fixed_while_time_moves(open_window):
    window = open_window(stage=0)
    view = window.view("residuals")
    for picture in ("rows", "histogram", "against"):
        click(view.picture.buttons[picture])
        press(window, Key.Key_Home)
        limits = view.now.x_limits, view.now.y_limits
        press(window, Key.Key_End)
        assert (view.now.x_limits, view.now.y_limits) == limits


def test_best_worst_and_typed_rows(open_window):
    window = open_window()
    stepper = window.view("stepper")
    model, data = stepper.snapshot.model, stepper.snapshot.data
    misses = np.abs(model.predict(data.X) - data.y)[200:]
    choose(stepper.picker.part, "Test row")
    click(stepper.picker.worst)
    assert stepper.picker.number.text() == str(misses.argmax())
    click(stepper.picker.best)
    assert stepper.picker.number.text() == str(misses.argmin())
    type_into(stepper.picker.number, "40")
    assert "from 0 to 39" in window.notice.message.text()

    values = stepper.values.table
    click(values, values.visualRect(values.model().index(0, 1)).center())
    type_into(values.findChild(QLineEdit), "0.9")
    typed = data.X[200 + misses.argmin()].copy()
    typed[0] = 0.9
    assert stepper.picker.part.currentText() == "Your values"
    assert stepper.arithmetic.text().endswith(f"= {model.predict(typed[None])[0]:.4f}")


def test_the_table_copies_whole(open_window):
    click(open_window().view("stepper").copy_button)
    lines = QApplication.clipboard().text().splitlines()
    assert len(lines) == 201
    assert lines[:2] == [
        "tree\tpredicted residual\tstep\tprediction\tnote",
        "0\t0.0462\t-0.0023\t0.3470\tmoved away",
    ]


def test_copied_text_is_never_a_formula(open_window):
    table = pd.DataFrame({"=x": np.arange(40.0) - 50, "y": ["=2+2", "@sum"] * 20})
    window = open_window(Source("t", table, Recipe("y", roles={"=x": "number"})), n_estimators=5)
    click(window.view("stepper").copy_button)
    cells = QApplication.clipboard().text().replace("\n", "\t").split("\t")
    assert {"'=2+2", "'@sum"} & set(cells)
    assert not [cell for cell in cells if cell.startswith(("=", "@"))]


def test_flipping_the_sign_flips_residuals_and_no_prediction(open_window):
    window = open_window(stage=1)
    tree, residuals, stepper = map(window.view, ("tree", "residuals", "stepper"))
    before = residuals.snapshot.sample_residuals
    press(
        window, Key.Key_R, Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier
    )
    np.testing.assert_array_equal(residuals.snapshot.sample_residuals, -before)
    assert stepper.arithmetic.text() == "0.3493 + 0.05 × (−0.0462) = 0.3470"
    assert table_line(stepper, 0)[:4] == ["0", "−0.0462", "−0.0023", "0.3470"]
    assert tree.diagram.drawing.words.value(tree.snapshot.path[-1]) == ("mean", "−0.0462")


def test_a_deep_tree_zooms_pans_and_collapses(open_window):
    window = open_window("california", n_estimators=1, max_depth=12)
    view = window.view("tree")
    diagram, leaf = view.diagram, view.snapshot.path[-1]
    assert len(diagram.placed) < view.snapshot.tree.n_nodes / 4
    click(view.extent.buttons["path"])
    assert diagram.rect().contains(box(view, leaf).toRect())
    assert box(view, leaf).width() > 300
    top = box(view, leaf).top()
    drag(diagram, QPoint(2, 100), QPoint(2, 115))
    assert box(view, leaf).top() == pytest.approx(top + 15)

    click(view.extent.buttons["all"])
    narrow = box(view, 1).width()
    wheel(diagram, box(view, 1).center().toPoint(), 10)
    assert box(view, 1).width() > narrow

    double_click(diagram, QPoint(1, 1))
    assert box(view, 1).width() == narrow
    QTest.mouseMove(diagram, box(view, 0).center().toPoint())
    click(diagram, QPointF(box(view, 0).center().x(), box(view, 0).bottom() + 2).toPoint())
    assert list(diagram.placed) == [0]


def test_a_panel_maximises_and_comes_back(open_window):
    window = open_window()
    stepper, tree = window.view("stepper"), window.view("tree")
    size = stepper.size()
    click(stepper.maximise_button)
    assert not tree.isVisible()
    assert stepper.height() > 2 * size.height()
    press(window, Key.Key_Home)
    assert tree.title.text() == "Tree 199, the 200th"  # hidden, so it did no work
    click(stepper.maximise_button)
    assert (stepper.size(), tree.title.text()) == (size, "First guess")


def test_dragging_a_threshold_in_the_tree_previews_then_edits(open_window):
    window = open_window(stage=1)
    view, session = window.view("tree"), window.session
    original, X = session.run, view.snapshot.data.X[:200]
    view.diagram.repaint()
    axes = view.diagram.drawing.pictures.axes[0]
    start, end = axes.point(-0.2102, 0).toPoint(), axes.point(0.5, 0).toPoint()
    drag(view.diagram, start, end, release=False)
    threshold = X[X[:, 0] <= axes.data(QPointF(end))[0], 0].max()
    moved = np.count_nonzero((X[:, 0] > -0.2102) & (X[:, 0] <= threshold))
    assert view.caption.text().startswith(f"{moved} rows moved")
    assert session.run is original
    let_go(view.diagram, end)
    assert session.run.model.trees[0].threshold[0] == threshold
    assert (session.previous_run, window.timeline.slider.marks) == (original, (1,))
    press(window, Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    np.testing.assert_array_equal(session.run.history.errors, original.history.errors)
