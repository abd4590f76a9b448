"""The large picture of the Fit tab, beat by beat, and the sum under it."""

import numpy as np
import pandas as pd
import pytest
import xgboost
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier
from sklearn.ensemble import GradientBoostingRegressor as PeerRegressor
from sklearn.tree import DecisionTreeClassifier

from gbviz.explain.stages.beat import Beat
from gbviz.gui import theme
from gbviz.gui.plotting import canvas, label_placer
from gbviz.gui.views.fit.round.frames import misses
from gbviz.io.builtin import load_builtin
from gbviz.io.preparation.recipe import Recipe
from gbviz.io.preparation.source import Source
from gbviz.state.files.opening import open_file
from tests.gui.driver import at, choose, click, press

RIGHT, LEFT, CONTROL = Qt.Key.Key_Right, Qt.Key.Key_Left, Qt.KeyboardModifier.ControlModifier
BY_HAND = {"n_estimators": 6, "learning_rate": 0.5, "max_depth": 1, "threshold": "midpoint"}


@pytest.fixture
def written(monkeypatch):
    """The texts that a view's picture draws."""
    texts, draw = [], canvas.draw_text

    def noted(painter, area, text, *args, **kwargs):
        texts.append(text)
        draw(painter, area, text, *args, **kwargs)

    def read(view):
        texts.clear()
        view.panel.grab()
        return set(texts)

    for module in (canvas, label_placer):
        monkeypatch.setattr(module, "draw_text", noted)
    return read


def color_at(panel, x, y):
    across, down = map(int, panel.axes.point(x, y).toTuple())
    return np.array(panel.grab().toImage().pixelColor(across, down).getRgb()[:3])


def has_color(panel, x, y, color):
    return np.abs(color_at(panel, x, y) - theme.rgb(color)).max() < 60


def line_at(view, xs, name="lines"):
    cells = [view.picture.surface.cell_at(x)[1] for x in xs]
    curve = getattr(view.panel.frame, name)
    return (curve[view.picture.shown_class] if name == "lines" else curve)[cells]


def moment(window):
    return window.session.focus.stage, window.session.focus.beat


def test_the_second_round_of_six_plants_is_what_one_gets_by_hand(open_fit, written):
    window, view = open_fit("plants", stage=1, **BY_HAND)
    panel, colors = view.panel, theme.colors
    press(window, RIGHT)
    assert {"−11.5", "−6.5", "+1.5", "+9.5", "+5.5", "1 tree"} <= written(view)
    assert has_color(panel, 1.5, 20.5, colors.text) and has_color(panel, 4.5, 31.5, colors.text)
    assert has_color(panel, 1, 15, colors.negative) and has_color(panel, 5, 36, colors.positive)
    span, left = np.ptp(panel.y_limits), at(panel, 1, 0).x()
    press(window, RIGHT)
    assert {"−11.5", "+9.5", "leaf −9.0", "leaf +4.5"} <= written(view)
    assert has_color(panel, 1.5, -9, colors.text) and has_color(panel, 5, 7, colors.positive)
    assert (np.ptp(panel.y_limits), at(panel, 1, 0).x()) == (pytest.approx(span), left)
    assert window.timeline.position.text() == "Adding tree 1, the 2nd"
    press(window, Qt.Key.Key_PageDown)
    assert {"step −4.50", "step +2.25"} <= written(view)
    assert view.beats.buttons[Beat.SHRINK].text() == "3  Shrink it by 0.5"
    assert view.beats.buttons[Beat.SHRINK].property("role") == "primary"
    press(window, Qt.Key.Key_PageDown)
    assert {"−7.00", "−0.75", "+7.25", "unshrunk", "2 trees", "1 tree"} <= written(view)
    assert line_at(view, [1, 3, 5]).tolist() == [16, 22.75, 33.75]
    assert line_at(view, [1, 3, 5], "dotted").tolist() == [11.5, 25, 36]
    assert view.sentence.detail.startswith("= before + 0.5 × tree 1")
    assert window.timeline.position.text() == "2 of 6 trees added"


