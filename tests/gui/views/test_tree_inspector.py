"""Every tree is worth looking at: late ones, deep ones, and those with few rows."""

import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt

from gbviz.gui import theme
from gbviz.io.preparation.recipe import Recipe
from gbviz.io.preparation.source import Source
from tests.gui.driver import click, press


def residuals_before(snapshot):
    data = snapshot.data
    return (snapshot.model.predict(data.X, snapshot.stage - 1) - data.y)[data.train]


def pictures(view):
    return view.diagram.drawing.pictures


def source_of(**columns):
    return Source("table", pd.DataFrame(columns), Recipe("y", test_share=0, task="regression"))


def test_nodes_zoom_to_the_tree_and_say_by_how_much(open_window):
    window = open_window(stage=1)
    view = window.view("tree")
    first = pictures(view).y_limits[1]
    assert "magnified" not in view.caption.text()
    press(window, Qt.Key.Key_End)
    factor = float(re.match(r"residuals magnified (\d+)×", view.caption.text())[1])
    assert first / pictures(view).y_limits[1] == pytest.approx(factor)
    assert 0.6 < np.abs(residuals_before(view.snapshot)).max() / pictures(view).y_limits[1] <= 1

    click(view.fixed_button)
    limits = pictures(view).y_limits
    assert "magnified" not in view.caption.text()
    press(window, Qt.Key.Key_Left)
    assert pictures(view).y_limits == limits
    assert limits[0] < -0.45


def test_the_zoom_moves_smoothly(open_window):
    window = open_window(stage=1)
    view, playback = window.view("tree"), window.controller.playback
    reaches = [pictures(view).y_limits[1]]
    playback.go_to(150)
    window.controller.flush()
    for phase in (0.1, 0.3, 0.5, 1.0):
        playback.phase = phase
        playback.moved.emit()
        reaches.append(pictures(view).y_limits[1])
    assert reaches == sorted(set(reaches), reverse=True)
    assert reaches[0] / reaches[-1] == pytest.approx(view.diagram.magnification)


def test_a_node_spans_its_own_rows_and_its_sides_are_tinted(open_window):
    view = open_window(stage=1).view("tree")
    image = view.diagram.grab().toImage()
    root, right = pictures(view).axes[0], pictures(view).axes[2]  # both ask about x0
    assert root.x_limits[0] < -0.99 < -0.3 < right.x_limits[0] < -0.2102
    blue, orange = (image.pixelColor(root.point(x, 0.42).toPoint()) for x in (-0.6, 0.3))
    assert blue.blue() > blue.red() and orange.red() > orange.blue()


def test_one_outlier_does_not_set_the_scale(open_window):
    x = np.linspace(0.01, 1, 300)
    y = np.where(np.arange(300) == 150, 60.0, np.sin(6 * x))
    assert pictures(open_window(source_of(x=x, y=y), stage=1).view("tree")).y_limits[1] < 2


def test_small_leaves_say_what_they_do_and_list_their_rows(open_window):
    table = source_of(size=[50.5, 60, 80, 100, 120, 200], y=[100, 130, 190, 210, 300, 330])
    view = open_window(table, stage=1, max_depth=1, learning_rate=0.5).view("tree")
    words = view.diagram.drawing.words
    assert (words.effect(1), words.effect(2)) == ("lowers them by 26.25", "raises them by 52.50")
    assert words.listed(2) == ["2 rows: −120.00, −90.00", "2 rows: −120, −90", "−120, −90"]
    assert not view.strip.isVisible()  # with one feature it has nothing to tell


def test_a_small_leaf_lists_rows_that_the_sample_lacks(open_window):
    view = open_window("california", n_estimators=3, max_depth=8).view("tree")
    snapshot, words = view.snapshot, view.diagram.drawing.words
    leaves = snapshot.model.apply(snapshot.data.X[snapshot.data.train])[:, 2]
    few = [leaf for leaf, count in enumerate(np.bincount(leaves)) if 0 < count <= 6]
    assert len(few) > 10
    for leaf in few:
        shown = words.listed(leaf)[0].replace("−", "-").split(": ")[1].split(", ")
        expected = np.sort(residuals_before(snapshot)[leaves == leaf])
        np.testing.assert_allclose(np.array(shown, float), expected, atol=5.1e-5)


@pytest.mark.parametrize("depth", [4, 6, 8])
def test_the_followed_path_is_large_in_sight_and_clear_of_the_rest(open_window, depth):
    window = open_window("california", n_estimators=2, max_depth=depth)
    view = window.view("tree")
    for row in np.random.default_rng(depth).integers(0, 20_000, 6):
        window.session.look(row=row)
        window.controller.settle()
        boxes = {node: at.box for node, at in view.diagram.placed.items()}
        path = [boxes.pop(node) for node in view.snapshot.path]
        assert all(view.diagram.rect().contains(box.toRect()) for box in path)
        assert all(box.width() > 300 and box.height() >= 22 for box in path)
        assert not any(a.intersects(b) for a, b in combinations([*path, *boxes.values()], 2))


def test_the_strip_tells_features_apart_by_height_too(open_window):
    view = open_window().view("tree")
    roots = np.array([tree.feature[0] for tree in view.snapshot.model.trees])
    features = view.strip.features
    assert len({each.height for each in features}) == len(features) == len(set(roots))
    for name, _, _, trees in features:
        np.testing.assert_array_equal(trees, np.flatnonzero(roots == int(name[1])))


def test_the_key_follows_the_sign_of_residuals(open_window):
    window = open_window(stage=1)
    key = window.view("tree").key
    assert key.isVisible()
    assert dict(key.entries)["too high"] == theme.colors.positive
    window.commands["Residual as actual − prediction"].trigger()
    window.controller.settle()
    assert dict(key.entries)["too high"] == theme.colors.negative


def test_a_rule_says_so_when_missing_rows_answer_yes(open_window):
    x = np.where(np.arange(60) % 3, np.linspace(0.01, 1, 60), np.nan)
    view = open_window(source_of(x=x, y=np.where(x > 0.5, 9.5, 1.5)), stage=1).view("tree")
    _, test = view.diagram.drawing.words.rule(0)
    threshold = float(re.fullmatch(r"≤ (\S+) or missing", test)[1])
    assert view.diagram.drawing.words.rows(1) == f"{np.sum(~(x > threshold))} rows"