def test_under_the_other_sign_the_tree_is_mirrored_but_not_its_step(open_fit, written):
    window, view = open_fit("plants", stage=2, flipped=False, **BY_HAND)
    click(view.beats.buttons[Beat.FIT])
    assert {"+11.5", "leaf +9.0", "leaf −4.5"} <= written(view)
    press(window, RIGHT)
    assert {"step −4.50", "step +2.25"} <= written(view)
    assert view.sentence.detail.startswith("step = −0.5 × leaf")
    assert view.beats.buttons[Beat.SHRINK].text() == "3  Shrink and flip it"


def test_hidden_answers_are_not_written_or_hinted(open_fit, written):
    window, view = open_fit("plants", stage=2, **BY_HAND)
    window.session.look(hides_answers=True)
    for beat in Beat:
        click(view.beats.buttons[beat])
        assert not [text for text in written(view) if "+" in text or "−" in text]
    assert "after" not in view.panel.tip(3.3, 40)


def test_the_arrows_walk_the_beats_and_stop_at_both_ends(open_fit):
    window, view = open_fit("plants", stage=0, n_estimators=2)
    walked = [(0, Beat.ADD), *((stage, beat) for stage in (1, 2) for beat in Beat)]
    for expected in [*walked[1:], walked[-1]]:
        press(window, RIGHT)
        assert moment(window) == expected
    for expected in [*walked[-2::-1], walked[0]]:
        press(window, LEFT)
        assert moment(window) == expected
    click(view.beats.buttons[Beat.FIT])
    assert moment(window) == (1, Beat.FIT)
    for key, stage in (RIGHT, 1), (RIGHT, 2), (LEFT, 1):
        press(window, key, CONTROL)
        assert moment(window) == (stage, Beat.ADD)
    press(window, RIGHT)
    window.view("tree")
    press(window, LEFT)
    assert moment(window) == (1, Beat.ADD)


def test_playing_slowly_takes_every_beat_and_quickly_only_whole_rounds(open_fit, monkeypatch):
    window, view = open_fit("plants", stage=2, n_estimators=3)
    playback, now = window.controller.playback, [0.0]
    monkeypatch.setattr(
        "gbviz.gui.playback.time", type("Clock", (), {"perf_counter": lambda: now[0]})
    )

    def played():
        seen = [moment(window)]
        while playback.playing:
            now[0] += 0.05
            playback.advance()
            seen.append(moment(window))
        return list(dict.fromkeys(seen))

    click(view.beats.play_button)
    assert played() == [(stage, beat) for stage in (2, 3) for beat in Beat]
    choose(window.timeline.speed, "5 per second")
    press(window, Qt.Key.Key_Space)
    assert played() == [(stage, Beat.ADD) for stage in range(4)]


@pytest.mark.parametrize("data", ["sine", "hill"])
def test_each_beat_starts_where_the_last_one_ended(open_fit, data, monkeypatch):
    window, view = open_fit(data, stage=1, n_estimators=3, learning_rate=0.5)
    playback, panel = window.controller.playback, view.panel
    monkeypatch.setattr(playback, "move", lambda to_the_end=False: None)

    def on_screen():
        frame = panel.frame
        if data == "hill":
            return np.r_[frame.ground.ravel(), frame.sticks]
        return panel.axes.py(np.r_[frame.dots, frame.feet, frame.lines[0], frame.dotted])

    for _ in range(5):
        places = [on_screen()]
        press(window, RIGHT)
        for playback.phase in np.linspace(0, 1, 41):
            playback.moved.emit()
            places.append(on_screen())
        moves = np.abs(np.diff(places, axis=0)).max(axis=1)
        assert moves[0] < 1e-6
        assert 0 < moves.max() < moves.sum() / 8


@pytest.mark.parametrize("loss", ["squared_error", "absolute_error", "huber"])
def test_each_beat_agrees_with_scikit_learn(open_fit, loss):
    settings = {"n_estimators": 1, "learning_rate": 0.3, "max_depth": 1, "loss": loss}
    window, view = open_fit(load_builtin("outliers", rows=101), stage=0, **settings)
    data = window.session.run.data
    X, y, rows = data.X[data.train], data.y[data.train], data.train
    peer = PeerRegressor(**settings).fit(X, y)
    before, leaves = peer.init_.predict(X), peer.estimators_[0, 0].predict(X)
    press(window, RIGHT)
    np.testing.assert_allclose(view.panel.frame.tips - view.panel.frame.feet, y - before)
    press(window, RIGHT)
    delta = np.quantile(abs(y - before), 0.9, method="inverted_cdf") if loss == "huber" else np.inf
    fitted = np.where(y >= before, 1, -1) if loss == "absolute_error" else y - before
    np.testing.assert_allclose(view.panel.frame.dots[rows], fitted.clip(-delta, delta))
    press(window, RIGHT)
    np.testing.assert_allclose(line_at(view, X[:, 0], "dotted"), leaves)
    np.testing.assert_allclose(line_at(view, X[:, 0]), 0.3 * leaves)
    press(window, RIGHT)
    np.testing.assert_allclose(line_at(view, X[:, 0]), peer.predict(X))
    np.testing.assert_allclose(line_at(view, X[:, 0], "dotted"), before + leaves)


@pytest.mark.parametrize("count", [2, 3])
def test_beats_for_classes_agree_with_scikit_learn(open_fit, count):
    rng = np.random.default_rng(count)
    x = rng.uniform(0, count, 60).round(3)
    y = np.array(list("abc"))[(x + rng.normal(0, 0.4, 60)).clip(0, count - 1).astype(int)]
    source = Source("t", pd.DataFrame({"x": x, "y": y}), Recipe("y", test_share=0))
    settings = {"n_estimators": 2, "learning_rate": 0.4, "max_depth": 1}
    window, view = open_fit(source, stage=1, **settings)
    peer = GradientBoostingClassifier(**settings).fit(x[:, None], y)
    before, after = (each[:, 1] for each in peer.staged_predict_proba(x[:, None]))
    if count == 3:
        choose(view.part, "Class b")
    press(window, RIGHT)
    np.testing.assert_allclose(view.panel.frame.feet, before)
    np.testing.assert_allclose(misses(view.picture), (y == "b") - before)
    press(window, RIGHT)
    leaves = peer.estimators_[1, count - 2].predict(x[:, None])
    np.testing.assert_allclose(line_at(view, x), leaves)
    click(view.beats.buttons[Beat.ADD])
    np.testing.assert_allclose(line_at(view, x), after)


@pytest.mark.parametrize("flipped", [False, True])
def test_a_class_keeps_its_colour_through_every_beat(open_fit, flipped):
    table = pd.DataFrame({"a": [0, 0, 1, 1] * 5, "b": [0, 1, 0, 1] * 5, "y": list("ppqq") * 5})
    source = Source("t", table, Recipe("y", test_share=0))
    _, view = open_fit(source, stage=2, flipped=flipped, threshold="midpoint", learning_rate=0.5)
    for beat in Beat:
        click(view.beats.buttons[beat])
        reds = [np.subtract(*color_at(view.panel, x, 0.3)[[0, 2]]) for x in (0.2, 0.8)]
        assert reds[0] < 0 < reds[1], beat


def test_adaboost_weighs_rows_and_scores_its_tree_as_scikit_learn_does(open_fit):
    window, view = open_fit("exam", stage=1, method="adaboost", n_estimators=2, max_depth=1)
    data = window.session.run.data
    peer = AdaBoostClassifier(DecisionTreeClassifier(max_depth=1), n_estimators=2)
    first, second = peer.fit(data.X, data.y).estimators_
    press(window, RIGHT)
    weights = view.panel.frame.weights
    assert ((weights > 1) == (first.predict(data.X) != data.y)).all()
    click(view.beats.buttons[Beat.SHRINK])
    frame = view.panel.frame
    assert ((frame.tips != frame.feet) == (second.predict(data.X) != data.y)).all()
    assert frame.feet.tolist() == second.predict(data.X).tolist()
    assert f"weight of {peer.estimator_weights_[1]:.2f}" in view.sentence.detail


def test_beats_that_do_not_apply_are_left_out(open_fit, tmp_path):
    window, view = open_fit("sine", stage=1, n_estimators=3)
    click(view.beats.buttons[Beat.SHRINK])
    window.session.change(window.session.document.with_setting("method", "bagging"), "Method")
    window.controller.settle()
    assert [each.isVisible() for each in view.beats.buttons.values()] == [True, True, False, True]
    assert view.picture.beat is Beat.ADD
    table = load_builtin("sine").table
    peer = xgboost.XGBRegressor(n_estimators=2, max_depth=2).fit(table[["x0"]], table["y"])
    peer.save_model(tmp_path / "m.json")
    table.to_csv(tmp_path / "rows.csv", index=False)
    window.session.open(open_file(tmp_path / "m.json", data=tmp_path / "rows.csv").document)
    press(window, Qt.Key.Key_End)
    click(view.beats.buttons[Beat.FIT])
    assert not view.beats.buttons[Beat.SHRINK].isVisible()
    assert "already shrunk" in view.sentence.detail
    grid = pd.DataFrame({"x0": [0.1, 0.4, 0.6, 0.9]})
    step = peer.predict(grid) - peer.predict(grid, iteration_range=(0, 1))
    np.testing.assert_allclose(line_at(view, grid["x0"]), step, atol=1e-6)


def test_rows_that_a_round_left_out_lose_their_sticks(open_fit):
    window, view = open_fit("sine", stage=1, n_estimators=3, subsample=0.5)
    click(view.beats.buttons[Beat.MEASURE])
    assert np.count_nonzero(view.panel.frame.tips - view.panel.frame.feet) == 200
    press(window, RIGHT)
    assert np.count_nonzero(view.panel.frame.tips) == 100


def test_the_sum_names_its_terms_and_a_click_goes_to_a_tree(open_fit):
    window, view = open_fit("plants", stage=2, **BY_HAND)
    terms = window.view("sum")
    tiles = terms.picture.tiles
    assert [(tile.operator, tile.name) for tile in tiles] == [
        ("", "start"), ("+ 0.5 ×", "tree 0"), ("+ 0.5 ×", "tree 1"), ("=", "2 trees")
    ]  # fmt: skip
    assert [tile.cells[0, 0] for tile in tiles] == [26, -11, -9, 16]
    window.session.look(row=2)
    window.controller.settle()
    assert terms.picture.texts == ["26.00", "−11.00", "4.50", "22.75"]
    click(terms.plot, terms.areas()[1].center().toPoint())
    assert moment(window) == (1, Beat.FIT)
    assert line_at(view, [1]) == -11
    click(terms.plot, terms.areas()[1].center().toPoint())
    assert (window.session.focus.tab, window.session.snapshot.tree_index) == ("Boosting", 0)


def test_a_long_sum_gathers_its_middle_and_a_median_has_none(open_fit):
    window, _ = open_fit("sine", flipped=False)
    terms = window.view("sum")
    *_, rest, last, total = tiles = terms.picture.tiles
    assert (rest.name, last.operator) == (f"trees {len(tiles) - 4} to 198", "− 0.05 ×")
    assert total.name == "200 trees"
    assert all(terms.plot.rect().contains(area.toRect()) for area in terms.areas())
    QTest.mouseMove(terms.plot.viewport(), terms.areas()[0].center().toPoint())
    assert terms.plot.viewport().cursor().shape() == Qt.CursorShape.PointingHandCursor
    window.session.change(window.session.document.with_setting("method", "adaboost"), "Method")
    window.controller.settle()
    assert not terms.isVisible()
    window.session.undo()
    window.controller.settle()
    assert terms.isVisible()
